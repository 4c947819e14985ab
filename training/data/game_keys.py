"""What makes two games the same, and which of some games are held out."""

import hashlib

import numpy as np

from mcts.contract.game import Game
from mcts.support.errors import InputError
from training.data.columns import Rows, flattened

HELD_OUT_SHARE = 0.1
NO_KEYS = np.zeros(0, np.uint64)


def game_keys(game: Game, games: Rows) -> np.ndarray:
    """Return a hash of each game's first board and its moves, without any passes at the end.

    It is the same under every symmetry, and however the game was made or stored. Models keep these
    keys, so they must never change.
    """
    steps, offsets = flattened(games["steps"])
    places, symmetries = np.flatnonzero(steps >= 0), game.symmetries()
    moves, bounds = steps[places], np.searchsorted(places, offsets)
    played = np.append(-1, np.flatnonzero(moves != game.pass_move))
    ends = np.maximum(played[np.searchsorted(played, bounds[1:]) - 1] + 1, bounds[:-1])
    first_moves = np.minimum(np.append(places, len(steps))[bounds[:-1]], offsets[1:])
    lines = [np.argsort(each.moves).astype("<i4")[moves].tobytes() for each in symmetries]

    def boards_after(set_up: np.ndarray) -> list[bytes]:
        board = game.after_steps(set_up.tolist()).board().ravel()
        return [board[each.cells].tobytes() for each in symmetries]

    usual, digests = boards_after(steps[:0]), []
    spans = np.column_stack([offsets[:-1], first_moves, 4 * bounds[:-1], 4 * ends])
    for start, first_move, low, high in spans.tolist():
        boards = boards_after(steps[start:first_move]) if first_move > start else usual
        least = min(board + line[low:high] for board, line in zip(boards, lines, strict=True))
        digests.append(hashlib.blake2b(least, digest_size=8).digest())
    return np.frombuffer(b"".join(digests), "<u8")


def held_out_keys(
    keys: np.ndarray, trained_on: np.ndarray = NO_KEYS, share: float = HELD_OUT_SHARE
) -> np.ndarray:
    """Return the keys in the lowest `share` of their range, but for those that were `trained_on`.

    So a game is held out in every dataset and under every seed. Only when that would leave a side
    empty does the line move.
    """
    if len(games := np.unique(keys)) < 2:
        raise InputError("training needs at least 2 different games, one to hold out; add games")
    fresh = np.setdiff1d(games, trained_on, assume_unique=True)
    return fresh[: np.clip(np.count_nonzero(fresh < share * 2.0**64), 1, len(games) - 1)]
