"""Charts of matches, and of the win rate through one game."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator, PercentFormatter

from alakgo._pictures.canvas import BLUE, GREY, RED, Picture, chart, shortened
from alakgo._results.matches import Grades, PipelineMatch, TimedPoint, TournamentResult, budget_of
from alakgo._results.positions import Review
from alakgo._results.ranking import LIGHT, is_heavy
from alakgo._results.tables import counted
from training.arena.results import MatchResult, Rating

_STYLES: list[dict[str, Any]] = [
    {"color": GREY, "marker": "o"},
    {"color": RED, "marker": "s"},
    {"color": BLUE, "marker": "^"},
]


def _intervals(
    names: Sequence[str], values: Sequence[float], bounds: Sequence[Sequence[float]], even: float
) -> tuple[Picture, Any]:
    longest = max(len(line) for name in names for line in name.splitlines() or [""])
    picture, (axes,) = chart(3.2 + 0.07 * longest, 0.8 + 0.36 * len(names))
    rows = np.arange(len(names))
    axes.axvline(even, color=GREY, lw=1)
    axes.hlines(rows, *np.transpose(bounds), color=BLUE, lw=2)
    axes.plot(values, rows, "o", color=BLUE)
    axes.set_yticks(rows, names, fontsize=9)
    axes.set_ylim(len(names) - 0.4, -0.6)
    return picture, axes


def scores(pairs: Sequence[MatchResult]) -> Picture:
    names = [
        ", ".join(
            filter(None, [f"{shortened(each.a)}\nagainst {shortened(each.b)}", budget_of(each)])
        )
        + f", {counted(each.games, 'game')}"
        for each in pairs
    ]
    bounds = [each.interval for each in pairs]
    picture, axes = _intervals(names, [each.score for each in pairs], bounds, 0.5)
    axes.set(xlim=(-0.02, 1.02), xlabel="the first one's score, and 95% interval")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return picture


def elo(ratings: Sequence[Rating]) -> Picture:
    ranked = sorted(ratings, key=lambda rating: -rating.elo)
    picture, axes = _intervals(
        [shortened(rating.player) for rating in ranked],
        [rating.elo for rating in ranked],
        [rating.interval for rating in ranked],
        0,
    )
    axes.set_xlabel("Elo, with its 95% interval")
    return picture


def _by_time(curves: Mapping[str, Sequence[TimedPoint]], figure: str) -> tuple[Picture, Any]:
    picture, (axes,) = chart(5.5, 3.6 + 0.2 * len(curves))
    for place, (name, points) in enumerate(curves.items()):
        seconds, values, bounds = zip(*points, strict=True)
        places = np.multiply(seconds, 1000 * 1.03**place)  # so that no interval hides another
        (line,) = axes.plot(places, values, "o-", label=shortened(name))
        axes.vlines(places, *np.transpose(bounds), color=line.get_color(), lw=1.2, alpha=0.6)
    times = sorted({1000 * point[0] for points in curves.values() for point in points})
    axes.set(xscale="log", xlabel="thinking time, in ms a move")
    axes.set_ylabel(f"{figure}, with its 95% interval")
    axes.set_xticks(times, [f"{time:g}" for time in times])
    axes.minorticks_off()
    picture.legend(loc="outside lower center", frameon=False)
    return picture, axes


def elo_by_time(result: TournamentResult) -> Picture:
    """Draw a curve for each player that had several times, and a dashed line for each other."""
    picture, axes = _by_time(curves := result.by_time(), "Elo")
    timed = [point[1:] for points in curves.values() for point in points]
    for each in (each for each in result.ratings if (each.elo, each.interval) not in timed):
        axes.axhline(each.elo, color=GREY, lw=1, ls="--")
        place = {"transform": axes.get_yaxis_transform(), "va": "bottom", "size": 8}
        axes.text(0.01, each.elo, shortened(each.player), color=GREY, **place)
    return picture


def grades_by_time(results: Sequence[Grades]) -> Picture:
    curves = {
        result.player: [
            (time, 1 - each.optimal_rate, [1 - end for end in each.interval])
            for time, each in zip(result.times, result.grades, strict=True)
        ]
        for result in results
    }
    picture, axes = _by_time(curves, "wrong moves")
    axes.set_ylim(bottom=0)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return picture


def thinking_time(matches: Sequence[PipelineMatch]) -> Picture:
    """Draw scores against the baseline. With all its time, it scores half against itself."""
    picture, (axes,) = chart(4.6, 4)
    points = [
        (1000 * (m.seconds or 0), m.a, m.score, m.interval[0], m.interval[1]) for m in matches
    ]
    times = sorted({point[0] for point in points})
    points.append((times[-1], LIGHT, 0.5, 0.5, 0.5))
    names = dict.fromkeys([LIGHT, *(each.a for each in matches)])
    axes.axhline(0.5, color=GREY, lw=1, ls=":")
    for place, (name, style) in enumerate(zip(names, _STYLES, strict=False)):
        own = sorted(point for point in points if point[1] == name)
        milliseconds, _, shares, lows, highs = zip(*own, strict=True)
        places = np.multiply(milliseconds, 1.04 ** (place - 1))  # so that no interval hides another
        label = f"{'heavy' if is_heavy(name) else 'light'}: {shortened(name)}"
        axes.plot(places, shares, label=label, **style)
        axes.vlines(places, lows, highs, color=style["color"], lw=1.2, alpha=0.6)
    axes.set(xscale="log", xlim=(times[0] / 1.4, times[-1] * 1.4), ylim=(-0.03, 1.03))
    axes.set_xticks(times, [f"{time:g}" for time in times])
    axes.minorticks_off()
    axes.set(xlabel="thinking time, in ms a move", ylabel="score, with its 95% interval")
    axes.set_title(f"Against {LIGHT} at {times[-1]:g} ms", fontsize=11)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    picture.legend(loc="outside lower center", frameon=False)
    return picture


def _course(axes: Any, review: Review, figure: str, level: float) -> None:
    """Draw one figure of a review, move by move, around the `level` of an even game."""
    found = review.course(figure)
    axes.axhline(level, color=GREY, lw=1)
    axes.plot([*found], [*found.values()], color=BLUE)
    axes.fill_between([*found], [*found.values()], level, color=BLUE, alpha=0.15)
    for mistake in review.mistakes:
        place = mistake.number, found[mistake.number]
        axes.plot(*place, "o", color=RED, ms=5)
        axes.annotate(mistake.played, place, (4, 4), textcoords="offset points", color=RED, size=8)
    axes.set(xlabel="moves played")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))


def win_rate(review: Review) -> Picture:
    """Draw a review's win rates, and beside them its leads if it has any."""
    has_leads = review.has_leads
    picture, (axes, *others) = chart(10 if has_leads else 7.5, 3, 1 + has_leads)
    _course(axes, review, "win_rate", 0.5)
    axes.set(ylim=(-0.03, 1.08), ylabel=f"{review.first_player} wins")
    title = f"Win rate by {shortened(review.player)}; the largest mistakes are red"
    axes.set_title(title, fontsize=10)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    for axes in others:
        _course(axes, review, "lead", 0)
        axes.set(ylabel=f"{review.first_player} leads by")
        axes.set_title("Score lead in points, after komi", fontsize=10)
    return picture
