"""Charts of matches, and of the win rate through one game."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator, PercentFormatter

from alakgo._pictures.canvas import BLUE, GREY, RED, Picture, chart, shortened
from alakgo._text.tables import Summary


def _intervals(
    names: Sequence[str], values: Sequence[float], bounds: Sequence[Sequence[float]], even: float
) -> tuple[Picture, Any]:
    longest = max(len(line) for name in names for line in name.splitlines() or [""])
    picture, (axes,) = chart(4.8 + 0.07 * longest, 1 + 0.4 * len(names))
    rows = np.arange(len(names))
    axes.axvline(even, color=GREY, lw=1)
    axes.hlines(rows, *np.transpose(bounds), color=BLUE, lw=2)
    axes.plot(values, rows, "o", color=BLUE)
    axes.set_yticks(rows, names, fontsize=9)
    axes.set_ylim(len(names) - 0.4, -0.6)
    return picture, axes


def scores(pairs: Sequence[Summary]) -> Picture:
    names = [
        f"{shortened(pair['a'])}\nagainst {shortened(pair['b'])}"
        + (f", {pair['budget']}" if pair.get("budget") else "")
        + f", {pair['games']:,} games"
        for pair in pairs
    ]
    picture, axes = _intervals(
        names, [pair["score"] for pair in pairs], [pair["interval"] for pair in pairs], 0.5
    )
    axes.set(xlim=(-0.02, 1.02), xlabel="the first one's score, with its 95% interval")
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return picture


def elo(ratings: Sequence[Summary]) -> Picture:
    ranked = sorted(ratings, key=lambda rating: -rating["elo"])
    picture, axes = _intervals(
        [shortened(rating["player"]) for rating in ranked],
        [rating["elo"] for rating in ranked],
        [rating["interval"] for rating in ranked],
        0,
    )
    axes.set_xlabel("Elo, with its 95% interval")
    return picture


def win_rate(review: Summary) -> Picture:
    picture, (axes,) = chart(7.5, 3)
    moves = review["positions"]
    rates = [each["win_rate_before"] for each in moves[:1]]
    rates += [each["win_rate_after"] for each in moves]
    axes.axhline(0.5, color=GREY, lw=1)
    axes.plot(rates, color=BLUE)
    axes.fill_between(range(len(rates)), rates, 0.5, color=BLUE, alpha=0.15)
    for mistake in review["mistakes"]:
        place = mistake["number"], rates[mistake["number"]]
        axes.plot(*place, "o", color=RED, ms=5)
        axes.annotate(
            mistake["played"], place, (4, 4), textcoords="offset points", color=RED, size=8
        )
    axes.set(ylim=(-0.03, 1.08), xlabel="moves played", ylabel=f"{review['first_player']} wins")
    title = f"Win rate by {shortened(review['player'])}; the largest mistakes are red"
    axes.set_title(title, fontsize=10)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return picture
