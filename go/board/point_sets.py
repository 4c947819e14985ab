"""Sets of points, as bits in a few 64-bit words."""

import numpy as np

from mcts.compiled.bits import count_bits, lowest_bit, nth_bit, pick
from mcts.compiled.jit import Array, inline, signed, unsigned

_ONE, _WORD_SHIFT, _BIT_MASK = np.uint64(1), np.uint64(6), np.uint64(63)


@inline
def _word(point: int) -> int:
    return unsigned(unsigned(point) >> _WORD_SHIFT)


@inline
def _bit(point: int) -> int:
    return unsigned(_ONE << (unsigned(point) & _BIT_MASK))


@inline
def contains(points: Array, point: int) -> bool:
    return points[_word(point)] & _bit(point) != 0


@inline
def add(points: Array, point: int) -> None:
    points[_word(point)] |= _bit(point)


@inline
def discard(points: Array, point: int) -> None:
    points[_word(point)] &= ~_bit(point)


@inline
def include(points: Array, point: int, is_member: bool) -> None:
    rest = points[_word(point)] & ~_bit(point)
    points[_word(point)] = pick(is_member, rest | _bit(point), rest)


@inline
def assign(points: Array, others: Array) -> None:
    for word in range(len(points)):
        points[word] = others[word]


@inline
def update(points: Array, others: Array) -> None:
    for word in range(len(points)):
        points[word] |= others[word]


@inline
def clear(points: Array) -> None:
    for word in range(len(points)):
        points[word] = 0


@inline
def count(points: Array) -> int:
    total = 0
    for word in range(len(points)):
        total += count_bits(points[word])
    return total


@inline
def nth(points: Array, skipped: int) -> int:
    """The member that has `skipped` members before it."""
    word = 0
    while skipped >= count_bits(points[word]):
        skipped -= count_bits(points[word])
        word += 1
    return unsigned(64 * word + nth_bit(signed(points[word]), skipped))


@inline
def members(points: Array, listed: Array) -> int:
    """List the members in order, and return how many there are."""
    total = 0
    for word in range(len(points)):
        bits = points[word]
        while bits:
            listed[unsigned(total)] = 64 * word + lowest_bit(bits)
            bits &= bits - _ONE
            total += 1
    return total
