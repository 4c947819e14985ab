"""A network that is ready to run in compiled code, and the kernel that runs its instructions."""

from typing import Any

import numpy as np

from mcts.compiled.jit import Array, implement, kernel
from mcts.search import evaluator
from mcts.support import interrupts
from training.models.tower import program
from training.models.tower.assembly import Assembler
from training.models.tower.operation import Operation

_SLICE_PRODUCTS = 2**31  # at most, between looks at Ctrl-C: about a tenth of a second

implement(evaluator.forward, program.Program, program.forward)
implement(evaluator.forward_rows, program.Program, program.forward_rows)


@kernel
def _forward_rows(compiled: Any, planes: Array, outputs: Array, rows: Array) -> None:
    evaluator.forward_rows(compiled, planes, outputs, rows)


class InKernels:
    """A network, for one thread at a time, that kernels run by giving `compiled` to `forward`."""

    compiled: Any
    input_size: int
    output_size: int
    rows_at_once = 1  # that it works out faster together
    _slice: int  # the rows between two looks at Ctrl-C

    def __call__(self, planes: np.ndarray) -> np.ndarray:
        """Map uint8 (rows, cells, channels) to float32 (rows, `output_size`)."""
        planes = np.require(planes, np.uint8, ["C", "W"]).reshape(len(planes), 1, self.input_size)
        outputs, rows = (
            np.empty((len(planes), self.output_size), np.float32),
            np.arange(len(planes)),
        )
        for first in range(0, len(planes), self._slice):
            interrupts.check()
            _forward_rows(self.compiled, planes, outputs, rows[first : first + self._slice])
        return outputs


class CompiledNetwork(InKernels):
    """Runs a network's steps as a program.

    With 16 or 8 `bits` the 3x3 convolutions multiply rounded numbers: faster, and less exact.
    """

    def __init__(self, steps: list[Operation], bits: int = 32, boards: int = 0) -> None:
        self.steps, self._bits = steps, bits
        self.input_size, self.output_size = steps[0].size, steps[-1].size
        self.rows_at_once = boards = boards or max(step.boards_at_once for step in steps)
        self.compiled = Assembler(steps, bits, boards).program()
        products = max(step.rows for step in steps) * self.compiled.weights.size
        self._slice = boards * (1 + _SLICE_PRODUCTS // (1 + boards * products))

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is assembled anew, since its kernels' addresses hold only in this process."""
        return CompiledNetwork, (self.steps, self._bits)
