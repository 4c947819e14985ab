"""The verbs as Python calls them, on one record at a time."""

import numpy as np

from mcts.compiled.jit import Array, Record, general_kernel, inline, signed
from mcts.contract import verbs


@inline
def take_step(state: Record, step: int) -> None:
    if step >= 0:
        verbs.play(state, step)
    else:
        verbs.edit(state, step)


@general_kernel
def make_step(state: Record, step: int) -> None:
    take_step(state, step)


@general_kernel
def status(state: Record) -> tuple[int, bool, float, np.uint64]:
    is_over = verbs.is_over(state)
    value = verbs.value_for(state, 0) if is_over else 0.0
    return signed(verbs.to_move(state)), is_over, value, verbs.key(state)


@general_kernel
def list_moves(state: Record, which: int, moves: Array) -> int:
    return 0 if verbs.is_over(state) else verbs.list_moves(state, which, moves)


@general_kernel
def kills(state: Record, move: int) -> int:
    return verbs.kills(state, move)


@general_kernel
def margin(state: Record) -> float:
    return verbs.margin(state)


@general_kernel
def value_for(state: Record, player: int) -> float:
    return verbs.value_for(state, player)


@general_kernel
def write_board(state: Record, board: Array) -> None:
    verbs.write_board(state, board)


def clone(record: np.void) -> np.void:
    """A copy that is a view into an array of its own, so that kernels can change it."""
    return np.frombuffer(bytearray(record.tobytes()), record.dtype)[0]
