"""Benson's unconditional life: the chains that cannot be captured even if their owner only passes.

A region is a connected set of points that are not of one colour. It is vital to a chain that
touches all its empty points. Chains with under two vital regions are struck off, and so are the
regions that they touch, until nothing changes.
"""

import numpy as np

from go.board import point_sets
from go.board.layout import EDGE, EMPTY, MOST_POINTS, neighbours
from mcts.compiled.jit import Array, Record, called, inline, signed, unsigned
from mcts.compiled.raw_memory import local_array, local_like

_MOST_VITAL = 4  # chains for one region, since a point has no more neighbours
_VITAL_ENTRIES = _MOST_VITAL * MOST_POINTS


@inline
def _touches(state: Record, point: int, chain: int) -> bool:
    found = False
    for neighbour in neighbours(state, point):
        found |= state.chain[neighbour] == chain
    return found


@inline
def flood(state: Record, colour: int, region: Array, points: Array, first: int, end: int) -> int:
    """Append to `points` the rest of the region of the one at `first`; return their new `end`."""
    while first < end:
        for point in neighbours(state, unsigned(points[first])):
            if not region[point] and state.colour[point] != colour and state.colour[point] != EDGE:
                region[point], points[end], end = True, point, end + 1
        first += 1
    return end


@inline
def _list_vital(state: Record, colour: int, points: Array, chains: Array) -> None:
    """Where suicide is allowed, the stones in a region can turn into empty points too."""
    for side in range(_MOST_VITAL):
        stone = neighbours(state, unsigned(points[0]))[side]
        chain, is_vital = state.chain[stone], state.colour[stone] == colour
        for earlier in range(side):
            is_vital &= chains[earlier] != chain
        for point in points:
            if not is_vital:
                break
            if state.colour[point] == EMPTY or state.allows_suicide:
                is_vital = _touches(state, unsigned(point), chain)
        chains[side] = chain * is_vital


@called
def mark_pass_alive(state: Record, colour: int, marks: Array) -> None:
    """Set `marks` at the points of `colour`'s living chains, and of the regions vital to them."""
    is_met, points, empties = (
        local_like(state.colour),
        local_like(state.chain),
        local_like(state.chain),
    )
    starts, vital = local_like(state.chain), local_array(np.uint16, _VITAL_ENTRIES)
    regions = 0  # those that are vital to some chain
    for index in range(point_sets.members(state.stones[EMPTY], empties)):
        if not is_met[empties[index]]:
            first, chains = signed(starts[regions]), vital[_MOST_VITAL * regions :]
            is_met[empties[index]], points[first] = True, empties[index]
            starts[regions + 1] = end = flood(state, colour, is_met, points, first, first + 1)
            _list_vital(state, colour, points[first:end], chains)
            regions += (chains[0] | chains[1] | chains[2] | chains[3]) != 0
    eyes, is_struck, has_changed = local_like(state.chain), local_like(state.colour), regions > 1
    for entry in range(_MOST_VITAL * regions):
        eyes[vital[entry]] += 1
    while has_changed:
        has_changed = False
        for region in range(regions):
            is_lost = False
            for point in points[starts[region] : starts[region + 1]]:
                for stone in neighbours(state, unsigned(point)):
                    is_lost |= (state.colour[stone] == colour) & (eyes[state.chain[stone]] < 2)
            if is_lost and not is_struck[region]:
                is_struck[region] = has_changed = True
                for entry in range(_MOST_VITAL * region, _MOST_VITAL * (region + 1)):
                    eyes[vital[entry]] -= 1
    if regions > 1:
        for region in range(regions):
            for point in points[starts[region] : starts[region + 1]]:
                marks[point] |= not is_struck[region]
        for point in range(len(state.colour)):
            marks[point] |= (state.colour[point] == colour) & (eyes[state.chain[point]] > 1)
