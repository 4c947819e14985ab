"""`light_share`: a table's playout with some moves drawn uniformly. It has shown no gain."""

from typing import NamedTuple

from go.board import tactics
from go.board.layout import NOWHERE
from go.playouts import pattern_playout, pattern_weights
from go.playouts.pattern_playout import CERTAIN, Patterns, draw
from mcts.compiled.jit import Array, Record, implement, unsigned
from mcts.compiled.randomness import roll
from mcts.search.playouts import Policy, play_out


class MixedPatterns(NamedTuple):
    weights: pattern_weights.Weights
    answers: Array
    self_ataris: Array
    light_chance: int  # of a move that is drawn uniformly, out of CERTAIN


def mixed(policy: Patterns, light_share: float) -> Policy:
    chance = int(light_share * CERTAIN)
    return MixedPatterns(*policy, chance) if chance else policy


def _draw(policy: MixedPatterns, state: Record, dice: Array, colour: int, scaled: Array) -> int:
    weights = policy.weights
    if roll(dice, CERTAIN) >= policy.light_chance:
        plain = Patterns(weights, policy.answers, policy.self_ataris)
        return draw(plain, state, dice, colour, scaled)
    while pattern_weights.total(weights, state, colour):
        point = unsigned(roll(dice, len(state.colour)))
        if pattern_weights.of_colour(weights.points[point], colour):
            if tactics.self_atari(state, point, colour) != tactics.GIVES_TOO_MANY:
                return point
            roll(dice, CERTAIN)  # as a weighted draw does when it refuses a point
            pattern_playout.scale(weights, state, point, colour, 0.0, scaled)
    return unsigned(NOWHERE)


implement(draw, MixedPatterns, _draw)
implement(play_out, MixedPatterns, pattern_playout.play_out_by_table)
