"""The board of light playouts, which keeps as little as they need. It uses a record up.

A point's entry in `state.chain` becomes a *name*: its colour, and below that its chain's root. So
one read tells both, and an empty point's name is the point. Each name has a *tally*, a word of four
counts. As on the pseudo board, a liberty counts once for each stone that it touches.

Late in a game most empty points are eyes that neither colour may fill. Such an eye is *sealed*, and
counted apart: no chain can be in atari on it until the chain's open liberties have run out.
"""

from typing import NamedTuple

import numpy as np

from go.board import point_sets
from go.board.layout import BLACK, EDGE, EMPTY, WHITE, neighbours, stride
from mcts.compiled.bits import pick, rarely
from mcts.compiled.jit import Array, Record, inline, signed, unsigned

Around = tuple[int, int, int, int]  # something for each of a point's neighbours
COLOUR_SHIFT = 9
_ROOT_BITS = (1 << COLOUR_SHIFT) - 1
BOTH_COLOURS = EDGE << COLOUR_SHIFT  # which is the name of the whole edge
NAMES = BOTH_COLOURS + 1
# From the lowest bits up: open liberties, sealed ones, the sum of the sealed points, and stones.
_SEALED_SHIFT, _SUM_SHIFT, _STONES_SHIFT = 16, 32, 52
_STONE = 1 << _STONES_SHIFT
ENCLOSED = 1 << 12  # an empty point's tally is this, and 1 for each empty neighbour
LONE_IN_ATARI = _STONE + 1


class Chains(NamedTuple):
    """Each has an entry for every name, and starts as zeros."""

    tallies: Array  # int64
    marks: Array  # uint32, at a stone's colour and point: the `_mark_of` its chain


@inline
def _mark_of(root: int) -> int:
    """Return a root below its complement. Or-ed together, two chains' marks share a bit in both."""
    return root + (_ROOT_BITS - root << COLOUR_SHIFT)


@inline
def begin(state: Record, chains: Chains, listed: Array) -> None:
    """Name the points, and fill `chains`. `listed` is working space."""
    tallies = chains.tallies
    for point in range(len(state.colour)):
        name = state.chain[point] | state.colour[point] << COLOUR_SHIFT
        state.chain[point] = min(np.uint16(name), np.uint16(BOTH_COLOURS))
    for point in range(unsigned(stride(state)), unsigned(len(state.colour) - stride(state))):
        empties = 0
        for neighbour in neighbours(state, signed(point)):
            empties += state.colour[neighbour] == EMPTY
        tallies[point] = ENCLOSED + empties
    tallies[BOTH_COLOURS] = ENCLOSED
    point_sets.update(state.stones[BLACK], state.stones[WHITE])
    for index in range(point_sets.members(state.stones[BLACK], listed)):
        stone, name = listed[index], state.chain[listed[index]]
        tallies[name] += tallies[stone] - ENCLOSED + _STONE
        chains.marks[unsigned(name & BOTH_COLOURS | stone)] = _mark_of(name & _ROOT_BITS)


@inline
def read_around(state: Record, array: Array, place: int) -> Around:
    up, left, right, down = neighbours(state, place)
    return unsigned(array[up]), unsigned(array[left]), unsigned(array[right]), unsigned(array[down])


@inline
def add_to_each(tallies: Array, names: Around, amount: int) -> None:
    for name in names:
        tallies[name] += amount


@inline
def as_sealed(point: int) -> int:
    """Return what a sealed eye adds to the tally of each neighbour."""
    return (signed(point) << _SUM_SHIFT) + (1 << _SEALED_SHIFT)


@inline
def is_breathless(tally: int) -> bool:
    return bool(np.uint32(tally) == 0)


@inline
def is_shut_in(tally: int) -> bool:
    """Whether a chain has no open liberty. That is never so of an empty point, or of the edge."""
    return bool(np.uint16(tally) == 0)


@inline
def suspect_eye(tally: int) -> int:
    """Return the mean of a chain's sealed eyes, which is the eye if it has only one."""
    count, total = tally >> _SEALED_SHIFT & 0xFFFF, (tally & _STONE - 1) >> _SUM_SHIFT
    return unsigned(np.uint32(total) // np.uint32(max(count, 1)))


@inline
def _merge_two(state: Record, chains: Chains, own: int, marks: Around) -> None:
    """Of two chains that have these marks, give the smaller the name of the larger."""
    tallies, ring = chains.tallies, state.next_stone
    most, least = signed(marks[0]), unsigned(signed(marks[0]) - 1)  # no mark is then the greatest
    for side in range(1, 4):
        most, least = max(most, signed(marks[side])), min(least, unsigned(signed(marks[side]) - 1))
    one, other = most & _ROOT_BITS, signed(least) + 1 & _ROOT_BITS
    is_larger = tallies[unsigned(own + one)] >= tallies[unsigned(own + other)]
    root, first = pick(is_larger, one, other), pick(is_larger, other, one)
    tally, tallies[unsigned(own + first)] = tallies[unsigned(own + first)], 0
    tallies[unsigned(own + root)] += tally
    stone, left = unsigned(first), tally >> _STONES_SHIFT
    while True:  # by fours, so that most chains take one turn; going round twice does no harm
        for _ in range(4):
            state.chain[stone] = own + root
            chains.marks[unsigned(own) + stone], stone = _mark_of(root), unsigned(ring[stone])
        left -= 4
        if left <= 0:
            break
    ring[unsigned(root)], ring[unsigned(first)] = ring[unsigned(first)], ring[unsigned(root)]


@inline
def join(state: Record, chains: Chains, point: int, own: int) -> None:
    """Put down a stone, whose colour's bits are `own`. Its neighbours have lost their liberty."""
    place, ring = own + signed(point), state.next_stone
    while True:
        marks = read_around(state, chains.marks, place)
        found = signed(marks[0] | marks[1] | marks[2] | marks[3])
        if not rarely(found & found >> COLOUR_SHIFT != 0):
            break
        _merge_two(state, chains, own, marks)
    root = pick(found != 0, found & _ROOT_BITS, signed(point))  # the same steps make a chain of one
    chains.tallies[unsigned(own + root)] += chains.tallies[point] - ENCLOSED + _STONE
    chains.marks[unsigned(place)] = _mark_of(root)
    ring[point], ring[unsigned(root)] = ring[unsigned(root)], point
    state.chain[point], state.colour[point] = own + root, own >> COLOUR_SHIFT


@inline
def remove(state: Record, chains: Chains, name: int, freed: Array, count: int) -> int:
    """Take a chain off, append its points to the `count` in `freed`, and return the new count."""
    stone = root = unsigned(name & _ROOT_BITS)
    while True:
        names, empties = read_around(state, state.chain, signed(stone)), 0
        for neighbour in names:
            empties += signed(neighbour) <= _ROOT_BITS
        add_to_each(chains.tallies, names, 1)
        following = unsigned(state.next_stone[stone])
        state.chain[stone] = state.next_stone[stone] = freed[unsigned(count)] = stone
        state.colour[stone], chains.tallies[stone] = EMPTY, ENCLOSED + empties
        chains.marks[unsigned(name) - root + stone] = 0
        stone, count = following, count + 1
        if stone == root:
            chains.tallies[unsigned(name)] = 0
            return count
