"""The 3x3 convolution, on Winograd's tiles. `tiles.py` has the algebra.

The same kernels serve play and both passes of training, since the source's gradient is the
convolution of the result's gradient with the mirrored kernel.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mcts.compiled.vectors import aligned_zeros, padded, slot_size, whole
from training.models.tower import products, tiles, winograd
from training.models.tower.assembly import Assembler, Code, Pool, room_for, run_code
from training.models.tower.onnx_writer import OnnxWriter
from training.models.tower.operations.affine import MatrixProduct
from training.models.tower.tape import Tape, summed_over_cells

Place = tuple[int, ...]  # a batch's start in memory, and its steps by position, row and column
_TILES_AT_ONCE = 36  # so that a matrix is used often, while their points still fit in the cache
_MOST_SLOTS = 2 * 36 + 1  # for the points of two tensors, and one spare


def _mirrored(kernel: np.ndarray) -> np.ndarray:
    return kernel[::-1, ::-1].swapaxes(2, 3)


def _groups(code: Code, **covers: np.ndarray) -> Iterator[dict[str, int]]:
    """Add tables that have a row for each tile, and yield the fields that name a few at a time."""
    starts, count = {key: code.tables.add(covers[key]) for key in covers}, len(covers["sources"])
    for first in range(0, count, _TILES_AT_ONCE):
        places = {key: starts[key] + first * covers[key].shape[1] for key in covers}
        yield {"rows": min(_TILES_AT_ONCE, count - first), **places}


def _products(fields: dict[str, int], points: int, pack: int = 1) -> dict[str, int]:
    """Return the fields that multiply each point's slot, whose numbers come `pack` to a lane."""
    slots, depth = fields["slots"], fields["depth"]
    source = {"source": slots + fields["slot"], "stride": whole(depth) // pack}
    return fields | source | {"depth": -(-depth // pack), "count": points, "target": slots}


class Convolution(MatrixProduct):
    """Its kernel is (3, 3, depth, width), and the cells that are off the board count as 0."""

    def assemble_boards(self, program: Assembler) -> None:
        self.assemble(program)

    def assemble(self, program: Assembler) -> None:
        """Multiply the tiles of all the boards together, so that the weights are read only once."""
        (kernel, bias), side = self._scaled(self.weights), tiles.best_side(self.shape[:-1])
        matrices, units = padded(tiles.transformed(kernel, side)), np.empty(0)
        (points, depth, width), multiply, pack = matrices.shape, products.multiply_each, 1
        if program.is_rounded:
            matrices, units = winograd.rounded(matrices)
            multiply, pack = products.multiply_each_in_pairs, 2
        groups = []
        for _ in program.each_board():
            patches = tiles.cover(program.rows_of(self.source), side, 1, program.zeros)
            addends = tiles.cover(self._addend_rows(program), side, 0, program.zeros)
            targets = tiles.cover(program.rows_of(self), side, 0, program.discard)
            groups.append([*_groups(program, sources=patches, addends=addends, targets=targets)])
        slot = slot_size(program.boards * groups[0][0]["rows"] * whole(max(depth, width)))
        fields = {
            "depth": depth,
            "slot": slot,
            "slots": program.working_space(slot * (points + 1)),
            "unit": program.working_space(program.boards),
            "factors": program.weights.add(products.in_panels(matrices)),
            "units": program.weights.add(units),
            "bias": program.weights.add(padded(bias)),
        }
        to_points, to_cells, _ = winograd.TRANSFORM_KERNELS[side]
        for own in zip(*groups, strict=True):

            def emit(function: Any, stride: int, own: Any = own, **more: float) -> None:
                for board in program.each_board():
                    places = {"slots": board * own[0]["rows"] * stride, "unit": board}
                    moved = {key: fields[key] + places[key] for key in places}
                    program.emit(function, self, **more, **fields | own[board] | moved)

            emit(to_points, whole(depth) // pack, count=self.rows)
            program.emit(
                multiply,
                self,
                **_products(fields | {"rows": program.boards * own[0]["rows"]}, points, pack),
            )
            emit(to_cells, width, floor=self.floor)

    def forward(self, tape: Tape) -> np.ndarray:
        batch = tape.kept((self, "forward"), lambda: _Batch(tape, self, is_backward=False))
        addend = tape[self.addend] if self.addend else None
        batch.run(*self._scaled(tape.weights[self.layer]), tape[self.source], addend)
        return batch.result

    def _back_through_product(self, tape: Tape, gradient: np.ndarray) -> None:
        batch = tape.kept((self, "backward"), lambda: _Batch(tape, self, is_backward=True))
        kernel, _ = self._scaled(tape.weights[self.layer])
        batch.run(_mirrored(kernel), 0, gradient, tape.take(self.source), tape[self.source])
        bias_gradient = summed_over_cells(gradient).sum(axis=0)
        self._give_weights(tape, _mirrored(batch.kernel_gradient()), bias_gradient)
        tape.give(self.source, batch.result)

    def _onnx_product(self, writer: OnnxWriter) -> str:
        kernel, bias = self._scaled(self.weights)
        source = writer.node("Transpose", self.source, perm=[0, 3, 1, 2])
        result = writer.node("Conv", source, kernel.transpose(3, 2, 0, 1), bias, pads=[1] * 4)
        return writer.node("Transpose", result, perm=[0, 2, 3, 1])


class _Memory:
    """The one array in which all of a tape's convolutions work, and leave their results."""

    def __init__(self, tape: Tape) -> None:
        steps = [each for each in tape.steps if isinstance(each, Convolution)]
        made = {(each, back): each.source if back else each for each in steps for back in (0, 1)}
        rooms = {key: tape.positions * room_for(tensor) for key, tensor in made.items()}
        pool, widest = Pool(np.float32), whole(max(tensor.shape[-1] for tensor in made.values()))
        self.zeros, self.discard = pool.reserve(widest), pool.reserve(widest)
        self.slots = pool.reserve(_MOST_SLOTS * slot_size(_TILES_AT_ONCE * widest))
        self._copies = [pool.reserve(max(rooms.values())) for _ in range(3)]
        self.results = {key: pool.reserve(room) for key, room in rooms.items()}
        self.numbers = pool.joined()
        self._address = self.numbers.ctypes.data

    def array(self, start: int, shape: tuple[int, ...]) -> np.ndarray:
        return np.ndarray(shape, np.float32, self.numbers, 4 * start)

    def place_of(self, tensor: np.ndarray, copy: int = 0) -> Place:
        """Return where a batch lies, after putting it in the numbered `copy` if it is elsewhere."""
        start = (tensor.ctypes.data - self._address) // 4
        if not 0 <= start < len(self.numbers):
            inside = self.array(start := self._copies[copy], tensor.shape)
            inside[...], tensor = tensor, inside
        steps = zip(tensor.strides[:-1], tensor.shape, strict=False)
        return start, *(stride // 4 * (length > 1) for stride, length in steps)


class _Batch:
    """One direction of one convolution on one tape. Its `result` holds until it runs again."""

    def __init__(self, tape: Tape, step: Convolution, is_backward: bool) -> None:
        self._memory = memory = tape.kept(_Memory, lambda: _Memory(tape))
        source, target = (step, step.source) if is_backward else (step.source, step)
        self._depth, self._width = depth, width = source.shape[-1], whole(target.shape[-1])
        self._side = tiles.best_side(step.shape[:-1])
        self._floor = -np.inf if is_backward else step.floor
        shape = tape.positions, *step.shape[:-1], width
        self.result = memory.array(memory.results[step, is_backward], shape)[
            ..., : target.shape[-1]
        ]
        self._is_wanted = target in tape.learning
        transform = tiles.TRANSFORMS[self._side].kernel
        self._transform = np.kron(transform, transform).astype(np.float32)
        self._order = products.in_panels(np.arange(depth * width).reshape(1, depth, width))[0]
        # The weights are the bias, a matrix for each point, and going backwards their gradients.
        points = len(self._transform)
        self._weights = aligned_zeros(width * (1 + points * (depth + is_backward * whole(depth))))
        self._bias, *rest = np.split(self._weights, [width, width * (1 + points * depth)])
        self._matrices, self._gradients = (each.reshape(points, -1) for each in rest)
        self._codes: dict[tuple[Place, ...], tuple[np.ndarray, ...]] = {}

    def _code_for(self, places: tuple[Place, ...]) -> tuple[np.ndarray, ...]:
        """Write the instructions for a source, an addend and any partner at these places."""
        memory, side, code, points = self._memory, self._side, Code(), len(self._transform)
        cells = np.moveaxis(np.indices(self.result.shape[:-1]), 0, -1)
        target, source, addend, *partner = (
            start + cells @ steps for start, *steps in (memory.place_of(self.result), *places)
        )
        covers = {
            "sources": tiles.cover(source, side, 1, memory.zeros),
            "addends": tiles.cover(addend, side, 0, memory.zeros),
            "targets": tiles.cover(target, side, 0, memory.discard),
        }
        if partner:
            covers["partners"] = tiles.cover(partner[0], side, 0, memory.zeros)
        slot = slot_size(_TILES_AT_ONCE * whole(max(self._depth, self._width)))
        fields = {"depth": self._depth, "width": self._width, "slots": memory.slots, "slot": slot}
        to_points, to_cells, from_cells = winograd.TRANSFORM_KERNELS[side]
        for group in _groups(code, **covers):
            code.add(to_points, **fields | group)
            matrices = _products(fields | group, points)
            if partner:
                others = matrices | {"target": memory.slots + (points + 1) * slot}
                code.add(from_cells, **others)
                start = self._bias.size + self._matrices.size
                code.add(products.add_outer_products, factors=start, **others)
            if self._is_wanted:
                code.add(products.multiply_each, factors=self._bias.size, **matrices)
                code.add(to_cells, floor=self._floor, **fields | group)
        return code.arrays()

    def run(
        self,
        kernel: np.ndarray,
        bias: np.ndarray | float,
        source: np.ndarray,
        addend: np.ndarray | None,
        *partner: np.ndarray,
    ) -> None:
        """Work out the `result`; and with a `partner` of its shape, the `kernel_gradient`."""
        memory, panels = self._memory, padded(kernel).reshape(9, -1).take(self._order, 1)
        np.matmul(self._transform, panels, out=self._matrices)
        self._bias[: kernel.shape[-1]] = bias
        self._gradients.fill(0)
        added = (memory.zeros, 0, 0, 0) if addend is None else memory.place_of(addend, 1)
        places = memory.place_of(source), added, *(memory.place_of(each, 2) for each in partner)
        if places not in self._codes:
            self._codes[places] = self._code_for(places)
        kernels, instructions, tables = self._codes[places]
        run_code(kernels, instructions, tables, self._weights, memory.numbers)

    def kernel_gradient(self) -> np.ndarray:
        """Return the kernel's gradient of the sum of `partner * result`, as of the last run."""
        gradient = (self._transform.T @ self._gradients).reshape(3, 3, -1, self._width)
        return gradient[..., : self._depth, : self.result.shape[-1]]
