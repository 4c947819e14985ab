"""A tower that is ready to run on one board."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from mcts.compiled.jit import Array, kernel
from mcts.compiled.linking import address_of
from mcts.support import interrupts
from training.models.tower.assembly import assemble
from training.models.tower.graph import Graph
from training.models.tower.interpreter import interpret
from training.models.tower.program import PARAMETERS, CompiledTower, forward
from training.models.tower.steps import steps_of

_SLICE_PRODUCTS = 2**32  # at most, between looks at Ctrl-C: about a tenth of a second


@kernel
def _forward_each(compiled: CompiledTower, planes: Array, outputs: Array) -> None:
    for row in range(len(planes)):
        forward(compiled, planes[row], outputs[row])


class TowerNetwork:
    """For one thread at a time. It gives the model's `outputs` of those indices, flattened and
    joined. Kernels run it with `forward(network.compiled, planes, outputs)`.

    With `int16` the 3x3 convolutions multiply rounded numbers, which is faster and less exact.
    """

    def __init__(
        self, graph: Graph, board_shape: Sequence[int], outputs: Sequence[int], int16: bool = False
    ) -> None:
        self._recipe = graph, tuple(board_shape), tuple(outputs), int16
        steps = steps_of(graph, tuple(board_shape), outputs)
        self._planes_shape = steps[0].rows, steps[0].shape[-1]
        self.input_size, self.output_size = math.prod(self._planes_shape), steps[-1].shape[0]
        self.compiled = CompiledTower(address_of(interpret, PARAMETERS), *assemble(steps, int16))
        self._slice = 1 + _SLICE_PRODUCTS // (1 + steps[0].rows * self.compiled.weights.size)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is assembled anew, since the interpreter's address holds only in this process."""
        return TowerNetwork, self._recipe

    def __call__(self, planes: np.ndarray) -> np.ndarray:
        """Map uint8 (rows, cells, channels) to float32 (rows, `output_size`)."""
        planes = np.require(planes, np.uint8, ["C", "W"]).reshape(len(planes), *self._planes_shape)
        outputs = np.empty((len(planes), self.output_size), np.float32)
        for first in range(0, len(planes), self._slice):
            interrupts.check()
            rows = slice(first, first + self._slice)
            _forward_each(self.compiled, planes[rows], outputs[rows])
        return outputs
