"""A first convolution of any size, which adds up weights only where a plane is set."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mcts.compiled.jit import Array, Record, kernel, signed, unsigned
from mcts.compiled.vectors import LANES, load_spaced, padded, store_spaced
from training.models.tower.assembly import Assembler, specialised
from training.models.tower.onnx_writer import OnnxWriter
from training.models.tower.operation import Operation, Shape
from training.models.tower.tape import Tape

_MOST_VECTORS = 8  # of sums, in registers


@kernel
def _list_set_planes(step: Record, tables: Array, weights: Array, memory: Array) -> None:
    """List where the weights of each set plane would lie in a kernel as large as the board.

    The list comes after each cell's first place in it, and a last place for its end.
    """
    listed, count = signed(step.slots + step.rows + 1), 0
    for cell in range(step.rows):
        memory[unsigned(step.slots + cell)] = count
        source, place = step.source + cell * step.stride, tables[unsigned(step.sources + cell)]
        for plane in range(1, step.depth):
            memory[unsigned(listed + count)] = place + plane * step.width
            count += memory[unsigned(source + plane)] != 0
    memory[unsigned(listed - 1)] = count


@specialised
def _adder_of(vectors: int) -> Callable[..., None]:
    def add_weights(step: Record, tables: Array, weights: Array, memory: Array) -> None:
        """In each row of a cell's patch, the planes that are set are one stretch of the list."""
        firsts, listed = memory[step.slots :], memory[step.slots + step.rows + 1 :]
        for channel in range(0, step.width, vectors * LANES):
            for cell in range(step.rows):
                bias = step.bias + tables[unsigned(step.addends + cell)] + channel
                sums = load_spaced(weights, bias, LANES, vectors)
                start = step.factors - signed(tables[unsigned(step.sources + cell)]) + channel
                for row in range(cell * step.count, (cell + 1) * step.count):
                    ends = tables[step.partners + 2 * row :]
                    for entry in range(signed(firsts[ends[0]]), signed(firsts[ends[1]])):
                        place = start + signed(listed[unsigned(entry)])
                        sums = sums + load_spaced(weights, place, LANES, vectors)
                store_spaced(memory, step.target + cell * step.width + channel, LANES, sums)

    return add_weights


def _convolved(planes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    margins = [(0, 0), *[(len(weights) // 2,) * 2] * 2, (0, 0)]
    wider = np.pad(planes[..., : weights.shape[2]], margins)
    patches = np.lib.stride_tricks.sliding_window_view(wider, weights.shape[:2], (1, 2))
    return np.tensordot(patches, weights, ((4, 5, 3), (0, 1, 2)))


@dataclass(eq=False)
class Stem(Operation):
    """Convolves the first planes of the input: one of ones, and then sparse zeros and ones."""

    kernel: np.ndarray  # (side, side, depth, width), which does not learn

    def output_shape(self) -> Shape:
        return *self.source.shape[:-1], self.kernel.shape[-1]

    def assemble(self, program: Assembler) -> None:
        weights, (height, length) = padded(self.kernel), self.shape[:-1]
        (side, _, depth, width), reach = weights.shape, len(weights) // 2
        rows, columns = np.divmod(np.arange(self.rows), length)
        # The plane of ones is a bias, which differs only near the edges.
        of_ones = _convolved(np.ones((1, height, length, 1)), weights[:, :, :1]).reshape(-1, width)
        biases, kinds = np.unique(of_ones, axis=0, return_inverse=True)
        lines = rows[:, None, None] + np.arange(-reach, reach + 1)[:, None]
        ends = (columns[:, None, None] + np.array([-reach, reach + 1])).clip(0, length)
        fields = {
            "depth": depth,
            "count": side,
            "slots": program.working_space(self.rows * depth + 2),
            "sources": program.tables.add((rows * side + columns) * depth * width),
            "partners": program.tables.add((lines * length + ends).clip(0, self.rows)),
            "addends": program.tables.add(kinds * width),
            "bias": program.weights.add(biases),
            "factors": program.weights.add(weights) + (reach * side + reach) * depth * width,
        }
        vectors = max(count for count in range(1, _MOST_VECTORS + 1) if width // LANES % count == 0)
        program.emit(_list_set_planes, self, **fields)
        program.emit(_adder_of(vectors), self, **fields)

    def forward(self, tape: Tape) -> np.ndarray:
        return _convolved(tape[self.source], self.kernel)

    def backward(self, tape: Tape, gradient: np.ndarray) -> None:
        """Nothing in or before it learns."""

    def to_onnx(self, writer: OnnxWriter) -> str:
        side, _, depth, _ = self.kernel.shape
        planes = writer.node("Slice", self.source, [0], [depth], [3])
        planes = writer.node("Transpose", planes, perm=[0, 3, 1, 2])
        result = writer.node(
            "Conv", planes, self.kernel.transpose(3, 2, 0, 1), pads=[side // 2] * 4
        )
        return writer.node("Transpose", result, perm=[0, 2, 3, 1])
