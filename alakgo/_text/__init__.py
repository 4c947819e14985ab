"""Summaries as plain text. A summary is what `--json` prints, and its `kind` picks the layout."""

from collections.abc import Callable

from alakgo._text import learning, listings, matches, positions, stored
from alakgo._text.tables import Summary, interval, table


def _info(summary: Summary) -> str:
    records = [stored.records(summary)] if summary["games"] else []
    return "\n\n".join([*map(render, summary["items"]), *records])


def _model(summary: Summary) -> str:
    text = learning.model(summary) if "selfplay" in summary else stored.model(summary)
    return f"{text}\n\n{learning.results(summary)}" if "results" in summary else text


def _pipeline(summary: Summary) -> str:
    rows = (
        [
            match["a"],
            match["b"],
            match["budget"],
            matches.tally(match),
            f"{match['score']:.1%}",
            interval(match["interval"]),
            match["distinct_games"],
        ]
        for match in summary["matches"]
    )
    header = ["player", "opponent", "budget", "W-D-L", "score", "95%", "distinct"]
    parts = [*map(render, summary["stages"].values()), table(header, rows, 3)]
    parts += ["\n".join(map(matches.grade, summary["grades"]))] if summary["grades"] else []
    return "\n\n".join([*parts, f"Everything is in {summary['path']}."])


_LAYOUTS: dict[str, Callable[[Summary], str]] = {
    "dataset": stored.dataset,
    "model": _model,
    "run": learning.run,
    "evaluation": lambda summary: stored.metrics(summary, "scored"),
    "tournament": matches.tournament,
    "grade": matches.grade,
    "analysis": positions.analysis,
    "thoughts": positions.thoughts,
    "review": positions.review,
    "solution": positions.solution,
    "players": listings.players,
    "bench": listings.bench,
    "check": listings.check,
    "pipeline": _pipeline,
    "info": _info,
    "export": lambda summary: f"Wrote {summary['path']}.",
    "game": lambda summary: summary["verdict"],
}


def render(summary: Summary) -> str:
    return _LAYOUTS[summary["kind"]](summary)
