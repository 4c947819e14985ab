"""Playing and unplaying in place, on the exact board."""

import numpy as np

from go import board, journal, point_sets, rules
from go.journal import Journal
from go.layout import move_of, point_of
from mcts.bits import local_like
from mcts.jit import Array, Record, inline, kernel
from mcts.state import State


@inline
def play_undoably(state: Record, move: int, log: Journal) -> None:
    """`journal.undo` takes it back."""
    height = journal.begin_move(log, state)
    rules.play_journalled(state, move, log)
    journal.end_move(log, height)


@kernel
def _play(state: Record, move: int, log: Journal) -> None:
    play_undoably(state, move, log)


@kernel
def _undo(state: Record, log: Journal) -> None:
    journal.undo(log, state)


@kernel
def _list_liberties(state: Record, stone: int, moves: Array) -> int:
    point, points = point_of(state, stone), local_like(state.used)
    if board.is_stone(state.colour[point]):
        board.add_liberties(state, state.chain[point], points)
    count = point_sets.members(points, moves)
    for index in range(count):
        moves[index] = move_of(state, moves[index])
    return count


def liberties(state: State, stone: int) -> list[int]:
    """The liberties of the chain at the point of a move, as moves. Either board can tell."""
    moves = np.empty(state.game.cell_count, np.int32)
    return moves[: _list_liberties(state.record, stone, moves)].tolist()


class Explorer:
    """Walks the moves from a position, changing that very state and putting it back."""

    def __init__(self, state: State) -> None:
        if state.record["liberties"].ndim != 2:
            raise TypeError("only the exact board keeps a journal")
        self.state, self._depth = state, 0
        self._log = journal.new_journal(state.game.dtype, state.game.max_plies)

    def play(self, move: int | str) -> None:
        move = self.state.check(move)
        _play(self.state.record, move, self._log)
        self.state.steps.append(move)
        self._depth += 1

    def undo(self) -> None:
        if not self._depth:
            raise IndexError("there is no move to undo")
        _undo(self.state.record, self._log)
        self.state.steps.pop()
        self._depth -= 1
