"""The network of a self-play run, as it learns and grows."""

import io
import statistics
from typing import Any

import numpy as np

from mcts.contract.game import Game
from training.fitting import losses, networks, silence
from training.fitting.framework import keras
from training.fitting.muon import Muon
from training.fitting.with_keras import load
from training.models.model import Model
from training.supervised.recipe import Batch

_WEIGHT_DECAY = 0.05
_WARM_UP_STEPS, _STEPS_BETWEEN_CENTRINGS, _STEPS_BETWEEN_WAKINGS = 30, 25, 1000
# What plays is a running average of the weights, which is smoother and stronger than any of them.
_STEPS_BETWEEN_AVERAGES, _LEAST_AVERAGE_SHARE = 5, 0.04


def _copy_weights(source: Any, target: Any) -> None:
    """A block that `source` lacks keeps its first weights, with which it changes nothing."""
    if not networks.fits_any_board(source):
        target.set_weights(source.get_weights())
        return
    for layer in source.layers:
        if layer.weights:
            target.get_layer(layer.name).set_weights(layer.get_weights())


class Learner:
    def __init__(
        self, game: Game, architecture: str, channels: int, layers: tuple[int, ...], seed: int
    ) -> None:
        keras.utils.set_random_seed(seed % 2**32)
        self._game, self._architecture, self._channels = game, architecture, channels
        self._losses: list[dict[str, float]] = []
        self._build(layers)

    def _build(self, layers: tuple[int, ...]) -> None:
        game, self.layers = self._game, layers
        shape = game.cell_count, self._channels
        self._network, self._twin = (
            networks.build(game, "prior", self._architecture, layers, shape) for _ in range(2)
        )
        self._average = self._network.get_weights()
        weighted = [layer for layer in self._network.layers if layer.trainable_weights]
        self._probe = keras.Model(self._network.input, [layer.input for layer in weighted])
        hidden = networks.hidden_matrices(self._network)
        optimizer = Muon(hidden, weighted, weight_decay=_WEIGHT_DECAY)
        optimizer.exclude_from_weight_decay(var_names=["bias"])
        loss, parts = losses.for_selfplay(game)
        self._trainer = networks.flattened(game, self._network)
        self._trainer.compile(optimizer, loss, metrics=parts)
        optimizer.build(self._trainer.trainable_variables)
        self._steps = 0

    def start_from(self, model: Model) -> None:
        _copy_weights(load(model), self._network)
        self._average = self._network.get_weights()

    def grow_to(self, layers: tuple[int, ...]) -> None:
        network, averaged = self._network, self.averaged()
        self._build(layers)
        _copy_weights(network, self._network)
        self._twin.set_weights(self._network.get_weights())
        _copy_weights(averaged, self._twin)
        self._average = self._twin.get_weights()

    def _wake(self, planes: np.ndarray) -> None:
        """The average takes the same changes, since half of one would not be harmless."""
        before = self._network.get_weights()
        silence.wake(self._network, planes)
        for average, old, new in zip(
            self._average, before, self._network.get_weights(), strict=True
        ):
            np.copyto(average, new, where=new != old)

    def _centre(self, planes: np.ndarray) -> None:
        if networks.fits_any_board(self._network):
            planes = planes.reshape(-1, *self._game.board_shape, self._channels)
            if self._steps % _STEPS_BETWEEN_WAKINGS == _STEPS_BETWEEN_CENTRINGS:
                self._wake(planes)
        self._trainer.optimizer.centre_on(self._probe.predict_on_batch(planes))

    def step(self, batch: Batch, learning_rate: float) -> float:
        """Return the batch's loss."""
        if self._steps % _STEPS_BETWEEN_CENTRINGS == 0:
            self._centre(batch[0])
        self._steps += 1
        warmth = min(self._steps / _WARM_UP_STEPS, 1)
        self._trainer.optimizer.learning_rate = learning_rate * warmth
        self._losses.append(self._trainer.train_on_batch(*batch, return_dict=True))
        if self._steps % _STEPS_BETWEEN_AVERAGES == 0:
            share = max(min(8 * _STEPS_BETWEEN_AVERAGES / self._steps, 0.5), _LEAST_AVERAGE_SHARE)
            for average, weights in zip(self._average, self._network.get_weights(), strict=True):
                average += share * (weights - average)
        return self._losses[-1]["loss"]

    def take_losses(self) -> dict[str, float]:
        """Each loss's mean since the last call."""
        steps, self._losses = self._losses, []
        names = steps[0] if steps else ()
        return {name: statistics.fmean(step[name] for step in steps) for name in names}

    def averaged(self) -> Any:
        """The Keras network to play with. The next call changes it."""
        self._twin.set_weights(self._average)
        return self._twin

    def _variables(self) -> list[Any]:
        return [*self._network.weights, *self._trainer.optimizer.variables]

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        arrays = [variable.numpy() for variable in self._variables()]
        np.savez(buffer, *arrays, steps=self._steps, allow_pickle=False)
        return buffer.getvalue()

    def restore(self, content: bytes) -> None:
        """After `start_from` the same checkpoint's model, which is the average."""
        arrays = np.load(io.BytesIO(content), allow_pickle=False)
        for index, variable in enumerate(self._variables()):
            variable.assign(arrays[f"arr_{index}"])
        self._steps = int(arrays["steps"])
