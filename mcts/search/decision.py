"""What a player answers: a move, and whatever it thought on the way."""

from collections.abc import Sequence
from typing import NamedTuple


class Candidate(NamedTuple):
    """A move that was considered. What a player has no opinion on is None."""

    move: int
    visits: int | None = None
    value: float | None = None  # for the player who would make it
    prior: float | None = None
    line: tuple[int, ...] = ()  # the expected play, starting with this move


class Decision(NamedTuple):
    move: int
    value: float | None = None  # for the player to move
    candidates: Sequence[Candidate] = ()  # the best first

    @property
    def is_searched(self) -> bool:
        return bool(self.candidates) and self.candidates[0].visits is not None


def win_rate(value: float) -> float:
    """A value in [-1, 1] as an expected score in [0, 1]."""
    return (value + 1) / 2
