"""Playouts that draw each move in proportion to the weight of its local features.

Every point's pattern code and weight are kept up as stones come and go, and so is the sum of each
group of 16 points. A draw walks the groups and then one group, not the board. Weights are integers,
so that the sums never drift, and Black's and White's share a word, so that one look-up and one
addition serve both. Like light playouts these work on the bare board, under simple ko.
"""

from typing import NamedTuple

import numpy as np

from go import board, point_sets, scoring, tactics
from go.layout import EDGE, EMPTY, MOST_POINTS, NOWHERE, colour_to_move, move_of, surroundings
from go.patterns import ATARI_SHIFT, NEAR, TAKEN, code_at, opposite, with_colours_swapped
from go.playout import MOVES_A_POINT
from go.rules import is_ko
from go.tactics import GIVES_TOO_MANY, MOST_ANSWERS
from mcts import verbs
from mcts.bits import local_array, local_like, pick
from mcts.jit import Array, Record, implement, inline, signed, unsigned
from mcts.playouts import play_out
from mcts.randomness import Stream, next_word, roll
from mcts.verbs import Scratch

_GROUP = 16
# 361 of the heaviest pattern and MOST_ANSWERS of the heaviest answer fit in 32 bits.
_HEAVIEST_PATTERN, _HEAVIEST_ANSWER = 2**22, 2**28
_HALF, _CERTAIN = 2**32 - 1, 2**24


class Patterns(NamedTuple):
    table: Array  # uint64 by code: Black's weight, and White's in the upper half
    answers: Array  # by kind: the factor on a point's weight
    self_ataris: Array  # the same, but at most 1
    light_chance: int  # of a move that is drawn uniformly, out of _CERTAIN
    # Working space.
    codes: Array
    weights: Array
    groups: Array


def from_logits(
    codes: np.ndarray,
    logits: np.ndarray,
    answers: np.ndarray,
    self_ataris: np.ndarray,
    light_share: float,
) -> Patterns:
    """`logits` are Black's at `codes`, and no other code is ever played."""
    weights = np.ceil(np.exp(logits.astype(np.float64) - logits.max()) * _HEAVIEST_PATTERN)
    weights = np.maximum(weights, 1).astype(np.uint64)
    table = np.zeros(TAKEN + 1, np.uint64)
    table[codes] = weights
    table[with_colours_swapped(codes)] |= weights << np.uint64(32)
    factors = np.exp(np.minimum(self_ataris, 0), dtype=np.float64)
    factors[GIVES_TOO_MANY] = 0
    room = -(-MOST_POINTS // _GROUP)
    return Patterns(
        *(table, np.exp(np.minimum(answers, 50), dtype=np.float64), factors),
        int(light_share * _CERTAIN),
        *(np.zeros(room * _GROUP, np.uint32), np.zeros(room * _GROUP, np.uint64)),
        np.zeros(room, np.uint64),
    )


@inline
def _group_count(state: Record) -> int:
    return (len(state.colour) + _GROUP - 1) // _GROUP


@inline
def _set_weights(policy: Patterns, point: int, weights: int) -> None:
    policy.groups[unsigned(point) // unsigned(_GROUP)] += unsigned(weights) - policy.weights[point]
    policy.weights[point] = weights


@inline
def _set_code(policy: Patterns, point: int, code: int) -> None:
    policy.codes[point] = code
    _set_weights(policy, point, policy.table[unsigned(min(signed(code), TAKEN))])


@inline
def _review(policy: Patterns, state: Record, point: int) -> None:
    """Work out a point's code afresh, but for NEAR."""
    code = code_at(state, point) if state.colour[point] == EMPTY else TAKEN
    _set_code(policy, point, code | policy.codes[point] & NEAR)


@inline
def _flip_around(policy: Patterns, state: Record, point: int, colour: int, near: int) -> None:
    """Tell a point's surroundings that a stone has come or gone, or that NEAR has."""
    around = surroundings(state, point)
    for side in range(8):
        flipped = colour << 2 * opposite(side) | near
        _set_code(policy, around[side], policy.codes[around[side]] ^ flipped)


@inline
def _begin(policy: Patterns, state: Record, urgent: Array) -> None:
    for group in range(_group_count(state)):
        policy.groups[group] = 0
    for point in range(_group_count(state) * _GROUP):
        policy.codes[point], policy.weights[point] = TAKEN, 0
    for point in range(len(state.colour)):
        if state.colour[point] == EMPTY:
            _set_code(policy, unsigned(point), code_at(state, unsigned(point)))
            point_sets.include(urgent, point, policy.codes[point] >> ATARI_SHIFT != 0)


@inline
def _follow(
    policy: Patterns, state: Record, point: int, freed: Array, count: int, urgent: Array
) -> bool:
    """Bring the codes up to date with a new stone; return whether it or a neighbour is in atari.

    `urgent` holds the points whose codes may show an atari, which only a capture can undo.
    """
    colour = signed(state.colour[point])
    _set_code(policy, point, TAKEN)
    _flip_around(policy, state, point, colour, NEAR)
    point_sets.discard(urgent, point)
    if count:
        for index in range(count):
            _flip_around(policy, state, unsigned(freed[index]), colour ^ EDGE, 0)
            point_sets.add(urgent, freed[index])
        for index in range(point_sets.members(urgent, freed)):
            _review(policy, state, unsigned(freed[index]))
            has_atari = policy.codes[freed[index]] >> ATARI_SHIFT & 15 != 0
            point_sets.include(urgent, freed[index], has_atari)
    has_atari, around = False, surroundings(state, point)
    for stone in (point, around[0], around[1], around[2], around[3]):
        # An empty point would often pass for a chain in atari, and the corner never does.
        chain = pick(board.is_stone(state.colour[stone]), state.chain[stone], np.uint16(NOWHERE))
        liberty = board.atari_point(state, chain)
        if liberty != NOWHERE:
            _review(policy, state, liberty)
            point_sets.add(urgent, liberty)
            has_atari = True
    return has_atari


@inline
def _weight_for(weights: int, colour: int) -> int:
    return signed(weights >> unsigned(32 * (colour >> 1))) & _HALF


@inline
def _scale(policy: Patterns, point: int, colour: int, factor: float, scaled: Array) -> None:
    """For this move only. A weight stays above 0 unless the factor is 0."""
    weight = signed(
        np.ceil(min(_weight_for(policy.weights[point], colour) * factor, _HEAVIEST_ANSWER))
    )
    _set_weights(policy, point, unsigned(weight) << unsigned(32 * (colour >> 1)))
    point_sets.add(scaled, point)


@inline
def _place_of(weights: Array, first: int, count: int, colour: int, ticket: int) -> tuple[int, int]:
    """Which of `count` weights holds a ticket, and the ticket's number within it. No branches."""
    place = before = total = signed(0)
    for index in range(count - 1):
        total += _weight_for(weights[unsigned(first + index)], colour)
        place += total <= ticket
        before = pick(total <= ticket, total, before)
    return first + place, ticket - before


@inline
def _draw_weighted(policy: Patterns, state: Record, dice: Array, colour: int, evenly: bool) -> int:
    total = 0
    for group in range(_group_count(state)):
        total += _weight_for(policy.groups[group], colour)
    if total == 0:
        return unsigned(NOWHERE)
    while evenly:
        point = unsigned(roll(dice, len(state.colour)))
        if _weight_for(policy.weights[point], colour):
            return point
    group, ticket = _place_of(policy.groups, 0, _group_count(state), colour, roll(dice, total))
    return unsigned(_place_of(policy.weights, group * _GROUP, _GROUP, colour, ticket)[0])


@inline
def _draw(policy: Patterns, state: Record, dice: Array, colour: int, scaled: Array) -> int:
    """Only a point that is drawn is tested for self-atari.

    It is then accepted with the chance that is its factor. If not, the factor goes into its weight
    and the draw is repeated, which gives the same odds as if every point had been tested first.
    """
    tested = local_like(state.used)
    evenly = policy.light_chance > 0 and roll(dice, _CERTAIN) < policy.light_chance
    while True:
        point = _draw_weighted(policy, state, dice, colour, evenly)
        if point == NOWHERE or point_sets.contains(tested, point):
            return point
        kind = tactics.self_atari(state, point, colour)
        if kind == tactics.SAFE or (evenly and kind != GIVES_TOO_MANY):
            return point
        if roll(dice, _CERTAIN) < policy.self_ataris[kind] * _CERTAIN:
            return point
        _scale(policy, point, colour, policy.self_ataris[kind], scaled)
        point_sets.add(tested, point)


@inline
def _choose(
    policy: Patterns, state: Record, dice: Array, colour: int, answered: int, ko: int, listed: Array
) -> int:
    """`answered` is the last move, or NOWHERE if it cannot have an answer."""
    scaled = local_like(state.used)
    if answered != NOWHERE:
        kinds = local_array(np.uint8, MOST_ANSWERS)
        for index in range(tactics.list_answers(state, answered, colour, listed, kinds)):
            _scale(policy, unsigned(listed[index]), colour, policy.answers[kinds[index]], scaled)
    if ko != NOWHERE:
        _scale(policy, ko, colour, 0.0, scaled)
    point = _draw(policy, state, dice, colour, scaled)
    for index in range(point_sets.members(scaled, listed)):
        _set_code(policy, unsigned(listed[index]), policy.codes[listed[index]])
    return point


def _play_out(
    policy: Patterns, state: Record, stream: Stream, cutoff: int, scratch: Scratch
) -> tuple[float, int]:
    if state.free_stones:
        return verbs.light_playout(state, stream, cutoff, scratch)
    points, urgent = local_like(state.chain), local_like(state.used)
    dice = local_array(np.uint64, 1)
    dice[0] = next_word(stream)
    colour, ko, passes, plies = colour_to_move(state), unsigned(state.ko), state.passes, 0
    last = answered = unsigned(state.last_points[0])
    _begin(policy, state, urgent)
    if last != NOWHERE:
        _flip_around(policy, state, last, EMPTY, NEAR)
    while passes < 2 and plies < min(cutoff, MOVES_A_POINT * state.size * state.size):
        point = _choose(policy, state, dice, colour, answered, ko, points)
        scratch.trail[unsigned(plies)] = 2 * move_of(state, point) + (colour >> 1)
        if last != NOWHERE:
            _flip_around(policy, state, last, EMPTY, NEAR)
        last, answered, ko = point, unsigned(NOWHERE), unsigned(NOWHERE)
        passes = passes + 1 if point == NOWHERE else 0
        if point != NOWHERE:
            count = board.place(state, point, colour, points, 0, None)
            state.captures[unsigned(colour)] += count
            if count and is_ko(state, point, unsigned(points[0]), count):
                ko = unsigned(points[0])
            if _follow(policy, state, point, points, count, urgent):
                answered = point
        plies += 1
        colour ^= EDGE
    return scoring.value_of(scoring.margin(state), state.player), plies


implement(play_out, Patterns, _play_out)
