"""The kinds of a prior's heads. Each has its loss for Keras, and in NumPy with its gradient."""

from typing import Any

import numpy as np

from training.models.tasks.task import Head, Target, softmax
from training.support.frameworks import Tensor

_RULED_OUT = -1e4  # as a logit
_LEAST_LOGIT = -40.0  # below the largest; a smaller share would lead to slow denormal numbers
_HUBER_WIDTH = 0.1  # the error from which the loss grows only in proportion
_NEARLY_ONE = 0.9999


def _cross_entropy(ops: Any, shares: Tensor, logits: Tensor) -> Tensor:
    logits = ops.where(shares < 0, _RULED_OUT, logits)
    return -ops.sum(ops.relu(shares) * ops.log_softmax(logits), axis=1)


def cross_entropy_with_gradient(shares: np.ndarray, logits: np.ndarray) -> tuple[float, np.ndarray]:
    logits, shares = np.where(shares < 0, _RULED_OUT, logits), np.maximum(shares, 0)
    logits -= logits.max(axis=1, keepdims=True)
    odds = np.exp(np.maximum(logits, _LEAST_LOGIT))
    total = odds.sum(axis=1, keepdims=True)
    loss = -np.sum(shares * (logits - np.log(total)))
    return loss, odds * (shares.sum(axis=1, keepdims=True) / total) - shares


def distribution(name: str, size: int, target: Target, **more: Any) -> Head:
    """Return a head of logits, taught by cross-entropy.

    A negative target marks a choice that is not legal, and a row of zeros an unknown target.
    """
    return Head(name, size, target, _cross_entropy, cross_entropy_with_gradient, softmax, **more)


def _squared_error(ops: Any, targets: Tensor, outputs: Tensor) -> Tensor:
    given = ops.tanh(outputs)
    return ops.mean(ops.square(given - ops.where(ops.isnan(targets), given, targets)), axis=1)


def _squared_error_with_gradient(
    targets: np.ndarray, outputs: np.ndarray
) -> tuple[float, np.ndarray]:
    given, size = np.tanh(outputs), outputs.shape[1]
    errors = np.where(np.isnan(targets), 0, given - targets)
    return np.sum(errors * errors) / size, errors * (1 - given * given) * (2 / size)


def _bounded(outputs: np.ndarray) -> np.ndarray:
    return np.tanh(outputs[:, 0] if outputs.shape[1] == 1 else outputs)


def bounded(name: str, size: int, target: Target, **more: Any) -> Head:
    """Return a head of numbers before their tanh, taught by squared error. NaN is unknown."""
    return Head(name, size, target, _squared_error, _squared_error_with_gradient, _bounded, **more)


def _huber_loss(ops: Any, targets: Tensor, outputs: Tensor) -> Tensor:
    wanted = ops.arctanh(ops.clip(targets, -_NEARLY_ONE, _NEARLY_ONE))
    errors = outputs - ops.where(ops.isnan(targets), outputs, wanted)
    near = ops.clip(errors, -_HUBER_WIDTH, _HUBER_WIDTH)
    return ops.sum(near * (errors - near / 2), axis=1) / _HUBER_WIDTH


def _huber_loss_with_gradient(targets: np.ndarray, outputs: np.ndarray) -> tuple[float, np.ndarray]:
    wanted = np.arctanh(np.clip(targets, -_NEARLY_ONE, _NEARLY_ONE))
    errors = np.where(np.isnan(targets), 0, outputs - wanted)
    near = np.clip(errors, -_HUBER_WIDTH, _HUBER_WIDTH)
    return np.sum(near * (errors - near / 2)) / _HUBER_WIDTH, near / _HUBER_WIDTH


def linear(name: str, size: int, target: Target, **more: Any) -> Head:
    """Return a `bounded` head that is taught before the tanh, by Huber's loss.

    So a point counts as much in a large lead as in a small one, and an exact label is pursued as
    hard as a noisy one.
    """
    return Head(name, size, target, _huber_loss, _huber_loss_with_gradient, _bounded, **more)
