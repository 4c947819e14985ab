"""Scores a model on examples, a part at a time."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from mcts.support.errors import InputError
from training.data.dataset import SELFPLAY, StoredGames
from training.models.runtimes import FLOAT32, Network
from training.models.stored_model import StoredModel
from training.models.tasks import Examples, Task
from training.supervised import examples as data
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


def evaluate(model: StoredModel, dataset: StoredGames, max_rows: int | None) -> dict[str, Any]:
    """Score a model. Of data that it may have trained on, only the held-out games count."""
    task, card, mine = model.task, model.card, dataset._citation()
    if "selfplay" in card and (mine["players"], mine["seed"]) == ([SELFPLAY], card["seed"]):
        raise InputError(
            f"'{model.path}' may have trained on every game of '{dataset.path}', a self-play run "
            "with its seed; give other data"
        )
    overlaps = any(
        source["fingerprint"] == mine["fingerprint"]
        or (source["seed"], source["players"]) == (mine["seed"], mine["players"])
        for source in card["data"]
    )
    parts = data.stream(task, [dataset], max_rows, 0, task.examples)
    if overlaps:
        keys = (part["split_key"] for part in data.stream(task, [dataset], 2**62, 0, lambda *_: {}))
        line = data.held_out_line(np.array([(each.min(), each.max()) for each in keys]))
        log.warning(
            f"'{dataset.path}' may share games with the model's training data (the same players "
            "and seed, or imported games), so only the held-out tenth is scored"
        )
        parts = (data.subset(part, part["split_key"] < line) for part in parts)
    scores = score(task, model.network(FLOAT32), parts)
    return {"task": task.name, "held_out_only": overlaps, **scores, "unseen": None}
