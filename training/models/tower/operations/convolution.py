"""The 3x3 convolution, on Winograd's tiles. `tiles.py` has the algebra."""

from typing import Any

import numpy as np

from mcts.compiled import integers
from mcts.compiled.vectors import LANES, LINE, padded, whole
from training.models.tower import products, tiles, winograd
from training.models.tower.assembly import Assembler
from training.models.tower.batch_convolution import BatchConvolution
from training.models.tower.onnx_writer import OnnxWriter
from training.models.tower.operations.affine import MatrixProduct
from training.models.tower.tape import Tape, summed_over_cells

_MOST_BOARDS = 4
_FEWEST_WEIGHTS_IN_BYTES = 48 * 48  # with fewer, narrowing takes more time than it saves


def _mirrored(kernel: np.ndarray) -> np.ndarray:
    return kernel[::-1, ::-1].swapaxes(2, 3)


class Convolution(MatrixProduct):
    """Its kernel is (3, 3, depth, width), and the cells that are off the board count as 0."""

    @property
    def boards_at_once(self) -> int:
        return min(max(tiles.AT_ONCE // tiles.count(self.shape[:-1]), 1), _MOST_BOARDS)

    def assemble_boards(self, program: Assembler) -> None:
        self.assemble(program)

    def _bits(self, fewest: int) -> int:
        """Return the size of the factors: bytes only for whole vectors, and where they pay."""
        depth, width = self.source.shape[-1], self.shape[-1]
        fits = depth % LANES == 0 and depth * tiles.count(self.shape[:-1]) >= 4 * LANES
        is_wide = depth * width >= _FEWEST_WEIGHTS_IN_BYTES
        return max(fewest, 8 if fits and is_wide and integers.FEWEST_BITS == 8 else 16)

    def assemble(self, program: Assembler) -> None:
        """Multiply the tiles of all the boards together, so that the weights are read only once."""
        (kernel, bias), bits = self._scaled(self.weights), self._bits(program.bits)
        side, rows = tiles.best_side(self.shape[:-1]), tiles.count(self.shape[:-1])
        matrices, is_rounded = padded(tiles.transformed(kernel, side)), bits < 32
        (points, depth, width), stride = matrices.shape, whole(kernel.shape[2]) >> is_rounded
        slot = winograd.slot_for(program.boards * rows, depth, width)
        slots, unit = map(program.working_space, (slot * (points + 1), program.boards))

        def emit(function: Any, stride: int, **fields: float) -> None:
            own = {"slots": slots + program.board * rows * stride, "unit": unit + program.board}
            program.emit(function, self, rows=rows, **own, **fields)

        def cover(places: np.ndarray, margin: int, outside: int) -> int:
            return program.tables.add(tiles.cover(places, side, margin, outside))

        is_measured = program.has_notes(self.source) or not is_rounded
        for _ in program.each_board():
            notes = program.notes_of(self.source) if is_rounded else 0
            if not is_measured:
                program.emit(winograd.measure, self, notes=notes)
            sources = cover(program.rows_of(self.source), 1, program.zeros)
            emit(winograd.to_points(side, slot, is_rounded), stride, sources=sources, notes=notes)
        fields = winograd.product_fields(slots, slot, matrices.shape) | {"rows": rows, "unit": unit}
        self._emit_products(program, matrices, bits, fields)
        for _ in program.each_board():
            emit(
                winograd.to_cells(side, slot, False),
                width,
                addends=cover(self._addend_rows(program), 0, program.zeros) if self.addend else -1,
                targets=cover(program.rows_of(self), 0, program.discard),
                notes=self._notes(program),
                bias=program.weights.add(padded(bias)),
                floor=self.floor,
            )

    def _emit_products(
        self, program: Assembler, matrices: np.ndarray, bits: int, fields: dict[str, int]
    ) -> None:
        """Add an instruction for each number of boards that the program may be given."""
        (points, depth, width), rows = matrices.shape, fields["rows"]
        stride, block = whole(depth) * bits // 32, products.Block.best(rows, width)
        if bits == 8:  # in each slot the bytes come after the int16, which take twice the room
            size, units = rows * stride, program.working_space(program.boards * points)
            start = fields["source"] + whole(2 * program.boards * size, LINE)
            for board in program.each_board():
                own = {
                    "source": fields["source"] + 2 * board * size,
                    "notes": fields["unit"] + board,
                }
                own |= {"target": start + board * size, "unit": units + board * points}
                program.emit(products.narrow, self, stride=2 * stride, **fields | own)
            fields |= {"source": start, "unit": units}
        matrices = products.rounded(matrices, bits) if bits < 32 else matrices
        factors = program.weights.add(products.in_panels(matrices, block.columns))
        fields |= {"depth": matrices.shape[1], "factors": factors}
        for count in range(1, program.boards + 1):
            only = dict.fromkeys(("boards", "fewest", "most"), count)
            program.emit(block.multiplier(rows, stride, bits), self, **fields, **only)

    def _in_batches(self, tape: Tape) -> BatchConvolution:
        steps = [each for each in tape.steps if isinstance(each, Convolution)]
        return tape.kept(Convolution, lambda: BatchConvolution(tape.positions, steps))

    def forward(self, tape: Tape) -> np.ndarray:
        addend = tape[self.addend] if self.addend else None
        weights = self._scaled(tape.weights[self.layer])
        return self._in_batches(tape).forward(self, *weights, tape[self.source], addend, self.floor)

    def _back_through_product(self, tape: Tape, gradient: np.ndarray) -> None:
        """The source's gradient is the convolution of this one with the mirrored kernel."""
        kernel, source = _mirrored(self._scaled(tape.weights[self.layer])[0]), self.source
        sums = tape.sums[self] if self in tape.sums else summed_over_cells(gradient).sum(axis=0)
        is_gated = getattr(source, "has_relu", False)
        found = self._in_batches(tape).backward(tape, source, kernel, gradient, is_gated)
        self._give_weights(tape, _mirrored(found.of_kernel).copy(), sums)
        tape.give(source, found.of_source)
        if is_gated:
            tape.sums[source] = found.sums

    def _onnx_product(self, writer: OnnxWriter) -> str:
        kernel, bias = self._scaled(self.weights)
        source = writer.node("Transpose", self.source, perm=[0, 3, 1, 2])
        result = writer.node("Conv", source, kernel.transpose(3, 2, 0, 1), bias, pads=[1] * 4)
        return writer.node("Transpose", result, perm=[0, 2, 3, 1])
