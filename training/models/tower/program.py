"""A tower as compiled code sees it: a few arrays, whose types are the same for every tower.

This file imports none of the arithmetic, so a kernel that calls `forward` compiles none of it.
"""

from enum import IntEnum
from typing import NamedTuple

import numba
import numpy as np
from numba.core import types

from mcts.compiled.jit import Array, inline
from mcts.compiled.linking import caller_of


class Kind(IntEnum):
    INPUT = 0
    CONVOLVE = 1  # 3x3
    MULTIPLY = 2  # each row by a matrix
    MAP = 3  # each number by itself
    TANH = 4
    AVERAGE = 5  # of the rows
    MAXIMUM = 6
    COPY = 7  # number by number, in any order
    VIEW = 8  # the same rows in another shape, which needs no instruction
    OUTPUT = 9


# A tensor is a matrix in `memory`, with a row for each cell and a column for each channel.
INSTRUCTION = np.dtype(
    [
        ("kind", np.int32),
        ("rows", np.int32),  # or a convolution's tiles, or the numbers to copy
        ("depth", np.int32),  # the source's channels
        ("width", np.int32),  # the target's channels, rounded up to whole vectors
        ("source", np.int32),  # where it starts in `memory`
        ("stride", np.int32),  # from one of its rows to the next
        ("target", np.int32),
        ("sources", np.int32),  # where tables of places in `memory` start, in `tables`
        ("addends", np.int32),
        ("targets", np.int32),
        ("factors", np.int32),  # where the kernel or the scale starts, in `weights`
        ("bias", np.int32),
        ("floor", np.float32),  # 0 for a ReLU, or else minus infinity
        ("tile", np.int32),  # the side of a convolution's tiles, in cells
        ("slots", np.int32),  # where its transformed tiles start in `memory`
        ("slot", np.int32),  # the room for one point of all of them
        ("is_rounded", np.int32),  # whether its products are of int16
        ("units", np.int32),  # if so, where the values of the kernel's units start, in `weights`
        ("cells", np.int32),  # of the board
    ]
)


class CompiledTower(NamedTuple):
    """For one thread, in the process that made it."""

    address: int  # of the interpreter
    instructions: Array
    tables: Array  # uint32
    weights: Array  # float32
    memory: Array  # float32


PARAMETERS = (  # the interpreter's: the four arrays above, the planes and the outputs
    numba.from_dtype(INSTRUCTION)[::1],
    types.uint32[::1],
    types.float32[::1],
    types.float32[::1],
    types.Array(types.uint8, 2, "C", readonly=True),
    types.float32[::1],
)
_interpret = caller_of(PARAMETERS)


@inline
def forward(compiled: CompiledTower, planes: Array, outputs: Array) -> None:
    """Run one position, from compiled code. Both arrays are contiguous: `planes` is uint8 (cells,
    channels), and `outputs` is float32 with room for the network's `output_size`."""
    address, instructions, tables, weights, memory = compiled
    _interpret(address, (instructions, tables, weights, memory, planes, outputs))
