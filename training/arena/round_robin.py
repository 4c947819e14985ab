"""Plays a tournament: every two players against each other, or some pairs of them."""

import json
from collections import defaultdict
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict
from functools import partial
from pathlib import Path

import msgspec

from mcts.contract.game import Game
from mcts.support.errors import InputError
from mcts.support.memory import check_memory
from training.arena import growing, storage
from training.arena.growing import Inherited
from training.arena.match import Schedule, opening_of, play_match
from training.arena.referee import Entrant, Errors, Roster
from training.arena.replays import Tally
from training.arena.storage import TOURNAMENT, Finished, Job, MatchGame, Pair, Place, RecordWriter
from training.arena.tournament import Tournament, by_pair
from training.support.claims import claim
from training.support.jobs import Jobs
from training.support.manifests import plain
from training.support.progress import log, progress
from training.support.swapping import SUCCESSOR

_BYTES_A_GAME, _BYTES_A_PLY = 700, 10


def _with_stored(
    stored: dict[int, MatchGame],
    play: Callable[[list[MatchGame]], Generator[MatchGame, None, None]],
) -> Generator[tuple[MatchGame, bool], None, None]:
    """Yield the games of a match in order, and whether each is new: stored ones are not played."""
    played: list[MatchGame] = []
    while True:
        while len(played) in stored:
            played.append(stored[len(played)])
            yield played[-1], False
        with closing(play(played)) as match:
            for each in match:
                yield each, True
                if len(played) in stored:
                    break
            else:
                return


def _store(each: MatchGame, index: int, folder: Path, write_record: RecordWriter | None) -> None:
    if write_record:
        storage.write_record(folder, index, each, write_record)
    with (folder / storage.GAMES_FILE).open("a", encoding="utf-8") as file:
        file.write(each.to_line())


def _games_so_far(place: Path, job: Job, older: dict[Place, Inherited]) -> list[MatchGame]:
    """Return the games that need not be played, and leave just those in the file of games."""
    games = {where: each.game for where, each in older.items()}
    games |= {each.place: each for each in storage.read_games(place)}
    if stored := [games[where] for where in sorted(games) if where[2] < job.games]:
        storage.write_games(place, stored)
    else:
        (place / storage.GAMES_FILE).unlink(missing_ok=True)
    return stored


def _carry_over(older: Inherited | None, each: MatchGame, index: int, place: Path) -> None:
    """Copy a record, whose comments could not be written again, under its game's new number."""
    if older and (record := older.record):
        storage.write_record(place, index, each, lambda _: record.read_bytes())


def run(
    game: Game,
    entrants: Sequence[Entrant],
    schedule: Schedule,
    jobs: Jobs,
    folder: Path | None = None,
    overwrite: bool = False,
    write_record: RecordWriter | None = None,
    keeps_thoughts: bool = False,
    *,
    pairs: Sequence[Pair] | None = None,
    anchor: int | None = None,
    errors: Errors = (),
    command: str = "",
) -> Tournament:
    """Play a tournament. With a `folder`, each game is stored as it ends, and a call resumes.

    A call for more games, players or `pairs` than the folder holds plays only what is new, in a
    successor. With `keeps_thoughts`, `write_record` finds the players' decisions in each log.
    A player that raises one of `errors` forfeits that game.
    """
    asked = {"game": game.name, "rules": game.rules, **asdict(schedule)}
    asked |= {"players": [e.name for e in entrants], "models": [e.identity for e in entrants]}
    asked = {key: value for key, value in asked.items() if value or key != "resign"}
    job = msgspec.json.decode(json.dumps(asked), type=Job)  # as it would be read back
    job = job.with_pairs(pairs or job.pairs)
    job, grows = growing.grown(folder, job) if folder and not overwrite else (job, False)
    pairs, has_records = job.pairs, write_record is not None
    if schedule.sprt is None:
        needed = len(pairs) * schedule.games * (_BYTES_A_GAME + _BYTES_A_PLY * game.typical_plies)
        check_memory(needed, f"the results of {schedule.games:,} games a pair", "lower `games`")
    games: list[MatchGame] = []
    stored: dict[Pair, dict[int, MatchGame]] = defaultdict(dict)
    older: dict[Place, Inherited] = {}
    place, warned = None, set()
    with ExitStack() as stack:
        roster = stack.enter_context(Roster(game, entrants, errors))
        if folder:
            # What an earlier growth has played is about to be deleted, if its job was another.
            older = growing.inherited(folder / SUCCESSOR, job, with_records=False) if grows else {}
            claimed = claim(
                TOURNAMENT, folder, plain(job), overwrite or grows, has_records=has_records
            )
            place, is_done = stack.enter_context(claimed)
            if is_done:
                manifest, games = storage.read_finished(place)
                manifest.anchor = manifest.anchor if anchor is None else anchor
                return Tournament(manifest, games, folder, lambda *_, **__: game)
            if grows and place != folder and not growing.grown(folder, job)[1]:
                raise InputError(f"another command has just changed '{folder}'; run this one again")
            older |= growing.inherited(folder, job) if grows else {}
            for each in _games_so_far(place, job, older):
                stored[each.a, each.b][each.number] = each
        missing = sum(schedule.games - len(stored[pair]) for pair in pairs)
        advance = stack.enter_context(progress("games", missing))
        for pair in pairs:
            play = partial(
                play_match, roster, schedule, pair, jobs=jobs, keeps_thoughts=keeps_thoughts
            )
            for each, is_new in stack.enter_context(closing(_with_stored(stored[pair], play))):
                if is_new and each.log.is_forfeit and each.log.loser not in warned:
                    warned.add(each.log.loser)
                    log.warning(f"game {len(games)}: {each.log.loser} loses by {each.log.ending}")
                if place and is_new:
                    _store(each, len(games), place, write_record)
                elif place:
                    _carry_over(older.get(each.place), each, len(games), place)
                each.log.decisions = {}
                games.append(each)
                advance(int(is_new))
        tallies = {pair: Tally(each) for pair, each in by_pair(games).items()}
        manifest = Finished(
            job=job,
            has_records=has_records,
            games=len(games),
            openings=[opening_of(roster, schedule, pair, tallies[pair]) for pair in pairs],
            anchor=anchor,
            command=command or msgspec.UNSET,
            options=[entrant.options for entrant in entrants],
        )
        if place:
            storage.finish(place, manifest, games, write_record)
    return Tournament(manifest, games, folder, lambda *_, **__: game)
