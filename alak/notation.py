"""Alak as text: boards like `xxxxx____ooooo`, and moves like `45`."""

import re

from alak.rules import CELLS, MOST_PIECES
from mcts.support.errors import InputError

CELL_NAMES = "0123456789abcd"
START = "xxxxx____ooooo"


def move_text(move: int) -> str:
    return CELL_NAMES[move // CELLS] + CELL_NAMES[move % CELLS]


def parse_move(text: str) -> int:
    cells = re.sub(r"[\s-]", "", text.lower())
    if len(cells) != 2 or not set(cells) <= set(CELL_NAMES):
        raise InputError(f"'{text}' is not a move: type two cells from 0-9 and a-d, like 45 or 0d")
    return CELL_NAMES.index(cells[0]) * CELLS + CELL_NAMES.index(cells[1])


def board_text(x_pieces: int, o_pieces: int) -> str:
    return "".join(
        "_xo"[(x_pieces >> cell & 1) + 2 * (o_pieces >> cell & 1)] for cell in range(CELLS)
    )


def parse_board(text: str) -> tuple[int, int]:
    """The masks of the pieces of `x` and of `o`."""
    board = text.strip().lower()
    if len(board) != CELLS or not set(board) <= set("xo_"):
        raise InputError(f"'{text}' is not a board: type {CELLS} of x, o and _, like {START}")
    counts = board.count("x"), board.count("o")
    if max(counts) > MOST_PIECES:
        raise InputError(f"'{text}' has too many pieces: a side has {MOST_PIECES} at most")
    if max(counts) < 2:
        raise InputError(f"'{text}' cannot arise: give a side 2 to {MOST_PIECES} pieces")
    if flanked := re.search("xo+x|ox+o", board):
        raise InputError(f"'{text}' cannot arise: the run in '{flanked[0]}' would have been killed")
    x_pieces, o_pieces = (
        sum(1 << cell for cell, mark in enumerate(board) if mark == side) for side in "xo"
    )
    return x_pieces, o_pieces
