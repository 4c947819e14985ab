"""Transpositions: all paths to a position share its children and its value.

A node keeps its own visits, which drive exploration (Childs, Brodeur and Kocsis, 2008: UCT2).
Positions are the same only at the same ply, so no path can meet itself, and a limit on the game's
length means the same on every path. Where a game's key leaves out history that decides what is
legal, as Go's does for superko, their lists of moves must be equal too. That is why a position is
looked up at every step, and no link is trusted that another path has left.
"""

from typing import NamedTuple

import numpy as np

from mcts.compiled.jit import Array, inline, signed
from mcts.compiled.randomness import scramble
from mcts.contract import verbs
from mcts.contract.game import Game
from mcts.search.hooks import OPEN, Outcome, Rule, Walk, hook_up
from mcts.search.tree import MEMORY, Tree

_WAYS = 4  # the places that a position can have; a newcomer takes that of the least visited
_POSITION = np.dtype(
    [
        ("key", np.uint64),
        ("first_child", np.uint32),
        ("child_count", np.uint32),
        ("visits", np.int32),
        ("value", np.float32),  # for the first player
    ]
)


class Positions(NamedTuple):
    entries: Array
    places: Array  # by depth: the entries of the current simulation
    keys: Array  # and their keys, in case one is replaced meanwhile
    root_ply: Array  # (1,)
    compares_moves: bool

    def follow(self, tree: Tree, origins: np.ndarray, ply: int) -> None:
        places = np.flatnonzero(self.entries["child_count"])
        kept, new_nodes = self.entries[places], np.zeros(len(tree.move), np.uint32)
        new_nodes[origins] = np.arange(len(origins))
        kept["first_child"] = new_nodes[kept["first_child"]]
        survives = kept["first_child"] > 0
        self.entries.view(np.uint8).fill(0)
        self.root_ply[0] = ply
        self.entries[places[survives]] = kept[survives]


def new_positions(game: Game, expected: int) -> Positions:
    entries = np.zeros(max(1 << expected.bit_length(), _WAYS), _POSITION)
    places, keys = np.zeros(game.max_plies + 1, np.int64), np.zeros(game.max_plies + 1, np.uint64)
    return Positions(entries, places, keys, np.zeros(1, np.int64), not game.key_is_complete)


@inline
def _key_of(positions: Positions, depth: int, walk: Walk) -> np.uint64:
    turn = 2 * (positions.root_ply[0] + depth) + verbs.to_move(walk.state)
    key = scramble(verbs.key(walk.state) + scramble(turn + 1))
    if positions.compares_moves and not verbs.is_over(walk.state):
        for index in range(verbs.list_moves(walk.state, walk.rule.breadth, walk.moves)):
            key += scramble(walk.moves[index] + 1)
    return key


@inline
def _place_of(entries: Array, key: np.uint64) -> int:
    first = weakest = signed(key >> np.uint64(1)) & len(entries) - _WAYS
    for place in range(first, first + _WAYS):
        if entries[place].key == key:
            return place
        weakest = place if entries[place].visits < entries[weakest].visits else weakest
    entry = entries[weakest]
    entry.key, entry.child_count, entry.visits, entry.value = key, 0, 0, 0.0
    return weakest


def _restart(positions: Positions, ply: int) -> None:
    positions.root_ply[0] = ply
    for place in range(len(positions.entries)):
        entry = positions.entries[place]
        entry.key, entry.first_child, entry.child_count, entry.visits, entry.value = 0, 0, 0, 0, 0.0


def _arrive(positions: Positions, tree: Tree, depth: int, walk: Walk) -> float:
    key = positions.keys[depth] = _key_of(positions, depth, walk)
    place = positions.places[depth] = _place_of(positions.entries, key)
    node, entry = tree.path[depth], positions.entries[place]
    tree.first_child[node], tree.child_count[node] = entry.first_child, entry.child_count
    return OPEN


def _expanded(positions: Positions, tree: Tree, depth: int) -> None:
    node, entry = tree.path[depth], positions.entries[positions.places[depth]]
    entry.first_child, entry.child_count = tree.first_child[node], tree.child_count[node]


def _backed_up(positions: Positions, tree: Tree, outcome: Outcome, rule: Rule) -> None:
    gain = outcome.value * (1 - 2 * outcome.player)
    for level in range(outcome.depth + 1):
        node, entry = tree.path[level], positions.entries[positions.places[level]]
        if entry.key == positions.keys[level]:
            entry.visits = min(entry.visits + 1, MEMORY)
            entry.value += (gain - entry.value) / entry.visits
            tree.value[node] = entry.value * (1 - 2 * tree.mover[node])


hook_up(Positions, _restart, _arrive, _expanded, _backed_up)
