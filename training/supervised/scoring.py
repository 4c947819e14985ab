"""Scores a model on examples, a part at a time."""

from collections.abc import Iterable, Iterator

import numpy as np
from msgspec import Struct

from mcts.support.errors import InputError
from training.data.columns import Rows
from training.data.dataset import StoredGames
from training.models.card import Metrics
from training.models.own_model import OwnModel
from training.models.runtimes import FLOAT32, Network
from training.models.stored_model import StoredModel
from training.models.tasks import Examples, Kills, Scores, Task
from training.models.tasks.kills import KillScores
from training.models.tasks.task import Tally
from training.supervised import examples as data
from training.supervised import splitting
from training.supervised.largest_kill import LargestKill
from training.support.progress import log

_ROWS_AT_ONCE = 8192


class Evaluation(Struct, tag_field="kind", tag="evaluation"):
    """What `evaluate` has scored. In JSON its metrics lie beside these."""

    model: str
    data: str
    task: str
    held_out_only: bool  # games that the model may have trained on were left out


def score(task: Task, network: Network, parts: Iterable[Examples]) -> Scores | None:
    total: Tally = {}
    for part in parts:
        for first in range(0, max(len(part["inputs"]), 1), _ROWS_AT_ONCE):
            examples = data.subset(part, slice(first, first + _ROWS_AT_ONCE))
            outputs = task.predict(network, examples)
            if not np.isfinite(outputs).all():
                raise InputError(
                    "the network's outputs are not finite; train with a lower `learning_rate`"
                )
            for name, amount in task.tally(examples, outputs).items():
                total[name] = total.get(name, 0) + amount
    return task.metrics(total) if total else None


def held_out_scores(
    task: Task, network: Network, training: Examples, held_out: Examples
) -> Metrics:
    """Return the metrics for a card: on the held-out rows, and on those that are new in them."""
    unseen = score(task, network, [data.subset(held_out, data.unseen_rows(training, held_out))])
    main = score(task, network, [held_out])
    assert main
    return Metrics(main, unseen)


def _counted(parts: Iterable[Examples], task: Task, largest: LargestKill) -> Iterator[Examples]:
    for part in parts:
        largest.add(part["state"].view(task.game.dtype).ravel())
        yield part


def evaluate(
    model: StoredModel | OwnModel, dataset: StoredGames, max_rows: int | None, name: str
) -> tuple[Evaluation, Metrics]:
    """Score a model on the games that neither it nor its ancestors were trained on."""
    task, stored = model.task, model if isinstance(model, StoredModel) else None
    split = splitting.for_evaluation(task.game, dataset, seen := model.seen)
    if len(split.training) and not len(split.held_out):
        raise InputError(
            f"'{name}' may have trained on every game of '{dataset.path}'; give other data"
        )
    if len(split.training):
        log.info(
            f"Different games scored: {len(split.held_out):,}. Left out, since the model may have "
            f"trained on them: {len(split.training):,}."
        )
    elif not seen and not (stored and "selfplay" in stored.card):
        log.info("Every game is scored, even any that it learned from; see save_model's data=.")

    def encode(states: np.ndarray, rows: Rows) -> Examples:
        whole = states.view(np.uint8).reshape(len(states), -1)
        return task.examples(states, rows) | ({"state": whole} if isinstance(task, Kills) else {})

    data.warn_of_other_boards([dataset], task.game)
    share = data.sampled_share(split.held_out_moves, data.rows_to_use(task, max_rows))
    parts = data.stream(task, [dataset], split, True, share, 0, encode)
    network = model.network(FLOAT32)
    largest = LargestKill(task, network, int(share * split.held_out_moves))
    is_classifier = isinstance(task, Kills)
    scores = score(task, network, _counted(parts, task, largest) if is_classifier else parts)
    if not scores:
        raise splitting.no_rows([dataset], task.game)
    if isinstance(scores, KillScores):
        scores.largest_kill = largest.metrics()
    return Evaluation(name, str(dataset.path), task.name, bool(len(split.training))), Metrics(
        scores, None
    )
