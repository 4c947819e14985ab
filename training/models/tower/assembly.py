"""Lays a network's steps out as a program: where each tensor lies, and the instructions."""

import functools
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from mcts.compiled.jit import Array, inline, kernel
from mcts.compiled.linking import address_of, caller_of
from mcts.compiled.vectors import LINE, aligned_zeros, whole
from training.models.tower.operation import Operation
from training.models.tower.program import INSTRUCTION, KERNEL_PARAMETERS, Program

_address_of = functools.cache(address_of)
_call = caller_of(KERNEL_PARAMETERS)


def room_for(step: Operation) -> int:
    """Return the numbers that a tensor takes, with its rows padded to whole vectors."""
    return step.rows * whole(step.shape[-1])


class Pool:
    """An array that is put together from parts."""

    def __init__(self, dtype: type) -> None:
        self._dtype, self._size = dtype, 0
        self._parts: dict[int, np.ndarray] = {}

    def reserve(self, size: int) -> int:
        start, self._size = self._size, self._size + whole(size, LINE)
        return start

    def add(self, part: np.ndarray) -> int:
        self._parts[start := self.reserve(part.size)] = part
        return start

    def joined(self) -> np.ndarray:
        joined = aligned_zeros(self._size, self._dtype)
        for start, part in self._parts.items():
            joined[start : start + part.size] = part.ravel()
        return joined


@inline
def run(kernels: Array, instructions: Array, tables: Array, weights: Array, memory: Array) -> None:
    for index in range(len(kernels)):
        _call(kernels[index], (instructions[index], tables, weights, memory))


run_code = kernel(run)


class Code:
    """Instructions as they are written. A kernel is compiled only when one of them names it."""

    def __init__(self) -> None:
        self.tables = Pool(np.uint32)
        self._kernels, self._instructions = list[int](), list[tuple[float, ...]]()

    def add(self, function: Any, **fields: float) -> None:
        fields["name"] = zlib.crc32(f"{function.__module__}.{function.__name__}".encode())
        self._kernels.append(_address_of(function, KERNEL_PARAMETERS))
        self._instructions.append(tuple(fields.get(key, 0) for key in INSTRUCTION.names or ()))

    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the kernels' addresses, the instructions and the tables."""
        instructions = np.array(self._instructions, INSTRUCTION)
        return np.array(self._kernels, np.int64), instructions, self.tables.joined()


class Assembler(Code):
    """Gives each step memory, and has it `emit` its instructions and add to the `weights`.

    A program may work out several `boards` at once. Each has tensors of its own, and whatever is
    asked or emitted here is for the current `board`.
    """

    def __init__(self, steps: list[Operation], is_rounded: bool, boards: int = 1) -> None:
        super().__init__()
        self.boards, self.board = boards, 0
        self.is_rounded, self._input, self._output = is_rounded, steps[0], steps[-1]
        self.weights, self._memory = Pool(np.float32), Pool(np.float32)
        self._starts = {self._input: self._memory.reserve(boards * room_for(self._input))}
        widest = whole(max(step.shape[-1] for step in steps))
        # Cells that are off the board are read from one row, and written to another.
        self.zeros, self.discard = self._memory.reserve(widest), self._memory.reserve(widest)
        self._free: dict[int, list[int]] = defaultdict(list)  # by size
        self._finished: list[tuple[int, int]] = []  # sizes and starts that are free after this step
        owners = [step for step in steps[1:] if step.owner is step]
        readers = Counter(source.owner for step in owners for source in step.sources)
        for step in owners:
            self._starts[step] = self._allocate(boards * room_for(step))
            step.assemble_boards(self)
            for owner in (source.owner for source in step.sources):
                readers[owner] -= 1
                if not readers[owner]:
                    self._finished.append((boards * room_for(owner), self._starts[owner]))
            for size, start in self._finished:
                self._free[size].append(start)
            self._finished.clear()

    def _allocate(self, size: int) -> int:
        """Return the start of some memory: what was freed last, as likeliest to be in the cache."""
        return self._free[size].pop() if self._free[size] else self._memory.reserve(size)

    def working_space(self, size: int) -> int:
        """Return the start of some memory that is the current step's until it ends."""
        self._finished.append((size, start := self._allocate(size)))
        return start

    def _stride(self, step: Operation) -> int:
        """Return the distance between a tensor's rows.

        Rows are whole vectors, whose spare lanes never reach a result. Only the planes' rows are
        packed, since they are converted faster so; their spare lanes are the next row's.
        """
        return step.shape[-1] if step.owner is self._input else whole(step.shape[-1])

    def _spacing(self, step: Operation) -> int:
        """Return the distance from one board's tensor to the next's."""
        return step.owner.size if step.owner is self._input else room_for(step.owner)

    def _start(self, step: Operation) -> int:
        return self._starts[step.owner] + self.board * self._spacing(step)

    def each_board(self) -> Iterator[int]:
        """Make each board the current one in turn."""
        for board in range(self.boards):
            self.board = board
            yield board
        self.board = 0

    def rows_of(self, step: Operation) -> np.ndarray:
        """Return where each row of a tensor starts in memory."""
        rows = np.arange(step.rows).reshape(step.shape[:-1])
        return self._start(step) + rows * self._stride(step)

    def emit(self, function: Any, step: Operation, **fields: float) -> None:
        """Add an instruction. Unless `fields` say otherwise, it goes from a step's source to it."""
        usual = {
            "rows": step.source.rows,
            "depth": step.source.shape[-1],
            "width": whole(step.shape[-1]),
            "source": self._start(step.source),
            "stride": self._stride(step.source),
            "target": self._start(step),
            "is_rounded": self.is_rounded,
        }
        self.add(function, **usual | fields)

    def program(self, interpreter: int) -> Program:
        """Return the program. The outputs of several boards come with the room between them."""
        outputs = (
            self._output.size if self.boards == 1 else self.boards * self._spacing(self._output)
        )
        sizes = self.boards * self._input.size, self._start(self._output), outputs
        pools = self.weights.joined(), self._memory.joined()
        return Program(interpreter, *sizes, *self.arrays(), *pools)
