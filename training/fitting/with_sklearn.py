"""Fits a kill classifier with scikit-learn's multi-layer perceptron."""

import itertools
import math
import warnings

import numpy as np
from sklearn.neural_network import MLPClassifier

from training.data.encoders import KILL_CLASSES
from training.fitting.recipe import Fitted, Recipe, TrainingRows
from training.models.runtimes import dense
from training.models.stored_model import StoredModel
from training.models.tasks.task import Batch
from training.support.progress import progress

_BATCHES_A_CALL = 50  # each call to partial_fit checks its input, which costs more than a step
_RATE_SHARE = 0.5  # of `learning_rate`, whose default is for our own optimiser
_L2_PENALTY = 1e-2


def fit(recipe: Recipe, training: TrainingRows, initial: StoredModel | None) -> Fitted:
    class_weights, file = recipe.task.class_weights, dense.CompiledDense.file
    assert class_weights is not None
    steps = recipe.steps_for(training.rows)
    classifier = MLPClassifier(
        recipe.architecture.layers,
        alpha=_L2_PENALTY,
        batch_size=recipe.batch_size_for(training.rows),
        random_state=recipe.seed % 2**32,
    )

    def learn(group: list[Batch]) -> float:
        inputs, targets = map(np.concatenate, zip(*group, strict=True))
        labels = targets.ravel().astype(int)
        with warnings.catch_warnings(action="ignore"):  # of short batches, and of overflow
            classifier.partial_fit(
                inputs.reshape(len(inputs), -1).astype(np.float32),
                labels,
                sample_weight=class_weights[labels].astype(np.float32),
                classes=np.arange(KILL_CLASSES),
            )
        return classifier.loss_

    stream = (batch for _, batch in recipe.batches(training))
    learn([first := next(stream)])  # only this makes the weights and optimiser
    if initial:
        layers = dense.from_bytes(initial.files[file])
        classifier.coefs_, classifier.intercepts_ = map(list, zip(*layers, strict=True))

    losses, steps_left, done = [], itertools.chain([first], stream), 0
    with progress("training steps", steps * recipe.epochs) as advance:
        for epoch in range(recipe.epochs):
            this_epoch, total = itertools.islice(steps_left, steps), 0.0
            while group := list(itertools.islice(this_epoch, _BATCHES_A_CALL)):
                decay = (1 + math.cos(math.pi * done / (steps * recipe.epochs))) / 2
                # scikit-learn has no public way to put Adam on a schedule.
                classifier._optimizer.learning_rate_init = (
                    recipe.learning_rate * _RATE_SHARE * decay
                )
                try:
                    total += learn(group) * len(group)
                except ValueError:  # its way of saying that the weights are no longer finite
                    total = math.nan
                done += len(group)
                advance(len(group))
            recipe.check_loss(epoch, total / steps)
            losses.append(float(total / steps))
    layers = list(zip(classifier.coefs_, classifier.intercepts_, strict=True))
    return Fitted({file: dense.to_bytes(layers)}, losses)
