"""Lays a network's steps out as a program: where each tensor lies, and the instructions."""

import functools
import zlib
from collections import Counter, defaultdict
from typing import Any

import numpy as np

from mcts.compiled.linking import address_of
from training.models.tower.operation import Operation
from training.models.tower.padding import LINE, aligned_zeros, whole
from training.models.tower.program import INSTRUCTION, KERNEL_PARAMETERS, Program

_address_of = functools.cache(address_of)


def _room(step: Operation) -> int:
    return step.rows * whole(step.shape[-1])


class _Pool:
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
        joined = aligned_zeros((self._size,), self._dtype)
        for start, part in self._parts.items():
            joined[start : start + part.size] = part.ravel()
        return joined


class Assembler:
    """Gives each step memory, and has it `emit` its instructions and add to `tables` and `weights`.

    A kernel is compiled when it is first emitted, so a network pays only for those that it uses.
    """

    def __init__(self, steps: list[Operation], is_rounded: bool) -> None:
        self.is_rounded, self._input, self._output = is_rounded, steps[0], steps[-1]
        self.tables, self.weights, self._memory = map(_Pool, (np.uint32, np.float32, np.float32))
        self._kernels, self._instructions = list[int](), list[tuple[Any, ...]]()
        self._starts = {self._input: self._memory.reserve(_room(self._input))}
        widest = whole(max(step.shape[-1] for step in steps))
        # Cells that are off the board are read from one row, and written to another.
        self.zeros, self.discard = self._memory.reserve(widest), self._memory.reserve(widest)
        self._free: dict[int, list[int]] = defaultdict(list)  # by size
        self._finished: list[tuple[int, int]] = []  # sizes and starts that are free after this step
        owners = [step for step in steps[1:] if step.owner is step]
        readers = Counter(source.owner for step in owners for source in step.sources)
        for step in owners:
            self._starts[step] = self._allocate(_room(step))
            step.assemble(self)
            for owner in (source.owner for source in step.sources):
                readers[owner] -= 1
                if not readers[owner]:
                    self._finished.append((_room(owner), self._starts[owner]))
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

    def rows_of(self, step: Operation) -> np.ndarray:
        """Return where each row of a tensor starts in memory."""
        rows = np.arange(step.rows).reshape(step.shape[:-1])
        return self._starts[step.owner] + rows * self._stride(step)

    def emit(self, kernel: Any, step: Operation, **fields: float) -> None:
        """Add an instruction. Unless `fields` say otherwise, it goes from a step's source to it."""
        instruction = {
            "name": zlib.crc32(f"{kernel.__module__}.{kernel.__name__}".encode()),
            "rows": step.source.rows,
            "depth": step.source.shape[-1],
            "width": whole(step.shape[-1]),
            "source": self._starts[step.source.owner],
            "stride": self._stride(step.source),
            "target": self._starts[step],
            "is_rounded": self.is_rounded,
            **fields,
        }
        self._kernels.append(_address_of(kernel, KERNEL_PARAMETERS))
        self._instructions.append(tuple(instruction.get(key, 0) for key in INSTRUCTION.names or ()))

    def program(self, interpreter: int) -> Program:
        sizes = self._input.size, self._starts[self._output.owner], self._output.size
        code = np.array(self._kernels, np.int64), np.array(self._instructions, INSTRUCTION)
        pools = self.tables.joined(), self.weights.joined(), self._memory.joined()
        return Program(interpreter, *sizes, *code, *pools)
