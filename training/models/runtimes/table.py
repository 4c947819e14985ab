"""A playout table, run as if it were a network."""

import numpy as np

from mcts.support.parsing import arrays_in
from training.models.architectures.architecture import Architecture, Table
from training.models.runtimes.runtime import Runtime
from training.models.tasks import Task


class TableNetwork:
    def __init__(self, weights: np.ndarray, task: Task) -> None:
        self.weights, self.output_size = weights, task.output_size
        self.input_size = task.input_shape[0] * task.input_shape[1]

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return self.weights[inputs].sum(axis=2)


class TableLookup(Runtime):
    name, file = "compiled", "table.npz"

    def suits(self, architecture: Architecture) -> bool:
        return isinstance(architecture, Table)

    def load(self, content: bytes, architecture: Architecture, task: Task) -> TableNetwork:
        return TableNetwork(arrays_in(content)["weights"], task)
