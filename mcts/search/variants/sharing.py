"""Several threads, or a batch of leaves, on one tree (Chaslot, Winands and van den Herik, 2008).

They take turns in the tree, and value their leaves side by side. A simulation that is still out
counts as a virtual loss at every node of its path, so that the others try something else.
"""

from typing import NamedTuple

import numpy as np

from mcts.compiled.jit import Array, inline
from mcts.compiled.raw_memory import exchange, peek
from mcts.search.hooks import Outcome, Rule, hook_up
from mcts.search.tree import MEMORY, Tree, add_visit

_LOSS = -1.0
_WORDS_APART = 16  # a word that threads write should have a cache line to itself


class Sharing(NamedTuple):
    """It must come last among the variants, so that they all act under its lock."""

    lock: Array


def lone_word(kind: type) -> np.ndarray:
    return np.zeros(2 * _WORDS_APART, kind)[_WORDS_APART : _WORDS_APART + 1]


def new_sharing() -> Sharing:
    return Sharing(lone_word(np.int64))


@inline
def _begin(sharing: Sharing) -> None:
    while exchange(sharing.lock, 1):
        while peek(sharing.lock):  # a turn is a microsecond: too short to sleep through
            pass


def _depart(sharing: Sharing, tree: Tree, depth: int) -> None:
    for level in range(depth + 1):
        add_visit(tree, tree.path[level], _LOSS)
    exchange(sharing.lock, 0)


def _come_back(sharing: Sharing, tree: Tree, depth: int) -> None:
    _begin(sharing)
    for level in range(depth + 1):
        node = tree.path[level]
        tree.visits[node] -= 1
        others = min(tree.visits[node], MEMORY - 1)
        tree.value[node] += (tree.value[node] - _LOSS) / others if others else -tree.value[node]


def _backed_up(sharing: Sharing, tree: Tree, outcome: Outcome, rule: Rule) -> None:
    exchange(sharing.lock, 0)


hook_up(Sharing, _begin, _depart, _come_back, _backed_up)
