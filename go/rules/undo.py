"""Playing and unplaying in place, on the exact board."""

import numpy as np

from go.board import board, journal, point_sets
from go.board.journal import Journal
from go.board.layout import move_of, point_of
from go.rules import rules
from mcts.compiled.jit import Array, Record, inline, kernel
from mcts.compiled.raw_memory import local_like
from mcts.contract.game import Game, State


@inline
def play_undoably(state: Record, move: int, log: Journal) -> None:
    """Make a move that `journal.undo` can take back."""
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


class JournalledState(State):
    """A position on the exact board, whose `undo` takes constant time and replays nothing."""

    def __init__(self, game: Game, record: np.void) -> None:
        super().__init__(game, record)
        self._journal: Journal | None = None  # of the moves played since the last forced step

    def play(self, move: int | str) -> None:
        move = self.check(move)
        self._journal = self._journal or journal.new_journal(self.game.dtype, self.game.max_plies)
        _play(self.record, move, self._journal)
        self.steps.append(move)

    def force(self, step: int) -> None:
        self._journal = None
        super().force(step)

    def undo(self) -> None:
        if self._journal and self._journal.height[0]:
            _undo(self.record, self._journal)
            self.steps.pop()
        else:
            super().undo()
