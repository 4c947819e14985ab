"""A position as people meet it: an ordinary object round the record that kernels work on."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from mcts import verbs
from mcts.drawn import Drawn
from mcts.errors import InputError
from mcts.jit import Array, Record, inline, kernel, signed

if TYPE_CHECKING:
    from mcts.game import Game


@inline
def take_step(state: Record, step: int) -> None:
    if step >= 0:
        verbs.play(state, step)
    else:
        verbs.edit(state, step)


@kernel
def _take_step(state: Record, step: int) -> None:
    take_step(state, step)


@kernel
def _status(state: Record) -> tuple[int, bool, float, np.uint64]:
    is_over = verbs.is_over(state)
    value = verbs.value_for(state, 0) if is_over else 0.0
    return signed(verbs.to_move(state)), is_over, value, verbs.key(state)


@kernel
def _list_moves(state: Record, which: int, moves: Array) -> int:
    return 0 if verbs.is_over(state) else verbs.list_moves(state, which, moves)


@kernel
def _kills(state: Record, move: int) -> int:
    return verbs.kills(state, move)


@kernel
def _margin(state: Record) -> float:
    return verbs.margin(state)


@kernel
def value_for(state: Record, player: int) -> float:
    return verbs.value_for(state, player)


@kernel
def _write_board(state: Record, board: Array) -> None:
    verbs.write_board(state, board)


def clone(record: np.void) -> np.void:
    """A copy that is a view into an array of its own, so that kernels can change it."""
    return np.frombuffer(bytearray(record.tobytes()), record.dtype)[0]


class State(Drawn):
    """A position, and the steps that led to it from `origin`."""

    def __init__(self, game: Game, record: np.void) -> None:
        self.game = game
        self.record = record
        self.origin = record.tobytes()
        self.steps: list[int] = []

    @property
    def to_move(self) -> int:
        return _status(self.record)[0]

    @property
    def is_over(self) -> bool:
        return _status(self.record)[1]

    @property
    def result(self) -> int | None:
        """+1 if the first player won, -1 if the second did, 0 if drawn; None until the end."""
        _, is_over, value, _ = _status(self.record)
        return int(value) if is_over else None

    @property
    def margin(self) -> float | None:
        """The first player's lead as the board stands, in a game that keeps a score."""
        return _margin(self.record) if self.game.has_score else None

    @property
    def key(self) -> int:
        return int(_status(self.record)[3])

    @property
    def moves(self) -> list[int]:
        return [step for step in self.steps if step >= 0]

    def _listed(self, which: int) -> np.ndarray:
        moves = np.empty(self.game.most_legal_moves, np.int32)
        return moves[: _list_moves(self.record, which, moves)]

    def legal_moves(self) -> np.ndarray:
        return self._listed(verbs.LEGAL)

    def candidate_moves(self) -> np.ndarray:
        return self._listed(verbs.CANDIDATE)

    def casual_moves(self) -> np.ndarray:
        return self._listed(verbs.CASUAL)

    def kills(self, move: int) -> int:
        return _kills(self.record, int(move))

    def board(self) -> np.ndarray:
        """+1 for the player to move, -1 for the opponent, 0 where it is empty."""
        board = np.empty(self.game.cell_count, np.int8)
        _write_board(self.record, board)
        return board.reshape(self.game.board_shape)

    def check(self, move: int | str) -> int:
        """Return the move as a number if it is legal, and else raise InputError with the reason."""
        number = self.game.parse_move(move) if isinstance(move, str) else int(move)
        if not 0 <= number < self.game.move_count:
            raise InputError(
                f"'{move}' is not a move: they run from 0 to {self.game.move_count - 1}"
            )
        if number not in self.legal_moves():
            reason = "the game is over" if self.is_over else self.game.why_illegal(self, number)
            raise InputError(f"'{self.game.move_text(number)}' is illegal: {reason}")
        return number

    def play(self, move: int | str) -> None:
        self.force(self.check(move))

    def force(self, step: int) -> None:
        """Take a step, a move or an edit, without asking whether it is legal."""
        _take_step(self.record, int(step))
        self.steps.append(int(step))

    def rewound(self, step_count: int) -> State:
        """The position after only the first `step_count` steps."""
        state = State(self.game, np.frombuffer(bytearray(self.origin), self.game.dtype)[0])
        for step in self.steps[:step_count]:
            state.force(step)
        return state

    def copy(self) -> State:
        state = State(self.game, clone(self.record))
        state.origin, state.steps = self.origin, list(self.steps)
        return state

    def __repr__(self) -> str:
        return self.game.render(self)
