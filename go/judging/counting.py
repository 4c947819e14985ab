"""Counting as people do: dead stones come off first, and territory has no points in a seki."""

from typing import NamedTuple

import numpy as np

from go.board.layout import BLACK, CAPTURES, EDGE, EMPTY, TERRITORY, WHITE
from go.game import handicap_points
from go.judging.forecast import Forecaster
from go.judging.life import SIGNS, dead_stones, ownership_either_way
from go.judging.shapes import Points, Shapes
from mcts.contract.game import State

_LARGEST_SINGLE_EYE, _MOST_SHARED_LIBERTIES = 6, 6


class Count(NamedTuple):
    dead: Points
    seki: Points  # the stones in one, and their eyes and shared liberties
    dame: Points  # the other points that reach both colours, or neither
    owners: np.ndarray  # by point: +1 in Black's area, -1 in White's, and else 0
    points: tuple[int, int]  # Black's and White's, without komi
    margin: float  # Black's

    @property
    def result(self) -> int:
        return int(np.sign(self.margin))

    def status(self, stone: int) -> str:
        return "dead" if stone in self.dead else "seki" if stone in self.seki else "alive"


def _enclosed(shapes: Shapes) -> dict[int, Points]:
    """Return by colour the empty points that reach only that one."""
    found: dict[int, Points] = {BLACK: set(), WHITE: set()}
    for region in shapes.parts(shapes.points[EMPTY]):
        for colour in found:
            if (border := shapes.around(region)) and border <= shapes.points[colour]:
                found[colour] |= region
    return found


def _seki(shapes: Shapes, enclosed: dict[int, Points], neutral: Points) -> Points:
    """Find the groups that lack two eyes even with all the dame, and face another such group."""
    weak: dict[int, list[Points]] = {BLACK: [], WHITE: []}
    for colour, groups in weak.items():
        for group in shapes.parts(shapes.points[colour] | enclosed[colour] | neutral):
            space = group & enclosed[colour]
            has_room = len(shapes.parts(space)) > 1 or len(space) > _LARGEST_SINGLE_EYE
            is_shut_in = len(group & neutral) <= _MOST_SHARED_LIBERTIES and group - neutral
            groups += [group] if is_shut_in and not has_room else []
    pairs = [black | white for black in weak[BLACK] for white in weak[WHITE] if black & white]
    return set[int]().union(*pairs)


def _connections(shapes: Shapes, colour: int, territory: Points, dame: Points) -> Points:
    """Return the points of a territory that its owner must fill once the dame are gone.

    Players often leave the dame open, and make these connections only as they count.
    """
    own, filled = shapes.points[colour], set[int]()
    links = {point for point in dame if len(shapes.neighbours[point] & own) > 1}
    while True:
        chains = shapes.parts(own | links | filled)
        left = (shapes.around(chain) & territory - filled for chain in chains)
        if not (last := next((each for each in left if len(each) == 1), None)):
            return filled
        filled |= last


def count(state: State, dead: Points) -> Count:
    """Count a position under its game's scoring, with these stones taken off as prisoners."""
    shapes, record = Shapes(state), state.record
    prisoners = {colour: int(record["captures"][colour]) for colour in SIGNS}
    for colour in SIGNS:
        prisoners[colour ^ EDGE] += len(shapes.points[colour] & dead)
        shapes.points[colour] -= dead
    shapes.points[EMPTY] |= dead
    enclosed = _enclosed(shapes)
    neutral = shapes.points[EMPTY] - enclosed[BLACK] - enclosed[WHITE]
    seki = _seki(shapes, enclosed, neutral)
    dame, owners, points = neutral - seki, np.zeros(shapes.size**2, int), []
    is_finished = dame <= shapes.around(shapes.points[BLACK] | shapes.points[WHITE])
    for colour, sign in SIGNS.items():
        area, territory = shapes.points[colour] | enclosed[colour], enclosed[colour] - seki
        owners[list(area)] = sign
        if record["scoring"] == TERRITORY:
            territory -= _connections(shapes, colour, territory, dame) if is_finished else set()
            points.append(len(territory) + prisoners[colour])
        elif record["scoring"] == CAPTURES:
            points.append(prisoners[colour])
        else:
            points.append(len(area) + handicap_points(state) * (colour == WHITE))
    black, white = points
    return Count(dead, seki, dame, owners, (black, white), black - white - float(record["komi"]))


def count_by(state: State, ownership: np.ndarray) -> Count:
    """Count a position without the stones that `ownership` shows to be dead."""
    return count(state, dead_stones(state, ownership))


def judged(state: State, forecaster: Forecaster) -> Count:
    """Count a position without the stones that a forecaster takes for dead."""
    return count_by(state, ownership_either_way(state, forecaster).mean(axis=0))


def toggled(state: State, counted: Count, point: int) -> Count:
    """Count again, with the chain on `point` dead if it was alive, and alive if it was dead."""
    shapes = Shapes(state)
    chains = (chain for colour in SIGNS for chain in shapes.parts(shapes.points[colour]))
    return count(state, counted.dead ^ next((chain for chain in chains if point in chain), set()))
