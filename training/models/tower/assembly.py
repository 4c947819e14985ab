"""Lays steps out as a program: where each tensor lies, and the instructions that fill it."""

import math
from collections import Counter, defaultdict
from typing import Any

import numpy as np

from mcts.compiled.vectors import LANES
from training.models.tower import tiles
from training.models.tower.padding import LINE, aligned_zeros, padded, slot_size, whole
from training.models.tower.products import in_panels
from training.models.tower.program import INSTRUCTION, Kind
from training.models.tower.rounding import rounded
from training.models.tower.steps import Step


def _owner(step: Step) -> Step:
    """Return the step in whose memory a tensor lies."""
    while step.kind == Kind.VIEW:
        step = step.sources[0]
    return step


def _stride(step: Step) -> int:
    """Rows are whole vectors, whose spare lanes never reach a result. Only the planes' rows are
    packed, since they are converted faster so; their spare lanes are the next row's."""
    return step.shape[-1] if _owner(step).kind == Kind.INPUT else whole(step.shape[-1])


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
        joined = aligned_zeros(self._size, self._dtype)
        for start, part in self._parts.items():
            joined[start : start + part.size] = part.ravel()
        return joined


class _Assembler:
    def __init__(self, steps: list[Step], is_rounded: bool) -> None:
        self._is_rounded = is_rounded
        self.instructions: list[tuple[Any, ...]] = []
        self.tables, self.weights, self.memory = map(_Pool, (np.uint32, np.float32, np.float32))
        widest = whole(max(step.shape[-1] for step in steps))
        # Cells that are off the board are read from one row, and written to another.
        self._zeros, self._discard = self.memory.reserve(widest), self.memory.reserve(widest)
        self._readers = Counter(
            _owner(each) for step in steps if step.kind != Kind.VIEW for each in step.operands()
        )
        self._starts: dict[Step, int] = {}
        self._free: dict[int, list[int]] = defaultdict(list)  # by size
        for step in steps:
            if step.kind != Kind.VIEW:
                self._place(step)

    def _allocate(self, size: int) -> int:
        """Prefer what was freed last, which is likeliest to be in the cache."""
        return self._free[size].pop() if self._free[size] else self.memory.reserve(size)

    def _place(self, step: Step) -> None:
        self._starts[step] = self._allocate(step.rows * whole(step.shape[-1]))
        self._translate(step)
        for operand in map(_owner, step.operands()):
            self._readers[operand] -= 1
            if not self._readers[operand]:
                self._free[operand.rows * whole(operand.shape[-1])].append(self._starts[operand])

    def _rows(self, step: Step) -> np.ndarray:
        """Return where each row of a tensor starts."""
        rows = np.arange(step.rows).reshape(step.shape[:-1])
        return self._starts[_owner(step)] + rows * _stride(step)

    def _numbers(self, step: Step) -> np.ndarray:
        return np.add.outer(self._rows(step), np.arange(step.shape[-1])).ravel()

    def _addends(self, step: Step) -> np.ndarray:
        rows = self._rows(step.addend) if step.addend else self._zeros
        return np.broadcast_to(rows, step.shape[:-1])

    def _per_channel(self, step: Step, numbers: np.ndarray | float) -> int:
        return self.weights.add(padded(np.broadcast_to(numbers, step.shape[-1])))

    def _emit(self, kind: Kind, step: Step, source: Step, **fields: int) -> None:
        instruction = {
            "kind": kind,
            "rows": source.rows,
            "depth": source.shape[-1],
            "width": whole(step.shape[-1]),
            "source": self._starts[_owner(source)],
            "stride": _stride(source),
            "target": self._starts[step],
            "floor": 0 if step.has_relu else -math.inf,
            **fields,
        }
        self.instructions.append(
            tuple(instruction.get(name, 0) for name in INSTRUCTION.names or ())
        )

    def _translate(self, step: Step) -> None:
        source = step.sources[0] if step.sources else step
        match step.kind:
            case Kind.INPUT:
                self._emit(step.kind, step, source, rows=math.prod(step.shape))
            case Kind.CONVOLVE:
                self._convolve(step, source)
            case Kind.MULTIPLY:
                matrix = in_panels(padded(step.table.reshape(1, source.shape[-1], -1)))
                self._emit(step.kind, step, source, factors=self.weights.add(matrix))
                self._map(step, step)
            case Kind.MAP:
                self._map(step, source)
            case Kind.COPY | Kind.OUTPUT:
                self._copy(step, source)
            case _:
                self._emit(step.kind, step, source)

    def _map(self, step: Step, source: Step) -> None:
        scale, bias = self._per_channel(step, step.scale), self._per_channel(step, step.bias)
        addends = self.tables.add(self._addends(step))
        self._emit(Kind.MAP, step, source, factors=scale, bias=bias, addends=addends)

    def _copy(self, step: Step, source: Step) -> None:
        places = np.concatenate([self._numbers(each) for each in step.sources])[step.table]
        ends = np.arange(places.size) if step.kind == Kind.OUTPUT else self._numbers(step)
        sources, targets = self.tables.add(places), self.tables.add(ends)
        self._emit(step.kind, step, source, rows=places.size, sources=sources, targets=targets)

    def _convolve(self, step: Step, source: Step) -> None:
        side = tiles.best_side(step.shape[:-1])
        patches = tiles.cover(self._rows(source), side, 1, self._zeros)
        matrices = padded(tiles.transformed(step.table * step.scale, side))
        slot = slot_size(len(patches) * whole(max(matrices.shape[1:])))
        slots = self._allocate(size := slot * (len(matrices) + 1))
        units: np.ndarray = np.empty(0)
        if self._is_rounded:
            matrices, units = rounded(matrices)
            units = units.reshape(len(units), -1, LANES).swapaxes(0, 1)  # in the order of use
        self._emit(
            step.kind,
            step,
            source,
            rows=len(patches),
            tile=side,
            slots=slots,
            slot=slot,
            sources=self.tables.add(patches),
            addends=self.tables.add(tiles.cover(self._addends(step), side, 0, self._zeros)),
            targets=self.tables.add(tiles.cover(self._rows(step), side, 0, self._discard)),
            factors=self.weights.add(in_panels(matrices)),
            is_rounded=self._is_rounded,
            units=self.weights.add(units),
            cells=step.rows,
            bias=self._per_channel(step, step.bias),
        )
        self._free[size].append(slots)


def assemble(
    steps: list[Step], is_rounded: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return the instructions, tables, weights and memory of a `CompiledTower`."""
    done = _Assembler(steps, is_rounded)
    instructions = np.array(done.instructions, INSTRUCTION)
    return instructions, done.tables.joined(), done.weights.joined(), done.memory.joined()
