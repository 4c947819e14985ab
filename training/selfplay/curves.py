"""Which runs are seeds of one experiment, which networks meet, and the mean curve of some seeds."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from training.arena.storage import Pair

Row = Mapping[
    str, Any
]  # a network's `share` of its run, `games`, `core_hours`, `elo` and `interval`


def _setting_text(name: str, value: Any) -> str:
    if isinstance(value, list):
        return f"{name}={','.join(map(str, value)) or 'none'}"
    return f"{name}={value:g}" if isinstance(value, float) else f"{name}={value}"


def group_names(settings: Sequence[Mapping[str, Any]]) -> list[str]:
    """Name each run by the settings in which it differs from others; "" if none does."""
    keys = dict.fromkeys(key for each in settings for key in each if key != "seed")
    differing = [key for key in keys if len({json.dumps(each.get(key)) for each in settings}) > 1]
    return [
        " ".join(_setting_text(key, each[key]) for key in differing if each.get(key) is not None)
        or ("the others" if differing else "")
        for each in settings
    ]


def pairings(ages: Sequence[float], anchors: int) -> list[Pair]:
    """Pair each network with the 1st, 2nd, 4th, 8th... next in age, and with every anchor.

    Close matches say most, and the far ones keep errors from adding up along the line. The anchors
    have the places after the networks'.
    """
    count, order = len(ages), np.argsort(ages, kind="stable").tolist()
    steps = [2**power for power in range(count.bit_length())]
    met = (pair for step in steps for pair in zip(order, order[step:], strict=False))
    pairs = [(min(pair), max(pair)) for pair in met]
    return pairs + [(network, count + each) for network in range(count) for each in range(anchors)]


def _mean_point(rows: Sequence[Row]) -> dict[str, Any]:
    """The interval is Student's over the seeds, but no narrower than their matches alone allow."""
    from scipy import stats

    count, elos = len(rows), [row["elo"] for row in rows]
    width = math.hypot(*(row["interval"][1] - row["elo"] for row in rows)) / count
    if count > 1:
        width = max(width, float(stats.t.ppf(0.975, count - 1) * stats.sem(elos)))
    point = {
        key: float(np.mean([row[key] for row in rows])) for key in ("games", "core_hours", "elo")
    }
    return {"seeds": count, **point, "interval": [point["elo"] - width, point["elo"] + width]}


def mean_curve(runs: Sequence[Sequence[Row]]) -> list[dict[str, Any]]:
    """Return a point for each network of the run that kept fewest, with the others' nearest."""
    return [
        _mean_point([min(rows, key=lambda row: abs(row["share"] - each["share"])) for rows in runs])
        for each in min(runs, key=len)
    ]
