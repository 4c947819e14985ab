"""Any-space search (Powley, Cowling and Whitehouse, 2017): a full tree recycles its stalest leaves.

The nodes are cut into blocks, each with room for any position's children. A block is out of the
queue while a simulation is inside it, and then joins the back. That happens from the leaf upwards,
so a block always stands behind all those below it, and the one in front holds only leaves. Their
parent keeps its visits and value, and grows new children if the search returns.
"""

from typing import NamedTuple

import numpy as np

from mcts.compiled.jit import Array, inline, kernel, signed
from mcts.search.hooks import OPEN, Outcome, Rule, Walk, hook_up
from mcts.search.tree import FULL, ROOT, Tree, copy_node, reserve

_ENDS = 0  # the entry that closes the queue into a ring; blocks are counted from 1
_BLOCK = np.dtype([(name, np.uint32) for name in ("ahead", "behind", "parent", "visitors")])


class Pool(NamedTuple):
    blocks: Array
    width: int


def new_pool(capacity: int, width: int) -> Pool:
    return Pool(np.zeros((capacity - 1) // width + 1, _BLOCK), width)


@inline
def _block_of(pool: Pool, node: int) -> int:
    return (signed(node) - 1) // pool.width + 1


@inline
def _leave_queue(pool: Pool, block: int) -> None:
    entry = pool.blocks[block]
    pool.blocks[entry.ahead].behind = entry.behind
    pool.blocks[entry.behind].ahead = entry.ahead


@inline
def _join_queue(pool: Pool, block: int) -> None:
    entry, ends = pool.blocks[block], pool.blocks[_ENDS]
    entry.ahead, entry.behind = ends.ahead, _ENDS
    pool.blocks[ends.ahead].behind = block
    ends.ahead = block


def _restart(pool: Pool, ply: int) -> None:
    pool.blocks[_ENDS].ahead = pool.blocks[_ENDS].behind = _ENDS


def _arrive(pool: Pool, tree: Tree, depth: int, walk: Walk) -> float:
    if depth:
        block = _block_of(pool, tree.path[depth])
        if not pool.blocks[block].visitors:
            _leave_queue(pool, block)
        pool.blocks[block].visitors += 1
    return OPEN


def _make_room(pool: Pool, tree: Tree, count: int) -> int:
    first, stalest = reserve(tree, pool.width), signed(pool.blocks[_ENDS].behind)
    if first != FULL or stalest == _ENDS:
        return first
    _leave_queue(pool, stalest)
    first, parent = 1 + (stalest - 1) * pool.width, pool.blocks[stalest].parent
    if tree.first_child[parent] == first:  # it is not, if these were an earlier root's children
        tree.child_count[parent] = 0
    return first


def _expanded(pool: Pool, tree: Tree, depth: int) -> None:
    block = _block_of(pool, tree.first_child[tree.path[depth]])
    pool.blocks[block].parent, pool.blocks[block].visitors = tree.path[depth], 0
    _join_queue(pool, block)


def _backed_up(pool: Pool, tree: Tree, outcome: Outcome, rule: Rule) -> None:
    for level in range(outcome.depth, 0, -1):
        block = _block_of(pool, tree.path[level])
        pool.blocks[block].visitors -= 1
        if not pool.blocks[block].visitors:
            _join_queue(pool, block)


hook_up(Pool, _restart, _arrive, _make_room, _expanded, _backed_up)


@kernel
def promote(pool: Pool, tree: Tree, node: int) -> None:
    """Make a node the root, where it stands. What it cannot reach is recycled in its turn."""
    if node != ROOT:
        copy_node(tree, node, tree, ROOT)
        if tree.child_count[ROOT]:
            pool.blocks[_block_of(pool, tree.first_child[ROOT])].parent = ROOT
        tree.child_count[node] = 0
