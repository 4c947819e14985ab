"""The inputs of a user's own model: what datasets give it, and what it gets in play."""

import math

import numpy as np

from mcts.contract.encoding import Encoding
from mcts.contract.game import Game
from mcts.support.errors import InputError
from training.models.model import input_shape


def encoding_for(game: Game, task: str) -> Encoding | None:
    """A classifier sees the view from one move, and a prior the game's usual planes."""
    if task == "kills" and not game.has_kills:
        raise InputError(f"nothing is ever killed in {game.name}; use a prior")
    return None if task == "kills" else game.encoding()


def spatial_shape(game: Game, task: str) -> tuple[int, ...]:
    """An input laid out as a line or a square, with the channels last."""
    cells, channels = input_shape(game, encoding_for(game, task))
    if task == "prior":
        return *game.board_shape, channels
    side = math.isqrt(cells)
    is_square = len(game.board_shape) == 2 and side * side == cells
    return (side, side, channels) if is_square else (cells, channels)


def turns(game: Game, task: str) -> tuple[np.ndarray, np.ndarray]:
    """For each symmetry, the order of an input's cells, and that of a policy's moves."""
    symmetries = game.symmetries()
    if task == "kills":
        same = np.arange(input_shape(game, None)[0])
        cells = [same if turn.view_cells is None else turn.view_cells for turn in symmetries]
    else:
        cells = [turn.cells for turn in symmetries]
    return np.array(cells), np.array([turn.moves for turn in symmetries])
