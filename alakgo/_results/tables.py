"""Plain tables, and the numbers in them."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import starmap, zip_longest
from typing import NamedTuple


def printable(text: object) -> str:
    """Blank out control characters, which must not get from users' files to the terminal."""
    return "".join(mark if mark.isprintable() else " " for mark in str(text))


class Table(NamedTuple):
    """A header and rows, which are shown as text or as HTML."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    text_columns: int = 1  # these first ones are aligned left, and the rest right
    caption: str = ""  # for a page

    def __str__(self) -> str:
        from rich.cells import cell_len  # in a terminal's columns, of which some marks take two

        rows = [list(map(printable, row)) for row in (self.header, *self.rows)]
        widths = [max(map(cell_len, column)) for column in zip_longest(*rows, fillvalue="")]

        def padded(place: int, cell: str) -> str:
            room = " " * (widths[place] - cell_len(cell))
            return cell + room if place < self.text_columns else room + cell

        return "\n".join("  ".join(starmap(padded, enumerate(row))).rstrip() for row in rows)


def table(header: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1) -> str:
    return str(Table(header, list(rows), text_columns))


def listed(title: str, facts: Mapping[str, str]) -> str:
    width = max(map(len, facts))
    lines = (f"  {name:{width}}  {printable(fact)}" for name, fact in facts.items())
    return "\n".join([printable(title), *lines])


def number(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def counted(count: int, noun: str, form: str = ",") -> str:
    return f"{count:{form}} {noun}{'s' * (count != 1)}"


def joined(names: Sequence[str], word: str = "and") -> str:
    return f" {word} ".join(filter(None, (", ".join(names[:-1]), names[-1]))) if names else ""
