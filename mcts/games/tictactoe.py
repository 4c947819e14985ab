"""Tic-tac-toe: the smallest complete game."""

import numpy as np

from mcts.compiled.jit import Array, Record, inline
from mcts.contract import verbs
from mcts.contract.encoding import Symmetry, square_symmetries
from mcts.contract.game import Game, State

CELLS = 9
FULL = 0o777
LINES = (0o007, 0o070, 0o700, 0o111, 0o222, 0o444, 0o421, 0o124)  # one octal digit a row

# Bit masks: the marks of the player to move, and of the one who just moved.
STATE = np.dtype([("own_marks", np.int64), ("enemy_marks", np.int64), ("player", np.int64)])


@inline
def has_line(marks: int) -> bool:
    found = False
    for line in LINES:
        found |= marks & line == line
    return found


def legal_moves(state: Record, moves: Array) -> int:
    count = 0
    for cell in range(CELLS):
        if not (state.own_marks | state.enemy_marks) >> cell & 1:
            moves[count] = cell
            count += 1
    return count


def play(state: Record, move: int) -> None:
    state.own_marks, state.enemy_marks = state.enemy_marks, state.own_marks | 1 << move
    state.player ^= 1


def to_move(state: Record) -> int:
    return state.player


def is_over(state: Record) -> bool:
    return has_line(state.enemy_marks) or state.own_marks | state.enemy_marks == FULL


def result(state: Record) -> float:
    return -1.0 if has_line(state.enemy_marks) else 0.0


def key(state: Record) -> np.uint64:
    return np.uint64(state.own_marks << CELLS | state.enemy_marks)


def write_board(state: Record, board: Array) -> None:
    for cell in range(CELLS):
        board[cell] = (state.own_marks >> cell & 1) - (state.enemy_marks >> cell & 1)


verbs.register(STATE, legal_moves, play, to_move, is_over, result, key, write_board)


class TicTacToe(Game):
    """Cells are 1 to 9, row by row from the top left."""

    name = "tictactoe"
    dtype = STATE
    board_shape = (3, 3)
    move_count = most_legal_moves = max_plies = CELLS
    typical_legal_moves = 5
    typical_plies = 8
    key_is_complete = True

    def why_illegal(self, state: State, move: int) -> str:
        return "that cell is taken"

    def render(self, state: State) -> str:
        marks = {1: self.player_names[state.to_move], -1: self.player_names[1 - state.to_move]}
        cells = [marks.get(mark, str(cell + 1)) for cell, mark in enumerate(state.board().flat)]
        return "\n".join(" ".join(cells[row : row + 3]) for row in (0, 3, 6))

    def symmetries(self) -> list[Symmetry]:
        return [Symmetry(cells, moves=cells) for cells in square_symmetries(3)]
