"""RAVE's statistics, "all moves as first": a move is credited as if it had been played at once."""

import numpy as np

from mcts.compiled.jit import Array, inline, unsigned
from mcts.search.hooks import Outcome
from mcts.search.rule import Rule
from mcts.search.tree import Tree, children


@inline
def _note(is_first: Array, entry: int) -> None:
    """Numbers and not flags, since a test of who played a move is mispredicted half the time."""
    is_first[unsigned(entry)], is_first[unsigned(entry ^ 1)] = 1, 0


@inline
def back_up_rave(tree: Tree, outcome: Outcome, trail: Array, rule: Rule) -> None:
    """`trail` has the playout's moves. Threads need no lock here: a lost update does no harm."""
    is_first = tree.is_first
    for entry in range(len(is_first)):
        is_first[entry] = 0
    for back in range(len(trail)):  # backwards, so that a move's earliest play has the last word
        _note(is_first, trail[unsigned(len(trail) - 1 - back)])
    for level in range(outcome.depth, 0, -1):
        chosen = tree.path[level]
        mover = tree.mover[chosen]
        _note(is_first, 2 * tree.move[chosen] + mover)
        if rule.pass_move >= 0:
            is_first[2 * rule.pass_move + mover] = 0
        parent = tree.path[level - 1]
        first = tree.first_child[parent]
        for child in children(tree, parent):  # apart, so that the next loop is vectorised
            tree.scores[child - first] = is_first[unsigned(2 * tree.move[child] + mover)]
        gain = np.float32(outcome.value if mover == outcome.player else -outcome.value)
        for child in children(tree, parent):
            played = tree.scores[child - first]
            visits = tree.rave_visits[child] + played
            tree.rave_visits[child] = visits
            tree.rave_value[child] += played * (gain - tree.rave_value[child]) / visits
