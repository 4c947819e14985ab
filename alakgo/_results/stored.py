"""Datasets, models and their scores."""

from typing import TYPE_CHECKING

import msgspec
from msgspec import Struct

from alakgo._results.matches import pairs_table
from alakgo._results.tables import Table, counted, listed, number, table
from training.data.manifest import DatasetSummary
from training.models.card import Metrics, ModelFacts, SelfPlayWork
from training.models.tasks import TASKS, Scores
from training.models.tasks.kills import KillScores
from training.selfplay.run_log import RunSummary
from training.support.manifests import Manifest, Rules

if TYPE_CHECKING:
    from training.supervised.scoring import Evaluation

KILL_NAMES = "0", "1", "2", "3", "4", "5+"
_SCORE_TERMS = {
    "before": "the model that its training began with, on the same rows.",
    "held out": "the rows of the tenth of the games that was kept out of its training.",
    "never in training": "those of the rows whose position does not occur in a training game "
    "either. Only they show that it has learned more than a list.",
    "of always 0 kills": "the accuracy of never expecting a kill, which is high as kills are rare.",
    "of always 0": "the error of calling every position even. A useful value has less.",
    "of a uniform policy": "the cross-entropy of giving all legal moves the same share. A useful "
    "policy has less.",
}


def game_with_rules(game: str, rules: Rules) -> str:
    options = ", ".join(f"{name}={value}" for name, value in rules.items())
    return f"{game} ({options})" if options else game


def amounts(work: SelfPlayWork | RunSummary) -> str:
    return (
        f"{work.core_hours:.2f} core-hours, {work.games:,} games, "
        f"{work.positions:,} searched positions, {work.samples:,} samples"
    )


def _stated(facts: dict[str, str]) -> dict[str, str]:
    return {name: fact for name, fact in facts.items() if fact}


class DatasetResult(DatasetSummary):
    @property
    def title(self) -> str:
        return f"Dataset {self.path}: {counted(self.games, 'game')}, {counted(self.rows, 'row')}"

    def conclusions(self) -> list[str]:
        winners = [f"{name} {n / self.games:.0%}" for name, n in self.results.items() if n]
        found = [f"Its {counted(self.games, 'game')} ended so: {', '.join(winners)}."] * bool(
            winners
        )
        if killing := sum(self.kills[1:]):
            found.append(
                f"{killing / self.rows:.1%} of its moves kill, so a classifier that never expects "
                f"a kill is right about {self.kills[0] / self.rows:.1%} of them."
            )
        return found

    def facts(self) -> dict[str, str]:
        kills = zip(KILL_NAMES, self.kills, strict=True)
        sizes, komis = self.rows_by_size.items(), self.games_by_komi.items()
        is_imported = self.skipped is not None
        left_out = f"{self.skipped or 0:,} unusable, {self.filtered or 0:,} by filters"
        facts = {
            # Imported records have a board and a komi each, and no other rule is kept.
            "game": self.game if is_imported else game_with_rules(self.game, self.rules),
            "players": f"{', '.join(self.players)}, seed {self.seed}" * bool(self.players),
            "left out": left_out * is_imported,
            "boards": ", ".join(f"{size}x{size}: {count:,} rows" for size, count in sizes),
            "komi": ", ".join(f"{komi}: {counted(count, 'game')}" for komi, count in komis),
            "winners": ", ".join(f"{name} {n:,}" for name, n in self.results.items() if n),
            "kills": "  ".join(f"{name}: {count / max(self.rows, 1):.2%}" for name, count in kills),
            "labelled by": self.labelled_by or "",
        }
        facts |= {
            name: f"{each.rows:,} rows, from {each.made_by}" for name, each in self.targets.items()
        }
        if self.repeated_positions is not None:
            facts["repeated"] = (
                f"{self.repeated_positions:.1%} of the positions, under any symmetry"
            )
        return _stated(facts)

    def __str__(self) -> str:
        return listed(self.title, self.facts())


def _confusion_table(scores: KillScores) -> str:
    figures = scores.confusion_matrix, scores.recall, scores.precision
    lines = (
        [kills, *counts, number(recall, ".4f"), number(precision, ".4f")]
        for kills, counts, recall, precision in zip(KILL_NAMES, *figures, strict=True)
    )
    return table(["kills", *(f"said {n}" for n in KILL_NAMES), "recall", "precision"], lines)


class Scorecard:
    """A model's scores, in a column for each set of rows. `title` heads the main one."""

    def __init__(self, task: str, metrics: Metrics, title: str) -> None:
        sets = {"before": metrics.before, title: metrics.main, "never in training": metrics.unseen}
        self._columns: dict[str, Scores] = {name: each for name, each in sets.items() if each}
        self._main = metrics.main
        self._labels = TASKS[task].metric_labels
        self.of_kills = metrics.main if isinstance(metrics.main, KillScores) else None

    def conclusions(self) -> list[str]:
        """Say how its accuracy compares with that of a model which has learned nothing."""
        ours, plain = self._main.accuracy, self._main.baseline_accuracy
        if ours is None or plain is None:
            return []
        deed = "names the kills of" if self.of_kills else "finds the favourite move in"
        other = "never expecting a kill" if self.of_kills else "a uniform guess"
        rows = counted(self._main.rows, "move" if self.of_kills else "position")
        words = f"It {deed} {ours:.1%} of {rows} from games that it has not trained on"
        return [f"{words}, where {other} gives {plain:.1%}."]

    def terms(self) -> dict[str, str]:
        """Explain the columns and the baselines that its table has."""
        shown = {*self._columns, *(label.strip() for label in self._labels.values())}
        return {name: words for name, words in _SCORE_TERMS.items() if name in shown}

    def table(self) -> Table:
        columns = self._columns.values()
        rows = [["rows", *(f"{scores.rows:,}" for scores in columns)]]
        rows += [
            [label, *(number(getattr(scores, key), ".5f") for scores in columns)]
            for key, label in self._labels.items()
        ]
        if self.of_kills and (largest := self.of_kills.largest_kill):
            by_kills = KILL_NAMES, largest.positions_by_kills, largest.rate_by_kills
            rows += [
                ["positions with a kill", f"{largest.positions:,}"],
                ["  where g2g takes the largest", number(largest.rate, ".5f")],
                ["  and with draw=on", number(largest.rate_with_draw, ".5f")],
            ]
            rows += [
                [f"  if that is {kills} ({count:,})", number(rate, ".5f")]
                for kills, count, rate in zip(*by_kills, strict=True)
                if count
            ]
        return Table(["", *self._columns], rows)

    def threshold_tables(self) -> list[Table]:
        tables = []
        for at in (self.of_kills and self.of_kills.thresholds) or ():
            rows = [
                [kills, f"{count:,}", number(precision, ".4f"), number(recall, ".4f")]
                for kills, count, precision, recall in zip(
                    KILL_NAMES, at.believed, at.precision, at.recall, strict=True
                )
            ]
            header = ["kills", "believed", "precision", "recall"]
            tables.append(Table(header, rows, 1, f"At a threshold of {at.threshold:g}"))
        return tables

    def __str__(self) -> str:
        matrices = (
            f"Confusion matrix, {name}:\n{_confusion_table(scores)}"
            for name, scores in self._columns.items()
            if isinstance(scores, KillScores)
        )
        at_thresholds = (f"{each.caption}:\n{each}" for each in self.threshold_tables())
        return "\n\n".join([str(self.table()), *matrices, *at_thresholds])


class EvaluationResult:
    """What `evaluate` has scored, and the scores, which lie side by side in its JSON."""

    def __init__(self, scored: "Evaluation", metrics: Metrics) -> None:
        self.plain = msgspec.to_builtins(scored) | metrics.plain
        self.title = f"{scored.model} on {scored.data}"
        self.scores = Scorecard(scored.task, metrics, "scored")

    def __str__(self) -> str:
        return str(self.scores)


class ModelResult:
    """A stored model. Its JSON is kept as it is, since a card may say more than is declared."""

    def __init__(self, summary: Manifest, card: Manifest) -> None:
        self.plain, self.path = summary, msgspec.convert(summary.get("path"), str)
        self.card = msgspec.convert(card, ModelFacts)
        task, self.scores = self.card.task, None
        if not self.card.selfplay and "rows" in summary:
            self.scores = Scorecard(task, Metrics.read(task, summary), "held out")
        self.title = f"Model {self.path}: {task} for "
        self.title += game_with_rules(self.card.game, self.card.rules)
        self.title += ", from self-play" * bool(self.card.selfplay)

    def facts(self) -> dict[str, str]:
        card = self.card
        if own := card.own:
            sources = ", ".join(each.name for each in card.data) or "data that it does not name"
            runs = (
                f"compiled, as {own.compiled}" if own.compiled else f"from Python: {own.obstacle}"
            )
            model = f"{card.backend}, {own.title} {card.layers or ''}".strip()
            return {"model": model, "runs": runs, "trained": f"by you, on {sources}"}
        network = f"{card.architecture} {card.layers or card.encoding.shape}"
        if work := card.selfplay:
            facts = {"network": network + ", for any board size" * card.any_size}
            facts["trained"] = f"{amounts(work)}, on {work.processor}"
            return _stated(facts | {"command": " && ".join(work.commands)})
        facts = {
            "network": f"{card.backend}, {network}",
            "trained": f"{counted(card.epochs or 0, 'epoch')} on {card.training_rows:,} rows",
            "class weights": ", ".join(f"{each:.2f}" for each in card.class_weights or ()),
            "teacher": card.teacher.name if card.teacher else "",
            "command": card.command,
        }
        return _stated(facts)

    def __str__(self) -> str:
        matches = pairs_table(self.card.results) if self.card.results else None
        parts = listed(self.title, self.facts()), self.scores, matches
        return "\n\n".join(str(part) for part in parts if part)


class ModelFileResult:
    """A model in a bare file. It has no card, but one of our ONNX exports says what it is for."""

    def __init__(self, summary: Manifest) -> None:
        self.plain, self.title = summary, f"Model {summary['path']}"

    def facts(self) -> dict[str, str]:
        backend, file, task, game = (self.plain[key] for key in ("backend", "file", "task", "game"))
        facts = {"model": f"{backend}, {file['title']}", "takes": file["takes"]}
        return facts | ({"for": f"{task} in {game}"} if game else {})

    def __str__(self) -> str:
        return listed(self.title, self.facts())


def model_result(summary: Manifest, card: Manifest) -> ModelResult | ModelFileResult:
    return ModelResult(summary, card) if "files" in card else ModelFileResult(summary)


class Export(Struct, omit_defaults=True, tag_field="kind", tag="export"):
    path: str
    games: int | None = None

    def __str__(self) -> str:
        return f"Wrote {self.path}."
