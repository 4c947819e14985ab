"""Fits a network to examples, with the learner that self-play has too."""

import itertools
import math
from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import threadpool_limits

from training.fitting import export
from training.fitting.learner import Learner, scheduled
from training.fitting.recipe import Fitted, Recipe, TrainingRows
from training.models.stored_model import StoredModel
from training.support.jobs import job_count
from training.support.progress import progress


def fit(recipe: Recipe, training: TrainingRows, initial: StoredModel | None) -> Fitted:
    learner = Learner(recipe.task, recipe.architecture, recipe.seed, training.is_labelled)
    if initial:
        learner.start_from(initial)
    steps, batches, losses = recipe.steps_for(training.rows), recipe.batches(training), []
    threads = min(learner.threads_for(recipe.batch_size_for(training.rows)), job_count(None))
    with (
        threadpool_limits(1, "blas"),  # whose own threads cost more than they gain on such products
        ThreadPoolExecutor(threads) as pool,
        progress("training steps", steps * recipe.epochs) as advance,
    ):
        spread = pool.map if threads > 1 else map
        for epoch in range(recipe.epochs):
            for step, (task, batch) in enumerate(itertools.islice(batches, steps), epoch * steps):
                rate = scheduled(recipe.learning_rate, step / (steps * recipe.epochs))
                if not math.isfinite(learner.step(batch, rate, spread, task)):
                    break
                advance(1)
            losses.append(learner.take_losses()["loss"])
            recipe.check_loss(epoch, losses[-1])
    return Fitted(export.files_of(learner.averaged()), losses)
