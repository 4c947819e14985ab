"""Turns arrays of states into the inputs and labels of networks."""

from collections.abc import Sequence

import numpy as np

from mcts.compiled.jit import Array, Record, general_kernel, kernel, signed
from mcts.contract import verbs
from mcts.contract.encoding import Encoding
from mcts.contract.game import Game, State

ILLEGAL = -1
KILL_CLASSES = 6  # 0 to 4 kills, and 5 or more


@general_kernel
def write_planes(state: Record, layout: Array, planes: Array) -> None:
    verbs.write_planes(state, layout, planes)


@kernel
def _write_all_planes(states: Array, layout: Array, planes: Array) -> None:
    for row in range(len(states)):
        verbs.write_planes(states[row], layout, planes[row])


@kernel
def _write_boards(states: Array, boards: Array) -> None:
    for row in range(len(states)):
        verbs.write_board(states[row], boards[row])


@kernel
def _write_views(states: Array, moves: Array, views: Array) -> None:
    """One state for each move, or one for them all."""
    for row in range(len(moves)):
        verbs.write_move_view(states[row % len(states)], signed(moves[row]), views[row])


@kernel
def _write_kills(states: Array, moves: Array, kills: Array) -> None:
    for row in range(len(states)):
        for index in range(verbs.legal_moves(states[row], moves)):
            kills[row, moves[index]] = min(verbs.kills(states[row], signed(moves[index])), 127)


@kernel
def _write_masks(states: Array, which: int, moves: Array, masks: Array) -> None:
    for row in range(len(states)):
        for index in range(verbs.list_moves(states[row], which, moves)):
            masks[row, moves[index]] = True


def kill_classes(kills: np.ndarray) -> np.ndarray:
    return np.minimum(kills, KILL_CLASSES - 1).astype(np.int8)


def records_of(states: Sequence[State]) -> np.ndarray:
    joined = bytearray().join(state.record.tobytes() for state in states)
    return np.frombuffer(joined, states[0].record.dtype)


def planes(game: Game, encoding: Encoding, states: np.ndarray) -> np.ndarray:
    """(states, cells, channels)."""
    encoded = np.zeros((len(states), game.cell_count, encoding.channels), np.uint8)
    _write_all_planes(states, encoding.layout, encoded)
    return encoded


def boards(game: Game, states: np.ndarray) -> np.ndarray:
    """(states, cells): as in a dataset's `board` column."""
    found = np.empty((len(states), game.cell_count), np.int8)
    _write_boards(states, found)
    return found


def views(game: Game, states: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """(moves, view cells, channels): each position as seen from a move."""
    assert game.view_shape is not None
    encoded = np.zeros((len(moves), *game.view_shape), np.uint8)
    _write_views(states, np.array(moves, np.int32), encoded)
    return encoded


def legal_masks(game: Game, states: np.ndarray, which: int = verbs.LEGAL) -> np.ndarray:
    """(states, moves): whether each move is on one of the game's lists."""
    masks = np.zeros((len(states), game.move_count), bool)
    _write_masks(states, which, game.scratch().moves, masks)
    return masks


def kills_of_every_move(game: Game, states: np.ndarray) -> np.ndarray:
    """(states, moves): the kills by the rules, or ILLEGAL."""
    kills = np.full((len(states), game.move_count), ILLEGAL, np.int8)
    _write_kills(states, game.scratch().moves, kills)
    return kills
