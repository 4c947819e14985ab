"""Alak's rules in plain Python on strings: the oracle for tests, and the benchmark's yardstick."""

import random
import re

from alak.notation import CELL_NAMES, START

OPPONENT = {"x": "o", "o": "x"}
_FLANKED = {"x": re.compile("(?<=o)x+(?=o)"), "o": re.compile("(?<=x)o+(?=x)")}


def _remove_flanked(board: str, side: str) -> str:
    return _FLANKED[side].sub(lambda run: "_" * len(run[0]), board)


def successors(board: str, side: str, suicide: bool = False) -> dict[str, str]:
    """The board after each legal move of `side`."""
    boards = {}
    for origin in (cell for cell, mark in enumerate(board) if mark == side):
        for landing in (cell for cell, mark in enumerate(board) if mark == "_"):
            cells = list(board)
            cells[origin], cells[landing] = "_", side
            after_kills = _remove_flanked("".join(cells), OPPONENT[side])
            after_suicide = _remove_flanked(after_kills, side)
            if suicide or after_suicide == after_kills:
                boards[CELL_NAMES[origin] + CELL_NAMES[landing]] = after_suicide
    return boards


def winner(board: str) -> str | None:
    return next((OPPONENT[side] for side in "xo" if board.count(side) < 2), None)


def random_game(generator: random.Random, max_plies: int = 200) -> list[str]:
    """The boards of a uniformly random game."""
    boards, side = [START], "x"
    while not winner(boards[-1]) and len(boards) <= max_plies:
        boards.append(generator.choice(list(successors(boards[-1], side).values())))
        side = OPPONENT[side]
    return boards
