"""A network that is ready to run in compiled code, and the kernel that runs its instructions."""

import functools
from typing import Any

import numpy as np

from mcts.compiled.jit import Array, implement, kernel, unsigned
from mcts.compiled.linking import address_of
from mcts.search import evaluator
from mcts.support import interrupts
from training.models.tower.assembly import Assembler, run
from training.models.tower.operation import Operation
from training.models.tower.program import INTERPRETER_PARAMETERS, Program, forward

_SLICE_PRODUCTS = 2**31  # at most, between looks at Ctrl-C: about a tenth of a second
# Large weights take longer to read than to multiply, so several boards then share one reading.
_LARGE_BYTES, _BOARDS_AT_ONCE = 2**23, 4


@kernel
def _interpret(program: Program, planes: Array, outputs: Array) -> None:
    if planes.size != program.input_size:
        raise ValueError("the planes do not fit the network")
    if len(outputs) < program.output_size:
        raise ValueError("there is no room for the outputs")
    numbers, memory = planes.flat, program.memory
    for index in range(planes.size):
        memory[index] = numbers[index]
    run(program.kernels, program.instructions, program.tables, program.weights, memory)
    for index in range(program.output_size):
        outputs[index] = memory[unsigned(program.output_start + index)]


@kernel
def _forward_each(compiled: Any, planes: Array, outputs: Array) -> None:
    for row in range(len(planes)):
        evaluator.forward(compiled, planes[row], outputs[row])


implement(evaluator.forward, Program, forward)


class InKernels:
    """A network, for one thread at a time, that kernels run by giving `compiled` to `forward`."""

    compiled: Any
    input_size: int
    output_size: int
    _slice: int  # the rows between two looks at Ctrl-C

    def __call__(self, planes: np.ndarray) -> np.ndarray:
        """Map uint8 (rows, cells, channels) to float32 (rows, `output_size`)."""
        planes = np.require(planes, np.uint8, ["C", "W"]).reshape(len(planes), 1, self.input_size)
        return self._outputs(planes)

    def _outputs(self, planes: np.ndarray) -> np.ndarray:
        return self._run(self.compiled, planes, self.output_size)

    def _run(self, compiled: Any, planes: np.ndarray, output_size: int) -> np.ndarray:
        outputs = np.empty((len(planes), output_size), np.float32)
        for first in range(0, len(planes), self._slice):
            interrupts.check()
            rows = slice(first, first + self._slice)
            _forward_each(compiled, planes[rows], outputs[rows])
        return outputs


class CompiledNetwork(InKernels):
    """Runs a network's steps as a program.

    With `int16` the 3x3 convolutions multiply rounded numbers, which is faster and less exact.
    """

    def __init__(self, steps: list[Operation], int16: bool = False) -> None:
        self.steps, self._int16 = steps, int16
        self.input_size, self.output_size = steps[0].size, steps[-1].size
        interpreter = address_of(_interpret, INTERPRETER_PARAMETERS)
        self.compiled = Assembler(steps, int16).program(interpreter)
        products = max(step.rows for step in steps) * self.compiled.weights.size
        self._boards = _BOARDS_AT_ONCE if self.compiled.weights.nbytes > _LARGE_BYTES else 1
        self._slice = 1 + _SLICE_PRODUCTS // (1 + self._boards * products)

    @functools.cached_property
    def _for_batches(self) -> Program:
        return Assembler(self.steps, self._int16, self._boards).program(self.compiled.interpreter)

    def _outputs(self, planes: np.ndarray) -> np.ndarray:
        """Run several positions at once where that pays. Each gets just what it would alone."""
        count = len(planes) - len(planes) % self._boards
        if self._boards == 1 or not count:
            return super()._outputs(planes)
        program = self._for_batches
        found = self._run(
            program, planes[:count].reshape(-1, 1, program.input_size), program.output_size
        )
        return np.vstack(
            [found.reshape(count, -1)[:, : self.output_size], super()._outputs(planes[count:])]
        )

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is assembled anew, since its kernels' addresses hold only in this process."""
        return CompiledNetwork, (self.steps, self._int16)
