"""Scores a model on examples, a part at a time."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from msgspec import UNSET, Struct

from mcts.support.errors import InputError
from training.data import encoders
from training.data.columns import Rows
from training.data.dataset import StoredGames
from training.data.encoders import KILL_CLASSES
from training.data.source import is_among
from training.fitting.batches import subset
from training.models.card import Metrics
from training.models.own_model import OwnModel
from training.models.runtimes import FLOAT32, Network
from training.models.stored_model import StoredModel
from training.models.tasks import Examples, Task
from training.models.tasks.kills import AtThreshold, Kills, KillScores, LargestKills
from training.models.tasks.task import Tally, share, softmax
from training.policies.g2g import DEFAULT_THRESHOLD, ROUNDING, shortlists
from training.supervised import splitting
from training.supervised.stream import Part, counted, sides
from training.support.progress import log

_ROWS_AT_ONCE = 8192
_MOST_POSITIONS = 20_000  # for the largest kills; each costs a question for every legal move


class Evaluation(Struct, tag_field="kind", tag="evaluation"):
    """What `evaluate` has scored. In JSON its metrics lie beside these."""

    model: str
    data: str
    task: str
    held_out_only: bool  # games that the model may have trained on were left out


def _add(total: Tally, more: Tally) -> None:
    total |= {name: total.get(name, 0) + amount for name, amount in more.items()}


def score(
    networks: Mapping[Task, Network],
    parts: Iterable[Part],
    repeated: np.ndarray | None = None,
    watch: Callable[[Examples, np.ndarray], None] | None = None,
) -> Metrics | None:
    """Return the scores on some parts, if there are any.

    `repeated` are the sorted identities of the rows that occur in training too. `watch` is shown
    all the examples, with their outputs.
    """
    totals: tuple[Tally, Tally] = {}, {}
    for task, part in parts:
        for first in range(0, max(len(part["inputs"]), 1), _ROWS_AT_ONCE):
            examples = subset(part, slice(first, first + _ROWS_AT_ONCE))
            outputs = task.predict(networks[task], examples)
            if not np.isfinite(outputs).all():
                raise InputError(
                    "the network's outputs are not finite; train with a lower `learning_rate`"
                )
            _add(totals[0], task.tally(examples, outputs))
            if watch:
                watch(examples, outputs)
            if repeated is not None:
                is_new = ~is_among(repeated, examples["identity"])
                _add(totals[1], task.tally(subset(examples, is_new), outputs[is_new]))
    main, unseen = (task.metrics(total) if total else None for total in totals)
    return Metrics(main, unseen) if main else None


class _Thresholds:
    """Counts the moves that a kill classifier believes to be of each class, as G2G does."""

    def __init__(self, thresholds: Sequence[float]) -> None:
        self._thresholds, self._members = thresholds, np.zeros(KILL_CLASSES, int)
        self._believed, self._right = np.zeros((2, len(thresholds), KILL_CLASSES), int)

    def count(self, examples: Examples, outputs: np.ndarray) -> None:
        is_member, chances = examples["label"][:, None] == np.arange(KILL_CLASSES), softmax(outputs)
        self._members += is_member.sum(axis=0)
        for place, threshold in enumerate(self._thresholds):
            is_believed = chances >= threshold - ROUNDING
            self._believed[place] += is_believed.sum(axis=0)
            self._right[place] += (is_believed & is_member).sum(axis=0)

    def metrics(self) -> list[AtThreshold]:
        counts = zip(self._thresholds, self._believed.tolist(), self._right, strict=True)
        return [
            AtThreshold(at, said, [*map(share, right, said)], [*map(share, right, self._members)])
            for at, said, right in counts
        ]


class _LargestKill:
    """How often G2G takes the largest kill on offer, in a sample of about so many `rows`.

    This scores a classifier as a player. Accuracy is dominated by quiet moves, and a match by how
    G2G chooses among them.
    """

    def __init__(self, network: Network, rows: float, threshold: float) -> None:
        self._threshold = threshold
        self._network, self._generator = network, np.random.default_rng(0)
        self._share = _MOST_POSITIONS / max(rows, 1)
        self._positions, self._taken, self._drawn = np.zeros((3, KILL_CLASSES))

    def count(self, task: Task, states: np.ndarray, rows: Rows) -> Examples:
        states = states[self._generator.random(len(states)) < self._share]
        kills = encoders.kill_classes(encoders.kills_of_every_move(task.game, states))
        has_kill = kills.max(axis=1) > 0
        found = shortlists(task, self._network, states[has_kill], self._threshold)
        for by_move, moves in zip(kills[has_kill], found, strict=True):
            largest = by_move.max()
            self._positions[largest] += 1
            self._taken[largest] += by_move[moves[0]] == largest
            self._drawn[largest] += np.mean(by_move[moves] == largest)
        return {}

    def metrics(self) -> LargestKills:
        positions = self._positions.sum()
        return LargestKills(
            int(positions),
            rate=share(self._taken.sum(), positions),
            rate_with_draw=share(self._drawn.sum(), positions),
            positions_by_kills=self._positions.astype(int).tolist(),
            rate_by_kills=list(map(share, self._taken, self._positions)),
        )


def evaluate(
    models: Sequence[StoredModel | OwnModel],
    data: StoredGames,
    max_rows: int | None,
    name: str,
    thresholds: Sequence[float] = (),
) -> tuple[Evaluation, Metrics]:
    """Score a model, which is given on each board, on the games that it has not been trained on.

    A kill classifier is scored at each of `thresholds` too, and its G2G plays at the first.
    """
    model, tasks = models[0], [each.task for each in models]
    if thresholds and not isinstance(model.task, Kills):
        raise InputError(f"'{name}' is a {model.task.title}; a threshold is for a kill classifier")
    split = splitting.for_evaluation(splitting.listing(data, [t.game for t in tasks], model.seen))
    if not len(split.held_out):
        raise InputError(
            f"'{name}' may have trained on every game of '{data._name}'; give other data"
        )
    if len(split.training):
        log.info(
            f"Different games scored: {len(split.held_out):,}. Left out, since the model may have "
            f"trained on them: {len(split.training):,}."
        )
    elif not model.seen and not (isinstance(model, StoredModel) and model.facts.selfplay):
        log.info("Every game is scored, even any that it learned from; see save_model's data=.")
    networks = {each.task: each.network(FLOAT32) for each in models}
    *_, stream, rows = sides(data, tasks, split._replace(training_moves=0), max_rows, 0)
    largest = _LargestKill(networks[model.task], rows, (*thresholds, DEFAULT_THRESHOLD)[0])
    stream = replace(stream, extra=largest.count if isinstance(model.task, Kills) else None)
    believing, parts = _Thresholds(thresholds), counted("scoring", stream.parts(), rows)
    if not (metrics := score(networks, parts, None, believing.count if thresholds else None)):
        raise splitting.no_rows(data, model.task.game)
    if isinstance(metrics.main, KillScores):
        metrics.main.largest_kill = largest.metrics()
        metrics.main.thresholds = believing.metrics() or UNSET
    return Evaluation(name, data._name, model.task.name, bool(len(split.training))), metrics
