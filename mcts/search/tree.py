"""Storage: the nodes of a search, in preallocated arrays.

A node's children are adjacent, and each field is an array of its own, so a loop over children
reads memory in order and compiles to vector instructions.
"""

from typing import NamedTuple

import numpy as np

from mcts.compiled.jit import Array, inline, kernel, signed, unsigned
from mcts.contract.game import Game

ROOT = 0
FULL = -1
# Every move starts with this many imaginary drawn playouts among its RAVE statistics, so that
# one early loss does not bury it.
RAVE_HEAD_START = 8.0
# Past this many visits a mean forgets its oldest results. Smaller steps would be lost in float32.
MEMORY = 2**18
_MOVED = 2**32 - 1  # in place of a move: the block has been copied, and `first_child` says where


class Tree(NamedTuple):
    """One entry a node, unless another shape is given."""

    move: Array  # the move that leads here
    mover: Array  # who made it; at the root, the player to move
    visits: Array
    value: Array  # the mean of the simulations through here, from the mover's view
    prior: Array
    rave_visits: Array  # simulations through the parent in which the mover played this move first
    rave_value: Array  # and their mean
    first_child: Array
    child_count: Array  # 0 for a leaf
    size: Array  # (1,): nodes in use
    path: Array  # (max_plies + 1,): the nodes of the current simulation
    scores: Array  # (most_legal_moves,): working space for selection
    is_first: Array  # for RAVE, at `2 * move + player`: 1 if that player was the first to play it


_PATH = Tree._fields.index("path")
_NODE_FIELDS = {
    "move": np.uint32,
    "mover": np.int8,
    "visits": np.int32,
    "value": np.float32,
    "prior": np.float32,
    "rave_visits": np.float32,
    "rave_value": np.float32,
    "first_child": np.uint32,
    "child_count": np.uint32,
}
BYTES_PER_NODE = sum(np.dtype(kind).itemsize for kind in _NODE_FIELDS.values())


def new_tree(game: Game, capacity: int, has_rave: bool = False) -> Tree:
    """Room for `capacity` nodes. The system supplies the memory only as nodes are first used."""
    return Tree(
        **{name: np.empty(capacity, kind) for name, kind in _NODE_FIELDS.items()},
        size=np.zeros(1, np.uint32),
        path=np.zeros(game.max_plies + 1, np.uint32),
        scores=np.zeros(game.most_legal_moves, np.float32),
        is_first=np.zeros(2 * game.move_count * has_rave, np.float32),
    )


def with_own_working_space(tree: Tree) -> Tree:
    """The same nodes, for another thread."""
    names = "path", "scores", "is_first"
    return tree._replace(**{name: np.zeros_like(getattr(tree, name)) for name in names})


@inline
def with_path(tree: Tree, path: Array) -> Tree:
    """The same nodes, for another simulation that is out at the same time."""
    return Tree(*tree[:_PATH], path, tree.scores, tree.is_first)  # type: ignore[call-arg]


@inline
def clear(tree: Tree, player: int) -> None:
    tree.size[0] = 1
    tree.mover[ROOT] = player
    tree.visits[ROOT] = tree.value[ROOT] = tree.child_count[ROOT] = tree.first_child[ROOT] = 0


@inline
def children(tree: Tree, node: int) -> range:
    first = unsigned(tree.first_child[node])
    return range(first, first + unsigned(tree.child_count[node]))


@inline
def reserve(tree: Tree, count: int) -> int:
    """The first of `count` unused nodes, or FULL."""
    first = signed(tree.size[0])
    if first + count > len(tree.move):
        return FULL
    tree.size[0] += count
    return first


@inline
def add_children(tree: Tree, node: int, first: int, moves: Array, count: int) -> None:
    """Give a leaf one child for each move, with equal priors, in the nodes from `first` on."""
    tree.first_child[node] = first
    tree.child_count[node] = count
    for child in children(tree, node):
        tree.move[child] = moves[child - unsigned(first)]
    for child in children(tree, node):
        tree.visits[child] = 0
        tree.value[child] = 0.0
        tree.child_count[child] = 0
    for child in children(tree, node):
        tree.prior[child] = 1.0 / count
        tree.rave_visits[child] = RAVE_HEAD_START
        tree.rave_value[child] = 0.0


@inline
def add_visit(tree: Tree, node: int, gain: float) -> None:
    tree.visits[node] += 1
    tree.value[node] += (gain - tree.value[node]) / min(tree.visits[node], MEMORY)


@inline
def set_priors(tree: Tree, node: int, logits: Array) -> None:
    """The softmax of `logits`, which has one for each move of the game, over the children alone.

    So illegal moves are zeroed and the rest renormalised.
    """
    top, total = np.float32(-1e30), np.float32(0)
    for child in children(tree, node):
        top = max(top, logits[tree.move[child]])
    for child in children(tree, node):
        tree.prior[child] = np.exp(logits[tree.move[child]] - top)
        total += tree.prior[child]
    for child in children(tree, node):
        tree.prior[child] /= total


@inline
def copy_node(source: Tree, old: int, target: Tree, new: int) -> None:
    target.move[new] = source.move[old]
    target.mover[new] = source.mover[old]
    target.visits[new] = source.visits[old]
    target.value[new] = source.value[old]
    target.prior[new] = source.prior[old]
    target.rave_visits[new] = source.rave_visits[old]
    target.rave_value[new] = source.rave_value[old]
    target.first_child[new] = source.first_child[old]
    target.child_count[new] = source.child_count[old]


@kernel
def copy_subtree(source: Tree, top: int, target: Tree, limit: int, origins: Array | None) -> None:
    """Make `target` the subtree under `top`, breadth first, dropping what is past `limit` nodes.

    The copy is its own queue: a node's links point into `source` until its turn comes. Children
    that several nodes share stay shared. `source` is used up, and `origins` gets each node's place
    in it.
    """
    copy_node(source, top, target, ROOT)
    if origins is not None:
        origins[ROOT] = top
    size, node = 1, ROOT
    while node < size:
        first, count = signed(target.first_child[node]), signed(target.child_count[node])
        if count and source.move[first] == _MOVED:
            target.first_child[node] = source.first_child[first]
        elif size + count > limit:
            target.child_count[node] = 0
        elif count:
            for index in range(count):
                copy_node(source, first + index, target, size + index)
                if origins is not None:
                    origins[size + index] = first + index
            source.move[first] = _MOVED
            target.first_child[node] = source.first_child[first] = size
            size += count
        node += 1
    target.size[0] = size
