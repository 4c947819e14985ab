"""Operations that only put numbers in place: the input, and all that reshapes, joins or repeats."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy

from mcts.compiled.jit import Array, Record, kernel, unsigned
from training.models.tower.assembly import Assembler
from training.models.tower.onnx_writer import INPUT, OnnxWriter
from training.models.tower.operation import Operation, Shape
from training.models.tower.tape import Tape


@dataclass(eq=False)
class View(Operation):
    """The source's numbers in another shape, where they already lie in memory as that needs."""

    new_shape: Shape

    @property
    def owner(self) -> Operation:
        return self.source.owner

    def output_shape(self) -> Shape:
        return self.new_shape

    def assemble(self, program: Assembler) -> None:
        pass

    def forward(self, tape: Tape) -> np.ndarray:
        return tape[self.source].reshape(-1, *self.shape)

    def backward(self, tape: Tape, gradient: np.ndarray) -> None:
        tape.give(self.source, gradient.reshape(-1, *self.source.shape))

    def to_onnx(self, writer: OnnxWriter) -> str:
        return writer.node("Reshape", self.source, [0, *self.shape])


class Input(View):
    """A position's planes, in any shape. It has no sources, and a network has just one."""

    @property
    def owner(self) -> Operation:
        return self

    def forward(self, tape: Tape) -> np.ndarray:
        return tape.inputs.reshape(-1, *self.shape)

    def to_onnx(self, writer: OnnxWriter) -> str:
        return writer.node("Reshape", INPUT, [0, *self.shape])


@kernel
def _copy(step: Record, tables: Array, weights: Array, memory: Array) -> None:
    for index in range(step.rows):
        source, target = unsigned(step.sources + index), unsigned(step.targets + index)
        memory[tables[target]] = memory[tables[source]]


@dataclass(eq=False)
class Gather(Operation):
    """Copies each of its numbers from anywhere in the sources."""

    indices: np.ndarray  # into the sources, flattened and joined

    def output_shape(self) -> Shape:
        return self.indices.shape

    def assemble(self, program: Assembler) -> None:
        *places, ends = (
            np.add.outer(program.rows_of(each), np.arange(each.shape[-1])).ravel()
            for each in (*self.sources, self)
        )
        sources, targets = map(program.tables.add, (np.concatenate(places)[self.indices], ends))
        program.emit(_copy, self, rows=self.size, sources=sources, targets=targets)

    def forward(self, tape: Tape) -> np.ndarray:
        flat = [tape[each].reshape(tape.positions, -1) for each in self.sources]
        return np.hstack(flat).take(self.indices, axis=1)

    def backward(self, tape: Tape, gradient: np.ndarray) -> None:
        ends = np.cumsum([each.size for each in self.sources])

        def selection() -> Any:
            identity = scipy.sparse.eye_array(ends[-1], dtype=np.float32, format="csc")
            return identity[:, self.indices.ravel()]

        flat = (tape.kept(self, selection) @ gradient.reshape(tape.positions, -1).T).T
        for each, part in zip(self.sources, np.hsplit(flat, ends[:-1]), strict=True):
            tape.give(each, np.ascontiguousarray(part).reshape(-1, *each.shape))

    def to_onnx(self, writer: OnnxWriter) -> str:
        flat = (writer.node("Flatten", each) for each in self.sources)
        return writer.node("Gather", writer.node("Concat", *flat, axis=1), self.indices, axis=1)


def rearranged(
    sources: list[Operation], arrange: Callable[[list[np.ndarray]], np.ndarray]
) -> Operation:
    """Return an operation that does to the sources' numbers what `arrange` does to arrays."""
    first, ends = sources[0], np.cumsum([source.size for source in sources])
    parts = zip(np.split(np.arange(ends[-1]), ends[:-1]), sources, strict=True)
    indices = arrange([part.reshape(source.shape) for part, source in parts])
    keeps_rows = indices.shape[-1] == first.shape[-1] or isinstance(first.owner, Input)
    if keeps_rows and np.array_equal(indices.ravel(), np.arange(first.size)):
        return first if indices.shape == first.shape else View([first], indices.shape)
    return Gather(sources, indices)


def reshaped(source: Operation, shape: Sequence[int]) -> Operation:
    return rearranged([source], lambda parts: parts[0].reshape(shape))
