"""Playouts that draw each move in proportion to the weight of its local features.

`pattern_weights` keeps the patterns' part of that; the tactics are applied here, move by move.
Like light playouts these work on the bare board, under simple ko.
"""

from typing import NamedTuple

import numpy as np

from go.board import board, point_sets, tactics
from go.board.layout import EDGE, NOWHERE, colour_to_move, move_of
from go.board.tactics import GIVES_TOO_MANY, MOST_ANSWERS
from go.playouts import pattern_weights
from go.playouts.light_playout import MOVES_A_POINT
from go.playouts.pattern_weights import Weights, of_colour
from go.rules import scoring
from go.rules.rules import is_ko
from mcts.compiled.jit import Array, Record, called, implement, inline, signed, unsigned
from mcts.compiled.randomness import Stream, next_word, roll
from mcts.compiled.raw_memory import local_array, local_like
from mcts.contract import verbs
from mcts.contract.verbs import Scratch
from mcts.search.playouts import play_out

# MOST_ANSWERS of these and 361 of the heaviest pattern fit in 32 bits.
_HEAVIEST_ANSWER = 64 * pattern_weights.HEAVIEST
_CERTAIN = 2**24


class Patterns(NamedTuple):
    """A playout policy that draws by a table's weights, for one thread at a time."""

    weights: Weights
    answers: Array  # by kind: the factor on a point's weight
    self_ataris: Array  # the same, but at most 1


def make_policy(weights: Weights, answers: np.ndarray, self_ataris: np.ndarray) -> Patterns:
    """Return the policy of these patterns' weights, and these logits of the tactical features."""
    refusals = np.exp(np.minimum(self_ataris, 0), dtype=np.float64)
    refusals[GIVES_TOO_MANY] = 0
    factors = np.exp(np.minimum(answers, 50), dtype=np.float64)
    return Patterns(weights, factors, refusals)


@inline
def _scale(
    weights: Weights, state: Record, point: int, colour: int, factor: float, scaled: Array
) -> None:
    """Multiply a point's weight, for this move only. It stays above 0 unless the factor is 0."""
    weight = np.ceil(min(of_colour(weights.points[point], colour) * factor, _HEAVIEST_ANSWER))
    pattern_weights.override(weights, state, point, colour, signed(weight))
    point_sets.add(scaled, point)


@inline
def _draw(policy: Patterns, state: Record, dice: Array, colour: int, scaled: Array) -> int:
    """Draw a point by its weight. Only a point that is drawn is tested for self-atari.

    It is then accepted with the chance that is its factor. If not, the factor goes into its weight
    and the draw is repeated, which gives the same odds as if every point had been tested first.
    """
    tested = local_like(state.used)
    while True:
        total, point = pattern_weights.total(policy.weights, state, colour), unsigned(NOWHERE)
        if total:
            point = pattern_weights.holder_of(policy.weights, state, colour, roll(dice, total))
        if point == NOWHERE or point_sets.contains(tested, point):
            return point
        kind = tactics.self_atari(state, point, colour)
        if kind == tactics.SAFE:
            return point
        if roll(dice, _CERTAIN) < policy.self_ataris[kind] * _CERTAIN:
            return point
        _scale(policy.weights, state, point, colour, policy.self_ataris[kind], scaled)
        point_sets.add(tested, point)


@inline
def _choose(
    policy: Patterns, state: Record, dice: Array, colour: int, answered: int, ko: int, listed: Array
) -> int:
    """Draw the next move. `answered` is the last one, or NOWHERE if that can have no reply."""
    weights, scaled = policy.weights, local_like(state.used)
    if answered != NOWHERE:
        kinds = local_array(np.uint8, MOST_ANSWERS)
        for index in range(tactics.list_answers(state, answered, colour, listed, kinds)):
            factor = policy.answers[kinds[index]]
            _scale(weights, state, unsigned(listed[index]), colour, factor, scaled)
    if ko != NOWHERE:
        _scale(weights, state, ko, colour, 0.0, scaled)
    point = _draw(policy, state, dice, colour, scaled)
    for index in range(point_sets.members(scaled, listed)):
        pattern_weights.weigh(weights, state, unsigned(listed[index]))
    return point


@called
def _play_out_by_table(
    policy: Patterns, state: Record, stream: Stream, cutoff: int, scratch: Scratch
) -> tuple[float, int]:
    if state.free_stones:
        return verbs.light_playout(state, stream, cutoff, scratch)
    weights, points, urgent = policy.weights, local_like(state.chain), local_like(state.used)
    dice = local_array(np.uint64, 1)
    dice[0] = next_word(stream)
    colour, ko, passes, plies = colour_to_move(state), unsigned(state.ko), state.passes, 0
    last = answered = unsigned(state.last_points[0])
    pattern_weights.begin(weights, state, urgent)
    if last != NOWHERE:
        pattern_weights.weigh_around(weights, state, last, True)
    while passes < 2 and plies < min(cutoff, MOVES_A_POINT * state.size * state.size):
        point = _choose(policy, state, dice, colour, answered, ko, points)
        scratch.trail[unsigned(plies)] = 2 * move_of(state, point) + (colour >> 1)
        if last != NOWHERE:
            pattern_weights.weigh_around(weights, state, last, False)
        last, answered, ko = point, unsigned(NOWHERE), unsigned(NOWHERE)
        passes = passes + 1 if point == NOWHERE else 0
        if point != NOWHERE:
            count = board.place(state, point, colour, points, 0, None)
            state.captures[unsigned(colour)] += count
            if count and is_ko(state, point, unsigned(points[0]), count):
                ko = unsigned(points[0])
            if pattern_weights.follow(weights, state, point, points, count, urgent):
                answered = point
        plies += 1
        colour ^= EDGE
    return scoring.value_of(scoring.margin(state), state.player), plies


implement(play_out, Patterns, _play_out_by_table)
