"""Plays every two players against each other, with colours alternating."""

import itertools
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict
from functools import partial
from pathlib import Path

from mcts.contract.game import Game
from mcts.support.memory import check_memory
from training.arena import storage
from training.arena.match import Schedule, opening_of, play_match
from training.arena.referee import Entrant, Roster
from training.arena.storage import GAMES_FILE, TOURNAMENT, MatchGame, RecordWriter
from training.arena.tournament import Tournament
from training.support.claims import claim
from training.support.jobs import Jobs
from training.support.progress import log, progress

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
    with (folder / GAMES_FILE).open("a", encoding="utf-8") as file:
        file.write(each.to_line())


def run(
    game: Game,
    entrants: Sequence[Entrant],
    schedule: Schedule,
    jobs: Jobs,
    folder: Path | None = None,
    overwrite: bool = False,
    write_record: RecordWriter | None = None,
    keeps_thoughts: bool = False,
) -> Tournament:
    """With a `folder`, each game is stored as it ends, and the same call resumes.

    With `keeps_thoughts`, `write_record` finds the players' decisions in each game's log.
    """
    job = {
        "game": game.name,
        "rules": game.rules,
        "players": [entrant.name for entrant in entrants],
    }
    job |= {"models": [entrant.identity for entrant in entrants], **asdict(schedule)}
    pairs = list(itertools.combinations(range(len(entrants)), 2))
    if schedule.sprt is None:
        needed = len(pairs) * schedule.games * (_BYTES_A_GAME + _BYTES_A_PLY * game.typical_plies)
        check_memory(needed, f"the results of --games {schedule.games:,}", "play fewer")
    games: list[MatchGame] = []
    stored: list[MatchGame] = []
    place = None
    with ExitStack() as stack:
        roster = stack.enter_context(Roster(game, entrants))
        if folder:
            place, is_done = stack.enter_context(claim(TOURNAMENT, folder, job, overwrite))
            if is_done:
                label, games = storage.read_finished(place)
                return Tournament(job, label["openings"], games, folder, lambda *_, **__: game)
            if stored := [
                each for each in storage.read_games(place) if each.number < schedule.games
            ]:
                storage.write_games(place, stored)
            else:
                (place / GAMES_FILE).unlink(missing_ok=True)
        advance = stack.enter_context(progress("games", len(pairs) * schedule.games - len(stored)))
        for a, b in pairs:
            known = {each.number: each for each in stored if (each.a, each.b) == (a, b)}
            play = partial(
                play_match, roster, schedule, (a, b), jobs=jobs, keeps_thoughts=keeps_thoughts
            )
            for each, is_new in stack.enter_context(closing(_with_stored(known, play))):
                if not is_new:
                    games.append(each)
                    continue
                if each.log.is_forfeit:
                    loser = each.log.players[each.log.result == 1]
                    log.warning(f"game {len(games)}: {loser} loses by {each.log.ending}")
                if place:
                    _store(each, len(games), place, write_record)
                each.log.decisions = {}
                games.append(each)
                advance(1)
        openings = [opening_of(roster, schedule, pair, games) for pair in pairs]
        if place:
            storage.finish(place, job, games, write_record, openings=openings)
    return Tournament(job, openings, games, folder, lambda *_, **__: game)
