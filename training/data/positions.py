"""Kernels that replay stored games, for the rows of a dataset and for its positions."""

from typing import NamedTuple

import numpy as np

from mcts.compiled.jit import Array, Record, kernel, signed
from mcts.contract import verbs
from mcts.contract.game import Game
from mcts.contract.records import take_step


class Replayed(NamedTuple):
    """One entry for each move of some games."""

    game_index: Array
    ply: Array
    player: Array
    board: Array
    action: Array
    kills: Array


@kernel
def _replay(start: Record, state: Record, steps: Array, offsets: Array, rows: Replayed) -> None:
    row = 0
    for game_index in range(len(offsets) - 1):
        verbs.copy_state(state, start)
        ply = 0
        for step in steps[offsets[game_index] : offsets[game_index + 1]]:
            if step >= 0:
                rows.game_index[row], rows.ply[row], rows.action[row] = game_index, ply, step
                rows.player[row] = verbs.to_move(state)
                rows.kills[row] = verbs.kills(state, signed(step))
                verbs.write_board(state, rows.board[row])
                row += 1
                ply += 1
            take_step(state, signed(step))


def replay(game: Game, steps: np.ndarray, offsets: np.ndarray) -> Replayed:
    """Game i is `steps[offsets[i]:offsets[i + 1]]`."""
    count = np.count_nonzero(steps >= 0)
    rows = Replayed(
        game_index=np.empty(count, np.int32),
        ply=np.empty(count, np.int32),
        player=np.empty(count, np.int8),
        board=np.empty((count, game.cell_count), np.int8),
        action=np.empty(count, np.int32),
        kills=np.empty(count, np.int16),
    )
    _replay(game.initial_record(), game.initial_record(), steps, offsets, rows)
    return rows


@kernel
def _snapshot(
    start: Record, state: Record, steps: Array, starts: Array, plies: Array, states: Array
) -> None:
    at = ply = 0
    for row in range(len(states)):
        if row == 0 or starts[row] != starts[row - 1]:
            verbs.copy_state(state, start)
            at, ply = starts[row], 0
        while ply < plies[row] or steps[at] < 0:
            take_step(state, signed(steps[at]))
            ply += steps[at] >= 0
            at += 1
        verbs.copy_state(states[row], state)


def _at_komi(states: np.ndarray, komi: np.ndarray | None) -> np.ndarray:
    if komi is not None and "komi" in (states.dtype.names or ()):
        states["komi"] = np.where(np.isnan(komi), states["komi"], komi)
    return states


def positions_at(
    game: Game,
    steps: np.ndarray,
    starts: np.ndarray,
    plies: np.ndarray,
    komi: np.ndarray | None = None,
) -> np.ndarray:
    """The states before move `plies[i]` of the game that begins at `steps[starts[i]]`.

    The moves of one game must be adjacent and in order. `komi[i]` is that game's own, or NaN.
    """
    states = np.empty(len(plies), game.dtype)
    starts, plies = np.array(starts, np.int64), np.array(plies, np.int64)
    _snapshot(game.initial_record(), game.initial_record(), steps, starts, plies, states)
    return _at_komi(states, komi)


@kernel
def _play_to_ends(start: Record, steps: Array, offsets: Array, ends: Array) -> None:
    for game_index in range(len(ends)):
        verbs.copy_state(ends[game_index], start)
        for step in steps[offsets[game_index] : offsets[game_index + 1]]:
            take_step(ends[game_index], signed(step))


@kernel
def _count(states: Array, margins: Array, owners: Array) -> None:
    for index in range(len(states)):
        margins[index] = verbs.margin(states[index])
        verbs.write_owners(states[index], owners[index])


def final_counts(
    game: Game, steps: np.ndarray, offsets: np.ndarray, komi: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each game's margin as its last board stands, and whom each cell counts for there."""
    ends = np.empty(len(komi), game.dtype)
    _play_to_ends(game.initial_record(), steps, offsets, ends)
    margins, owners = np.empty(len(ends)), np.zeros((len(ends), game.cell_count), np.int8)
    _count(_at_komi(ends, komi), margins, owners)
    return margins, owners
