"""What the columns of a dataset's rows say, as NumPy arrays."""

import functools
from typing import Any, TypeAlias

import numpy as np

from mcts.contract.game import Game
from training.data import encoders
from training.data.encoders import ILLEGAL

OWNED = 100  # a stored row's ownership is in percent
Rows: TypeAlias = Any  # an Arrow table; playing does not wait for Arrow to be imported


def flattened(lists: Any) -> tuple[np.ndarray, np.ndarray]:
    """A column of lists of integers as (values, offsets), in the types that kernels expect."""
    array = lists.combine_chunks()
    lengths = array.value_lengths().fill_null(0).to_numpy()
    offsets = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
    return np.array(array.flatten().to_numpy(), np.int32), offsets


def move_counts(games: Rows) -> np.ndarray:
    steps, offsets = flattened(games["steps"])
    return np.diff(np.searchsorted(np.flatnonzero(steps >= 0), offsets))


def matrix(lists: Any, width: int) -> np.ndarray:
    """Return a column of lists of one length as float32 rows, with NaN where one is null."""
    array = lists.combine_chunks()
    known = array.flatten().to_numpy().reshape(-1, width).astype(np.float32)
    if not array.null_count:
        return known
    found = np.full((len(array), width), np.nan, np.float32)
    found[array.is_valid().to_numpy(zero_copy_only=False)] = known
    return found


@functools.lru_cache(maxsize=32)
def _codes(game: Game) -> tuple[np.ndarray, np.ndarray]:
    """Return a random number for each cell, and for each move, with a column for each symmetry."""
    generator, symmetries = np.random.default_rng(0), game.symmetries()
    most = 2**52 // (1 + 2 * game.cell_count)  # so that sums of floats are exact
    cells, moves = (generator.integers(most, size=n) for n in (game.cell_count, game.move_count))
    return (
        np.array([cells[each.cells] for each in symmetries], float).T,
        np.array([moves[each.moves] for each in symmetries], float).T,
    )


def identities(game: Game, boards: np.ndarray, moves: np.ndarray | None = None) -> np.ndarray:
    """Return a hash of each board, and perhaps its move, that is the same under every symmetry."""
    by_cell, by_move = _codes(game)
    return (boards.astype(float) @ by_cell + (0 if moves is None else by_move[moves])).min(axis=1)


def policy_targets(game: Game, states: np.ndarray, rows: Rows) -> np.ndarray:
    """Return the stored policy, or the visits, or else the move played. ILLEGAL marks the rest."""
    shares = encoders.legal_masks(game, states).astype(np.float32) + np.float32(ILLEGAL)
    if "candidates" in rows.column_names:
        candidates, offsets = flattened(rows["candidates"])
        owners = np.repeat(np.arange(len(rows)), np.diff(offsets))
        column = rows["policy" if "policy" in rows.column_names else "visits"]
        weights = column.combine_chunks().flatten().to_numpy()
        shares[owners, candidates] = weights / np.bincount(owners, weights)[owners]
    else:
        shares[np.arange(len(rows)), rows["action"].to_numpy()] = 1
    return shares
