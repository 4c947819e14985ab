"""Which stones are dead. Ownership decides, except where life or death can be proven."""

import numpy as np

from go.board.layout import BLACK, EDGE, EMPTY, WHITE, point_of
from go.board.unconditional_life import mark_pass_alive
from go.judging.forecast import Forecaster
from go.judging.shapes import Points, Shapes
from go.rules import edits
from mcts.compiled.jit import Array, Record, general_kernel
from mcts.compiled.raw_memory import local_like
from mcts.contract.game import State

SIGNS = {BLACK: 1, WHITE: -1}
_DEAD = -0.2  # a chain's mean ownership, from its owner's view, under which it is dead


def ownership_either_way(state: State, forecaster: Forecaster) -> np.ndarray:
    """Return each point's ownership with Black to move, and with White."""
    found = []
    for player in 0, 1:
        view = state.copy()
        view.force(edits.turn_step(player))
        view.record["last_points"] = view.record["free_stones"] = 0
        found.append(forecaster(view, is_thorough=True).ownership)
    return np.array(found)


@general_kernel
def _write_pass_alive(state: Record, colour: int, found: Array) -> None:
    marks = local_like(state.colour)
    mark_pass_alive(state, colour, marks)
    for move in range(len(found)):
        found[move] = marks[point_of(state, move)]


def pass_alive(state: State, colour: int) -> Points:
    """Return the chains that live even if their owner only passes, with their eyes."""
    found = np.zeros(state.game.cell_count, bool)
    _write_pass_alive(state.record, colour, found)
    return set(np.flatnonzero(found).tolist())


def last_breaths(state: State, colour: int) -> Points:
    """Return the liberties of enemy stones that pass-alive chains leave no room for two eyes."""
    shapes, found = Shapes(state), set[int]()
    alive, enemies = pass_alive(state, colour), shapes.points[colour ^ EDGE]
    for region in shapes.parts(shapes.points[EMPTY] | enemies) if alive else ():
        wall = shapes.around(region)
        if wall <= alive and len(region - shapes.around(wall)) < 2:
            found |= shapes.liberties(region & enemies)
    return found


def dead_stones(state: State, ownership: np.ndarray) -> Points:
    """Return the stones that `ownership` gives to the other side, or that its eyes hold.

    Benson's unconditional life is a floor.
    """
    shapes, dead = Shapes(state), set[int]()
    safe = {colour: pass_alive(state, colour) for colour in SIGNS}
    for colour, sign in SIGNS.items():
        for chain in shapes.parts(shapes.points[colour] - safe[colour]):
            if chain <= safe[colour ^ EDGE] or sign * ownership[list(chain)].mean() < _DEAD:
                dead |= chain
    return dead
