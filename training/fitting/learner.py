"""The network of a self-play run, as it learns and grows."""

import io
import statistics
from typing import Any

import numpy as np

from training.fitting import losses
from training.fitting.muon import Muon
from training.models.architectures import Architecture, Built
from training.models.architectures.dead_units import reset_dead_units
from training.models.stored_model import StoredModel
from training.models.tasks import Prior
from training.models.tasks.task import Batch
from training.support.frameworks import load_keras

keras = load_keras()
# Squared errors of things in [-1, 1] are small beside a cross-entropy.
_LOSS_WEIGHTS = {"policy": 1.0, "value": 3.0, "score": 1.0, "ownership": 3.0}
_WEIGHT_DECAY = 0.05
_WARM_UP_STEPS, _STEPS_BETWEEN_CENTRINGS, _STEPS_BETWEEN_RESETS = 30, 25, 1000
# What plays is a running average of the weights, which is smoother and stronger than any of them.
_STEPS_BETWEEN_AVERAGES, _LEAST_AVERAGE_SHARE = 5, 0.04


class Learner:
    def __init__(self, task: Prior, architecture: Architecture, seed: int) -> None:
        keras.utils.set_random_seed(seed % 2**32)
        self._task, self._losses = task, list[dict[str, float]]()
        self._build(architecture)

    def _build(self, architecture: Architecture) -> None:
        self.architecture, task = architecture, self._task
        self._network, self._twin = network, _ = [architecture.build(task) for _ in range(2)]
        self._average = network.model.get_weights()
        affine = [layer for layer in network.model.layers if getattr(layer, "use_bias", False)]
        centred = [layer for layer in affine if layer.trainable]
        self._probe = keras.Model(network.model.input, [layer.input for layer in centred])
        hidden = [layer.kernel for layer in network.hidden_layers if hasattr(layer, "kernel")]
        optimizer = Muon(hidden, centred, weight_decay=_WEIGHT_DECAY)
        optimizer.exclude_from_weight_decay(var_names=losses.NOT_DECAYED)
        parts = losses.by_head(network, task.selfplay_heads)
        metrics = [keras.metrics.MeanMetricWrapper(parts[name], f"{name}_loss") for name in parts]
        self._trainer = architecture.flattened(network.model, task)
        self._trainer.compile(optimizer, losses.total(parts, _LOSS_WEIGHTS), metrics=metrics)
        optimizer.build(self._trainer.trainable_variables)
        self._steps = 0

    def start_from(self, model: StoredModel) -> None:
        model.copy_weights_to(self._network)
        self._average = self._network.model.get_weights()

    def grow_to(self, architecture: Architecture) -> None:
        network, averaged = self._network, self.averaged()
        self._build(architecture)
        self._network.copy_weights_from(network)
        self._twin.copy_weights_from(self._network)
        self._twin.copy_weights_from(averaged)
        self._average = self._twin.model.get_weights()

    def _reset_dead_units(self, inputs: np.ndarray) -> None:
        """The average takes the same changes, since half of one would not be harmless."""
        before = self._network.model.get_weights()
        reset_dead_units(self._network, inputs)
        after = self._network.model.get_weights()
        for average, old, new in zip(self._average, before, after, strict=True):
            np.copyto(average, new, where=new != old)

    def _centre(self, planes: np.ndarray) -> None:
        inputs = planes.reshape(-1, *self.architecture.input_shape(self._task))
        if self._steps % _STEPS_BETWEEN_RESETS == _STEPS_BETWEEN_CENTRINGS:
            self._reset_dead_units(inputs)
        self._trainer.optimizer.centre_on(self._probe.predict_on_batch(inputs))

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
            for average, weights in zip(
                self._average, self._network.model.get_weights(), strict=True
            ):
                average += share * (weights - average)
        return self._losses[-1]["loss"]

    def take_losses(self) -> dict[str, float]:
        """Each loss's mean since the last call."""
        steps, self._losses = self._losses, []
        names = steps[0] if steps else ()
        return {name: statistics.fmean(step[name] for step in steps) for name in names}

    def averaged(self) -> Built:
        """Return the network to play with. The next call changes it."""
        self._twin.model.set_weights(self._average)
        return self._twin

    def _variables(self) -> list[Any]:
        """Return all that training goes on from, in the order of a stored `learner.npz`."""
        return [*self._network.model.weights, *self._trainer.optimizer.variables]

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
