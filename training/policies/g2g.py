"""Greedy-to-greedy: the most kills that the classifier is sure of.

G2G that *defends* also asks the classifier, after each move, what the opponent would kill next. It
keeps the moves whose kills exceed that threat by the most.
"""

from mcts.compiled.jit import Array, Record, inline, kernel
from mcts.contract import verbs

DEFAULT_THRESHOLD = 0.8
_ROUNDING = 1e-6  # eight votes of ten trees reach 0.8, even by way of a float32 logarithm


@inline
def shortlist(chances: Array, moves: Array, count: int, threshold: float) -> int:
    """Bring the moves to choose from to the front of `moves`, the surest first; return how many.

    `chances[i, k]` is the probability that `moves[i]` kills k. The list is the moves that reach
    the threshold at the highest k that any does. If none does at any k, it is the one move with
    the highest probability of any class.
    """
    fallback, fallback_chance = moves[0], -1.0
    for kills in range(chances.shape[1] - 1, -1, -1):
        passed, surest, surest_chance = 0, 0, -1.0
        for index in range(count):
            chance = chances[index, kills]
            if chance >= threshold - _ROUNDING:
                if chance > surest_chance:
                    surest, surest_chance = passed, chance
                moves[passed] = moves[index]
                passed += 1
            elif chance > fallback_chance:
                fallback, fallback_chance = moves[index], chance
        if passed:
            moves[0], moves[surest] = moves[surest], moves[0]
            return passed
    moves[0] = fallback
    return 1


@kernel
def make_shortlist(chances: Array, moves: Array, threshold: float) -> int:
    return shortlist(chances, moves, len(moves), threshold)


@inline
def sure_kills(chances: Array, threshold: float) -> int:
    """Return the most kills whose probability, in one move's `chances`, reaches the threshold."""
    most = 0
    for kills in range(1, len(chances)):
        if chances[kills] >= threshold - _ROUNDING:
            most = kills
    return most


@inline
def most_sure_kills(chances: Array, count: int, threshold: float) -> int:
    most = 0
    for index in range(count):
        most = max(most, sure_kills(chances[index], threshold))
    return most


@inline
def lets_opponent_reply(state: Record, move: int, after: Record) -> bool:
    """Make the move on a copy, `after`. A limit on plies is not a part of the position."""
    verbs.copy_state(after, state)
    verbs.play(after, move)
    is_decided = verbs.is_over(after) and verbs.result(after) != 0
    return verbs.to_move(after) != verbs.to_move(state) and not is_decided


@inline
def gain(kills: int, threat: int) -> int:
    """Rank a move by its kills less the opponent's reply, and then by its kills."""
    return 8 * (kills - threat) + kills


@inline
def keep_best(gains: Array, moves: Array, count: int) -> int:
    """Bring the moves with the highest gain to the front of `moves`, and return how many."""
    best, kept = gains[0], 0
    for index in range(count):
        if gains[index] > best:
            best, kept = gains[index], 0
        if gains[index] == best:
            moves[kept] = moves[index]
            kept += 1
    return kept
