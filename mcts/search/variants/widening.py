"""Progressive widening: a node has `factor * sqrt(visits)` children, and draws them as it needs.

The moves are never listed, so there may be millions. Children are adjacent, so when they outgrow
their place they move to one of twice the size.
"""

from typing import NamedTuple

import numpy as np

from mcts.compiled.jit import Array, inline, signed
from mcts.contract import verbs
from mcts.search.hooks import OPEN, Walk, hook_up
from mcts.search.tree import FULL, Tree, add_children, children, copy_node, reserve


class Widening(NamedTuple):
    room: Array  # by node: how many children fit where they are
    factor: float

    def follow(self, tree: Tree, origins: np.ndarray, ply: int) -> None:
        self.room[: len(origins)] = tree.child_count[: len(origins)]


def new_widening(capacity: int, factor: float) -> Widening:
    return Widening(np.empty(capacity, np.uint32), float(factor))


def _list_children(widening: Widening, walk: Walk) -> int:
    walk.moves[0] = verbs.random_move(walk.state, walk.stream, walk.moves)
    return 1


def _expanded(widening: Widening, tree: Tree, depth: int) -> None:
    widening.room[tree.path[depth]] = 1


@inline
def _relocate_children(widening: Widening, tree: Tree, node: int) -> bool:
    old, count = signed(tree.first_child[node]), signed(tree.child_count[node])
    new = reserve(tree, 2 * count)
    if new == FULL:
        return False
    for index in range(count):
        copy_node(tree, old + index, tree, new + index)
        widening.room[new + index] = widening.room[old + index]
    tree.first_child[node], widening.room[node] = new, 2 * count
    return True


def _arrive(widening: Widening, tree: Tree, depth: int, walk: Walk) -> float:
    node = tree.path[depth]
    count = signed(tree.child_count[node])
    if not 0 < count < widening.factor * np.sqrt(tree.visits[node]):
        return OPEN
    walk.moves[0], is_new = verbs.random_move(walk.state, walk.stream, walk.moves), True
    for child in children(tree, node):
        is_new &= tree.move[child] != walk.moves[0]
    if is_new and (count < widening.room[node] or _relocate_children(widening, tree, node)):
        first = signed(tree.first_child[node])
        add_children(tree, node, first + count, walk.moves, 1)
        tree.first_child[node], tree.child_count[node] = first, count + 1
    return OPEN


hook_up(Widening, _arrive, _list_children, _expanded)
