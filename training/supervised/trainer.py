"""Trains a model on datasets, scores it on their held-out games, and stores it."""

import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from training.data.dataset import StoredGames
from training.fitting.recipe import Fitted, Recipe
from training.models import model, runtimes
from training.models.card import Origin
from training.models.model import MODEL
from training.models.own_model import OwnModel
from training.models.seen_games import SeenGames
from training.models.stored_model import StoredModel
from training.models.tasks import Examples
from training.supervised import examples as data
from training.supervised import scoring, splitting
from training.support.claims import claim
from training.support.progress import log

Fitter = Callable[[Recipe, Examples, StoredModel | None], Fitted]  # perhaps from an earlier model


class Output(NamedTuple):
    folder: Path
    overwrite: bool
    command: str  # that makes the model again, for its card


def train(
    recipe: Recipe,
    fit: Fitter,
    particulars: Mapping[str, Any],
    datasets: Sequence[StoredGames],
    output: Output,
    *,
    initial: StoredModel | None,
    teacher: StoredModel | OwnModel | None = None,
    max_rows: int | None,
) -> None:
    """`particulars` are what else sets this job apart. It is the export that gets scored."""
    task, architecture, (folder, overwrite, command) = recipe.task, recipe.architecture, output
    job = {**recipe.job, **particulars, "data": [dataset._fingerprint for dataset in datasets]}
    job |= {"max_rows": max_rows, "init": initial and initial.fingerprint}
    with claim(MODEL, folder, job, overwrite, mends=False) as (place, is_done):
        if is_done:
            log.info(f"'{folder}' already holds this model.")
            return
        began = time.perf_counter()
        inherited, cited = (initial.seen, initial.facts.data) if initial else (SeenGames(), [])
        fingerprints = [each.fingerprint for each in cited]
        split = splitting.for_training(task.game, datasets, inherited, fingerprints)
        if not len(split.held_out):
            log.warning("`init` may have trained on every one of these games, so none is scored")
        training, held_out = data.collect(task, datasets, split, max_rows, recipe.seed)
        files, facts, convert = fit(recipe, training, initial)
        network = runtimes.first_exact(files, architecture, task)
        metrics = scoring.held_out_scores(task, network, training, held_out)
        if initial:
            metrics = metrics._replace(
                before=scoring.score(task, initial.network(runtimes.FLOAT32), [held_out])
            )
        has_other_games = any(each.fingerprint not in job["data"] for each in inherited.unkeyed)
        if has_other_games or not np.isin(inherited.keys, split.training).all():
            metrics = metrics._replace(unseen=None)  # their positions are not at hand
        seen = inherited | SeenGames(split.training) | (teacher.seen if teacher else SeenGames())
        origin = Origin(
            command=command,
            **{name: getattr(recipe, name) for name in ("backend", "epochs", "seed")},
            data=[*cited, *(dataset._citation() for dataset in datasets)],
            init=initial.path.name if initial else None,
            training_rows=len(training["inputs"]),
            samples=recipe.epochs * len(training["inputs"])
            + (initial.facts.samples if initial else 0),
            **facts,
            seconds=round(time.perf_counter() - began, 1),
        )
        model.save(
            place, job, model.Trained(task, architecture, files, seen, origin, metrics.plain)
        )
        if convert and (more := convert()).files | more.facts:
            model.add_files(place, more.files, **more.facts)
