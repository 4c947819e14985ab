"""Retrograde analysis: the exact value of every Alak position, worked back from the ends.

A position's *distance* is 0 for a draw, `plies + 1` if the player to move wins in that many
plies, and `-(plies + 1)` if they lose in that many. The winner hurries and the loser delays.
"""

from typing import Any

import numpy as np

from alak import rules
from alak.rules import CELLS, FEWEST_PIECES, MOST_LEGAL_MOVES, MOST_PIECES
from mcts.compiled.jit import Array, Record, inline, kernel

INDEX_COUNT = 3**CELLS
_MASKS = np.arange(1 << CELLS)
# A mask read as a number in base 3. A position's index has a digit a cell: empty, own or enemy.
_TERNARY = sum((_MASKS >> cell & 1) * 3**cell for cell in range(CELLS)).astype(np.int32)  # type: ignore[union-attr]
_SLICE = 100_000


@inline
def index_of(own: Any, enemy: Any) -> Any:
    """Of two masks, or of two arrays of them."""
    return _TERNARY[own] + 2 * _TERNARY[enemy]


def _placements(own_counts: range, enemy_counts: range) -> np.ndarray:
    """Rows of (own, enemy) masks with those numbers of pieces and no flanked run."""
    counts = np.bitwise_count(_MASKS)
    enemies = _MASKS[np.isin(counts, enemy_counts)]
    rows = []
    for mask in _MASKS[np.isin(counts, own_counts)]:
        enemy = enemies[enemies & mask == 0]
        # Adding a bit at the foot of a run carries to the cell past its head.
        own_flanked = (mask + (mask & enemy << 1)) & enemy
        enemy_flanked = (enemy + (enemy & mask << 1)) & mask
        enemy = enemy[own_flanked | enemy_flanked == 0]
        rows.append(np.column_stack([np.full_like(enemy, mask), enemy]))
    return np.concatenate(rows)


def all_positions() -> np.ndarray:
    """Rows of (own, enemy) masks, for every position in which the game goes on."""
    alive = range(FEWEST_PIECES, MOST_PIECES + 1)
    return _placements(alive, alive)


@kernel
def _list_successors(
    positions: Array, state: Record, child: Record, moves: Array, successors: Array
) -> None:
    for row in range(len(positions)):
        state.own, state.enemy = positions[row, 0], positions[row, 1]
        for column in range(rules.legal_moves(state, moves)):
            child.own, child.enemy = state.own, state.enemy
            rules.play(child, moves[column])
            successors[row, column] = index_of(child.own, child.enemy)


def successor_table(positions: np.ndarray, suicide: bool) -> np.ndarray:
    """For each position, the index after each legal move, padded with -1."""
    state, child = np.zeros(2, rules.STATE)
    state["allows_suicide"] = child["allows_suicide"] = suicide
    moves = np.empty(MOST_LEGAL_MOVES, np.int32)
    table = np.full((len(positions), MOST_LEGAL_MOVES), -1, np.int32)
    for start in range(0, len(positions), _SLICE):
        part = slice(start, start + _SLICE)
        _list_successors(positions[part], state, child, moves, table[part])
    return table


@kernel
def _settle(indices: Array, successors: Array, distances: Array, distance: int) -> int:
    """Mark the positions that are `distance` from the end, knowing all that are nearer."""
    settled = 0
    for row in range(len(indices)):
        if distances[indices[row]]:
            continue
        can_win, must_lose = False, True
        for successor in successors[row]:
            if successor >= 0:
                reply = distances[successor]
                can_win |= -distance < reply < 0
                must_lose &= 0 < reply < distance
        if can_win or must_lose:
            distances[indices[row]] = distance if can_win else -distance
            settled += 1
    return settled


def solve_all(suicide: bool) -> np.ndarray:
    """The distance of every position, by index, with no limit on the length of a game."""
    distances = np.zeros(INDEX_COUNT, np.int8)
    beaten = _placements(range(FEWEST_PIECES), range(FEWEST_PIECES, MOST_PIECES + 1))
    distances[index_of(beaten[:, 0], beaten[:, 1])] = -1
    distances[index_of(beaten[:, 1], beaten[:, 0])] = 1  # the opponent committed suicide
    positions = all_positions()
    indices, successors = index_of(*positions.T), successor_table(positions, suicide)
    distance = 2
    while _settle(indices, successors, distances, distance):
        distance += 1
    return distances
