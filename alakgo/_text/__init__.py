"""Summaries as plain text. A summary is what `--json` prints, and its `kind` picks the layout."""

from collections.abc import Callable

from alakgo._text import conclusions, learning, listings, matches, pipeline, positions, stored
from alakgo._text.tables import Summary, printable


def _info(summary: Summary) -> str:
    records = [stored.records(summary)] if summary["games"] else []
    return "\n\n".join([*map(render, summary["items"]), *records])


def _model(summary: Summary) -> str:
    text = learning.model(summary) if "selfplay" in summary else stored.model(summary)
    results = summary.get("results")  # of a shipped model
    return f"{text}\n\n{matches.pairs_table(results)}" if results else text


def _run(summary: Summary) -> str:
    return "\n".join([learning.run(summary), "", *map(printable, conclusions.of_run(summary))])


def _pipeline(summary: Summary) -> str:
    parts = [*map(render, summary["stages"].values()), *pipeline.results(summary)]
    return "\n\n".join([*parts, f"Everything is in {summary['path']}; open its report.html."])


_LAYOUTS: dict[str, Callable[[Summary], str]] = {
    "dataset": stored.dataset,
    "model": _model,
    "run": _run,
    "evaluation": lambda summary: stored.metrics(summary, "scored"),
    "tournament": matches.tournament,
    "comparison": matches.comparison,
    "grade": matches.grade,
    "analysis": positions.analysis,
    "thoughts": positions.thoughts,
    "review": positions.review,
    "reviews": positions.reviews,
    "solution": positions.solution,
    "players": listings.players,
    "bench": listings.bench,
    "doctor": listings.doctor,
    "notebooks": lambda summary: f"The notebooks are in {summary['path']}.",
    "check": listings.check,
    "pipeline": _pipeline,
    "info": _info,
    "export": lambda summary: f"Wrote {summary['path']}.",
    "game": lambda summary: summary["verdict"],
}


def render(summary: Summary) -> str:
    return _LAYOUTS[summary["kind"]](summary)
