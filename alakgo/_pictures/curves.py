"""The chart of a comparison: Elo against the work behind a network."""

import io
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from alakgo._pictures.canvas import BLUE, GREY, RED, Picture, chart, shortened
from alakgo._results.matches import ComparisonResult
from mcts.support.errors import InputError, check_choice

MEASURES = {"games": "self-play games", "core_hours": "CPU time, in core-hours"}
MAKER = "alakgo compare"  # in a file's metadata, which shows that it may be drawn again
_METADATA_KEYS = {".png": "Software", ".svg": "Creator", ".pdf": "Creator"}
_COLOURS = BLUE, RED, "#2f855a", "#b7791f", "#6b46c1", "#0987a0", "#b83280", "#1a202c"


def _columns(rows: Sequence[object], *fields: str) -> list[list[Any]]:
    return [[getattr(row, name) for row in rows] for name in fields]


def _draw_group(axes: Any, result: ComparisonResult, group: str, by: str, colour: str) -> None:
    points = [each for each in result.curves if each.group == group]
    networks = [each for each in result.networks if each.group == group]
    seeds, (places, elos, bounds) = points[0].seeds, _columns(points, by, "elo", "interval")
    for _, rows in itertools.groupby(networks * (seeds > 1), lambda row: row.run):
        axes.plot(*_columns(list(rows), by, "elo"), ".-", color=colour, lw=0.6, ms=3, alpha=0.5)
    lows, highs = zip(*bounds, strict=True)
    axes.fill_between(places, lows, highs, color=colour, alpha=0.12, lw=0)
    axes.vlines(places, lows, highs, color=colour, lw=1, alpha=0.4)
    label = f"{shortened(group)} ({seeds} seed{'s' * (seeds > 1)})"
    axes.plot(places, elos, "o-", color=colour, lw=2, ms=5, label=label)


def elo_curves(result: ComparisonResult, by: str) -> Picture:
    measure, (picture, (axes,)) = MEASURES[check_choice("measure", by, MEASURES)], chart(7.5, 4.6)
    for anchor in result.anchors:
        axes.axhspan(*anchor.interval, color=GREY, alpha=0.12, lw=0)
        axes.axhline(anchor.elo, color=GREY, lw=1, ls="--")
    elos, names = _columns(result.anchors, "elo", "player")
    side = axes.secondary_yaxis("right")
    side.set_yticks(elos, list(map(shortened, names)), fontsize=8, color=GREY)
    side.spines["right"].set_visible(False)
    groups = dict.fromkeys(each.group for each in result.curves)
    for group, colour in zip(groups, itertools.cycle(_COLOURS), strict=False):
        _draw_group(axes, result, group, by, colour)
    axes.set(xlabel=measure, ylabel="Elo, with its 95% interval")
    axes.set_xlim(left=0)
    axes.xaxis.set_major_formatter(lambda value, _: f"{value:,.10g}")
    axes.set_title(f"Each network as {shortened(result.player)}", fontsize=10)
    picture.legend(loc="outside lower center", ncols=2, fontsize=9, frameon=False)
    return picture


def check_format(path: Path) -> None:
    if path.suffix.lower() not in _METADATA_KEYS:
        raise InputError(f"`plot` '{path}' must end in one of {', '.join(_METADATA_KEYS)}")


def file_content(picture: Picture, path: Path) -> bytes:
    suffix, buffer = path.suffix.lower(), io.BytesIO()
    picture.savefig(buffer, format=suffix[1:], dpi=150, metadata={_METADATA_KEYS[suffix]: MAKER})
    return buffer.getvalue()
