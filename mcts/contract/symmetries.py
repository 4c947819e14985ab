"""The turns and flips of a board that keep a game's rules."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Symmetry:
    """Index arrays: `board[cells]` is the transformed board, `policy[moves]` its policy."""

    cells: np.ndarray
    moves: np.ndarray
    view_cells: np.ndarray | None = None


def square_symmetries(side: int) -> list[np.ndarray]:
    """Return the eight symmetries of a square as index arrays, the identity first."""
    grid = np.arange(side * side).reshape(side, side)
    return [np.rot90(face, turns).ravel() for face in (grid, grid.T) for turns in range(4)]
