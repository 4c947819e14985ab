"""Which runs are seeds of one experiment, which networks meet, and the mean curve of some seeds."""

import json
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from msgspec import Struct

from mcts.support.errors import InputError
from training.arena.storage import Pair
from training.selfplay.run import Run
from training.support.locks import real
from training.support.progress import log


class RatedNetwork(Struct, kw_only=True):
    """A network that a run has kept. Its work counts from zero, an initial model's included."""

    group: str
    run: str
    seed: int | None
    checkpoint: int
    share: float  # of its run's games
    path: str
    games: int
    core_hours: float
    player: str
    elo: float = 0.0
    interval: list[float] = []


class CurvePoint(Struct):
    """The mean of a group's seeds, at one age."""

    group: str
    seeds: int
    games: float
    core_hours: float
    elo: float
    interval: list[float]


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


def kept_networks(named: Sequence[tuple[str | None, Run]]) -> list[RatedNetwork]:
    """Return the networks of some runs, each of which may come with the name of its group."""
    jobs = [dict(run._manifest.job, **run._manifest.budget) for _, run in named]
    groups = group_names([job.pop("rules") | job for job in jobs])
    names, found = [real(run.path).name for _, run in named], []
    for (given, run), name, group in zip(named, names, groups, strict=True):
        if not (kept := run.summary()["networks"]):
            raise InputError(f"'{run.path}' has lost its networks; restore them, or leave it out")
        label = name if names.count(name) == 1 else str(run.path)
        found += [
            RatedNetwork(
                group=given or group or ("all runs" if len(named) > 1 else name),
                run=label,
                seed=model.card["seed"],
                checkpoint=each["checkpoint"],
                share=each["games"] / max(kept[-1]["games"], 1),
                path=each["path"],
                games=model.card["selfplay"]["games"],
                core_hours=model.card["selfplay"]["core_hours"],
                player=f"{label}#{each['checkpoint']}",
            )
            for each, model in zip(kept, run.networks, strict=True)
        ]
    return found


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


def _mean_point(networks: Sequence[RatedNetwork]) -> CurvePoint:
    """Average some seeds. The interval is Student's, but no narrower than their matches allow."""
    from scipy import stats

    count, figures = len(networks), [(each.games, each.core_hours, each.elo) for each in networks]
    width = math.hypot(*(each.interval[1] - each.elo for each in networks)) / count
    if count > 1:
        error = stats.sem([each.elo for each in networks])
        width = max(width, float(stats.t.ppf(0.975, count - 1) * error))
    games, hours, elo = np.mean(figures, axis=0).tolist()
    return CurvePoint(networks[0].group, count, games, hours, elo, [elo - width, elo + width])


def mean_curves(networks: Sequence[RatedNetwork]) -> list[CurvePoint]:
    """Return each group's curve: a point for each network of its run that has kept fewest."""
    groups: dict[str, dict[str, list[RatedNetwork]]] = {}
    for each in networks:
        groups.setdefault(each.group, {}).setdefault(each.run, []).append(each)
    points = []
    for group, by_name in groups.items():
        runs = list(by_name.values())
        if len({run[0].seed for run in runs}) < len(runs):
            log.warning(f"runs of '{group}' share a seed, so its intervals may be too narrow")
        points += [
            _mean_point([min(run, key=lambda other: abs(other.share - each.share)) for run in runs])
            for each in min(runs, key=len)
        ]
    return points
