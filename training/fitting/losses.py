"""The losses. A prior's targets are laid out like its flat output, with ILLEGAL in the policy."""

from collections.abc import Callable, Mapping

import numpy as np

from mcts.contract.game import Game
from training.data.encoders import KILL_CLASSES
from training.fitting.framework import keras
from training.fitting.networks import Tensor

ops = keras.ops
Loss = Callable[[Tensor, Tensor], Tensor]  # from targets and outputs, for each row
# Squared errors of things in [-1, 1] are small beside a cross-entropy.
_SELFPLAY_WEIGHTS = {"policy": 1.0, "value": 3.0, "score": 1.0, "ownership": 3.0}


def kill_loss(class_weights: np.ndarray) -> Loss:
    """Weighted cross-entropy over a row's labels: one, or one a cell. Negative ones are skipped."""
    weights = class_weights.astype(np.float32)

    def loss(labels: Tensor, outputs: Tensor) -> Tensor:
        logits = ops.reshape(outputs, (-1, labels.shape[1], KILL_CLASSES))
        truth = ops.cast(
            ops.equal(labels[..., None], ops.arange(KILL_CLASSES, dtype="float32")), "float32"
        )
        return -ops.mean(ops.sum(truth * weights * ops.log_softmax(logits), axis=2), axis=1)

    return loss


def _cross_entropy(moves: int) -> Loss:
    def loss(targets: Tensor, outputs: Tensor) -> Tensor:
        logits = ops.where(targets[:, :moves] < 0, -1e4, outputs[:, :moves])
        return -ops.sum(ops.relu(targets[:, :moves]) * ops.log_softmax(logits), axis=1)

    return loss


def _squared_error(first: int, count: int) -> Loss:
    """After a tanh, and only where the target is known."""

    def loss(targets: Tensor, outputs: Tensor) -> Tensor:
        wanted, given = (
            targets[:, first : first + count],
            ops.tanh(outputs[:, first : first + count]),
        )
        return ops.mean(ops.square(given - ops.where(ops.isnan(wanted), given, wanted)), axis=1)

    return loss


def prior_losses(game: Game, with_extras: bool = False) -> dict[str, Loss]:
    moves = game.move_count
    losses = {"policy": _cross_entropy(moves), "value": _squared_error(moves, 1)}
    if with_extras and game.has_score:
        losses["score"] = _squared_error(moves + 1, 1)
    if with_extras and game.has_ownership:
        losses["ownership"] = _squared_error(moves + 2, game.cell_count)
    return losses


def total(losses: Mapping[str, Loss], weights: Mapping[str, float] | None = None) -> Loss:
    def loss(targets: Tensor, outputs: Tensor) -> Tensor:
        return sum((weights or {}).get(name, 1) * losses[name](targets, outputs) for name in losses)

    return loss


def for_selfplay(game: Game) -> tuple[Loss, list[Tensor]]:
    """The loss, and a Keras metric for each of its parts."""
    losses = prior_losses(game, with_extras=True)
    parts = [keras.metrics.MeanMetricWrapper(losses[name], f"{name}_loss") for name in losses]
    return total(losses, _SELFPLAY_WEIGHTS), parts
