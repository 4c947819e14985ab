"""Plain tables, and the numbers in them."""

from collections.abc import Iterable, Mapping, Sequence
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
        import rich.table
        from rich.console import Console
        from rich.text import Text

        grid = rich.table.Table.grid(padding=(0, 2))
        for place in range(len(self.header)):
            grid.add_column(justify="left" if place < self.text_columns else "right")
        for row in (self.header, *self.rows):
            grid.add_row(*(Text(printable(cell)) for cell in row))  # Text has no markup or emoji
        console = Console(width=10**9, height=1)  # so wide that nothing is wrapped or cut
        lines = console.render_lines(grid, pad=False)
        return "\n".join("".join(part.text for part in line).rstrip() for line in lines)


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
