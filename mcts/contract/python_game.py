"""Games written in ordinary Python, under the same compiled search as the rest.

Their record is no more than the list of moves so far, so kernels can copy and store it as any
other. For anything else a verb calls back into Python, which finds the position by those moves.
"""

import ctypes
import functools
import hashlib
import threading
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from mcts.compiled.jit import Array, Record, inline
from mcts.compiled.linking import call_out
from mcts.compiled.raw_memory import copy_all_but, local_array
from mcts.contract import verbs
from mcts.contract.game import Game, State
from mcts.support.errors import InputError

MOST_PLIES = 1000
_REMEMBERED_POSITIONS = 10_000
_MOVE_BYTES = 4
_STATUS, _MOVES, _BOARD = range(3)  # what Python can be asked
_REQUEST, _PLIES, _IS_ANSWERED, _COUNT = range(4)  # the words of a message
_Callback = ctypes.CFUNCTYPE(None, ctypes.POINTER(ctypes.c_int64), ctypes.c_void_p, ctypes.c_void_p)

STATE = np.dtype(
    [
        ("callback", np.uint64),
        ("status", np.int64, (4,)),
        ("plies", np.int64),
        ("moves", np.int32, (MOST_PLIES,)),
    ]
)
_TO_MOVE, _IS_OVER, _RESULT, _KEY = range(4)  # the words of a status

_failure = threading.local()


class _Relayed(Exception):
    """Compiled code can only raise a fixed class. This one turns into what the callback raised."""

    def __new__(cls) -> Any:
        """Only Ctrl-C can end a callback before it has noted anything."""
        return getattr(_failure, "error", KeyboardInterrupt())


@inline
def _ask(state: Record, request: int, answer: Array) -> int:
    message = local_array(np.int64, 4)
    message[_REQUEST], message[_PLIES] = request, state.plies
    call_out(state.callback, message, state.moves, answer)
    if not message[_IS_ANSWERED]:
        raise _Relayed
    return message[_COUNT]


def legal_moves(state: Record, moves: Array) -> int:
    return _ask(state, _MOVES, moves)


def play(state: Record, move: int) -> None:
    state.moves[state.plies] = move
    state.plies += 1
    _ask(state, _STATUS, state.status)


def to_move(state: Record) -> int:
    return state.status[_TO_MOVE]


def is_over(state: Record) -> bool:
    return state.status[_IS_OVER] != 0


def result(state: Record) -> float:
    return 1.0 * state.status[_RESULT]


def key(state: Record) -> np.uint64:
    return np.uint64(state.status[_KEY])


def copy_state(target: Record, source: Record) -> None:
    copy_all_but(target, source, _MOVE_BYTES * (MOST_PLIES - source.plies))


def write_board(state: Record, board: Array) -> None:
    _ask(state, _BOARD, board)


def write_planes(state: Record, layout: Array, planes: Array) -> None:
    """The board arrives in the first half of the planes' memory, and is spread out from its end."""
    cells = _ask(state, _BOARD, planes)
    for cell in range(cells - 1, -1, -1):
        content = planes[cell // 2, cell % 2]
        planes[cell, 0], planes[cell, 1] = content == 1, content > 1


verbs.register(
    STATE, legal_moves, play, to_move, is_over, result, key, copy_state, write_board, write_planes
)


class PythonGame(Game, ABC):
    """A position is any Python object. A game that reaches `max_plies` is drawn."""

    dtype = STATE

    @abstractmethod
    def initial_position(self) -> Any: ...

    @abstractmethod
    def legal_moves(self, position: Any) -> Sequence[int]: ...

    @abstractmethod
    def after(self, position: Any, move: int) -> Any:
        """A new position; the old one must stay as it is."""

    @abstractmethod
    def to_move(self, position: Any) -> int: ...

    @abstractmethod
    def result(self, position: Any) -> int | None:
        """None until the end; then +1 if the first player has won, -1 if the second has, or 0."""

    @abstractmethod
    def board(self, position: Any) -> Any:
        """Each cell: +1 for the player to move, -1 for the opponent, 0 if empty."""

    def key(self, position: Any) -> str | None:
        """A text that is equal for equal positions. Without one, only equal games are."""
        return None

    def position_in(self, state: State) -> Any:
        return self._position_after(state.record["moves"][: state.record["plies"]].tobytes())

    @functools.cached_property
    def _positions(self) -> dict[bytes, Any]:
        return {}

    def forget_positions(self) -> None:
        """Have every position worked out anew, where else it would be remembered."""
        self._positions.clear()

    def _position_after(self, moves: bytes) -> Any:
        known, positions = len(moves), self._positions
        while known and (position := positions.get(moves[:known])) is None:
            known -= _MOVE_BYTES
        position = position if known else self.initial_position()
        if len(positions) > _REMEMBERED_POSITIONS:
            positions.clear()
        for move in memoryview(moves[known:]).cast("i"):
            known += _MOVE_BYTES
            position = positions[moves[:known]] = self.after(position, move)
        return position

    def _status(self, moves: bytes) -> np.ndarray:
        position = self._position_after(moves)
        outcome, player, text = self.result(position), self.to_move(position), self.key(position)
        if outcome not in (None, -1, 0, 1):
            raise InputError(
                f"result of {self.name} gives '{outcome}'; it must be None, 1, 0 or -1"
            )
        if outcome is None and player not in (0, 1):
            raise InputError(f"to_move of {self.name} gives '{player}'; it must be 0 or 1")
        if outcome is None and len(moves) >= _MOVE_BYTES * min(self.max_plies, MOST_PLIES):
            outcome = 0
        digest = hashlib.blake2b(moves if text is None else str(text).encode(), digest_size=8)
        player, code = int(player == 1), int.from_bytes(digest.digest(), signed=True)
        return np.array([player, outcome is not None, (outcome or 0) * (1 - 2 * player), code])

    def _answer(self, request: int, moves: bytes) -> np.ndarray:
        """Each is checked, since it goes into compiled code's memory."""
        if request == _STATUS:
            return self._status(moves).astype(np.int64)
        if request == _BOARD:
            board = np.array(self.board(self._position_after(moves)), np.int8).ravel()
            if len(board) != self.cell_count:
                raise InputError(
                    f"board of {self.name} gives {len(board)} cells; its board_shape has "
                    f"{self.cell_count}"
                )
            return board
        legal = list(self.legal_moves(self._position_after(moves)))
        if not 0 < len(legal) <= self.most_legal_moves:
            raise InputError(
                f"legal_moves of {self.name} gives {len(legal)} moves in a game that is not over; "
                f"it must give from 1 to most_legal_moves, {self.most_legal_moves}"
            )
        if min(legal) < 0 or max(legal) >= self.move_count:
            raise InputError(
                f"legal_moves of {self.name} gives {legal}; moves run from 0 to move_count - 1, "
                f"{self.move_count - 1}"
            )
        return np.array(legal, np.int32)

    @functools.cached_property
    def _callback(self) -> Any:
        def serve(message: Any, moves: int, target: int) -> None:
            try:
                played = ctypes.string_at(moves, _MOVE_BYTES * message[_PLIES])
                answer = self._answer(message[_REQUEST], played)
                ctypes.memmove(target, answer.tobytes(), answer.nbytes)
                message[_COUNT], message[_IS_ANSWERED] = len(answer), True
            except BaseException as error:  # it cannot cross the C function that called
                _failure.error = error

        return _Callback(serve)

    def initial_record(self) -> np.void:
        record = super().initial_record()
        record["callback"] = ctypes.cast(self._callback, ctypes.c_void_p).value or 0
        record["status"] = self._status(b"")
        return record
