"""Gradients by Keras, for any layers and on a GPU."""

import math
from functools import partial
from typing import Any

import numpy as np

from training.fitting import losses
from training.fitting.gradients.compiled import Found, Map
from training.models.tasks.task import Batch
from training.models.tower.operation import Weights
from training.support.frameworks import Tensor, load_keras

keras = load_keras()
ops = keras.ops


class _Recorder(keras.optimizers.Optimizer):  # type: ignore[name-defined]
    """Keeps the gradients in place of applying them, which works with each of Keras's backends.

    They are joined, since a GPU hands one long array over much sooner than many short ones.
    """

    def build(self, variables: list[Any]) -> None:
        super().build(variables)
        self.ends = np.cumsum([math.prod(each.shape) for each in variables])
        self.gradients = self.add_variable((int(self.ends[-1]),))

    def apply(self, gradients: list[Tensor | None], variables: list[Any] | None = None) -> None:
        pairs = zip(gradients, self._trainable_variables, strict=True)
        parts = [ops.zeros(variable.shape) if each is None else each for each, variable in pairs]
        self.gradients.assign(ops.concatenate([*map(ops.ravel, parts)]))


class KerasGradients:
    def __init__(self, objective: losses.Objective) -> None:
        network = objective.network
        self._layers = [layer for layer in network.model.layers if layer.weights]
        self._shape = -1, *network.architecture.input_shape(network.task)
        means = {  # taken on the device, since a batch's activations are gigabytes
            layer.name: ops.mean(layer.input, tuple(range(layer.input.ndim - 1)))
            for layer in self._layers
            if hasattr(layer, "kernel") and getattr(layer, "use_bias", False)
        }
        self._probe = keras.Model(network.model.inputs[0], means) if means else None
        metrics = [
            keras.metrics.MeanMetricWrapper(partial(objective.of_head, head), f"{head.name}_loss")
            for head in objective.taught
        ]
        self._trainer = network.architecture.flattened(network.model, network.task)
        self._trainer.compile(_Recorder(0.0, name="recorder"), objective.total, metrics=metrics)
        self._trainer.optimizer.build(self._trainer.trainable_variables)

    def parts(self, rows: int) -> int:
        return 1

    def _load(self, weights: Weights) -> None:
        for layer in self._layers:
            layer.set_weights(weights[layer.name])

    def mean_inputs(self, weights: Weights, inputs: np.ndarray) -> dict[str, np.ndarray]:
        self._load(weights)
        return self._probe.predict_on_batch(inputs.reshape(self._shape)) if self._probe else {}

    def __call__(self, weights: Weights, batch: Batch, spread: Map = map) -> Found:
        """Return the losses and gradients, and update the running statistics in `weights`."""
        self._load(weights)
        found, trainer = self._trainer.train_on_batch(*batch, return_dict=True), self._trainer
        parts = np.split(np.array(trainer.optimizer.gradients), trainer.optimizer.ends[:-1])
        recorded = dict(zip(map(id, trainer.trainable_variables), parts, strict=True))
        gradients = dict[str, list[np.ndarray]]()
        for layer in self._layers:
            for variable, numbers in zip(layer.weights, weights[layer.name], strict=True):
                if id(variable) in recorded:
                    gradient = recorded[id(variable)].reshape(numbers.shape)
                    gradients.setdefault(layer.name, []).append(gradient)
                else:
                    numbers[...] = variable.numpy()
        return found, gradients
