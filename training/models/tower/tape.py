"""Runs a training batch forwards through a network's steps, and its gradient backwards."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

from training.models.tower.operation import Operation, Weights

Kept = TypeVar("Kept")


def summed_over_cells(tensor: np.ndarray) -> np.ndarray:
    """Sum a batch's tensors into (positions, channels), several times faster than NumPy's sum."""
    cells = tensor.reshape(len(tensor), -1, tensor.shape[-1])
    return np.ones(cells.shape[1], np.float32) @ cells


class Tape:
    """For one thread, and batches of one size. `tape[step]` is float32 (positions, *step.shape)."""

    def __init__(self, steps: list[Operation], positions: int) -> None:
        self.steps, self.positions = steps, positions
        self.weights: Weights = {}  # those of this batch, which stand in for the steps' own
        self._values: dict[Operation, np.ndarray] = {}
        self._gradients: dict[Operation, np.ndarray] = {}
        # For a gradient so far that is already through its step's ReLU: the sum of each channel.
        self.sums: dict[Operation, np.ndarray] = {}
        self._by_layer: dict[str, list[np.ndarray]] = {}
        self._kept: dict[Hashable, Any] = {}
        self.learning: set[Operation] = set()  # those with weights in or before them
        for step in steps:
            if step.layer or self.learning.intersection(step.sources):
                self.learning.add(step)

    def __getitem__(self, step: Operation) -> np.ndarray:
        return self._values[step]

    def kept(self, key: Hashable, make: Callable[[], Kept]) -> Kept:
        """Return what `make` gave for this key the first time, such as working memory."""
        if key not in self._kept:
            self._kept[key] = make()
        return self._kept[key]

    def give(self, step: Operation, gradient: np.ndarray) -> None:
        """Add to a step's gradient. Nothing else may use `gradient` afterwards."""
        self.sums.pop(step, None)
        if step in self._gradients:
            self._gradients[step] += gradient
        elif step in self.learning:
            shape = self[step].shape
            is_whole = gradient.shape == shape
            self._gradients[step] = (
                gradient if is_whole else np.broadcast_to(gradient, shape).copy()
            )

    def take(self, step: Operation) -> np.ndarray | None:
        """Remove and return a step's gradient so far, for a kernel that adds to it as it goes."""
        return self._gradients.pop(step, None)

    def holds(self, memory: np.ndarray) -> bool:
        """Return whether a gradient that is yet to be used may lie in some memory."""
        return any(np.may_share_memory(memory, each) for each in self._gradients.values())

    def give_weights(self, layer: str, gradients: list[np.ndarray]) -> None:
        """Add to the gradients of a layer's weights, which several steps may share."""
        earlier = self._by_layer.get(layer)
        self._by_layer[layer] = list(map(np.add, earlier, gradients)) if earlier else gradients

    def forward(self, weights: Weights, inputs: np.ndarray) -> np.ndarray:
        """Return the network's outputs, a row for each position."""
        self.weights, self.inputs = weights, np.asarray(inputs, np.float32)
        for step in self.steps:
            self._values[step] = step.forward(self)
        return self[self.steps[-1]]

    def backward(self, gradient: np.ndarray) -> dict[str, list[np.ndarray]]:
        """Return the gradients of each layer's weights, from that of the last outputs."""
        self._gradients, self._by_layer, self.sums = {self.steps[-1]: gradient}, {}, {}
        for step in reversed(self.steps):
            if step in self.learning:
                step.backward(self, self._gradients.pop(step))
        return self._by_layer

    def mean_inputs(self) -> dict[str, np.ndarray]:
        """Return each layer's mean input by channel, as of the last `forward`."""
        return {
            step.layer: summed_over_cells(self[step.source]).mean(axis=0) / step.source.rows
            for step in self.steps
            if step.layer
        }
