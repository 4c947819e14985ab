"""The 3x3 convolution, on Winograd's tiles. `tiles.py` has the algebra."""

import functools

import numpy as np

from training.models.tower import products, tiles, winograd, winograd_training
from training.models.tower.assembly import Assembler
from training.models.tower.onnx_writer import OnnxWriter
from training.models.tower.operations.affine import MatrixProduct
from training.models.tower.padding import aligned_zeros, padded, slot_size, whole
from training.models.tower.tape import Tape
from training.models.tower.winograd_training import Tensor, new_tiling


class Convolution(MatrixProduct):
    """Its kernel is (3, 3, depth, width), and the cells that are off the board count as 0."""

    def assemble(self, program: Assembler) -> None:
        (kernel, bias), side = self._scaled(self.weights), tiles.best_side(self.shape[:-1])
        patches = tiles.cover(program.rows_of(self.source), side, 1, program.zeros)
        matrices, units = padded(tiles.transformed(kernel, side)), np.empty(0)
        points, depth, width = matrices.shape
        slot = slot_size(len(patches) * whole(max(depth, width)))
        slots, unit = program.working_space(slot * (points + 1)), program.working_space(1)
        multiply, stride = products.multiply_each, whole(depth)
        if program.is_rounded:
            matrices, units = winograd.rounded(matrices)
            multiply, stride, depth = products.multiply_each_in_pairs, stride // 2, len(matrices[0])
        emit = functools.partial(program.emit, rows=len(patches), slots=slots, slot=slot, unit=unit)
        to_points, to_cells = winograd.TRANSFORM_KERNELS[side]
        emit(to_points, self, sources=program.tables.add(patches), count=self.rows)
        emit(
            multiply,
            self,
            source=slots + slot,
            stride=stride,
            depth=depth,
            target=slots,
            count=points,
            factors=program.weights.add(products.in_panels(matrices)),
        )
        addends = tiles.cover(self._addend_rows(program), side, 0, program.zeros)
        targets = tiles.cover(program.rows_of(self), side, 0, program.discard)
        emit(
            to_cells,
            self,
            addends=program.tables.add(addends),
            targets=program.tables.add(targets),
            units=program.weights.add(units),
            bias=program.weights.add(padded(bias)),
            floor=self.floor,
        )

    def _workspace(self, tape: Tape) -> "_Workspace":
        return tape.kept(self, lambda: _Workspace(tape, self))

    def forward(self, tape: Tape) -> np.ndarray:
        space, (kernel, bias) = self._workspace(tape), self._scaled(tape.weights[self.layer])
        depth, width = kernel.shape[2:]
        space.kernel[..., :depth, :width] = kernel
        space.inputs = space.tensor(tape[self.source])
        addend = space.tensor(tape[self.addend]) if self.addend else space.no_addend
        winograd_training.forward(
            space.tiling,
            space.inputs,
            space.panels(is_transposed=False),
            padded(bias),
            addend,
            np.float32(self.floor),
            space.output_tensor,
        )
        return space.outputs[..., :width]

    def _back_to_source(self, tape: Tape, gradient: np.ndarray) -> np.ndarray:
        space, (depth, width) = self._workspace(tape), self.weights[0].shape[2:]
        gradient, earlier = padded(gradient), tape.take(self.source)
        bias_gradient = np.zeros(whole(width), np.float32)
        space.matrix_gradients.fill(0)
        winograd_training.backward(
            space.tiling,
            space.inputs,
            space.panels(is_transposed=True),
            space.output_tensor.numbers,
            self.has_relu,
            space.tensor(gradient),
            space.matrix_gradients.ravel(),
            bias_gradient,
            self.source in tape.learning,
            space.no_gradient if earlier is None else space.tensor(earlier),
            space.input_gradient_tensor,
            space.no_gradient.numbers,
        )
        kernel_gradient = (space.transform.T @ space.matrix_gradients).reshape(space.kernel.shape)
        self._give_weights(tape, kernel_gradient[..., :depth, :width], bias_gradient[:width])
        tape.give(self.source, space.input_gradients[..., :depth])
        return gradient[..., :width]

    def _onnx_product(self, writer: OnnxWriter) -> str:
        kernel, bias = self._scaled(self.weights)
        source = writer.node("Transpose", self.source, perm=[0, 3, 1, 2])
        result = writer.node("Conv", source, kernel.transpose(3, 2, 0, 1), bias, pads=[1] * 4)
        return writer.node("Transpose", result, perm=[0, 2, 3, 1])


@functools.cache
def _panel_order(depth: int, width: int, is_transposed: bool) -> np.ndarray:
    """Return the order in which a product reads a matrix's numbers, or its transpose's."""
    numbers = np.arange(depth * width).reshape(1, depth, width)
    return products.in_panels(numbers.swapaxes(1, 2) if is_transposed else numbers)[0]


class _Workspace:
    """One convolution's arrays on one tape. All their channels are padded to whole vectors."""

    inputs: Tensor  # as of the last forward pass

    def __init__(self, tape: Tape, step: Convolution) -> None:
        board, (depth, width) = step.shape[:-1], map(whole, step.weights[0].shape[2:])
        self.tiling = tape.kept(key := (board, max(depth, width)), lambda: new_tiling(*key))
        transform = tiles.TRANSFORMS[tiles.best_side(board)].kernel
        self.transform = np.kron(transform, transform).astype(np.float32)
        self.kernel = np.zeros((3, 3, depth, width), np.float32)
        self._matrices, self.matrix_gradients = (
            aligned_zeros((len(self.transform), depth * width)) for _ in range(2)
        )
        self.outputs = aligned_zeros((tape.positions, *board, width))
        self.input_gradients = aligned_zeros((tape.positions, *board, depth))
        self.output_tensor = self.tensor(self.outputs)
        self.input_gradient_tensor = self.tensor(self.input_gradients)
        self.no_addend, self.no_gradient = (
            Tensor(np.zeros(channels, np.float32), channels, 0, 0) for channels in (width, depth)
        )

    def panels(self, is_transposed: bool) -> np.ndarray:
        """Return the kernel's matrix for each point of a patch, in the order of a product."""
        order = _panel_order(*self.kernel.shape[2:], is_transposed)
        ordered = self.kernel.reshape(9, -1).take(order, 1)
        return np.matmul(self.transform, ordered, out=self._matrices).ravel()

    @staticmethod
    def tensor(numbers: np.ndarray) -> Tensor:
        """Describe a batch to the kernels. Each position has a row for every cell, or just one."""
        numbers = padded(numbers)
        width, step = numbers.shape[-1], numbers[0].size
        return Tensor(numbers.ravel(), width, step, width if step > width else 0)
