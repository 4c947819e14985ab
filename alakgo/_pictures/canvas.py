"""The figure that every picture is drawn on, and the look that they share."""

import io
import warnings
from typing import Any

from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import NullFormatter

from alakgo._results.tables import printable
from mcts.support.files import readable

BLUE, RED, GREY = "#2b6cb0", "#c53030", "#718096"
_DOTS_AN_INCH = 100
_LONGEST_NAME = 44


class Picture(Figure):
    """A figure that shows itself in a notebook. It is outside pyplot, so it needs no closing."""

    def _repr_png_(self) -> bytes:
        buffer = io.BytesIO()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # a name in a script that the font lacks
            self.savefig(buffer, format="png", metadata={"Software": None})
        return buffer.getvalue()

    def draw(self, renderer: Any) -> None:
        for text in self.findobj(Text):
            text.set_parse_math(False)  # a name may have dollars in it
        super().draw(renderer)


def blank(width: float, height: float) -> Picture:
    return Picture((width, height), _DOTS_AN_INCH, layout="constrained")


def chart(width: float, height: float, columns: int = 1) -> tuple[Picture, Any]:
    """Return a figure, and a list of its axes."""
    picture = blank(width, height)
    (row,) = picture.subplots(1, columns, squeeze=False)
    for axes in row:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="#e8e8e8")
        axes.set_axisbelow(True)
    return picture, list(row)


def make_logarithmic(axes: Any) -> None:
    axes.set_yscale("log")
    axes.yaxis.set_major_formatter(lambda value, _: f"{value:,.10g}")
    axes.yaxis.set_minor_formatter(NullFormatter())


def shortened(name: str) -> str:
    """Cut the middle out of a long name, since players often differ only at the end."""
    name, half = printable(readable(name)), _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[: half - 3]}...{name[-half:]}"
