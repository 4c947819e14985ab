"""Lays a network's steps out as a program: where each tensor lies, and the instructions."""

import functools
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from mcts.compiled.jit import kernel
from mcts.compiled.linking import address_of
from mcts.compiled.vectors import LINE, aligned_zeros, whole
from training.models.tower.operation import Operation
from training.models.tower.program import INSTRUCTION, KERNEL_PARAMETERS, Program

_address_of = functools.cache(address_of)


def specialised(make: Callable[..., Callable[..., None]]) -> Callable[..., Any]:
    """Turn what makes a function for some constants into what gives that function's kernel."""

    @functools.cache
    def kernel_for(*constants: int) -> Any:
        function = make(*constants)
        name = "_".join([function.__name__, *(f"{each:d}" for each in constants)])
        function.__name__ = function.__qualname__ = name  # by which the cache knows a kernel
        return kernel(function)

    return kernel_for


def room_for(step: Operation) -> int:
    """Return the numbers that a tensor takes, with its rows padded to whole vectors."""
    return step.rows * whole(step.shape[-1])


class Pool:
    """An array that is put together from parts. Equal parts are stored once."""

    def __init__(self, dtype: type) -> None:
        self._dtype, self._size = dtype, 0
        self._parts: dict[bytes, int] = {}

    def reserve(self, size: int) -> int:
        start, self._size = self._size, self._size + whole(size, LINE)
        return start

    def add(self, part: np.ndarray) -> int:
        content = np.ascontiguousarray(part, self._dtype).tobytes()
        if content not in self._parts:
            self._parts[content] = self.reserve(part.size)
        return self._parts[content]

    def joined(self) -> np.ndarray:
        joined = aligned_zeros(self._size, self._dtype)
        for content, start in self._parts.items():
            part: np.ndarray = np.frombuffer(content, self._dtype)
            joined[start : start + part.size] = part
        return joined


class Code:
    """Instructions as they are written. A kernel is compiled only when one of them names it."""

    def __init__(self) -> None:
        self.tables = Pool(np.uint32)
        self._kernels, self._instructions = list[int](), list[tuple[float, ...]]()

    def add(self, function: Any, **fields: float) -> None:
        fields = {"most": 1, "boards": 1} | fields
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

    def __init__(self, steps: list[Operation], bits: int, boards: int = 1) -> None:
        super().__init__()
        self.boards, self.board = boards, 0
        self.bits, self._input, self._output = bits, steps[0], steps[-1]
        self.weights, self._memory = Pool(np.float32), Pool(np.float32)
        self._starts = {self._input: self._memory.reserve(boards * room_for(self._input))}
        widest = whole(max(step.shape[-1] for step in steps))
        # Cells that are off the board are read from one row, and written to another.
        self.zeros, self.discard = self._memory.reserve(widest), self._memory.reserve(widest)
        self._notes: dict[Operation, int] = {}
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

    def stride_of(self, step: Operation) -> int:
        """Return the distance between a tensor's rows.

        Rows are whole vectors, whose spare lanes never reach a result. Only the planes' rows are
        packed, since they are converted faster so; their spare lanes are the next row's.
        """
        return step.shape[-1] if step.owner is self._input else whole(step.shape[-1])

    def _start(self, step: Operation) -> int:
        return self._starts[step.owner] + self.board * room_for(step.owner)

    def has_notes(self, step: Operation) -> bool:
        return step in self._notes

    def notes_of(self, step: Operation) -> int:
        """Return where the largest size in each of a tensor's channels is noted. Whichever
        instruction first asks for the place must write them."""
        width = whole(step.shape[-1])
        if step not in self._notes:
            self._notes[step] = self._memory.reserve(self.boards * width)
        return self._notes[step] + self.board * width

    def each_board(self) -> Iterator[int]:
        """Make each board the current one in turn."""
        for board in range(self.boards):
            self.board = board
            yield board
        self.board = 0

    def rows_of(self, step: Operation) -> np.ndarray:
        """Return where each row of a tensor starts in memory."""
        rows = np.arange(step.rows).reshape(step.shape[:-1])
        return self._start(step) + rows * self.stride_of(step)

    def emit(self, function: Any, step: Operation, **fields: float) -> None:
        """Add an instruction. Unless `fields` say otherwise, it goes from a step's source to it."""
        usual = {
            "rows": step.source.rows,
            "depth": step.source.shape[-1],
            "width": whole(step.shape[-1]),
            "source": self._start(step.source),
            "stride": self.stride_of(step.source),
            "target": self._start(step),
            "fewest": self.board + 1,
            "most": self.boards,
        }
        self.add(function, **usual | fields)

    def program(self) -> Program:
        first, last = self._input, self._output
        sizes = first.size, room_for(first), self._start(last), last.size, room_for(last.owner)
        pools = self.weights.joined(), self._memory.joined()
        return Program(self.boards, *sizes, *self.arrays(), *pools)
