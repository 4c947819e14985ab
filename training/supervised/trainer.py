"""Trains a model on datasets, scores it on their held-out games, and stores it."""

import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from training.data.dataset import StoredGames
from training.fitting.recipe import Fitted, Recipe
from training.models import model, runtimes
from training.models.model import MODEL
from training.models.stored_model import StoredModel
from training.models.tasks import Examples
from training.supervised import examples as data
from training.supervised.scoring import score
from training.support.claims import claim
from training.support.progress import log

Fitter = Callable[[Recipe, Examples, StoredModel | None], Fitted]  # perhaps from an earlier model


def fit_network(recipe: Recipe, training: Examples, initial: StoredModel | None) -> Fitted:
    """It imports a library only now, so that bad input is refused before that takes its seconds."""
    recipe.task.weigh_classes(training, recipe.uses_class_weights)
    if recipe.backend == "keras":
        from training.fitting.with_keras import fit
    else:
        from training.fitting.with_sklearn import fit
    fitted, weights = fit(recipe, training, initial), recipe.task.class_weights
    fitted.facts["class_weights"] = None if weights is None else weights.tolist()
    return fitted


def train(
    recipe: Recipe,
    fit: Fitter,
    particulars: Mapping[str, Any],
    datasets: Sequence[StoredGames],
    folder: Path,
    *,
    initial: StoredModel | None,
    max_rows: int | None,
    overwrite: bool,
    command: str,
) -> None:
    """`particulars` are what else sets this job apart. It is the export that gets scored."""
    task, architecture = recipe.task, recipe.architecture
    job = {**recipe.job, **particulars, "data": [dataset._fingerprint for dataset in datasets]}
    job |= {"max_rows": max_rows, "init": initial and initial.fingerprint}
    with claim(MODEL, folder, job, overwrite, mends=False) as (place, is_done):
        if is_done:
            log.info(f"'{folder}' already holds this model.")
            return
        began = time.perf_counter()
        training, held_out, is_unseen = data.split(
            data.collect(task, datasets, max_rows, recipe.seed)
        )
        files, facts, convert = fit(recipe, training, initial)
        network = runtimes.first_exact(files, architecture, task)
        unseen = score(task, network, [data.subset(held_out, is_unseen)])
        model.save(
            *(place, job, files),
            **model.card_head(task, architecture, command),
            **{name: getattr(recipe, name) for name in ("backend", "epochs", "seed")},
            data=[*(initial.card["data"] if initial else []), *(d._citation() for d in datasets)],
            training_rows=len(training["inputs"]),
            **facts,
            metrics={**score(task, network, [held_out]), "unseen": unseen},
            seconds=round(time.perf_counter() - began, 1),
        )
        if convert and (more := convert()).files | more.facts:
            model.add_files(place, more.files, **more.facts)
