"""Gradients by our own backward pass, on as many threads as there are parts of a batch."""

from collections.abc import Callable, Iterable

import numpy as np

from training.fitting.losses import Objective
from training.models.tasks.task import Batch
from training.models.tower.keras_reader import UnsupportedLayerError
from training.models.tower.operation import Weights
from training.models.tower.tape import Tape

Found = tuple[dict[str, float], dict[str, list[np.ndarray]]]  # losses, and gradients by layer
Map = Callable[[Callable[[int], Found], Iterable[int]], Iterable[Found]]
_ROWS_IN_A_PART = 64  # of a tower's batch; with fewer, Python's share of the time grows
_DENSE_ROWS_IN_A_PART = 512


class CompiledGradients:
    """Gives a batch's losses and gradients. Its parts are summed in order, whatever the threads."""

    def __init__(self, objective: Objective) -> None:
        """Raise `UnsupportedLayerError` if only Keras can train the network."""
        self._objective, network = objective, objective.network
        for layer in network.model.layers:
            settings = layer.get_config()
            if type(layer).__name__ in ("BatchNormalization", "Dropout") or any(
                settings[name] for name in settings if name.endswith("_regularizer")
            ):
                raise UnsupportedLayerError(layer.name, "it acts otherwise in training")
        self._steps, architecture = network.steps(every_head=True), network.architecture
        self._rows = _ROWS_IN_A_PART if architecture.is_convolutional else _DENSE_ROWS_IN_A_PART
        self._idle: dict[int, list[Tape]] = {}  # by their rows

    def parts(self, rows: int) -> int:
        """Return how many threads a batch can use."""
        return -(-rows // self._rows)

    def _take(self, rows: int) -> Tape:
        try:
            return self._idle.setdefault(rows, []).pop()
        except IndexError:
            return Tape(self._steps, rows)

    def mean_inputs(self, weights: Weights, inputs: np.ndarray) -> dict[str, np.ndarray]:
        tape = self._take(len(inputs))
        tape.forward(weights, inputs)
        self._idle[len(inputs)].append(tape)
        return tape.mean_inputs()

    def __call__(self, weights: Weights, batch: Batch, spread: Map = map) -> Found:
        """Return the losses and gradients. `spread` is like `map`, and may use threads."""

        @np.errstate(all="ignore")  # a loss that is not finite is reported
        def of_part(first: int) -> Found:
            inputs, targets = (each[first : first + self._rows] for each in batch)
            tape = self._take(len(inputs))
            outputs = tape.forward(weights, inputs)
            losses, gradient = self._objective.with_gradient(targets, outputs, len(batch[0]))
            gradients = tape.backward(gradient)
            self._idle[len(inputs)].append(tape)
            return losses, gradients

        (losses, gradients), *others = spread(of_part, range(0, len(batch[0]), self._rows))
        for more_losses, more in others:
            losses = {name: losses[name] + more_losses[name] for name in losses}
            for name, parts in gradients.items():
                for total, part in zip(parts, more[name], strict=True):
                    total += part
        return losses, gradients
