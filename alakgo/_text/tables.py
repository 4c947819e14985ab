"""Plain tables, and the numbers in them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

Summary = Mapping[str, Any]


def printable(text: object) -> str:
    """Control characters from users' files must not reach the terminal."""
    return "".join(mark if mark.isprintable() else " " for mark in str(text))


class Table(NamedTuple):
    """For text and for HTML alike."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    text_columns: int = 1  # these first ones are aligned left, and the rest right

    def __str__(self) -> str:
        cells = [[printable(cell) for cell in row] for row in (self.header, *self.rows)]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        return "\n".join(
            "  ".join(
                cell.ljust(width) if place < self.text_columns else cell.rjust(width)
                for place, (cell, width) in enumerate(zip(row, widths, strict=True))
            ).rstrip()
            for row in cells
        )


def table(header: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1) -> str:
    return str(Table(header, list(rows), text_columns))


def listed(title: str, facts: Mapping[str, str]) -> str:
    width = max(map(len, facts))
    lines = (f"  {name:{width}}  {printable(fact)}" for name, fact in facts.items())
    return "\n".join([printable(title), *lines])


def number(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def interval(bounds: Sequence[float]) -> str:
    return f"{bounds[0]:.1%} to {bounds[1]:.1%}"
