"""What a player decides: a move, and whatever it thought on the way."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np


class Candidate(NamedTuple):
    """A move that was considered. What a player has no opinion on is None."""

    move: int
    visits: int | None = None
    value: float | None = None  # for the player who would make it
    prior: float | None = None
    line: tuple[int, ...] = ()  # the expected play, starting with this move
    # For the player who would make it too, where a player knows more than the `value` says.
    chance: float | None = None  # of winning, a draw being half
    lead: float | None = None  # in points
    ownership: np.ndarray | None = None  # by cell, from +1 for the first player to -1

    @property
    def win_rate(self) -> float | None:
        return _best_known(self.chance, self.value)


class Decision(NamedTuple):
    move: int
    value: float | None = None  # for the player to move
    candidates: Sequence[Candidate] = ()  # the best first
    # For the player to move, like a candidate's.
    chance: float | None = None
    lead: float | None = None
    ownership: np.ndarray | None = None
    policy: Mapping[int, float] | None = None  # by move, from a search whose visits are not one
    simulations: int = 0  # that were made for it

    @property
    def win_rate(self) -> float | None:
        return _best_known(self.chance, self.value)

    @property
    def is_searched(self) -> bool:
        return bool(self.candidates) and self.candidates[0].visits is not None


def win_rate(value: float) -> float:
    """A value in [-1, 1] as an expected score in [0, 1]."""
    return (value + 1) / 2


def _best_known(chance: float | None, value: float | None) -> float | None:
    return win_rate(value) if chance is None and value is not None else chance
