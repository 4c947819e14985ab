"""A heavy playout's policy as the tree's priors: what it would play is tried first, and most."""

from typing import NamedTuple

import numpy as np

from mcts.compiled.jit import Array, implement, unsigned
from mcts.contract.game import Game
from mcts.search.hooks import Walk
from mcts.search.playouts import Policy
from mcts.search.simulation import give_priors
from mcts.search.tree import Tree, children
from training.policies.sampling_tables import table_of

UNIFORM_SHARE = 0.25  # of the priors, so that no move is ruled out


class TreeBias(NamedTuple):
    policy: Policy  # one with sampling tables
    shares: Array  # working space, by move


def tree_bias(game: Game, policy: Policy) -> TreeBias:
    return TreeBias(policy, np.zeros(game.move_count, np.float32))


def _give_priors(bias: TreeBias, tree: Tree, node: int, walk: Walk) -> None:
    for child in children(tree, node):
        bias.shares[tree.move[child]] = UNIFORM_SHARE / tree.child_count[node]
    entries, first, count = table_of(bias.policy, walk.state, walk.moves)
    share = np.float32((1 - UNIFORM_SHARE) / count)
    for index in range(first, first + count):
        bias.shares[unsigned(entries[index])] += share
    for child in children(tree, node):
        tree.prior[child] = bias.shares[tree.move[child]]


implement(give_priors, TreeBias, _give_priors)
