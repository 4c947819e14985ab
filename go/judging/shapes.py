"""A position as sets of points, for judgements that are made once and need no speed."""

import functools
from collections.abc import Iterable

import numpy as np

from go.board.layout import BLACK, EMPTY, WHITE
from go.game import colours
from mcts.contract.game import State

Points = set[int]  # as the moves that are played there


@functools.cache
def _neighbours(size: int) -> list[Points]:
    rows, columns = np.divmod(np.arange(size * size), size)
    distances = abs(rows[:, None] - rows) + abs(columns[:, None] - columns)
    return [set(np.flatnonzero(row == 1).tolist()) for row in distances]


class Shapes:
    def __init__(self, state: State) -> None:
        self.size, found = state.game.board_shape[0], colours(state)
        self.neighbours = _neighbours(self.size)
        self.points: dict[int, Points] = {
            colour: set(np.flatnonzero(found == colour).tolist())
            for colour in (EMPTY, BLACK, WHITE)
        }

    def around(self, points: Iterable[int]) -> Points:
        """Return the other points that touch these."""
        inside = set(points)
        return set[int]().union(*(self.neighbours[point] for point in inside)) - inside

    def liberties(self, stones: Points) -> Points:
        return self.around(stones) & self.points[EMPTY]

    def parts(self, points: Points) -> list[Points]:
        """Split points into those that are connected, in the order of their first ones."""
        left, found = set(points), []
        while left:
            part = front = {min(left)}
            while front := self.around(front) & left - part:
                part = part | front
            left -= part
            found.append(part)
        return found

    def joined(self, point: int, colour: int) -> Points:
        """Return the chain that a stone on `point` would belong to."""
        return next(part for part in self.parts(self.points[colour] | {point}) if point in part)

    def is_self_atari(self, point: int, colour: int) -> bool:
        """Whether a stone there would capture nothing, and have at most one liberty."""
        enemies = self.parts(self.points[BLACK + WHITE - colour])
        captures = any(self.liberties(chain) == {point} for chain in enemies)
        return not captures and len(self.liberties(self.joined(point, colour))) < 2
