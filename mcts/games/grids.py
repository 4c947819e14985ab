"""Square boards as chess writes them: a1 is the bottom left, and cell 0 the top left."""

import re
import string

import numpy as np

from mcts.support.errors import InputError


def cell_text(cell: int, side: int) -> str:
    row, column = divmod(cell, side)
    return f"{string.ascii_lowercase[column]}{side - row}"


def parse_cell(text: str, side: int) -> int:
    if found := re.fullmatch("([a-z])([1-9][0-9]?)", text.strip().lower()):
        column, line = string.ascii_lowercase.index(found[1]), int(found[2])
        if column < side and line <= side:
            return (side - line) * side + column
    raise InputError(f"'{text}' is not a cell: they run from a1 to {cell_text(side - 1, side)}")


def diagram(marks: np.ndarray, gap_every: int | None = None) -> str:
    side = len(marks)
    step = gap_every or side

    def line(label: object, cells: list[str]) -> str:
        groups = (" ".join(cells[first : first + step]) for first in range(0, side, step))
        return f"{label:>2} {'   '.join(groups)}"

    rows = [line(side - index, row) for index, row in enumerate(marks.tolist())]
    bands = ("\n".join(rows[first : first + step]) for first in range(0, side, step))
    return "\n\n".join(bands) + "\n" + line("", list(string.ascii_lowercase[:side]))
