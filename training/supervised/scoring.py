"""Scores a model on examples, a part at a time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from mcts.support.errors import InputError
from training.data.columns import Rows
from training.data.dataset import SELFPLAY, StoredGames
from training.models.own_model import OwnModel
from training.models.runtimes import FLOAT32, Network
from training.models.stored_model import StoredModel
from training.models.tasks import Examples, Kills, Task
from training.supervised import examples as data
from training.supervised.largest_kill import LargestKill
from training.support.progress import log

_ROWS_AT_ONCE = 8192


def score(task: Task, network: Network, parts: Iterable[Examples]) -> dict[str, Any]:
    total: dict[str, Any] = {}
    for part in parts:
        for first in range(0, max(len(part["inputs"]), 1), _ROWS_AT_ONCE):
            examples = data.subset(part, slice(first, first + _ROWS_AT_ONCE))
            outputs = task.predict(network, examples)
            if not np.isfinite(outputs).all():
                raise InputError(
                    "the network's outputs are not finite; train with a lower --learning-rate"
                )
            for name, amount in task.tally(examples, outputs).items():
                total[name] = total.get(name, 0) + amount
    return task.metrics(total)


def held_out_scores(
    task: Task, network: Network, datasets: Sequence[StoredGames]
) -> dict[str, Any]:
    """Return the metrics of `train`, for a model that has learned from the same split."""
    _, held_out, is_unseen = data.split(data.collect(task, datasets, None, 0))
    unseen = score(task, network, [data.subset(held_out, is_unseen)])
    return {**score(task, network, [held_out]), "unseen": unseen}


def _counted(parts: Iterable[Examples], task: Task, largest: LargestKill) -> Iterator[Examples]:
    for part in parts:
        largest.add(part["state"].view(task.game.dtype).ravel())
        yield part


def evaluate(
    model: StoredModel | OwnModel, dataset: StoredGames, max_rows: int | None
) -> dict[str, Any]:
    """Score a model. Of data that it may have trained on, only the held-out games count."""
    task, mine = model.task, dataset._citation()
    card: Mapping[str, Any] = model.card if isinstance(model, StoredModel) else {"data": []}
    if "selfplay" in card and (mine["players"], mine["seed"]) == ([SELFPLAY], card["seed"]):
        assert isinstance(model, StoredModel)
        raise InputError(
            f"'{model.path}' may have trained on every game of '{dataset.path}', a self-play run "
            "with its seed; give other data"
        )
    overlaps = any(
        source["fingerprint"] == mine["fingerprint"]
        or (source["seed"], source["players"]) == (mine["seed"], mine["players"])
        for source in card["data"]
    )
    if not card["data"] and "selfplay" not in card:
        log.info("Every game is scored, even any that it learned from; see save_model's data=.")

    def encode(states: np.ndarray, rows: Rows) -> Examples:
        whole = states.view(np.uint8).reshape(len(states), -1)
        return task.examples(states, rows) | ({"state": whole} if isinstance(task, Kills) else {})

    parts = data.stream(task, [dataset], max_rows, 0, encode)
    if overlaps:
        keys = (part["split_key"] for part in data.stream(task, [dataset], 2**62, 0, lambda *_: {}))
        line = data.held_out_line(np.array([(each.min(), each.max()) for each in keys]))
        log.warning(
            f"'{dataset.path}' may share games with the model's training data (the same players "
            "and seed, or imported games), so only the held-out tenth is scored"
        )
        parts = (data.subset(part, part["split_key"] < line) for part in parts)
    network = model.network(FLOAT32)
    if isinstance(task, Kills):
        rows = min(data.rows_on_board(dataset, task.game), data.rows_to_use(task, max_rows))
        largest = LargestKill(task, network, int(rows * (data.HELD_OUT_SHARE if overlaps else 1)))
        scores = score(task, network, _counted(parts, task, largest))
        scores["largest_kill"] = largest.metrics()
    else:
        scores = score(task, network, parts)
    return {"task": task.name, "held_out_only": overlaps, **scores, "unseen": None}
