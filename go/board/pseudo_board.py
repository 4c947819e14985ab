"""The fast board: pseudo-liberties, which tell of capture and atari in constant time.

A chain counts each empty neighbour once for every stone that it touches, and keeps the count,
the sum and the sum of the squares of those points. All three share a word, so one addition of a
point's *weight* updates them. An empty point is kept like a chain of no stones: its word sums its
empty neighbours, and is ready to be the liberties of a stone that lands there.
"""

from typing import Any

import numpy as np

from go.board import point_sets
from go.board.board import is_first_side
from go.board.layout import EDGE, EMPTY, MOST_POINTS, neighbour_on, neighbours
from mcts.compiled.bits import lowest_bit, pick
from mcts.compiled.jit import Array, Record, inline, signed, unsigned

_SUM_SHIFT, _SQUARES_SHIFT = 12, 32
_COUNT_MASK, _SUM_MASK = (1 << _SUM_SHIFT) - 1, (1 << _SQUARES_SHIFT - _SUM_SHIFT) - 1
_POINTS = np.arange(MOST_POINTS, dtype=np.uint64)
_WEIGHT = 1 + (_POINTS << _SUM_SHIFT) + (_POINTS * _POINTS << _SQUARES_SHIFT)


def clear_liberties(state: Record) -> None:
    for point in range(len(state.colour)):
        state.liberties[point] = 0
    for point in range(len(state.colour)):
        if state.colour[point] == EMPTY:
            _become_liberty(state, unsigned(point))


@inline
def _become_liberty(state: Record, point: int) -> None:
    for neighbour in neighbours(state, point):
        state.liberties[state.chain[neighbour]] += _WEIGHT[point]


@inline
def _remove(state: Record, chain: int, freed: Array, count: int) -> int:
    """Stone by stone, the root last: until then its word takes what is meant for the chain."""
    stone = unsigned(state.next_stone[chain])
    while True:
        freed[unsigned(count)] = stone
        count += 1
        empty_neighbours = unsigned(0)
        for neighbour in neighbours(state, stone):
            empty_neighbours += pick(
                state.colour[neighbour] == EMPTY, _WEIGHT[neighbour], unsigned(0)
            )
        _become_liberty(state, stone)
        following = unsigned(state.next_stone[stone])
        state.colour[stone], state.stone_count[stone] = EMPTY, 0
        state.chain[stone] = state.next_stone[stone] = stone
        state.liberties[stone] = empty_neighbours
        if stone == chain:
            return count
        stone = following


@inline
def _merge(state: Record, one: int, other: int) -> None:
    """The smaller chain takes the root of the larger."""
    is_larger = state.stone_count[one] >= state.stone_count[other]
    root, joiner = pick(is_larger, one, other), pick(is_larger, other, one)
    state.liberties[root] += state.liberties[joiner]
    state.stone_count[root] += state.stone_count[joiner]
    stone = joiner
    # By fours, so that most chains take the same one turn. Going round twice does no harm.
    for _ in range(0, state.stone_count[joiner], 4):
        for _ in range(4):
            state.chain[stone] = root
            stone = unsigned(state.next_stone[stone])
    state.next_stone[root], state.next_stone[joiner] = (
        state.next_stone[joiner],
        state.next_stone[root],
    )


def place(state: Record, point: int, colour: int, freed: Array, count: int, journal: Any) -> int:
    """Most moves join one chain or none and capture nothing: that case runs without a branch."""
    around, weight = neighbours(state, point), _WEIGHT[point]
    root = unsigned(point)  # becomes the first own chain that is met
    unsettled = 0  # a bit for each side with a further own chain, or with a capture
    for side in range(4):
        chain, found = unsigned(state.chain[around[side]]), state.colour[around[side]]
        left = state.liberties[chain] - weight
        state.liberties[chain] = left
        friend = pick(found == colour, chain, root)
        root = pick(root == point, friend, root)
        unsettled |= ((friend != root) | ((found == colour ^ EDGE) & (left == 0))) << side

    # Join `root`. If that is still the point itself, these same steps make a chain of one.
    own_liberties, state.liberties[point] = state.liberties[point], 0
    state.liberties[root] += own_liberties
    state.stone_count[root] += 1
    state.next_stone[point], state.next_stone[root] = state.next_stone[root], point
    state.chain[point], state.colour[point] = root, colour

    while unsettled:
        neighbour = neighbour_on(state, point, lowest_bit(unsettled))
        unsettled &= unsettled - 1
        chain, found = unsigned(state.chain[neighbour]), state.colour[neighbour]
        if found == colour ^ EDGE:
            count = _remove(state, chain, freed, count)
        elif (found == colour) & (chain != state.chain[point]):
            _merge(state, unsigned(state.chain[point]), chain)

    if state.liberties[state.chain[point]] == 0:
        count = _remove(state, unsigned(state.chain[point]), freed, count)
    return count


def touches_empty(state: Record, point: int) -> bool:
    return state.liberties[point] != 0


def is_last_liberty(state: Record, chain: int, liberty: int) -> bool:
    word = state.liberties[chain]
    return word == unsigned(word & _COUNT_MASK) * _WEIGHT[liberty]


@inline
def _is_one_point(word: int) -> bool:
    """By Cauchy-Schwarz, `count * squares >= sum * sum`, with equality only if all are one point.

    So equality means atari, and that point is the mean. The products need more than 32 bits.
    """
    count, total = word & _COUNT_MASK, word >> _SUM_SHIFT & _SUM_MASK
    return (count != 0) & (count * (word >> _SQUARES_SHIFT) == total * total)


def is_in_atari(state: Record, chain: int) -> bool:
    return _is_one_point(signed(state.liberties[chain]))


def only_liberty(state: Record, chain: int) -> int:
    word = signed(state.liberties[chain])
    return unsigned(np.uint32(word >> _SUM_SHIFT & _SUM_MASK) // np.uint32(word & _COUNT_MASK))


def joins_into_atari(state: Record, point: int, colour: int) -> bool:
    word, around = signed(state.liberties[point]), neighbours(state, point)
    for side in range(4):
        is_friend = state.colour[around[side]] == colour
        is_new = is_friend & is_first_side(state, point, side)
        word += is_new * signed(state.liberties[state.chain[around[side]]])
        word -= is_friend * signed(_WEIGHT[point])
    return _is_one_point(word)


def add_liberties(state: Record, chain: int, points: Array) -> None:
    """This board has to walk the chain for them."""
    stone = unsigned(chain)
    for _ in range(state.stone_count[chain]):
        for neighbour in neighbours(state, stone):
            if state.colour[neighbour] == EMPTY:
                point_sets.add(points, neighbour)
        stone = unsigned(state.next_stone[stone])
