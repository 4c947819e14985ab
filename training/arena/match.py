"""Plays the games between two players, and varies their openings if they repeat themselves."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from mcts.compiled.randomness import new_stream
from training.arena.openings import Openings, plies_for
from training.arena.referee import Roster
from training.arena.replays import Tally
from training.arena.storage import MatchGame, Opening, Pair
from training.support.jobs import Jobs
from training.support.progress import is_quiet, log

_FIRST_PURPOSE = 16  # each pair's random streams have a purpose of their own, from here on


@dataclass(frozen=True)
class Schedule:
    games: int  # for each two players
    seed: int = 0
    openings: int | None = None  # random plies; None: only where games would repeat
    sprt: float | None = None  # the Elo difference of the sequential test
    resign: float | None = None  # the win rate under which both must see a player, to end a game


class _Pairing(NamedTuple):
    a: int
    b: int
    number: int
    opening: list[int]


def opening_of(roster: Roster, schedule: Schedule, pair: Pair, tally: Tally) -> Opening:
    """Return how a pair's games begin, after those that `tally` has counted."""
    are_deterministic = all(roster.samples[place].is_deterministic for place in pair)
    plies, first = schedule.openings, 0
    if plies is None:
        first = 0 if are_deterministic else tally.repeating_from or 0
        plies = plies_for(roster.game, schedule.games) if are_deterministic or first else 0
    return Opening(plies, are_deterministic, first)


def _play(roster: Roster, schedule: Schedule, keeps_thoughts: bool, pairing: _Pairing) -> MatchGame:
    a, b, number, opening = pairing
    first, second = (b, a) if number % 2 else (a, b)
    stream = new_stream(schedule.seed, number, _FIRST_PURPOSE + b * b + a)
    game_log = roster.play(roster.game.after_steps(opening), first, second, stream, schedule.resign)
    if not keeps_thoughts:
        game_log.decisions = {}
    return MatchGame(a, b, number, game_log)


def play_match(
    roster: Roster,
    schedule: Schedule,
    pair: Pair,
    played: list[MatchGame],
    jobs: Jobs,
    keeps_thoughts: bool,
) -> Generator[MatchGame, None, None]:
    """Go on from the games in `played`. They come in order, so `jobs` changes no result."""
    tally, play = Tally(played), partial(_play, roster, schedule, keeps_thoughts)
    while tally.games < schedule.games and not tally.verdict(schedule.sprt):
        opening = opening_of(roster, schedule, pair, tally)
        if opening.first and not is_quiet():
            names = " and ".join(roster.entrants[place].name for place in pair)
            log.warning(f"{names} repeat their games, so the rest get random openings")
        openings = Openings(roster.game, opening.plies, schedule.seed)
        numbers = range(tally.games, schedule.games)
        pairings = (_Pairing(*pair, number, openings[number // 2].steps) for number in numbers)
        with closing(jobs.map(play, pairings)) as games:
            for each in games:
                played.append(each)
                tally.add(each)
                yield each
                has_changed = opening_of(roster, schedule, pair, tally) != opening
                if has_changed or tally.verdict(schedule.sprt):
                    break
