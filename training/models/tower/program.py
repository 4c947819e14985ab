"""A network as compiled code sees it: a few arrays, whose types are the same for every network.

This file imports none of the arithmetic, so a kernel that calls `forward` compiles none of it.
"""

from typing import Any, NamedTuple

import numba
import numpy as np
from numba.core import types

from mcts.compiled.jit import Array, inline
from mcts.compiled.linking import caller_of

# A tensor is a matrix in `memory`, with a row for each cell and a column for each channel.
INSTRUCTION = np.dtype(
    [
        ("name", np.uint32),  # a checksum of its kernel's name
        ("rows", np.int32),  # of the source; or a convolution's tiles, or the numbers to copy
        ("depth", np.int32),  # the source's channels
        ("width", np.int32),  # the target's channels, rounded up to whole vectors
        ("source", np.int32),  # where it starts in `memory`
        ("stride", np.int32),  # from one of its rows to the next
        ("target", np.int32),
        ("sources", np.int32),  # where tables of places in `memory` start, in `tables`
        ("addends", np.int32),
        ("targets", np.int32),
        ("partners", np.int32),
        ("factors", np.int32),  # where the kernel or the scale starts, in `weights`
        ("bias", np.int32),
        ("floor", np.float32),  # 0 for a ReLU, or else minus infinity
        ("slots", np.int32),  # where its working space starts in `memory`
        ("slot", np.int32),  # the room there for each of several matrices
        ("count", np.int32),  # of those matrices, or of the board's cells
        ("is_rounded", np.int32),  # whether convolutions multiply int16
        ("unit", np.int32),  # if so, where the value of the source's unit is, in `memory`
        ("units", np.int32),  # and where those of the kernel's units start, in `weights`
    ]
)


class Program(NamedTuple):
    """An assembled network, for one thread of the process that made it."""

    interpreter: int  # its address
    input_size: int  # the planes go to the start of `memory`
    output_start: int
    output_size: int
    kernels: Array  # the address of each instruction's
    instructions: Array
    tables: Array  # uint32
    weights: Array  # float32
    memory: Array  # float32

    @property
    def identity(self) -> tuple[Any, ...]:
        """All that its predictions depend on, which is the same in every process."""
        return self.output_start, self.instructions, self.tables, self.weights


_STEP, _FLOATS = numba.from_dtype(INSTRUCTION), types.float32[::1]
# An instruction's kernel takes the instruction, and the program's tables, weights and memory.
KERNEL_PARAMETERS = _STEP, types.uint32[::1], _FLOATS, _FLOATS
_FIELDS = *[types.int64] * 4, types.int64[::1], _STEP[::1], *KERNEL_PARAMETERS[1:]
_PLANES = types.Array(types.uint8, 2, "C", readonly=True)
INTERPRETER_PARAMETERS = types.NamedTuple(_FIELDS, Program), _PLANES, _FLOATS
_interpret = caller_of(INTERPRETER_PARAMETERS)


@inline
def forward(program: Program, planes: Array, outputs: Array) -> None:
    """Run one position, from compiled code. Both arrays are contiguous: `planes` is uint8 (cells,
    channels), and `outputs` is float32 with room for the network's `output_size`."""
    _interpret(program.interpreter, (program, planes, outputs))
