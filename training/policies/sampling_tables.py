"""A heavy playout's policy in one position, as a list of moves to draw from uniformly.

A move may be listed several times. A playout with a *memo* fills a position's table when it first
meets it, and after that a move is one look-up and one draw, in just one cache line. A table depends
on nothing but its position, so what the memo happens to hold changes only the speed.
"""

from typing import NamedTuple

import numpy as np

from mcts.compiled.jit import Array, Record, called, generic, implement, inline, signed, unsigned
from mcts.compiled.randomness import Stream, below, scramble
from mcts.contract import verbs
from mcts.contract.game import Game
from mcts.search.hooks import Walk
from mcts.search.playouts import Policy
from mcts.search.simulation import give_priors
from mcts.search.tree import Tree, children

Span = tuple[Array, int, int]  # an array that holds a table, where that begins, and its length
TABLE_ENTRIES = 54  # what fits in a cache line beside the key and the count
_CACHE_LINE = 64
_MOST_SLOTS, _MOST_BYTES = 2**21, 2**27
_PROBES = 8
UNIFORM_SHARE = 0.25  # of the priors, so that no move is ruled out


def new_memo(game: Game, has_tables: bool = True) -> np.ndarray:
    """Return empty slots. Each has a `key`, a `count` that is 0 until it is used, and a table."""
    entry = np.uint8 if game.move_count <= 256 else np.uint32
    entries = max(TABLE_ENTRIES, game.most_legal_moves) * has_tables
    fields = [("key", np.uint64), ("count", np.uint16)]
    slot = np.dtype(fields + [("entries", entry, entries)] * has_tables, align=True)
    wanted = min(_MOST_SLOTS, _MOST_BYTES // slot.itemsize, 4 * 3**game.cell_count)
    size = slot.itemsize << wanted.bit_length() - 1  # a power of two of slots
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(slot)


@inline
def slot_for(memo: Array, key: np.uint64) -> Record:
    """Return the slot that holds `key`, or else a free one, or else one to overwrite."""
    home, last = unsigned(scramble(key)), unsigned(len(memo) - 1)
    for probe in range(_PROBES):
        slot = memo[(home + unsigned(probe)) & last]
        if slot.key == key or slot.count == 0:
            return slot
    return memo[home & last]


@generic
def fill_table(policy: Policy, state: Record, moves: Array, entries: Array) -> int:
    """Ask the policy's model, write the table to `entries`, and return its length."""
    raise NotImplementedError


@called
def _fill_slot(policy: Policy, state: Record, moves: Array, slot: Record) -> None:
    slot.key, slot.count = verbs.key(state), fill_table(policy, state, moves, slot.entries)


@generic
def table_of(policy: Policy, state: Record, moves: Array) -> Span:
    """Return the position's table, by default from `policy.memo`. `moves` is working space."""
    key = verbs.key(state)
    slot = slot_for(policy.memo, key)
    if slot.key != key or slot.count == 0:
        _fill_slot(policy, state, moves, slot)
    return slot.entries, unsigned(0), unsigned(slot.count)


def draw_from_table(policy: Policy, state: Record, stream: Stream, moves: Array) -> int:
    entries, first, count = table_of(policy, state, moves)
    return signed(entries[first + unsigned(below(stream, count))])


class TreeBias(NamedTuple):
    """A heavy playout's policy as the tree's priors: what it would play is tried first."""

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
