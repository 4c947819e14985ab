"""Gradients by our own backward pass, on as many threads as there are parts of a batch."""

from collections.abc import Callable, Iterable

import numpy as np

from training.fitting.gradients.backpropagation import Backpropagation, Weights
from training.fitting.losses import Objective
from training.models.runtimes.compiled_tower import graph_of_network
from training.models.tasks.task import Batch
from training.models.tower.graph import UnsupportedLayerError
from training.models.tower.steps import steps_of

Found = tuple[dict[str, float], dict[str, list[np.ndarray]]]  # losses, and gradients by layer
Map = Callable[[Callable[[int], Found], Iterable[int]], Iterable[Found]]
_ROWS_IN_A_PART = 64  # of a tower's batch; with fewer, Python's share of the time grows
_DENSE_ROWS_IN_A_PART = 512


class CompiledGradients:
    """The parts are added up in order, so the result does not depend on the threads."""

    def __init__(self, objective: Objective) -> None:
        """Raise `UnsupportedLayerError` if only Keras can train the network."""
        self._objective, network = objective, objective.network
        for layer in network.model.layers:
            settings = layer.get_config()
            if type(layer).__name__ in ("BatchNormalization", "Dropout") or any(
                settings[name] for name in settings if name.endswith("_regularizer")
            ):
                raise UnsupportedLayerError(layer.name, "it acts otherwise in training")
        graph, board_shape, _, value_is_final, _ = graph_of_network(network)
        if value_is_final:
            raise UnsupportedLayerError(network.model.name, "its value ends in no plain tanh")
        for layer in graph.layers.values():
            layer.weights[:] = map(np.zeros_like, layer.weights)
        architecture = network.architecture
        self._steps = steps_of(graph, board_shape, architecture.all_outputs(network.task))
        for step in self._steps:
            if step.addend and step.addend.rows not in (1, step.rows):
                raise UnsupportedLayerError(step.layer, "it adds a line to a board")
        self._rows = _ROWS_IN_A_PART if architecture.is_convolutional else _DENSE_ROWS_IN_A_PART
        self._idle: dict[int, list[Backpropagation]] = {}  # by their rows

    def parts(self, rows: int) -> int:
        """Return how many threads a batch can use."""
        return -(-rows // self._rows)

    def _take(self, rows: int) -> Backpropagation:
        try:
            return self._idle.setdefault(rows, []).pop()
        except IndexError:
            return Backpropagation(self._steps, rows)

    def mean_inputs(self, weights: Weights, inputs: np.ndarray) -> dict[str, np.ndarray]:
        passing = self._take(len(inputs))
        passing.forward(weights, inputs)
        self._idle[len(inputs)].append(passing)
        return passing.mean_inputs()

    def __call__(self, weights: Weights, batch: Batch, spread: Map = map) -> Found:
        """`spread` is like `map`."""

        @np.errstate(all="ignore")  # a loss that is not finite is reported
        def of_part(first: int) -> Found:
            inputs, targets = (each[first : first + self._rows] for each in batch)
            passing = self._take(len(inputs))
            outputs = passing.forward(weights, inputs)
            losses, slope = self._objective.with_gradient(targets, outputs, len(batch[0]))
            gradients = passing.backward(weights, slope)
            self._idle[len(inputs)].append(passing)
            return losses, gradients

        (losses, gradients), *others = spread(of_part, range(0, len(batch[0]), self._rows))
        for more_losses, more in others:
            losses = {name: losses[name] + more_losses[name] for name in losses}
            for name, parts in gradients.items():
                for total, part in zip(parts, more[name], strict=True):
                    total += part
        return losses, gradients
