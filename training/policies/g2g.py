"""Greedy-to-greedy: the most kills that the classifier is sure of."""

from mcts.compiled.jit import Array, inline, kernel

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
