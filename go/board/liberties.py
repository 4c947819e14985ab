"""Every chain's liberties at once, and those that a move would leave: what the planes show.

They are gathered from the empty points' side, which needs no walk along a chain and no branch.
"""

from go.board import board, point_sets
from go.board.layout import EDGE, EMPTY, MOST_POINTS, neighbours
from mcts.compiled.bits import pick
from mcts.compiled.jit import Array, Record, inline, signed, unsigned
from mcts.compiled.raw_memory import local_like

WORDS_OF_ALL_SETS = MOST_POINTS * (MOST_POINTS // 64 + 1)


@inline
def _start_of(state: Record, root: int) -> int:
    """Return where a chain's set of liberties begins, among the words of all the sets."""
    return signed(root) * len(state.used)


@inline
def gather(state: Record, sets: Array) -> None:
    """Write each root's liberties into zeroed `sets`. An empty point gets its empty neighbours."""
    empties = local_like(state.chain)
    for index in range(point_sets.members(state.stones[EMPTY], empties)):
        for neighbour in neighbours(state, unsigned(empties[index])):
            point_sets.add(sets[_start_of(state, state.chain[neighbour]) :], empties[index])


@inline
def of_stone(state: Record, sets: Array, stone: int) -> int:
    found = local_like(state.used)
    point_sets.assign(found, sets[_start_of(state, state.chain[stone]) :])
    return point_sets.count(found)


@inline
def list_of(state: Record, sets: Array, root: int, listed: Array) -> int:
    return point_sets.members(sets[_start_of(state, root) : _start_of(state, root + 1)], listed)


@inline
def joined_at(state: Record, sets: Array, point: int, colour: int, found: Array) -> None:
    """Write the liberties that a stone on an empty point would join, that point perhaps too."""
    point_sets.assign(found, sets[_start_of(state, point) :])
    for neighbour in neighbours(state, point):
        is_own = state.colour[neighbour] == colour
        root = pick(is_own, unsigned(state.chain[neighbour]), unsigned(point))
        point_sets.update(found, sets[_start_of(state, root) :])


@inline
def after_move(state: Record, sets: Array, point: int, colour: int) -> int:
    """Count a new stone's liberties. What it would capture counts only where it touches that."""
    found = local_like(state.used)
    joined_at(state, sets, point, colour, found)
    freed = 0
    if point_sets.contains(state.urgent, point):
        for neighbour in neighbours(state, point):
            is_enemy = state.colour[neighbour] == colour ^ EDGE
            freed += is_enemy & board.is_last_liberty(state, state.chain[neighbour], point)
    return point_sets.count(found) - point_sets.contains(found, point) + freed
