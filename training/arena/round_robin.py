"""Plays every two players against each other, with colours alternating."""

import itertools
from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from mcts.compiled.randomness import new_stream
from mcts.contract.game import Game
from mcts.support.memory import check_memory
from training.arena import storage
from training.arena.openings import Openings, plies_for
from training.arena.referee import Entrant, Roster
from training.arena.storage import GAMES_FILE, TOURNAMENT, MatchGame, RecordWriter
from training.arena.tournament import Tournament, verdict
from training.support.claims import claim
from training.support.jobs import Jobs
from training.support.progress import log, progress

_FIRST_PURPOSE = 16  # each pair's random streams have a purpose of their own, from here on
_BYTES_A_GAME, _BYTES_A_PLY = 700, 10


@dataclass(frozen=True)
class Schedule:
    games: int  # for each two players
    seed: int = 0
    openings: int | None = None  # random plies; None: only between deterministic players
    sprt: float | None = None  # the Elo difference of the sequential test


def _opening(roster: Roster, schedule: Schedule, a: int, b: int) -> dict[str, Any]:
    are_deterministic = roster.samples[a].is_deterministic and roster.samples[b].is_deterministic
    plies = schedule.openings
    if plies is None:
        plies = plies_for(roster.game, schedule.games) if are_deterministic else 0
    return {"plies": plies, "deterministic": are_deterministic}


class _Pairing(NamedTuple):
    a: int
    b: int
    number: int
    opening: list[int]


def _play(roster: Roster, seed: int, keeps_thoughts: bool, pairing: _Pairing) -> MatchGame:
    a, b, number, opening = pairing
    first, second = (b, a) if number % 2 else (a, b)
    stream = new_stream(seed, number, _FIRST_PURPOSE + b * b + a)
    game_log = roster.play(roster.game.after_steps(opening), first, second, stream)
    if not keeps_thoughts:
        game_log.decisions = {}
    return MatchGame(a, b, number, game_log)


def _play_match(
    roster: Roster,
    schedule: Schedule,
    pair: tuple[int, int],
    played: list[MatchGame],
    jobs: Jobs,
    keeps_thoughts: bool,
) -> Generator[MatchGame, None, None]:
    """Go on from the games in `played`. They come in order, so `jobs` changes no result."""
    openings = Openings(roster.game, _opening(roster, schedule, *pair)["plies"], schedule.seed)
    lead = sum(each.lead for each in played)
    if verdict(lead, len(played), schedule.sprt):
        return
    numbers = range(len(played), schedule.games)
    pairings = (_Pairing(*pair, number, openings[number // 2].steps) for number in numbers)
    play = partial(_play, roster, schedule.seed, keeps_thoughts)
    with closing(jobs.map(play, pairings)) as games:
        for each in games:
            played.append(each)
            yield each
            lead += each.lead
            if verdict(lead, len(played), schedule.sprt):
                return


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
                _play_match, roster, schedule, (a, b), jobs=jobs, keeps_thoughts=keeps_thoughts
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
        openings = [_opening(roster, schedule, a, b) for a, b in pairs]
        if place:
            storage.finish(place, job, games, write_record, openings=openings)
    return Tournament(job, openings, games, folder, lambda *_, **__: game)
