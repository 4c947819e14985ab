"""Fits a network to examples, with the learner that self-play has too."""

import itertools
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from threadpoolctl import threadpool_limits

from training.fitting import export
from training.fitting.learner import Learner, scheduled
from training.fitting.recipe import Fitted, Recipe
from training.models.stored_model import StoredModel
from training.models.tasks import Examples
from training.support.jobs import job_count
from training.support.progress import progress

_TYPICAL_ROWS = 1000  # for calibrating and checking an inexact export


def fit(recipe: Recipe, examples: Examples, initial: StoredModel | None) -> Fitted:
    learner, inputs = Learner(recipe.task, recipe.architecture, recipe.seed), examples["inputs"]
    if initial:
        learner.start_from(initial)
    steps, batches, losses = recipe.batches_in(len(inputs)), recipe.batches(examples), []
    threads = min(learner.threads_for(math.ceil(len(inputs) / steps)), job_count(None))
    with (
        threadpool_limits(1, "blas"),  # whose own threads cost more than they gain on such products
        ThreadPoolExecutor(threads) as pool,
        progress("training steps", steps * recipe.epochs) as advance,
    ):
        for epoch in range(recipe.epochs):
            for step, batch in enumerate(itertools.islice(batches, steps), epoch * steps):
                rate = scheduled(recipe.learning_rate, step / (steps * recipe.epochs))
                if not math.isfinite(learner.step(batch, rate, pool.map if threads > 1 else map)):
                    break
                advance(1)
            losses.append(learner.take_losses()["loss"])
            recipe.check_loss(epoch, losses[-1])
    network = learner.averaged()
    sample = inputs[np.random.default_rng(recipe.seed).permutation(len(inputs))[:_TYPICAL_ROWS]]
    facts = {"losses": losses}
    return Fitted(
        export.files_of(network), facts, lambda: Fitted(*export.conversions(network, sample))
    )
