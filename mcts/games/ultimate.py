"""Ultimate Tic-Tac-Toe: nine small boards, and three of them won in a line win the game.

The square that a mark takes names the board of the next mark. If that one is won or full, any
open board will do. A drawn board counts for nobody.
"""

import numpy as np

from mcts.compiled.bits import lowest_bit
from mcts.compiled.jit import Array, Record, inline
from mcts.contract import verbs
from mcts.contract.encoding import Symmetry, square_symmetries
from mcts.contract.game import Game, State
from mcts.games import grids
from mcts.games.tictactoe import FULL, LINES

SIDE, CELLS = 9, 81
HAS_LINE = np.array([any(marks & line == line for line in LINES) for marks in range(FULL + 1)])
CELL_AT = np.arange(CELLS).reshape(3, 3, 3, 3).swapaxes(1, 2).reshape(9, 9)  # by board and square
BOARD_OF, SQUARE_OF = np.divmod(np.argsort(CELL_AT.ravel()), 9)

# All are masks of nine bits.
STATE = np.dtype(
    [
        ("marks", np.int16, (2, 9)),  # by player and board
        ("won_boards", np.int16, (2,)),
        ("closed_boards", np.int16),
        ("forbidden_boards", np.int16),  # for the next mark
        ("player", np.int16),
    ]
)


@inline
def _taken(state: Record, board: int) -> int:
    return state.marks[0, board] | state.marks[1, board]


def legal_moves(state: Record, moves: Array) -> int:
    count, boards = 0, FULL & ~state.forbidden_boards
    while boards:
        board = lowest_bit(boards)
        boards &= boards - 1
        squares = FULL & ~_taken(state, board)
        while squares:
            moves[count] = CELL_AT[board, lowest_bit(squares)]
            squares &= squares - 1
            count += 1
    return count


def play(state: Record, move: int) -> None:
    board, square = BOARD_OF[move], SQUARE_OF[move]
    state.marks[state.player, board] |= 1 << square
    is_won = HAS_LINE[state.marks[state.player, board]]
    state.won_boards[state.player] |= is_won << board
    state.closed_boards |= (is_won | (_taken(state, board) == FULL)) << board
    is_free = state.closed_boards >> square & 1
    state.forbidden_boards = state.closed_boards if is_free else FULL ^ 1 << square
    state.player ^= 1


def to_move(state: Record) -> int:
    return state.player


def is_over(state: Record) -> bool:
    return HAS_LINE[state.won_boards[1 - state.player]] or state.closed_boards == FULL


def result(state: Record) -> float:
    return -1.0 if HAS_LINE[state.won_boards[1 - state.player]] else 0.0


@inline
def _has_mark(state: Record, player: int, cell: int) -> int:
    return state.marks[player, BOARD_OF[cell]] >> SQUARE_OF[cell] & 1


def write_board(state: Record, board: Array) -> None:
    for cell in range(CELLS):
        board[cell] = _has_mark(state, state.player, cell) - _has_mark(
            state, 1 - state.player, cell
        )


def write_planes(state: Record, layout: Array, planes: Array) -> None:
    """Each side's marks, each side's won boards, and the boards that the next mark may go in."""
    for cell in range(CELLS):
        for side in range(2):
            planes[cell, side] = _has_mark(state, state.player ^ side, cell)
            planes[cell, 2 + side] = state.won_boards[state.player ^ side] >> BOARD_OF[cell] & 1
        planes[cell, 4] = ~state.forbidden_boards >> BOARD_OF[cell] & 1


verbs.register(STATE, legal_moves, play, to_move, is_over, result, write_board, write_planes)


class Ultimate(Game):
    """Cells are a1 to i9."""

    name = "ultimate"
    dtype = STATE
    plane_names = ("mover", "opponent", "won by mover", "won by opponent", "playable")
    board_shape = (SIDE, SIDE)
    move_count = most_legal_moves = max_plies = CELLS
    typical_legal_moves = 9
    typical_plies = 55
    key_is_complete = True

    def move_text(self, move: int) -> str:
        return grids.cell_text(move, SIDE)

    def parse_move(self, text: str) -> int:
        return grids.parse_cell(text, SIDE)

    def why_illegal(self, state: State, move: int) -> str:
        if state.record["closed_boards"] >> BOARD_OF[move] & 1:
            return "that board is decided"
        return (
            "that cell is taken"
            if state.board().flat[move]
            else "the last mark names another board"
        )

    def render(self, state: State) -> str:
        """Open cells are dots, and the cells of a won board its winner's capital."""
        marks = np.where(state.board() == 0, "-", self.marks(state))
        marks.flat[state.legal_moves()] = "."
        for name, won in zip(self.player_names, state.record["won_boards"], strict=True):
            marks.flat[np.flatnonzero(won >> BOARD_OF & 1)] = name.upper()
        return grids.diagram(marks, gap_every=3)

    def symmetries(self) -> list[Symmetry]:
        return [Symmetry(cells, moves=cells) for cells in square_symmetries(SIDE)]
