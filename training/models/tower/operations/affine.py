"""Scaling, shifting, adding and the ReLU, alone or after a product with a matrix."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from mcts.compiled.jit import Array, Record, kernel
from mcts.compiled.vectors import LANES, load, maximum, padded, store, whole, zeros
from training.models.tower import products
from training.models.tower.assembly import Assembler
from training.models.tower.onnx_writer import OnnxWriter
from training.models.tower.operation import Operation, Shape
from training.models.tower.operations.rearranging import rearranged, reshaped
from training.models.tower.tape import Tape, summed_over_cells

Numbers = np.ndarray | float  # one for each channel, or for all


def _matrix(tensor: np.ndarray) -> np.ndarray:
    return tensor.reshape(-1, tensor.shape[-1])


@kernel
def _map(step: Record, tables: Array, weights: Array, memory: Array) -> None:
    source, stride, target, width = step.source, step.stride, step.target, step.width
    addends, floor = tables[step.addends :], step.floor
    for channel in range(0, width, LANES):
        scale, bias = load(weights, step.factors + channel), load(weights, step.bias + channel)
        high = zeros(1)
        for row in range(step.rows):
            result = load(memory, source + row * stride + channel) * scale + bias
            result = maximum(result + load(memory, addends[row] + channel), floor)
            store(memory, target + row * width + channel, result)
            high = maximum(high, result)
        store(memory, step.notes + channel, high)


@kernel
def _through_relu(gradient: Array, result: Array) -> None:
    for row in range(len(result)):
        for channel in range(result.shape[1]):
            gradient[row, channel] *= result[row, channel] > 0


@kernel
def _add_outer_product(total: Array, column: Array, row: Array) -> None:
    for one in range(len(column)):
        factor = column[one]
        for other in range(len(row)):
            total[one, other] += factor * row[other]


@dataclass(eq=False, kw_only=True)
class Affine(Operation):
    """`source * scale + bias + addend`, and then perhaps a ReLU.

    The addend is an optional second source, with as many axes and with all the rows or just one.
    A subclass does something linear to the source first, and so takes in the `Affine` after it.
    """

    scale: Numbers = 1.0
    bias: Numbers = 0.0
    has_relu: bool = False

    @property
    def addend(self) -> Operation | None:
        return self.sources[1] if len(self.sources) > 1 else None

    @property
    def floor(self) -> float:
        return 0 if self.has_relu else -math.inf

    def folded_into(self, place: int) -> "Affine | None":
        """Return one operation for the source at `place` and then this one, if there is such."""
        first, others = self.sources[place], self.sources[:place] + self.sources[place + 1 :]
        if not isinstance(first, Affine) or first.has_relu or first.shape != self.shape:
            return None
        if (first.addend and others) or ((first.addend or place) and np.any(self.scale != 1)):
            return None
        return replace(
            first,
            sources=first.sources + others,
            scale=first.scale * self.scale,
            bias=first.bias * self.scale + self.bias,
            has_relu=self.has_relu,
        )

    def _by_channel(self, numbers: Numbers) -> np.ndarray:
        return np.full(self.shape[-1], numbers, np.float32)

    def _addend_rows(self, program: Assembler) -> np.ndarray:
        rows = program.rows_of(self.addend) if self.addend else program.zeros
        return np.broadcast_to(rows, self.shape[:-1])

    def _notes(self, program: Assembler) -> int:
        """Return where to note each channel's highest number, which after a ReLU is its largest."""
        return (
            program.notes_of(self)
            if self.has_relu
            else program.working_space(whole(self.shape[-1]))
        )

    def _emit_map(self, program: Assembler, scale: Numbers, bias: Numbers, **fields: int) -> None:
        factors, bias = (program.weights.add(padded(self._by_channel(e))) for e in (scale, bias))
        addends = program.tables.add(self._addend_rows(program))
        fields |= {"addends": addends, "notes": self._notes(program)}
        program.emit(_map, self, factors=factors, bias=bias, floor=self.floor, **fields)

    def assemble(self, program: Assembler) -> None:
        self._emit_map(program, self.scale, self.bias)

    def _finished(self, tape: Tape, result: np.ndarray, bias: Numbers) -> np.ndarray:
        result += self._by_channel(bias)
        if self.addend:
            result += tape[self.addend]
        return np.maximum(result, 0, out=result) if self.has_relu else result

    def forward(self, tape: Tape) -> np.ndarray:
        return self._finished(tape, tape[self.source] * np.float32(self.scale), self.bias)

    def _back_through_product(self, tape: Tape, gradient: np.ndarray) -> None:
        tape.give(self.source, gradient * np.float32(self.scale))

    def backward(self, tape: Tape, gradient: np.ndarray) -> None:
        if self.has_relu and self not in tape.sums:
            _through_relu(rows := _matrix(gradient), _matrix(tape[self]))
            gradient = rows.reshape(gradient.shape)
        self._back_through_product(tape, gradient)
        if self.addend:
            gradient = gradient if self.addend.rows == self.rows else summed_over_cells(gradient)
            tape.give(self.addend, gradient.reshape(-1, *self.addend.shape))

    def _onnx_product(self, writer: OnnxWriter) -> str:
        scaled = writer.node("Mul", self.source, self._by_channel(self.scale))
        return writer.node("Add", scaled, self._by_channel(self.bias))

    def to_onnx(self, writer: OnnxWriter) -> str:
        result = self._onnx_product(writer)
        result = writer.node("Add", result, self.addend) if self.addend else result
        return writer.node("Relu", result) if self.has_relu else result


def added(one: Operation, other: Operation) -> Affine:
    """Return the sum of two tensors, which broadcast as NumPy's do."""
    shape = np.broadcast_shapes(one.shape, other.shape)

    def widened(term: Operation) -> Operation:
        return rearranged([term], lambda parts: np.broadcast_to(parts[0], shape))

    if other.shape == shape != one.shape:
        one, other = other, one
    if (other.rows, other.shape[-1]) == (1, shape[-1]):
        return Affine([widened(one), reshaped(other, [1] * (len(shape) - 1) + [-1])])
    return Affine([widened(one), widened(other)])


@dataclass(eq=False)
class MatrixProduct(Affine):
    """Multiplies each row by a kernel, as a dense layer and a 1x1 convolution both do."""

    weights: Sequence[np.ndarray]  # the kernel (..., depth, width), and a bias if it has one

    def output_shape(self) -> Shape:
        depth, width = self.weights[0].shape[-2:]
        if depth != self.source.shape[-1]:
            raise ValueError(f"it takes {depth} channels, not {self.source.shape[-1]}")
        return *self.source.shape[:-1], width

    def _times_scale(self, numbers: np.ndarray) -> np.ndarray:
        is_unscaled = isinstance(self.scale, float) and self.scale == 1
        return numbers if is_unscaled else numbers * np.float32(self.scale)

    def _scaled(self, weights: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """Return a kernel and a bias that stand for these weights, and then `scale` and `bias`."""
        bias = sum(weights[1:]) * self.scale + self.bias
        return self._times_scale(weights[0]), self._by_channel(bias)

    def _give_weights(self, tape: Tape, *gradients: np.ndarray) -> None:
        """Pass the gradients of the `_scaled` kernel and bias on to the layer's own."""
        own = zip(gradients, tape.weights[self.layer], strict=False)
        tape.give_weights(self.layer, [self._times_scale(e.reshape(like.shape)) for e, like in own])

    def assemble(self, program: Assembler) -> None:
        kernel, bias = self._scaled(self.weights)
        matrix = padded(_matrix(kernel))
        block = products.Block.best(self.rows, matrix.shape[1])
        multiply, panel = block.multiplier(self.rows, program.stride_of(self.source)), block.columns
        if self.rows == 1:
            multiply, panel = products.multiply_row, products.ROW_PANEL
            matrix = padded(matrix, panel)
        depth, width = matrix.shape
        sums, slots = program.working_space(self.rows * width), program.working_space(depth)
        factors = program.weights.add(products.in_panels(matrix[None], panel))
        program.emit(
            multiply, self, factors=factors, target=sums, width=width, slots=slots, count=1
        )
        self._emit_map(program, 1.0, bias, source=sums, stride=width)

    def forward(self, tape: Tape) -> np.ndarray:
        kernel, bias = self._scaled(tape.weights[self.layer])
        result = _matrix(tape[self.source]) @ _matrix(kernel)
        return self._finished(tape, result.reshape(-1, *self.shape), bias)

    def _back_through_product(self, tape: Tape, gradient: np.ndarray) -> None:
        inputs, rows = tape[self.source], _matrix(gradient)
        self._give_weights(tape, _matrix(inputs).T @ rows, rows.sum(axis=0))
        if self.source in tape.learning:
            kernel, _ = self._scaled(tape.weights[self.layer])
            if rows.shape[1] == 1 and (so_far := tape.take(self.source)) is not None:
                # BLAS is ten times as slow at this, which a head does for every cell.
                _add_outer_product(total := _matrix(so_far), rows.ravel(), kernel.ravel())
            else:
                total = np.dot(rows, _matrix(kernel).T)
            tape.give(self.source, total.reshape(inputs.shape))

    def _onnx_product(self, writer: OnnxWriter) -> str:
        kernel, bias = self._scaled(self.weights)
        return writer.node("Add", writer.node("MatMul", self.source, _matrix(kernel)), bias)
