"""A network as compiled code sees it: a few arrays, whose types are the same for every network.

This file imports none of the arithmetic, so a kernel that calls `forward` compiles none of it.
"""

from typing import Any, NamedTuple

import numba
import numpy as np
from numba.core import types

from mcts.compiled.jit import Array, called, inline
from mcts.compiled.linking import caller_of

# A tensor is a matrix in `memory`, with a row for each cell and a column for each channel.
INSTRUCTION = np.dtype(
    [
        ("name", np.uint32),  # a checksum of its kernel's name
        ("fewest", np.int16),  # it runs only if the program is given so many boards
        ("most", np.int16),
        ("rows", np.int32),  # of the source; or a convolution's tiles, or the numbers to copy
        ("depth", np.int32),  # the source's channels
        ("width", np.int32),  # the target's channels, rounded up to whole vectors
        ("source", np.int32),  # where it starts in `memory`
        ("stride", np.int32),  # from one of its rows to the next
        ("target", np.int32),
        ("sources", np.int32),  # where tables of places in `memory` start, in `tables`
        ("addends", np.int32),  # or -1, where a convolution has none
        ("targets", np.int32),
        ("partners", np.int32),
        ("factors", np.int32),  # where the kernel or the scale starts, in `weights`
        ("bias", np.int32),
        ("floor", np.float32),  # 0 for a ReLU, or else minus infinity
        ("slots", np.int32),  # where its working space starts in `memory`
        ("slot", np.int32),  # the room there for each of several matrices
        ("count", np.int32),  # of those matrices, or of the board's cells
        ("notes", np.int32),  # where a figure for each channel is noted, in `memory`
        ("unit", np.int32),  # where the value of each board's rounded unit is, in `memory`
        ("boards", np.int32),  # whose rows a product multiplies
    ]
)


class Program(NamedTuple):
    """An assembled network, for one thread of the process that made it."""

    boards: int  # that it can work out at once
    input_size: int
    input_room: int  # the planes go to the start of `memory`, each board's so far from the last's
    output_start: int
    output_size: int
    output_room: int
    kernels: Array  # the address of each instruction's
    instructions: Array
    tables: Array  # uint32
    weights: Array  # float32
    memory: Array  # float32

    @property
    def identity(self) -> tuple[Any, ...]:
        """All that its predictions depend on, which is the same in every process."""
        return self.output_start, self.instructions, self.tables, self.weights


# An instruction's kernel takes the instruction, and the program's tables, weights and memory.
KERNEL_PARAMETERS = numba.from_dtype(INSTRUCTION), types.uint32[::1], *[types.float32[::1]] * 2
_call = caller_of(KERNEL_PARAMETERS)


@inline
def run(
    kernels: Array, instructions: Array, tables: Array, weights: Array, memory: Array, boards: int
) -> None:
    for index in range(len(kernels)):
        if instructions[index].fewest <= boards <= instructions[index].most:
            _call(kernels[index], (instructions[index], tables, weights, memory))


@inline
def _put(program: Program, board: int, planes: Array) -> None:
    if planes.size != program.input_size:
        raise ValueError("the planes do not fit the network")
    numbers, memory = planes.flat, program.memory[board * program.input_room :]
    for index in range(planes.size):
        memory[index] = numbers[index]


@inline
def _get(program: Program, board: int, outputs: Array) -> None:
    if len(outputs) < program.output_size:
        raise ValueError("there is no room for the outputs")
    memory = program.memory[program.output_start + board * program.output_room :]
    for index in range(program.output_size):
        outputs[index] = memory[index]


@inline
def _run(program: Program, boards: int) -> None:
    kernels, instructions, tables, weights, memory = program[-5:]
    run(kernels, instructions, tables, weights, memory, boards)


@called
def forward(program: Program, planes: Array, outputs: Array) -> None:
    """Run one position, from compiled code. Both arrays are contiguous: `planes` is uint8 (cells,
    channels), and `outputs` is float32 with room for the network's `output_size`."""
    _put(program, 0, planes)
    _run(program, 1)
    _get(program, 0, outputs)


@called
def forward_rows(program: Program, planes: Array, outputs: Array, rows: Array) -> None:
    """Run some rows of a batch, several at once. Each gets just what it would get alone."""
    for first in range(0, len(rows), program.boards):
        boards = min(program.boards, len(rows) - first)
        for board in range(boards):
            _put(program, board, planes[rows[first + board]])
        _run(program, boards)
        for board in range(boards):
            _get(program, board, outputs[rows[first + board]])
