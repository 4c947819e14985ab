"""What the HTML of each kind of result says, from its summary."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from alakgo._pictures import curves, learning, matches
from alakgo._pictures.canvas import Picture
from alakgo._text import learning as learning_text
from alakgo._text import matches as match_text
from alakgo._text import stored
from alakgo._text.tables import Summary, Table, interval


@dataclass
class Section:
    title: str
    facts: dict[str, str] = field(default_factory=dict)
    tables: Sequence[Table] = ()
    pictures: dict[str, Picture] = field(default_factory=dict)  # by their descriptions
    note: str = ""


def _dataset(summary: Summary) -> list[Section]:
    title = f"Dataset {summary['path']}: {summary['games']:,} games, {summary['rows']:,} rows"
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
        Section(
            f"Run {summary['path']}: {summary['minutes']:.1f} minutes of self-play",
            facts,
            [learning_text.log_table(summary)],
            {"Learning curves": learning.selfplay([summary])},
            learning_text.evaluation_note(summary),
        )
    ]


def _tournament(summary: Summary) -> list[Section]:
    section = Section(f"Matches of {stored.game_with_rules(summary)}, seed {summary['seed']}")
    section.tables = [match_text.pairs_table(summary["pairs"])]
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
    played = summary["matches"]
    found = [
        Section(
            "Matches",
            tables=[match_text.pairs_table(played)],
            pictures={"The scores": matches.scores(played)},
            note="A draw counts as half. Both players have the budget, for each move.",
        )
    ]
    if grades := summary["grades"]:
        rows = [
            [
                each["player"],
                f"{each['optimal_rate']:.1%}",
                interval(each["interval"]),
                each["positions"],
            ]
            for each in grades
        ]
        table = Table(["player", "keeps the exact value", "95%", "decisive positions"], rows)
        found.append(Section("Against the exact solver", tables=[table]))
    return found + [section for stage in summary["stages"].values() for section in sections(stage)]


def _review(summary: Summary) -> list[Section]:
    rows = [
        [each["number"], each["to_move"], each["played"], each["move"], f"{each['loss']:.1%}"]
        for each in summary["mistakes"]
    ]
    table = Table(["move", "by", "played", "engine's", "win rate lost"], rows, 4)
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
