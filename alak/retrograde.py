"""Retrograde analysis: the exact value of every Alak position, worked back from the ends.

A position's *distance* is 0 for a draw, `plies + 1` if the player to move wins in that many
plies, and `-(plies + 1)` if they lose in that many. The winner hurries and the loser delays.
"""

from collections.abc import Iterator

import numpy as np

from alak import rules
from alak.game import Alak
from alak.positions import (
    Numbering,
    count_placements,
    count_positions,
    index_of,
    indices_of,
    placements,
)
from alak.rules import CELLS, FEWEST_PIECES, PIECES
from mcts.compiled.jit import Array, Record, inline, kernel, unsigned

_SLICE = 50_000
_BYTES_A_POSITION = 48  # its masks and index, and the copies that are made on the way


def slices(count: int) -> Iterator[slice]:
    """Yield parts of `count` positions, each so short that Ctrl-C need not wait."""
    return (slice(start, start + _SLICE) for start in range(0, count, _SLICE))


def all_positions(cells: int = CELLS, pieces: int = PIECES) -> np.ndarray:
    """Rows of (own, enemy) masks, for every position in which the game goes on."""
    alive = range(FEWEST_PIECES, pieces + 1)
    return placements(cells, alive, alive)


def bytes_to_solve(game: Alak) -> int:
    """Most of them hold the successors of every position."""
    each = 4 * game.most_legal_moves + _BYTES_A_POSITION
    distances = 2 * sum(count_placements(game.size, game.pieces))
    return each * count_positions(game.size, game.pieces) + distances


@kernel
def _list_successors(
    numbers: Numbering, positions: Array, state: Record, child: Record, moves: Array, table: Array
) -> None:
    for row in range(len(positions)):
        state.own, state.enemy = positions[row, 0], positions[row, 1]
        count = rules.legal_moves(state, moves)
        for column in range(count):
            child.own, child.enemy = state.own, state.enemy
            rules.play(child, moves[column])
            table[row, column] = index_of(numbers, child.own, child.enemy)
        for column in range(count, table.shape[1]):
            table[row, column] = -1


def successor_table(game: Alak, positions: np.ndarray) -> np.ndarray:
    """For each position, the index after each legal move, padded with -1."""
    working = game.initial_record(), game.initial_record(), game.scratch().moves
    table = np.empty((len(positions), game.most_legal_moves), np.int32)
    for part in slices(len(positions)):
        _list_successors(game.numbering, positions[part], *working, table[part])
    return table


@inline
def _can_win(successors: Array, distances: Array) -> bool:
    for successor in successors:
        if successor < 0:
            break
        if distances[unsigned(successor)] < 0:
            return True
    return False


@inline
def _must_lose(successors: Array, distances: Array) -> bool:
    for successor in successors:
        if successor >= 0 and distances[unsigned(successor)] <= 0:
            return False
    return True


@kernel
def _settle(indices: Array, successors: Array, distances: Array, distance: int) -> int:
    """Mark the positions that are `distance` from the end, knowing all that are nearer.

    No one is ever forced into suicide, so the winner moves last: even distances are wins.
    """
    settled, is_win = 0, distance % 2 == 0
    for row in range(len(indices)):
        if distances[indices[row]]:
            continue
        if is_win and _can_win(successors[row], distances):
            distances[indices[row]], settled = distance, settled + 1
        elif not is_win and _must_lose(successors[row], distances):
            distances[indices[row]], settled = -distance, settled + 1
    return settled


def solve_all(game: Alak) -> np.ndarray:
    """The distance of every position, by index, with no limit on the length of a game."""
    numbers, alive = game.numbering, range(FEWEST_PIECES, game.pieces + 1)
    distances = np.zeros(numbers.size, np.int16)
    beaten = placements(game.size, range(FEWEST_PIECES), alive)
    distances[indices_of(numbers, beaten)] = -1
    distances[indices_of(numbers, beaten[:, ::-1])] = 1  # the opponent committed suicide
    positions = all_positions(game.size, game.pieces)
    indices, successors = indices_of(numbers, positions), successor_table(game, positions)
    distance, parts = 2, list(slices(len(positions)))
    while sum(_settle(indices[part], successors[part], distances, distance) for part in parts):
        distance += 1
    return distances
