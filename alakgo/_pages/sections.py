"""What the HTML of each kind of result says, from its summary."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from alakgo._pictures import curves, learning, matches
from alakgo._pictures.canvas import Picture
from alakgo._text import conclusions, pipeline, positions, stored
from alakgo._text import learning as learning_text
from alakgo._text import matches as match_text
from alakgo._text.ranking import LIGHT, ranking
from alakgo._text.tables import Summary, Table, counted
from training.arena.verdicts import verdict_of

_MOST_VERDICTS = 6  # more would bury the table
_RUN_TERMS = {
    "bare policy": "the network's favourite move, with no search. With one it plays far better.",
    "vs NAME": "its score against that player, a draw being half; earlier is its own network "
    "at two thirds of its age, or less.",
    "policy loss": "how far the network's moves are from those that its own search chose.",
    "value loss": "how far its judgement of positions is from how the games went on. Both losses "
    "chase targets that move as it learns, so only matches show its strength.",
}


@dataclass
class Section:
    title: str
    facts: dict[str, str] = field(default_factory=dict)
    tables: Sequence[Table] = ()
    pictures: dict[str, Picture] = field(default_factory=dict)  # by their descriptions
    note: str = ""
    lines: Sequence[str] = ()  # conclusions, which come before all else


def _dataset(summary: Summary) -> list[Section]:
    title = (
        f"Dataset {summary['path']}: {counted(summary['games'], 'game')}, {summary['rows']:,} rows"
    )
    section = Section(title, stored.dataset_facts(summary))
    if any(summary["kills"][1:]):
        section.pictures["Moves by their kills"] = learning.class_balance(summary)
    return [section]


def _scored(section: Section, summary: Summary, rows: str) -> list[Section]:
    section.tables = [stored.metrics_table(summary, rows), *section.tables]
    if "confusion_matrix" in summary:
        section.pictures["Confusion matrix"] = learning.confusion_matrix(summary)
    return [section]


def _model(summary: Summary) -> list[Section]:
    if "file" in summary:
        return [Section(f"Model {summary['path']}", stored.file_facts(summary))]
    title = f"Model {summary['path']}: {summary['task']} for {summary['game']}"
    results = [match_text.pairs_table(summary["results"])] if "results" in summary else []
    if "selfplay" in summary:
        return [Section(title, learning_text.model_facts(summary), results)]
    section = Section(title, stored.model_facts(summary), results)
    if len(summary.get("losses", ())) > 1:
        section.pictures["Learning curve"] = learning.epochs([summary])
    return _scored(section, summary, "held out") if "rows" in summary else [section]


def _evaluation(summary: Summary) -> list[Section]:
    return _scored(Section(f"{summary['model']} on {summary['data']}"), summary, "scored")


def _run(summary: Summary) -> list[Section]:
    facts = {
        "game": stored.game_with_rules(summary),
        "work": learning_text.amounts(summary),
        "settings": ", ".join(f"{name}={value}" for name, value in summary["settings"].items()),
    }
    return [
        Section("Conclusions", lines=conclusions.of_run(summary)),
        Section(
            f"Run {summary['path']}: {summary['minutes']:.1f} minutes of self-play",
            facts,
            [learning_text.log_table(summary)],
            learning.selfplay_panels(summary),
            learning_text.evaluation_note(summary),
        ),
        Section("Terms", _RUN_TERMS),
    ]


def _tournament(summary: Summary) -> list[Section]:
    section = Section(f"Matches of {stored.game_with_rules(summary)}, seed {summary['seed']}")
    tables = match_text.pairs_table(summary["pairs"]), match_text.options_table(summary)
    section.tables = [table for table in tables if table]
    section.note = match_text.options_note(summary)
    if len(summary["pairs"]) <= _MOST_VERDICTS:
        section.lines = list(map(verdict_of, summary["pairs"]))
    if len(summary["players"]) > 2:
        section.tables += [match_text.cross_table(summary)]
        section.pictures["Elo ratings"] = matches.elo(summary["ratings"])
    else:
        section.pictures["The score"] = matches.scores(summary["pairs"])
    return [section]


def _comparison(summary: Summary) -> list[Section]:
    title, tables = f"Runs of {stored.game_with_rules(summary)}", [match_text.curves_table(summary)]
    pictures = {"Elo curves": curves.elo_curves(summary, summary["by"])}
    return [Section(title, {}, tables, pictures, match_text.comparison_note(summary))]


def _pipeline(summary: Summary) -> list[Section]:
    found = [Section("Conclusions", lines=conclusions.of_pipeline(summary))]
    if (ranked := ranking(summary)).ratings:
        table, note = pipeline.ranking_table(ranked), pipeline.ranking_note(ranked)
        picture = {"Elo ratings": matches.elo(ranked.ratings)}
        found.append(Section(f"Ranking at {ranked.budget} a move", {}, [table], picture, note))
    if times := pipeline.by_thinking_time(summary):
        note = (
            f"Each search plays {LIGHT}, whose own time stays the same. Heavy playouts pay where "
            "their line is above the light one, whose last point is 50% by symmetry."
        )
        picture = {"Score against thinking time": matches.thinking_time(times)}
        found.append(Section("Light and heavy playouts, by thinking time", {}, (), picture, note))
    found += [Section("Players", pipeline.players(summary)), Section("Terms", pipeline.TERMS)]
    found.append(Section("Matches", tables=pipeline.match_tables(summary)))
    if summary["grades"]:
        title, table = "Single moves, against the exact solver", pipeline.grades_table(summary)
        found.append(Section(title, tables=[table], note=pipeline.GRADES_NOTE))
    return found + [section for stage in summary["stages"].values() for section in sections(stage)]


def _review(summary: Summary) -> list[Section]:
    rows = [
        [each["number"], each["to_move"], each["played"], each["move"], positions.cost(each)]
        for each in summary["mistakes"]
    ]
    table = Table(["move", "by", "played", "engine's", "lost"], rows, 4)
    return [Section("Move by move", {}, [table], {"Win rate": matches.win_rate(summary)})]


_LAYOUTS: dict[str, Callable[[Summary], list[Section]]] = {
    "dataset": _dataset,
    "model": _model,
    "evaluation": _evaluation,
    "run": _run,
    "tournament": _tournament,
    "comparison": _comparison,
    "pipeline": _pipeline,
    "review": _review,
}


def sections(summary: Summary) -> list[Section]:
    """Return a summary's sections, or none for the kinds that read best as text."""
    layout = _LAYOUTS.get(summary.get("kind", ""))
    return layout(summary) if layout else []
