"""Fits a network to examples, with the learner that self-play has too."""

import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from time import monotonic

from threadpoolctl import threadpool_limits

from training.fitting import export
from training.fitting.learner import Learner, scheduled
from training.fitting.recipe import Fitted, Recipe, TrainingRows
from training.models.stored_model import StoredModel
from training.models.tasks.task import Batch, Task
from training.support.frameworks import gpus
from training.support.jobs import job_count
from training.support.progress import progress


def _made_ahead(batches: Iterator[tuple[Task, Batch]]) -> Iterator[tuple[Task, Batch]]:
    """Yield each batch while a thread makes the next, so that a GPU need not wait for it."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, batches, None)
        while batch := coming.result():
            coming = pool.submit(next, batches, None)
            yield batch


def fit(recipe: Recipe, training: TrainingRows, initial: StoredModel | None) -> Fitted:
    learner = Learner(recipe.task, recipe.architecture, recipe.seed, training.is_labelled)
    if initial:
        learner.start_from(initial)
    steps, batches, losses = recipe.steps_for(training.rows), recipe.batches(training), []
    batches, total = _made_ahead(batches) if gpus() else batches, steps * recipe.epochs
    threads = min(learner.threads_for(recipe.batch_size_for(training.rows)), job_count(None))
    with (
        threadpool_limits(1, "blas"),  # whose own threads cost more than they gain on such products
        ThreadPoolExecutor(threads) as pool,
        progress("training steps", total) as advance,
    ):
        spread, done, share = pool.map if threads > 1 else map, 0, 0.0
        began, seconds = monotonic(), 60 * (recipe.minutes or math.inf)
        for task, batch in batches:
            loss = learner.step(batch, scheduled(recipe.learning_rate, share), spread, task)
            advance(1)
            done += 1
            share = max(done / total, (monotonic() - began) / seconds)
            if done % steps == 0 or share >= 1 or not math.isfinite(loss):
                losses.append(learner.take_losses()["loss"])
                recipe.check_loss(len(losses) - 1, losses[-1])
            if share >= 1:
                break
    return Fitted(export.files_of(learner.averaged()), losses, done / total)
