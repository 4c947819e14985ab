"""A 3x3 convolution over many positions, forwards and backwards, on Winograd's tiles.

Forwards, a patch d becomes V = B d B', each of its points is multiplied by a matrix, M = V U, and
the tile of outputs is A M A'. All three are linear, so the gradients go back through their
transposes: dM = A' dY A, then dU = V' dM and dV = dM U', and the patch gains B' dV B.

A few positions go at a time, so that a matrix is used often while it is in the cache. Each is
copied to a board whose extra row of zeros stands for the cells that are off it.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mcts.compiled.constant_matrices import two_sided_product
from mcts.compiled.jit import Array, called, inline, kernel
from mcts.compiled.vectors import (
    LANES,
    broadcast_spaced,
    gather,
    load,
    load_spaced,
    maximum,
    scatter,
    store,
    store_spaced,
    where_positive,
    zeros,
)
from training.models.tower.products import Product, multiply
from training.models.tower.tiles import TRANSFORMS


class Tiling(NamedTuple):
    """A tensor is flat, by position, cell and channel, and its channels are whole vectors."""

    side: int  # of a tile
    patches: Array  # (tiles, points): where each cell of a patch starts on a board
    tiles: Array  # (tiles, side * side): likewise
    cells: int
    stride: int  # from one cell of a board to the next
    group: int  # the positions that go at a time
    slot: int  # the room for one point of all their tiles
    # Where these start in `memory`. The board that is read is at 0.
    written: int  # a board, whose extra row takes what falls off it
    inputs: int  # slots, for V
    outputs: int  # slots, for M
    memory: Array


class Tensor(NamedTuple):
    numbers: Array
    width: int
    # From one position to the next, and one cell to the next; 0 where all share their numbers.
    position_step: int
    cell_step: int


def _transform(matrices: dict[int, np.ndarray], is_to_slots: bool) -> Callable[..., None]:
    """Make a pass over a board's tiles or patches, from it to the slots or adding back to it."""

    def for_side(matrix: np.ndarray) -> Callable[..., None]:
        product, taken, given = two_sided_product(matrix), matrix.shape[1] ** 2, len(matrix) ** 2

        @inline
        def to_slots(tiling: Tiling, places: Array, row: int, width: int) -> None:
            for tile in range(len(places)):
                for channel in range(0, width, LANES):
                    points = product(gather(tiling.memory, places[tile], channel, taken))
                    store_spaced(tiling.memory, row + tile * width + channel, tiling.slot, points)

        @inline
        def to_board(tiling: Tiling, places: Array, row: int, width: int) -> None:
            memory = tiling.memory
            for tile in range(len(places)):
                for channel in range(0, width, LANES):
                    points = load_spaced(memory, row + tile * width + channel, tiling.slot, taken)
                    shift = tiling.written + channel
                    sums = product(points) + gather(memory, places[tile], shift, given)
                    scatter(memory, places[tile], shift, sums)

        return to_slots if is_to_slots else to_board

    small, large = for_side(matrices[3]), for_side(matrices[4])

    @called
    def transform(tiling: Tiling, places: Array, row: int, width: int) -> None:
        if tiling.side == 3:
            small(tiling, places, row, width)
        else:
            large(tiling, places, row, width)

    return transform


_from_patches = _transform({side: each.patch for side, each in TRANSFORMS.items()}, True)
_to_tiles = _transform({side: each.output for side, each in TRANSFORMS.items()}, False)
_from_tiles = _transform({side: each.output.T for side, each in TRANSFORMS.items()}, True)
_to_patches = _transform({side: each.patch.T for side, each in TRANSFORMS.items()}, False)


@called
def _multiply(memory: Array, weights: Array, product: Product) -> None:
    multiply(memory, weights, product)


@called
def _fill_board(tiling: Tiling, board: int, source: Tensor, position: int) -> None:
    for channel in range(0, source.width, LANES):
        start = position * source.position_step + channel
        for cell in range(tiling.cells):
            numbers = load(source.numbers, start + cell * source.cell_step)
            store(tiling.memory, board + cell * tiling.stride + channel, numbers)


@inline
def _empty_board(
    tiling: Tiling, target: Tensor, position: int, bias: Array, floor: np.float32
) -> None:
    for channel in range(0, target.width, LANES):
        start, shift = position * target.position_step + channel, load(bias, channel)
        for cell in range(tiling.cells):
            numbers = load(tiling.memory, tiling.written + cell * tiling.stride + channel)
            store(target.numbers, start + cell * target.width, maximum(numbers + shift, floor))


@inline
def _transform_inputs(tiling: Tiling, inputs: Tensor, first: int, count: int) -> None:
    for index in range(count):
        _fill_board(tiling, 0, inputs, first + index)
        row = tiling.inputs + index * len(tiling.tiles) * inputs.width
        _from_patches(tiling, tiling.patches, row, inputs.width)


@kernel
def forward(
    tiling: Tiling,
    inputs: Tensor,
    matrices: Array,
    bias: Array,
    addend: Tensor,
    floor: np.float32,
    outputs: Tensor,
) -> None:
    """Write `maximum(convolution + bias + addend, floor)`. The `matrices` are U, in panels."""
    (tiles, points), depth, width = tiling.patches.shape, inputs.width, outputs.width
    positions = len(outputs.numbers) // outputs.position_step
    for first in range(0, positions, tiling.group):
        count = min(tiling.group, positions - first)
        _transform_inputs(tiling, inputs, first, count)
        for point in range(points):
            at, matrix = point * tiling.slot, point * depth * width
            source, target = tiling.inputs + at, tiling.outputs + at
            product = Product(source, depth, count * tiles, depth, matrix, target, width)
            _multiply(tiling.memory, matrices, product)
        for index in range(count):
            _fill_board(tiling, tiling.written, addend, first + index)
            _to_tiles(tiling, tiling.tiles, tiling.outputs + index * tiles * width, width)
            _empty_board(tiling, outputs, first + index, bias, floor)


@inline
def _pass_relu(
    tiling: Tiling, outputs: Array, has_relu: bool, slopes: Tensor, position: int, total: Array
) -> None:
    """Take one position's `slopes` to before the ReLU, onto the board, and into their `total`."""
    for channel in range(0, slopes.width, LANES):
        sums = zeros(1)
        for cell in range(tiling.cells):
            place = position * slopes.position_step + cell * slopes.width + channel
            numbers = load(slopes.numbers, place)
            if has_relu:
                numbers = where_positive(load(outputs, place), numbers)
                store(slopes.numbers, place, numbers)
            store(tiling.memory, cell * tiling.stride + channel, numbers)
            sums = sums + numbers
        store(total, channel, load(total, channel) + sums)


@inline
def _add_outer_products(memory: Array, sums: Array, product: Product) -> None:
    """Add V' dM to a matrix in `sums`, where V is the product's source and dM its target."""
    source, _, rows, depth, matrix, target, width = product
    for channel in range(0, depth, LANES):
        for column in range(0, width, LANES):
            start = matrix + channel * width + column
            block = load_spaced(sums, start, width, LANES)
            for row in range(rows):
                numbers = broadcast_spaced(memory, source + row * depth + channel, 1, LANES)
                block = block + numbers * load(memory, target + row * width + column)
            store_spaced(sums, start, width, block)


@kernel
def backward(
    tiling: Tiling,
    inputs: Tensor,
    transposed: Array,
    outputs: Array,
    has_relu: bool,
    slopes: Tensor,
    matrix_slopes: Array,
    bias_slopes: Array,
    earlier: Tensor,
    input_slopes: Tensor,
    no_bias: Array,
) -> None:
    """Add to `matrix_slopes` and `bias_slopes`, and write `earlier` plus the inputs' gradient to
    `input_slopes`, unless that is empty. `transposed` is U', in panels."""
    (tiles, points), depth, width = tiling.patches.shape, inputs.width, slopes.width
    positions = len(slopes.numbers) // slopes.position_step
    is_wanted = len(input_slopes.numbers) > 0
    for first in range(0, positions, tiling.group):
        count = min(tiling.group, positions - first)
        _transform_inputs(tiling, inputs, first, count)
        for index in range(count):
            _pass_relu(tiling, outputs, has_relu, slopes, first + index, bias_slopes)
            _from_tiles(tiling, tiling.tiles, tiling.outputs + index * tiles * width, width)
        for point in range(points):
            at, matrix, rows = point * tiling.slot, point * depth * width, count * tiles
            ins, outs = tiling.inputs + at, tiling.outputs + at
            forwards = Product(ins, depth, rows, depth, matrix, outs, width)
            _add_outer_products(tiling.memory, matrix_slopes, forwards)
            if is_wanted:
                backwards = Product(outs, width, rows, width, matrix, ins, depth)
                _multiply(tiling.memory, transposed, backwards)
        for index in range(count if is_wanted else 0):
            _fill_board(tiling, tiling.written, earlier, first + index)
            _to_patches(tiling, tiling.patches, tiling.inputs + index * tiles * depth, depth)
            _empty_board(tiling, input_slopes, first + index, no_bias, np.float32(-np.inf))
