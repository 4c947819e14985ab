"""Charts of data and of training."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator, PercentFormatter

from alakgo._pictures.canvas import BLUE, GREY, Picture, blank, chart, make_logarithmic, shortened
from alakgo._results.stored import KILL_NAMES, DatasetResult, ModelResult
from training.models.tasks.kills import KillScores
from training.selfplay.run_log import RunSummary

_PANELS = {"Policy loss": "policy_loss", "Value loss": "value_loss", "Evaluation": None}


def class_balance(dataset: DatasetResult) -> Picture:
    picture, (axes,) = chart(5, 3)
    counts = np.array(dataset.kills)
    bars = axes.bar(KILL_NAMES, counts, color=BLUE)
    shares = counts / max(counts.sum(), 1)
    axes.bar_label(
        bars,
        [f"{share:.1%}" if share > 0.01 else f"{100 * share:.2g}%" for share in shares],
        fontsize=9,
    )
    axes.set_ylim(0.5, 4 * max(counts.max(), 1))
    make_logarithmic(axes)
    axes.set(xlabel="kills", ylabel="moves (log scale)", title="Moves by their kills")
    axes.grid(False, axis="x")
    return picture


def confusion_matrix(scores: KillScores) -> Picture:
    """Draw the confusion matrix. Each row is shaded by itself, since quiet moves dominate."""
    counts = np.array(scores.confusion_matrix)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    picture = blank(5, 4.1)
    axes, places = picture.subplots(), range(len(KILL_NAMES))
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if shares[row, column] > 0.55 else "black" if count else "#b0b0b0"
        axes.text(column, row, f"{count:,}", ha="center", va="center", color=colour, size=9)
    axes.set_xticks(places, KILL_NAMES)
    axes.set_yticks(places, KILL_NAMES)
    axes.set(xlabel="kills that the model says", ylabel="kills by the rules")
    axes.set_title(f"Confusion on {counts.sum():,} moves")
    recalls = axes.secondary_yaxis("right", ylabel="recall")
    recalls.set_yticks(places, ["-" if each is None else f"{each:.1%}" for each in scores.recall])
    return picture


def precision_recall(scores: KillScores, marked: float) -> Picture:
    """Draw both figures of each class by the threshold, on a scale that spreads out its ends."""
    picture, panels = chart(9, 3.4, 2)
    points = sorted(scores.thresholds or (), key=lambda each: each.threshold)
    for axes, figure in zip(panels, ("precision", "recall"), strict=True):
        shares = np.array([getattr(each, figure) for each in points], float)
        for kills in np.flatnonzero(np.sum(scores.confusion_matrix, axis=1)):
            line = [each.threshold for each in points], shares[:, kills]
            axes.plot(*line, color=f"C{kills}", label=KILL_NAMES[kills])
        axes.axvline(marked, color=GREY, lw=1, ls=":")
        axes.set(xscale="logit", xlabel="threshold", ylim=(-0.03, 1.03), title=figure.title())
        axes.set_xticks(ticks := [0.01, 0.1, 0.5, marked, 0.99, 0.999], [f"{e:g}" for e in ticks])
        axes.minorticks_off()
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    panels[1].legend(title="kills", frameon=False, loc="center left", bbox_to_anchor=(1, 0.5))
    return picture


def _name(result: ModelResult | RunSummary) -> str:
    return shortened(Path(result.path).name)


def epochs(models: Sequence[ModelResult]) -> Picture:
    picture, (axes,) = chart(5, 3)
    for model in models:
        losses = model.card.losses or []
        axes.plot(range(1, len(losses) + 1), losses, marker="o", ms=4, label=_name(model))
    every = [loss for model in models for loss in model.card.losses or []]
    axes.set(xlabel="epoch", ylabel="training loss", title="Learning curve")
    if max(every) > 50 * min(every) > 0:
        make_logarithmic(axes)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.legend(frameon=False)
    return picture


def _plot_column(axes: Any, run: RunSummary, column: str, label: str) -> None:
    if rows := [row for row in run.log if column in row]:
        minutes, values = ([row[key] for row in rows] for key in ("minutes", column))
        axes.plot(minutes, values, marker="o", ms=3 if len(rows) < 40 else 0, label=label)


def _draw_panel(axes: Any, runs: Sequence[RunSummary], title: str) -> None:
    loss = _PANELS[title]
    for run in runs:
        if loss:
            _plot_column(axes, run, loss, _name(run))
        for column in () if loss else {key: None for row in run.log for key in row}:
            if column.startswith(("vs ", "grade")):
                label = f"{_name(run)}: {column}" if len(runs) > 1 else column
                _plot_column(axes, run, column, shortened(label))
    axes.set(xlabel="minutes", title=title)
    axes.set_xlim(left=0)
    if not loss:
        axes.set_ylim(-0.03, 1.03)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    if axes.lines and (not loss or (loss == "policy_loss" and len(runs) > 1)):
        axes.legend(fontsize=8, framealpha=0.8)


def selfplay(runs: Sequence[RunSummary]) -> Picture:
    picture, panels = chart(10.5, 3.1, 3)
    for axes, title in zip(panels, _PANELS, strict=True):
        _draw_panel(axes, runs, title)
    return picture


def selfplay_panels(run: RunSummary) -> dict[str, Picture]:
    """Draw each of `selfplay`'s panels that has a curve by itself, for a page of any width."""
    found = {}
    for title in _PANELS:
        picture, (axes,) = chart(3.4, 3)
        _draw_panel(axes, [run], title)
        if axes.lines:
            found[title] = picture
    return found
