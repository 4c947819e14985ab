"""Keeps the sets of points where each colour's stone would be no suicide, without a scan.

A point's status depends only on its neighbours' colours, and on which of their chains are in
atari. So after a move only these can have changed: the points next to it, the points it freed,
the last liberty of a chain that it put in atari, and, if it freed any, the former last liberties.
"""

from go.board import board, point_sets
from go.board.layout import BLACK, EMPTY, NOWHERE, WHITE, neighbours
from mcts.compiled.jit import Array, Record, inline, unsigned
from mcts.compiled.raw_memory import local_like


@inline
def _review(state: Record, point: int) -> None:
    """Work out an empty point's status afresh."""
    if board.touches_empty(state, point):
        for_black = for_white = True
    else:
        for_black = board.would_breathe(state, point, BLACK)
        for_white = board.would_breathe(state, point, WHITE)
    point_sets.include(state.playable[BLACK], point, for_black)
    point_sets.include(state.playable[WHITE], point, for_white)


@inline
def update(state: Record, played: int, freed: Array, freed_count: int) -> None:
    """Bring the sets up to date with a stone that has been placed."""
    point_sets.discard(state.playable[BLACK], played)
    point_sets.discard(state.playable[WHITE], played)
    point_sets.discard(state.urgent, played)
    stale = local_like(state.urgent)
    if freed_count:
        point_sets.update(stale, state.urgent)
    for index in range(freed_count):
        point_sets.add(stale, freed[index])
    # With a star in place of the sum, Python 3.14 would build a list, which needs the heap.
    for point in (played,) + neighbours(state, played):  # noqa: RUF005
        if state.colour[point] == EMPTY:
            if not board.touches_empty(state, point):  # or else it was, and is, open to both
                point_sets.add(stale, point)
        elif board.is_stone(state.colour[point]):
            liberty = board.atari_point(state, state.chain[point])
            if liberty != NOWHERE:
                point_sets.add(stale, liberty)
                point_sets.add(state.urgent, liberty)
    for index in range(point_sets.members(stale, freed)):
        _review(state, unsigned(freed[index]))
