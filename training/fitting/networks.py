"""The Keras networks and their losses.

Each takes (cells, channels) and gives one flat vector of logits, laid out as
`training.model.Network` says. They use built-in layers only, so that they load in safe mode.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from mcts.game import Game
from training.fitting.framework import keras
from training.model import KILL_CLASSES
from training.recipe import DENSE, Recipe

Tensor: TypeAlias = Any
layers, ops = keras.layers, keras.ops
_VALUE_UNITS = 32


def build(game: Game, recipe: Recipe, input_shape: tuple[int, ...]) -> Any:
    inputs = keras.Input(input_shape)
    if recipe.architecture == DENSE:
        features = layers.Flatten()(inputs)
        for width in recipe.layers:
            features = layers.Dense(width, activation="relu")(features)
        outputs = KILL_CLASSES if recipe.task == "kills" else game.move_count + 1
        return keras.Model(inputs, layers.Dense(outputs)(features))
    features = _tower(layers.Reshape((*game.board_shape, input_shape[-1]))(inputs), recipe.layers)
    if recipe.task == "kills":
        return keras.Model(inputs, layers.Flatten()(layers.Conv2D(KILL_CLASSES, 1)(features)))
    return keras.Model(inputs, _policy_and_value(features, game.move_count - game.cell_count))


def _tower(planes: Tensor, blocks: tuple[int, ...]) -> Tensor:
    """Residual blocks that each start as the identity, which stands in for normalisation."""
    features = layers.Conv2D(blocks[0], 3, padding="same")(planes)
    for filters in blocks:
        if filters != features.shape[-1]:
            features = layers.Conv2D(filters, 1)(features)
        branch = layers.Conv2D(
            filters, 3, padding="same", activation="relu", kernel_initializer="he_normal"
        )(layers.ReLU()(features))
        branch = layers.Conv2D(filters, 3, padding="same", kernel_initializer="zeros")(branch)
        features = layers.Add()([features, branch])
    return layers.ReLU()(features)


def _policy_and_value(features: Tensor, other_moves: int) -> Tensor:
    """A logit at each cell; the pass and the value come from the board's pooled features."""
    cells = layers.Flatten()(layers.Conv2D(1, 1)(features))
    pooled = [layers.GlobalAveragePooling2D()(features), layers.GlobalMaxPooling2D()(features)]
    summary = layers.Dense(_VALUE_UNITS, activation="relu")(layers.Concatenate()(pooled))
    return layers.Concatenate()([cells, layers.Dense(other_moves + 1)(summary)])


def kill_loss(class_weights: np.ndarray) -> Callable[[Tensor, Tensor], Tensor]:
    """Weighted cross-entropy over a row's labels: one, or one a cell. Negative ones are skipped."""
    weights = class_weights.astype(np.float32)

    def loss(labels: Tensor, outputs: Tensor) -> Tensor:
        logits = ops.reshape(outputs, (-1, labels.shape[1], KILL_CLASSES))
        truth = ops.cast(
            ops.equal(labels[..., None], ops.arange(KILL_CLASSES, dtype="float32")), "float32"
        )
        return -ops.mean(ops.sum(truth * weights * ops.log_softmax(logits), axis=2), axis=1)

    return loss


def prior_loss(targets: Tensor, outputs: Tensor) -> Tensor:
    """Cross-entropy among the legal moves, plus the squared error of the value where known."""
    policy, value = targets[:, :-1], targets[:, -1]
    logits = ops.where(policy < 0, -1e4, outputs[:, :-1])
    policy_loss = -ops.sum(ops.relu(policy) * ops.log_softmax(logits), axis=1)
    is_known = ops.isfinite(value)
    error = ops.tanh(outputs[:, -1]) - ops.where(is_known, value, 0.0)
    return policy_loss + ops.where(is_known, error * error, 0.0)
