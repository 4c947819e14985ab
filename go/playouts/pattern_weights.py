"""Every point's pattern code and weight, and each row's sum, kept up as stones come and go.

Weights are integers, so that the sums never drift. Black's and White's share a word, so that one
look-up and one addition serve both.
"""

from typing import NamedTuple

import numpy as np

from go.board import board, point_sets
from go.board.layout import (
    EDGE,
    EMPTY,
    LARGEST,
    MOST_POINTS,
    neighbour_on,
    neighbours,
    point_at,
    stride,
    surroundings,
)
from go.playouts.patterns import (
    ATARI_SHIFT,
    NEAR,
    code_at,
    opposite,
    shape_at,
    with_colours_swapped,
)
from mcts.compiled.bits import lowest_bit, pick
from mcts.compiled.jit import Array, Record, inline, signed, unsigned

HEAVIEST = 2**22
_TAKEN = NEAR  # above every code without NEAR; it marks a point that is not empty
_HALF = 2**32 - 1


class Weights(NamedTuple):
    places: Array  # by code. Symmetric codes share a place, which keeps the table in the cache
    table: Array  # at a place, and after it with NEAR: Black's weight, and above it White's
    codes: Array  # by point, without NEAR
    points: Array
    rows: Array


def _without_repeats(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's place among the distinct rows, and those in a line. The first is all zeros."""
    used, places = np.flatnonzero(table[:, 0] | table[:, 1]), np.zeros(len(table), np.uint16)
    distinct, numbers = np.unique(table[used], axis=0, return_inverse=True)
    places[used] = 2 * (numbers.ravel() + 1)
    return places, np.append(np.zeros(2, np.uint64), distinct)


def from_logits(codes: np.ndarray, logits: np.ndarray) -> Weights:
    """`logits` are Black's at `codes`, and no other code is ever played."""
    weights = np.ceil(np.exp(logits.astype(np.float64) - logits.max()) * HEAVIEST)
    weights = np.maximum(weights, 1).astype(np.uint64)
    table, is_near = np.zeros((_TAKEN + 1, 2), np.uint64), codes // NEAR
    table[codes % NEAR, is_near] = weights
    table[with_colours_swapped(codes % NEAR), is_near] |= weights << np.uint64(32)
    sums = np.zeros(MOST_POINTS, np.uint64), np.zeros(LARGEST + 2, np.uint64)
    return Weights(*_without_repeats(table), np.zeros(MOST_POINTS, np.uint32), *sums)


@inline
def of_colour(word: int, colour: int) -> int:
    return signed(word >> unsigned(32 * (colour >> 1))) & _HALF


@inline
def _row_of(state: Record, point: int) -> int:
    return unsigned(np.uint32(point) // np.uint32(stride(state)))


@inline
def _look_up(weights: Weights, point: int, is_near: bool) -> int:
    place = weights.places[unsigned(min(signed(weights.codes[point]), _TAKEN))]
    return weights.table[unsigned(signed(place) + is_near)]


@inline
def _assign(weights: Weights, state: Record, point: int, word: int) -> None:
    weights.rows[_row_of(state, point)] += word - weights.points[point]
    weights.points[point] = word


@inline
def override(weights: Weights, state: Record, point: int, colour: int, weight: int) -> None:
    """Until the point is weighed again."""
    _assign(weights, state, point, unsigned(weight) << unsigned(32 * (colour >> 1)))


@inline
def weigh(weights: Weights, state: Record, point: int) -> None:
    """As if the last move were far away."""
    _assign(weights, state, point, _look_up(weights, point, False))


@inline
def weigh_around(weights: Weights, state: Record, centre: int, is_near: bool) -> None:
    for down in range(-1, 2):
        change = unsigned(0)
        for across in range(-1, 2):
            if down or across:
                point = unsigned(signed(centre) + down * stride(state) + across)
                word = _look_up(weights, point, is_near)
                change += word - weights.points[point]
                weights.points[point] = word
        weights.rows[unsigned(signed(_row_of(state, centre)) + down)] += change


@inline
def _flip_around(weights: Weights, state: Record, point: int, colour: int) -> None:
    """Tell the codes around a point that a stone has come or gone."""
    around = surroundings(state, point)
    for side in range(8):
        weights.codes[around[side]] ^= colour << 2 * opposite(side)


@inline
def _review(weights: Weights, state: Record, point: int, urgent: Array) -> None:
    """Work out an empty point's code afresh."""
    weights.codes[point] = code = code_at(state, point)
    weigh(weights, state, point)
    point_sets.include(urgent, point, code >> ATARI_SHIFT != 0)


@inline
def _note_atari(weights: Weights, state: Record, chain: int, urgent: Array) -> None:
    liberty = board.only_liberty(state, chain)
    around = neighbours(state, liberty)
    for side in range(4):
        weights.codes[liberty] |= (state.chain[around[side]] == chain) << ATARI_SHIFT + side
    weigh(weights, state, liberty)
    point_sets.add(urgent, liberty)


@inline
def begin(weights: Weights, state: Record, urgent: Array) -> None:
    """`urgent` gets the points whose codes show an atari, which only a capture can undo."""
    for row in range(stride(state) + 1):
        weights.rows[row] = 0
    for point in range(len(state.colour)):
        weights.codes[point], weights.points[point] = _TAKEN, 0
    for row in range(1, stride(state)):
        for column in range(1, stride(state)):
            point = point_at(state, row - 1, column - 1)
            weights.codes[point] = shape_at(state, point) | _TAKEN * (state.colour[point] != EMPTY)
            weights.points[point] = _look_up(weights, point, False)
            weights.rows[row] += weights.points[point]
    for point in range(len(state.colour)):
        is_root = (state.chain[point] == point) & board.is_stone(state.colour[point])
        if is_root & board.is_in_atari(state, point):
            _note_atari(weights, state, point, urgent)


@inline
def _follow_capture(
    weights: Weights, state: Record, colour: int, freed: Array, count: int, urgent: Array
) -> None:
    for index in range(count):
        _flip_around(weights, state, unsigned(freed[index]), colour ^ EDGE)
        weigh_around(weights, state, unsigned(freed[index]), False)
        point_sets.add(urgent, freed[index])
    for index in range(point_sets.members(urgent, freed)):
        _review(weights, state, unsigned(freed[index]), urgent)


@inline
def follow(
    weights: Weights, state: Record, point: int, freed: Array, count: int, urgent: Array
) -> bool:
    """Catch up with a new stone; return whether it or a neighbour is in atari."""
    colour = signed(state.colour[point])
    weights.codes[point] = _TAKEN
    _assign(weights, state, point, unsigned(0))
    _flip_around(weights, state, point, colour)
    point_sets.discard(urgent, point)
    if count:
        _follow_capture(weights, state, colour, freed, count, urgent)
    has_atari = board.is_in_atari(state, state.chain[point])
    sides = board.ataris_around(state, point, colour ^ EDGE) | has_atari << 4
    has_atari = sides != 0
    while sides:
        side = lowest_bit(sides)
        stone = pick(side == 4, unsigned(point), neighbour_on(state, point, side))
        _note_atari(weights, state, state.chain[stone], urgent)
        sides &= sides - 1
    weigh_around(weights, state, point, True)
    return has_atari


@inline
def _place_of(words: Array, first: int, count: int, colour: int, draw: int) -> tuple[int, int]:
    """Return which of `count` weights a draw falls in, and how far into it. It has no branches."""
    place, within = first + count - 1, unsigned(draw)
    for index in range(count - 1):
        draw -= of_colour(words[unsigned(first + index)], colour)
        place += draw >> 63
        within = min(within, unsigned(draw))  # a negative number is now huge
    return place, signed(within)


@inline
def total(weights: Weights, state: Record, colour: int) -> int:
    word = unsigned(0)
    for row in range(1, stride(state)):
        word += weights.rows[row]
    return of_colour(word, colour)


@inline
def holder_of(weights: Weights, state: Record, colour: int, draw: int) -> int:
    """Return the point that a draw below the total weight falls in, by row and then by place."""
    lines = stride(state) - 1
    row, draw = _place_of(weights.rows, 1, lines, colour, draw)
    return unsigned(_place_of(weights.points, row * stride(state) + 1, lines, colour, draw)[0])
