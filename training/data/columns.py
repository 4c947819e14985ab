"""What the columns of a dataset's rows say, as NumPy arrays."""

from typing import Any, TypeAlias

import numpy as np

from mcts.contract.game import Game
from training.data import encoders
from training.data.encoders import ILLEGAL

Rows: TypeAlias = Any  # an Arrow table; playing does not wait for Arrow to be imported


def flattened(lists: Any) -> tuple[np.ndarray, np.ndarray]:
    """A column of lists of integers as (values, offsets), in the types that kernels expect."""
    array = lists.combine_chunks()
    lengths = array.value_lengths().fill_null(0).to_numpy()
    offsets = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
    return np.array(array.flatten().to_numpy(), np.int32), offsets


def identities(game: Game, rows: Rows, with_move: bool) -> np.ndarray:
    """A hash of each row's board, and perhaps move, that is the same under every symmetry."""
    generator = np.random.default_rng(0)
    cell_codes = generator.integers(2**62, size=game.cell_count)
    move_codes = generator.integers(2**62, size=game.move_count) * with_move
    boards = flattened(rows["board"])[0].reshape(len(rows), -1).astype(np.int64)
    moves = rows["action"].to_numpy()
    hashes = [
        boards @ cell_codes[turn.cells] + move_codes[turn.moves][moves]
        for turn in game.symmetries()
    ]
    return np.min(hashes, axis=0)


def policy_targets(game: Game, states: np.ndarray, rows: Rows) -> np.ndarray:
    """The search's policy, or its visits, or else the move played. ILLEGAL marks the rest."""
    shares = np.zeros((len(rows), game.move_count), np.float32)
    if "visits" in rows.column_names:
        candidates, offsets = flattened(rows["candidates"])
        owners = np.repeat(np.arange(len(rows)), np.diff(offsets))
        weights = rows["policy" if "policy" in rows.column_names else "visits"]
        shares[owners, candidates] = weights.combine_chunks().flatten().to_numpy()
    else:
        shares[np.arange(len(rows)), rows["action"].to_numpy()] = 1
    is_illegal = ~encoders.legal_masks(game, states) & (shares == 0)
    return np.where(is_illegal, ILLEGAL, shares / shares.sum(axis=1, keepdims=True))
