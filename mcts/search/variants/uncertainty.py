"""MCTS-T and MCTS-T+ (Moerland, Broekens, Plaat and Jonker, 2018).

Each node backs up the share of its subtree that is unexplored, and its exploration bonus is scaled
by that. The search then goes where it has not been, which says nothing of where play would go. So
values are not the means of its own simulations: they weigh each move by the visits that plain UCT
would have given it. MCTS-T+ also closes a position that repeats one on its path, as a draw.
"""

from typing import NamedTuple

import numpy as np

from mcts.compiled.jit import Array, inline, signed
from mcts.compiled.randomness import scramble
from mcts.contract import verbs
from mcts.contract.game import Game
from mcts.search.hooks import OPEN, Outcome, Rule, Walk, hook_up
from mcts.search.tree import Tree, children


class Uncertainty(NamedTuple):
    unexplored: Array  # by node: 1 for a new leaf, and 0 once every line below has been seen
    plain_visits: Array  # by node
    keys: Array  # by depth, of the current simulation
    blocks_loops: bool

    def follow(self, tree: Tree, origins: np.ndarray, ply: int) -> None:
        for by_node in (self.unexplored, self.plain_visits):
            by_node[: len(origins)] = by_node[origins]


def new_uncertainty(game: Game, capacity: int, blocks_loops: bool) -> Uncertainty:
    by_node = np.empty(capacity, np.float32), np.empty(capacity, np.int64)
    return Uncertainty(*by_node, np.zeros(game.max_plies + 1, np.uint64), blocks_loops)


def _arrive(uncertainty: Uncertainty, tree: Tree, depth: int, walk: Walk) -> float:
    if uncertainty.blocks_loops:
        key = uncertainty.keys[depth] = verbs.key(walk.state) ^ scramble(verbs.to_move(walk.state))
        for level in range(depth):
            if uncertainty.keys[level] == key and not verbs.is_over(walk.state):
                return 0.0
    return OPEN


def _adjust_scores(uncertainty: Uncertainty, tree: Tree, node: int) -> None:
    first = tree.first_child[node]
    for child in children(tree, node):
        bonus = tree.scores[child - first] - tree.value[child]
        tree.scores[child - first] = tree.value[child] + uncertainty.unexplored[child] * bonus


def _expanded(uncertainty: Uncertainty, tree: Tree, depth: int) -> None:
    for child in children(tree, tree.path[depth]):
        uncertainty.unexplored[child], uncertainty.plain_visits[child] = 1.0, 0


@inline
def _unexplored_share(uncertainty: Uncertainty, tree: Tree, node: int) -> float:
    """The mean over the moves, by their visits; an untried one counts once."""
    total = weight = 0.0
    for child in children(tree, node):
        total += max(tree.visits[child], 1) * uncertainty.unexplored[child]
        weight += max(tree.visits[child], 1)
    return total / weight


@inline
def _plain_value(uncertainty: Uncertainty, tree: Tree, node: int, rule: Rule) -> float:
    """Give one more plain visit to the tried move that UCB1 likes best; return the mean by them."""
    visits, total = 1, 0.0
    for child in children(tree, node):
        visits += uncertainty.plain_visits[child]
        total += uncertainty.plain_visits[child] * tree.value[child]
    best, best_score = signed(tree.first_child[node]), -1e30
    for child in children(tree, node):
        bonus = np.sqrt(np.log(visits + 1) / max(uncertainty.plain_visits[child], 1))
        score = (
            tree.value[child] + rule.exploration * bonus if uncertainty.plain_visits[child] else 1e9
        )
        if tree.visits[child] and score > best_score:
            best, best_score = signed(child), score
    uncertainty.plain_visits[best] += 1
    return (total + tree.value[best]) / visits


def _backed_up(uncertainty: Uncertainty, tree: Tree, outcome: Outcome, rule: Rule) -> None:
    if outcome.is_exact:
        uncertainty.unexplored[tree.path[outcome.depth]] = 0.0
    for level in range(outcome.depth - 1, -1, -1):
        node = tree.path[level]
        uncertainty.unexplored[node] = _unexplored_share(uncertainty, tree, node)
        value = _plain_value(uncertainty, tree, node, rule)
        tree.value[node] = value if tree.mover[node] == tree.mover[tree.path[level + 1]] else -value


hook_up(Uncertainty, _arrive, _adjust_scores, _expanded, _backed_up)
