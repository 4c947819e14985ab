"""Fits a network with Keras, on a GPU if it finds one."""

import math

import numpy as np

from training.fitting import export, losses
from training.fitting.recipe import STEPS_AT_ONCE, Fitted, Recipe
from training.models.stored_model import StoredModel
from training.models.tasks import Examples
from training.support.frameworks import load_keras
from training.support.progress import progress

keras = load_keras()
_TYPICAL_ROWS = 1000  # for calibrating and checking an inexact export


def fit(recipe: Recipe, examples: Examples, initial: StoredModel | None) -> Fitted:
    keras.utils.set_random_seed(recipe.seed % 2**32)
    task, inputs = recipe.task, examples["inputs"]
    network = recipe.architecture.build(task)
    if initial:
        initial.copy_weights_to(network)
    steps = recipe.batches_in(len(inputs))
    schedule = keras.optimizers.schedules.CosineDecay(recipe.learning_rate, steps * recipe.epochs)
    optimizer = keras.optimizers.AdamW(schedule, recipe.weight_decay, global_clipnorm=1.0)
    optimizer.exclude_from_weight_decay(var_names=losses.NOT_DECAYED)
    learner = recipe.architecture.flattened(network.model, task)
    loss = losses.total(losses.by_head(network, task.heads), {})
    steps_at_once = math.gcd(steps, STEPS_AT_ONCE)
    learner.compile(optimizer, loss, steps_per_execution=steps_at_once)

    with progress("training steps", steps * recipe.epochs) as advance:
        watcher = keras.callbacks.LambdaCallback(
            on_train_batch_end=lambda batch, logs: advance(steps_at_once),
            on_epoch_end=lambda epoch, logs: recipe.check_loss(epoch, float(logs["loss"])),
        )
        history = learner.fit(
            recipe.batches(examples),
            epochs=recipe.epochs,
            steps_per_epoch=steps,
            shuffle=False,
            callbacks=[watcher],
            verbose=0,
        )
    sample = inputs[np.random.default_rng(recipe.seed).permutation(len(inputs))[:_TYPICAL_ROWS]]
    facts = {"losses": history.history["loss"], **export.NO_REPORTS}
    return Fitted(
        export.files_of(network), facts, lambda: Fitted(*export.conversions(network, sample))
    )
