"""What the HTML of each kind of result says."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field

from alakgo._pictures import curves, learning, matches
from alakgo._pictures.canvas import Picture
from alakgo._results import pipeline, runs, stored
from alakgo._results.conclusions import conclusions
from alakgo._results.matches import (
    ComparisonResult,
    Grades,
    TournamentResult,
    options_table,
    pairs_table,
    spent_table,
)
from alakgo._results.positions import Review, cost
from alakgo._results.ranking import LIGHT, ranking
from alakgo._results.stored import game_with_rules
from alakgo._results.tables import Table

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


@functools.singledispatch
def sections(result: object) -> list[Section]:
    """Return the sections of a result, or none for the kinds that read best as text."""
    return []


@sections.register
def _dataset(dataset: stored.DatasetResult) -> list[Section]:
    section = Section(dataset.title, dataset.facts(), lines=dataset.conclusions())
    if any(dataset.kills[1:]):
        section.pictures["Moves by their kills"] = learning.class_balance(dataset)
    return [section]


def _scored(section: Section, scores: stored.Scorecard) -> list[Section]:
    section.tables = [scores.table(), *scores.threshold_tables(), *section.tables]
    section.lines = [*scores.conclusions(), *section.lines]
    section.note = " ".join(f"“{name}”: {words}" for name, words in scores.terms().items())
    if scores.of_kills:
        section.pictures["Confusion matrix"] = learning.confusion_matrix(scores.of_kills)
    return [section]


@sections.register
def _model(model: stored.ModelResult) -> list[Section]:
    played = [pairs_table(model.card.results)] if model.card.results else []
    lines = [each.verdict for each in model.card.results or ()][:_MOST_VERDICTS]
    if (work := model.card.selfplay) and not lines:
        lines = [f"It taught itself in {work.games:,} games. Only matches show its strength."]
    section = Section(model.title, model.facts(), played, lines=lines)
    if len(model.card.losses or ()) > 1:
        section.pictures["Learning curve"] = learning.epochs([model])
    return _scored(section, model.scores) if model.scores else [section]


@sections.register
def _model_file(model: stored.ModelFileResult) -> list[Section]:
    return [Section(model.title, model.facts())]


@sections.register
def _evaluation(evaluation: stored.EvaluationResult) -> list[Section]:
    return _scored(Section(evaluation.title), evaluation.scores)


@sections.register
def _run(run: runs.RunResult) -> list[Section]:
    title = f"Run {run.path}: {run.minutes:.1f} minutes of self-play"
    facts = {"game": game_with_rules(run.game, run.rules), "work": stored.amounts(run)}
    facts["settings"] = ", ".join(f"{name}={value}" for name, value in run.settings.items())
    return [
        Section("Conclusions", lines=runs.conclusions(run.log)),
        Section(title, facts, [run.log_table()], learning.selfplay_panels(run), run.note),
        Section("Terms", _RUN_TERMS),
    ]


@sections.register
def _tournament(played: TournamentResult) -> list[Section]:
    title = f"Matches of {game_with_rules(played.game, played.rules)}, seed {played.seed}"
    has_many = len(played.players) > 2
    tables = [played.ratings_table() if has_many else None, played.forfeits_table()]
    tables += [spent_table(played.pairs), options_table(played.players, played.options or [])]
    pictures = (
        {"Elo ratings": matches.elo(played.ratings)}
        if has_many
        else {"The score": matches.scores(played.pairs)}
    )
    if played.by_time():
        pictures = {"Elo by thinking time": matches.elo_by_time(played), **pictures}
    verdicts = [each.verdict for each in played.pairs] * (len(played.pairs) <= _MOST_VERDICTS)
    lines = [*played.leader(), *verdicts]
    return [Section(title, played.budgets(), [*filter(None, tables)], pictures, played.note, lines)]


@sections.register
def _grades(result: Grades) -> list[Section]:
    picture = {"Wrong moves by thinking time": matches.grades_by_time([result])}
    return [
        Section(f"Grades of {result.player}", {}, (), picture, lines=[*map(str, result.grades)])
    ]


@sections.register
def _comparison(result: ComparisonResult) -> list[Section]:
    title = f"Runs of {game_with_rules(result.game, result.rules)}"
    pictures = {"Elo curves": curves.elo_curves(result, result.by)}
    return [Section(title, {}, [result.curves_table()], pictures, result.note)]


@sections.register
def _pipeline(report: pipeline.PipelineResult) -> list[Section]:
    found = [Section("Conclusions", lines=conclusions(report))]
    if (ranked := ranking(report)).ratings:
        table, note = pipeline.ranking_table(ranked), pipeline.ranking_note(ranked)
        picture = {"Elo ratings": matches.elo(ranked.ratings)}
        found.append(Section(f"Ranking at {ranked.budget} a move", {}, [table], picture, note))
    if times := report.by_thinking_time():
        note = (
            f"Each search plays {LIGHT}, whose own time stays the same. Heavy playouts pay where "
            "their line is above the light one, whose last point is 50% by symmetry."
        )
        picture = {"Score against thinking time": matches.thinking_time(times)}
        found.append(Section("Light and heavy playouts, by thinking time", {}, (), picture, note))
    found += [Section("Players", report.players()), Section("Terms", pipeline.TERMS)]
    found.append(Section("Matches", tables=report.match_tables()))
    if report.grades:
        title, table = "Single moves, against the exact solver", report.grades_table()
        found.append(Section(title, tables=[table], note=pipeline.GRADES_NOTE))
    return found + [each for stage in report.stage_results().values() for each in sections(stage)]


@sections.register
def _review(review: Review) -> list[Section]:
    rows = [[f"{m.number}: {m.to_move} {m.played}", m.move, cost(m)] for m in review.mistakes]
    table = Table(["move", "engine's", "lost"], rows, 2)
    return [
        Section(review.finding, {}, [table] * bool(rows), {"Win rate": matches.win_rate(review)})
    ]


def every_move(review: Review) -> Section:
    return Section("Move by move", tables=[review.moves_table()])
