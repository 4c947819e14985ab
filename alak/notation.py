"""Alak as text: boards like `xxxxx____ooooo`, and moves like `45`."""

import re

from alak.rules import CELLS, FEWEST_PIECES, PIECES
from mcts.support.errors import InputError

CELL_NAMES = "0123456789abcdefghijklmnopqrstuv"


def start_text(cells: int, pieces: int) -> str:
    return "x" * pieces + "_" * (cells - 2 * pieces) + "o" * pieces


START = start_text(CELLS, PIECES)


def move_text(move: int, cells: int) -> str:
    return CELL_NAMES[move // cells] + CELL_NAMES[move % cells]


def parse_move(text: str, cells: int, pieces: int) -> int:
    named, names = re.sub(r"[\s-]", "", text.lower()), CELL_NAMES[:cells]
    if len(named) != 2 or not set(named) <= set(names):
        span = f"0-9 and a-{names[-1]}".removesuffix("-a") if cells > 10 else f"0-{names[-1]}"
        examples = f"{names[pieces - 1 : pieces + 1]} or 0{names[-1]}"
        raise InputError(f"'{text}' is not a move: type two cells from {span}, like {examples}")
    return names.index(named[0]) * cells + names.index(named[1])


def board_text(x_pieces: int, o_pieces: int, cells: int) -> str:
    return "".join(
        "_xo"[(x_pieces >> cell & 1) + 2 * (o_pieces >> cell & 1)] for cell in range(cells)
    )


def parse_board(text: str, cells: int, pieces: int) -> tuple[int, int]:
    """The masks of the pieces of `x` and of `o`."""
    board = text.strip().lower()
    if len(board) != cells or not set(board) <= set("xo_"):
        other = ", or give its length as `size`" if set(board) <= set("xo_") else ""
        raise InputError(
            f"'{text}' is not a board: type {cells} of x, o and _, like "
            f"{start_text(cells, pieces)}{other}"
        )
    counts = board.count("x"), board.count("o")
    if max(counts) > pieces:
        raise InputError(f"'{text}' has too many pieces: a side has {pieces} at most; see `pieces`")
    if max(counts) < FEWEST_PIECES:
        raise InputError(f"'{text}' cannot arise: give a side {FEWEST_PIECES} to {pieces} pieces")
    if flanked := re.search("xo+x|ox+o", board):
        raise InputError(f"'{text}' cannot arise: the run in '{flanked[0]}' would have been killed")
    x_pieces, o_pieces = (
        sum(1 << cell for cell, mark in enumerate(board) if mark == side) for side in "xo"
    )
    return x_pieces, o_pieces
