"""Information-set MCTS (Cowling, Powley and Whitehouse, 2012), for games of hidden information.

Each simulation draws the unseen part of the position anew, and all of them share the tree. A node
stands for what its player has done and observed. Its children are every move of the game, and then
every observation. A move may be legal in only some draws, so it is explored by how often it was
available, and not by its parent's visits.

With a single observer the searcher's tree holds the opponent's moves too, as if they were made in
the open. With several each player has a tree, where the other's moves are only observations.
"""

from typing import NamedTuple

import numpy as np

from mcts.compiled.jit import Array, implement, inline, signed
from mcts.contract import verbs
from mcts.contract.features import Table
from mcts.contract.game import Game
from mcts.search import hooks
from mcts.search.hooks import OPEN, Walk
from mcts.search.simulation import find_leaf, step_down
from mcts.search.tree import FULL, ROOT, Tree, add_children, children, reserve

_OTHER_ROOT = 1


class InformationSets(NamedTuple):
    available: Array  # by node
    branches: Array  # 0, 1, 2, ...: the moves, and then the observations
    move_count: int
    has_two_trees: bool


def new_information_sets(game: Game, capacity: int, has_two_trees: bool) -> InformationSets:
    branches = np.arange(game.move_count + game.observation_count, dtype=np.int32)
    return InformationSets(np.empty(capacity, np.int64), branches, game.move_count, has_two_trees)


@inline
def _opens(sets: InformationSets, tree: Tree, node: int) -> bool:
    """Give a node its children if it has none. False if the tree is full."""
    if not tree.child_count[node]:
        first = reserve(tree, len(sets.branches))
        if first == FULL:
            return False
        add_children(tree, node, first, sets.branches, len(sets.branches))
        for child in children(tree, node):
            sets.available[child] = 0
    return True


@inline
def _select_available(sets: InformationSets, tree: Tree, node: int, walk: Walk) -> int:
    best, best_score = 0, -1e30
    for index in range(hooks.list_children(None, walk)):
        child = signed(tree.first_child[node]) + walk.moves[index]
        sets.available[child] += 1
        bonus = np.sqrt(np.log(sets.available[child]) / max(tree.visits[child], 1))
        score = tree.value[child] + walk.rule.exploration * bonus if tree.visits[child] else 1e9
        if score > best_score:
            best, best_score = child, score
    return best


@inline
def _after(sets: InformationSets, tree: Tree, node: int, observation: int) -> int:
    """Where an observation leads from a node, or FULL."""
    if observation == verbs.NOTHING:
        return node
    if not _opens(sets, tree, node):
        return FULL
    return signed(tree.first_child[node]) + sets.move_count + observation


def _find_leaf(
    sets: InformationSets, tree: Tree, depth: int, walk: Walk, table: Table | None, is_eager: bool
) -> tuple[int, float]:
    """The path holds the moves that were chosen, from whichever tree."""
    state, searcher, own, other = walk.state, signed(verbs.to_move(walk.state)), ROOT, _OTHER_ROOT
    verbs.resample(state, walk.stream)
    if tree.size[0] == _OTHER_ROOT:
        tree.child_count[reserve(tree, 1)] = 0
    while own != FULL and other != FULL and not verbs.is_over(state):
        is_own = verbs.to_move(state) == searcher or not sets.has_two_trees
        if not _opens(sets, tree, own if is_own else other):
            break
        child = _select_available(sets, tree, own if is_own else other, walk)
        seen = verbs.observe(state, signed(tree.move[child]), searcher)
        seen_by_other = verbs.observe(state, signed(tree.move[child]), 1 - searcher)
        depth = step_down(tree, state, depth, child)
        if not tree.visits[child]:
            break
        own = _after(sets, tree, child if is_own else own, seen)
        if sets.has_two_trees:
            other = _after(sets, tree, other if is_own else child, seen_by_other)
    return depth, verbs.result(state) if verbs.is_over(state) else OPEN


implement(find_leaf, InformationSets, _find_leaf)
