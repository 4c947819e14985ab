"""Operations that sum a whole board up in one cell, or a row in one number."""

import numpy as np
import scipy

from mcts.compiled.jit import Array, Record, kernel
from mcts.compiled.vectors import LANES, load, maximum, store, zeros
from training.models.tower.assembly import Assembler
from training.models.tower.onnx_writer import OnnxWriter
from training.models.tower.operation import Operation, Shape
from training.models.tower.tape import Tape, summed_over_cells


@kernel
def _average(step: Record, tables: Array, weights: Array, memory: Array) -> None:
    for channel in range(0, step.width, LANES):
        total = zeros(1)
        for row in range(step.rows):
            total = total + load(memory, step.source + row * step.stride + channel)
        store(memory, step.target + channel, total / step.rows)


class AveragePool(Operation):
    def output_shape(self) -> Shape:
        return 1, 1, self.source.shape[-1]

    def assemble(self, program: Assembler) -> None:
        program.emit(_average, self)

    def forward(self, tape: Tape) -> np.ndarray:
        return summed_over_cells(tape[self.source])[:, None, None] / self.source.rows

    def backward(self, tape: Tape, gradient: np.ndarray) -> None:
        tape.give(self.source, gradient / self.source.rows)

    def to_onnx(self, writer: OnnxWriter) -> str:
        return writer.node("ReduceMean", self.source, axes=[1, 2])


@kernel
def _maximum(step: Record, tables: Array, weights: Array, memory: Array) -> None:
    for channel in range(0, step.width, LANES):
        largest = load(memory, step.source + channel)
        for row in range(1, step.rows):
            largest = maximum(largest, load(memory, step.source + row * step.stride + channel))
        store(memory, step.target + channel, largest)


class MaximumPool(Operation):
    def output_shape(self) -> Shape:
        return 1, 1, self.source.shape[-1]

    def assemble(self, program: Assembler) -> None:
        program.emit(_maximum, self)

    def forward(self, tape: Tape) -> np.ndarray:
        return tape[self.source].max(axis=(1, 2), keepdims=True)

    def backward(self, tape: Tape, gradient: np.ndarray) -> None:
        is_largest = tape[self.source] == tape[self]
        ties = is_largest.sum(axis=(1, 2), keepdims=True, dtype=np.float32)
        tape.give(self.source, is_largest * (gradient / ties))

    def to_onnx(self, writer: OnnxWriter) -> str:
        return writer.node("ReduceMax", self.source, axes=[1, 2])


@kernel
def _expectation(step: Record, tables: Array, weights: Array, memory: Array) -> None:
    logits, amounts = memory[step.source :][: step.depth], memory[tables[step.addends] :]
    top, total, weighted = logits[0], 0.0, 0.0
    for logit in logits:
        top = max(top, logit)
    for index in range(step.depth):
        odds = np.exp(logits[index] - top)
        total, weighted = total + odds, weighted + odds * amounts[index]
    memory[step.target] = weighted / total


class Expectation(Operation):
    """The mean of the second source's one row, weighted by the softmax of the first's."""

    def output_shape(self) -> Shape:
        return *self.source.shape[:-1], 1

    def assemble(self, program: Assembler) -> None:
        program.emit(
            _expectation, self, addends=program.tables.add(program.rows_of(self.sources[1]))
        )

    def forward(self, tape: Tape) -> np.ndarray:
        shares = scipy.special.softmax(tape[self.source], axis=-1)
        return np.sum(shares * tape[self.sources[1]], axis=-1, keepdims=True)

    def backward(self, tape: Tape, gradient: np.ndarray) -> None:
        weighted = gradient * scipy.special.softmax(tape[self.source], axis=-1)
        tape.give(self.source, weighted * (tape[self.sources[1]] - tape[self]))
        tape.give(self.sources[1], weighted)

    def to_onnx(self, writer: OnnxWriter) -> str:
        terms = writer.node("Mul", writer.node("Softmax", self.source), self.sources[1])
        return writer.node("ReduceSum", terms, [-1])
