"""Trains a model on datasets, and scores one on other data."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mcts.contract.game import Game
from mcts.support.errors import InputError
from mcts.support.memory import check_memory
from training.data.dataset import SELFPLAY, StoredGames
from training.data.encoders import KILL_CLASSES
from training.models import metrics, model
from training.models.model import MODEL, Model, Network
from training.supervised import distilling
from training.supervised import examples as data
from training.supervised.recipe import DENSE, Recipe, training_bytes
from training.support.progress import log

_ROWS_AT_ONCE = 2048


def _answers(network: Network, examples: data.Examples) -> np.ndarray:
    """The outputs for each row. Of a classifier for every cell, only those at the row's move."""
    parts = []
    for first in range(0, len(examples["inputs"]), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        outputs = network(examples["inputs"][rows])
        if "labels" in examples:
            by_cell = outputs.reshape(len(outputs), -1, KILL_CLASSES)
            outputs = by_cell[np.arange(len(outputs)), examples["move"][rows]]
        parts.append(outputs)
    return np.concatenate(parts)


def _score(
    network: Network, examples: data.Examples, is_unseen: np.ndarray | None = None
) -> dict[str, Any]:
    outputs = _answers(network, examples)
    if not np.isfinite(outputs).all():
        raise InputError("the network's outputs are not finite; train with a lower --learning-rate")

    def score(rows: np.ndarray | slice) -> dict[str, Any]:
        if "policy" in examples:
            return metrics.prior_metrics(
                examples["policy"][rows], examples["outcome"][rows], outputs[rows]
            )
        return metrics.kill_metrics(examples["label"][rows], outputs[rows])

    return {**score(slice(None)), "unseen": None if is_unseen is None else score(is_unseen)}


def _class_weights(recipe: Recipe, training: data.Examples) -> np.ndarray:
    labels = training.get("labels", training["label"])
    weights = metrics.class_weights(labels)
    if missing := [str(kills) for kills in np.flatnonzero(weights == 0)]:
        log.warning(
            f"no training move has {' or '.join(missing)} kills, so the model cannot learn that; "
            "more games would help"
        )
    return weights if recipe.uses_class_weights else np.ones(KILL_CLASSES)


def train(
    game: Game,
    datasets: Sequence[StoredGames],
    recipe: Recipe,
    planes: Mapping[str, Any],
    folder: Path,
    *,
    initial: Model | None,
    max_rows: int | None,
    overwrite: bool,
    command: str,
) -> None:
    """Fit a model, score its export on the held-out games, and store it in `folder`."""
    sees_one_move = recipe.task == "kills" and recipe.architecture == DENSE
    if sees_one_move and planes:
        raise InputError(
            f"this classifier sees one move's view, not planes; leave out {', '.join(planes)}"
        )
    encoding = None if sees_one_move else game.encoding(**planes)
    shape = model.input_shape(game, encoding)
    rows = max(min(data.rows_to_use(game, encoding, max_rows), sum(map(len, datasets))), 1)
    needed = training_bytes(
        game, recipe.architecture, recipe.layers, rows // recipe.batches_in(rows)
    )
    check_memory(needed, "this network", "lower --layers or --batch-size")
    described = {"planes": dict(encoding.options) if encoding else None, "shape": shape}
    job = {**asdict(recipe), "data": [dataset._fingerprint for dataset in datasets]}
    job |= {"rules": game.rules, "encoding": described, "max_rows": max_rows}
    job["init"] = initial._fingerprint if initial else None
    with MODEL.claim(folder, job, overwrite, keep_old=True) as is_done:
        if is_done:
            log.info(f"'{folder}' already holds this model.")
            return
        began = time.perf_counter()
        examples = data.collect(recipe.task, datasets, game, encoding, max_rows, recipe.seed)
        training, held_out, is_unseen = data.split(examples)
        weights = _class_weights(recipe, training) if recipe.task == "kills" else None
        # Imported this late so that bad input is refused before TensorFlow takes its seconds.
        if recipe.backend == "keras":
            from training.fitting.with_keras import fit
        else:
            from training.fitting.with_sklearn import fit
        files, facts = fit(game, recipe, training, weights, initial)
        model.save(
            folder,
            job,
            files,
            **recipe.card(game, command),
            encoding=described,
            data=[
                *(initial.card["data"] if initial else []),
                *map(StoredGames._citation, datasets),
            ],
            training_rows=len(training["inputs"]),
            class_weights=None if weights is None else weights.tolist(),
            **facts,
            metrics=_score(model.network_from(files, game), held_out, is_unseen),
            seconds=round(time.perf_counter() - began, 1),
        )


def evaluate(
    trained: Model, dataset: StoredGames, game: Game, max_rows: int | None
) -> dict[str, Any]:
    """Score a model. Of data that it may have trained on, only the held-out games count."""
    task, mine = trained.card["task"], dataset._citation()
    if "selfplay" in trained.card and (mine["players"], mine["seed"]) == (
        [SELFPLAY],
        trained.card["seed"],
    ):
        raise InputError(
            f"'{trained.path}' may have trained on every game of '{dataset.path}', a self-play run "
            "with its seed; give other data"
        )
    if task == "playout":
        score = partial(distilling.score, trained._weights(game))
        examples = distilling.collect([dataset], game, None, max_rows, seed=0)
    else:
        score = partial(_score, trained._network(game, task))
        examples = data.collect(task, [dataset], game, trained._encoding(game), max_rows, seed=0)
    overlaps = any(
        source["fingerprint"] == mine["fingerprint"]
        or (source["seed"], source["players"]) == (mine["seed"], mine["players"])
        for source in trained.card["data"]
    )
    if overlaps:
        log.warning(
            f"'{dataset.path}' may share games with the model's training data (the same players "
            "and seed, or imported games), so only the held-out tenth is scored"
        )
        examples = data.subset(examples, data.held_out_rows(examples))
    return {"task": task, "held_out_only": overlaps, **score(examples)}
