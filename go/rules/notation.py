"""Go as text: vertices like `E5`, and the board as a diagram."""

import re
from collections.abc import Sequence

from mcts.support.errors import InputError

COLUMNS = "ABCDEFGHJKLMNOPQRSTUVWXYZ"  # there is no I
PASS = "pass"
Point = tuple[int, int]  # row from the top, and column


def vertex(row: int, column: int, rows: int) -> str:
    """`row` counts from the top, and a vertex's number from the bottom."""
    return f"{COLUMNS[column]}{rows - row}"


def move_text(move: int, size: int) -> str:
    return PASS if move == size * size else vertex(*divmod(move, size), size)


def parse_move(text: str, size: int) -> int:
    word = text.strip().upper()
    if word == PASS.upper():
        return size * size
    found = re.fullmatch("([A-Z]) ?([0-9]{1,2})", word)
    if not found or found[1] not in COLUMNS[:size] or not 1 <= int(found[2]) <= size:
        raise InputError(
            f"'{text}' is not a move: type pass, or a point from A1 to {COLUMNS[size - 1]}{size} "
            "(there is no column I)"
        )
    return (size - int(found[2])) * size + COLUMNS.index(found[1])


def star_points(size: int) -> list[int]:
    if size < 7:
        return [size * size // 2] * (size == 5)
    edge, middle = 3 if size > 11 else 2, size // 2
    lines = [edge, size - 1 - edge, *[middle] * (size % 2 and size > 13)]
    points = {row * size + column for row in lines for column in lines}
    return sorted(points | ({middle * size + middle} if size % 2 else set()))


def diagram(marks: Sequence[str], size: int, last_move: int | None) -> str:
    """The board with its coordinates, and the last move in brackets."""
    letters = f"   {' '.join(COLUMNS[:size])}"
    lines = [letters]
    for row in range(size):
        line = list(f" {' '.join(marks[row * size : (row + 1) * size])} ")
        if last_move is not None and last_move // size == row:
            line[2 * (last_move % size)], line[2 * (last_move % size) + 2] = "()"
        lines.append(f"{size - row:2}{''.join(line)}{size - row}")
    return "\n".join([*lines, letters])
