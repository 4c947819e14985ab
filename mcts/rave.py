"""RAVE's statistics, "all moves as first": a move is credited as if it had been played at once."""

import numpy as np

from mcts.hooks import Outcome
from mcts.jit import Array, inline, unsigned
from mcts.selection import Rule
from mcts.tree import NOBODY, Tree, children


@inline
def back_up_rave(tree: Tree, outcome: Outcome, trail: Array, rule: Rule) -> None:
    """`trail` has the playout's moves. Threads need no lock here: a lost update does no harm."""
    first_player = tree.first_player
    for move in range(len(first_player)):
        first_player[move] = NOBODY
    for back in range(len(trail)):  # backwards, so that a move's earliest play has the last word
        entry = np.uint32(trail[unsigned(len(trail) - 1 - back)])
        first_player[entry >> np.uint32(1)] = entry & 1
    for level in range(outcome.depth, 0, -1):
        chosen = tree.path[level]
        mover = tree.mover[chosen]
        first_player[tree.move[chosen]] = mover
        if rule.pass_move >= 0:
            first_player[rule.pass_move] = NOBODY
        parent = tree.path[level - 1]
        first = tree.first_child[parent]
        for child in children(tree, parent):  # apart, so that the next loop is vectorised
            tree.scores[child - first] = first_player[tree.move[child]] == mover
        gain = np.float32(outcome.value if mover == outcome.player else -outcome.value)
        for child in children(tree, parent):
            played = tree.scores[child - first]
            visits = tree.rave_visits[child] + played
            tree.rave_visits[child] = visits
            tree.rave_value[child] += played * (gain - tree.rave_value[child]) / visits
