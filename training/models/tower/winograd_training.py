"""A 3x3 convolution over many positions, forwards and backwards, on Winograd's tiles.

Forwards, a patch d becomes V = B d B', each of its points is multiplied by a matrix, M = V U, and
the tile of outputs is A M A'. All three are linear, so the gradients go back through their
transposes: dM = A' dY A, then dU = V' dM and dV = dM U', and the patch gains B' dV B.

A few positions go at a time, so that a matrix is used often while it is in the cache. Each is
copied to a board whose extra row of zeros stands for the cells that are off it.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mcts.compiled.constant_matrices import two_sided_product
from mcts.compiled.jit import Array, called, generic, implement, inline, kernel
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
from training.models.tower.padding import aligned_zeros, slot_size
from training.models.tower.products import Product, multiply
from training.models.tower.tiles import TRANSFORMS, Transforms, best_side, cover

_TILES_AT_ONCE = 36


class Tiling(NamedTuple):
    """How tiles cover a board, with one thread's working memory."""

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


class SmallTiling(Tiling):
    """Tiles of 3x3. Each side has its class, so that kernels compile only for the side in use."""


class LargeTiling(Tiling):
    """Tiles of 4x4."""


_TILINGS = {3: SmallTiling, 4: LargeTiling}


def new_tiling(board_shape: tuple[int, ...], stride: int) -> Tiling:
    """Return the tiling for convolutions of up to `stride` channels, which are whole vectors."""
    side, cells = best_side(board_shape), math.prod(board_shape)
    places = stride * np.arange(cells).reshape(board_shape)
    patches, tiles = (
        np.array(cover(places, side, margin, cells * stride), np.uint32) for margin in (1, 0)
    )
    group = max(_TILES_AT_ONCE // len(patches), 1)
    slot = slot_size(group * len(patches) * stride)
    board, slots = slot_size((cells + 1) * stride), slot * patches.shape[1]
    starts, memory = (board, 2 * board, 2 * board + slots), aligned_zeros((2 * (board + slots),))
    return _TILINGS[side](patches, tiles, cells, stride, group, slot, *starts, memory)


class Tensor(NamedTuple):
    """A batch that is flat, by position, cell and channel. Its channels are whole vectors."""

    numbers: Array
    width: int
    # From one position to the next, and one cell to the next; 0 where all share their numbers.
    position_step: int
    cell_step: int


def _to_slots(matrix: np.ndarray) -> Callable[..., None]:
    """Make a pass that transforms each tile or patch of the board, and writes it to the slots."""
    product, taken = two_sided_product(matrix), matrix.shape[1] ** 2

    def to_slots(tiling: Tiling, places: Array, row: int, width: int) -> None:
        for tile in range(len(places)):
            for channel in range(0, width, LANES):
                points = product(gather(tiling.memory, places[tile], channel, taken))
                store_spaced(tiling.memory, row + tile * width + channel, tiling.slot, points)

    return to_slots


def _to_board(matrix: np.ndarray) -> Callable[..., None]:
    """Make a pass that transforms what is in the slots, and adds it to the written board."""
    product, taken, given = two_sided_product(matrix), matrix.shape[1] ** 2, len(matrix) ** 2

    def to_board(tiling: Tiling, places: Array, row: int, width: int) -> None:
        memory = tiling.memory
        for tile in range(len(places)):
            for channel in range(0, width, LANES):
                points = load_spaced(memory, row + tile * width + channel, tiling.slot, taken)
                shift = tiling.written + channel
                sums = product(points) + gather(memory, places[tile], shift, given)
                scatter(memory, places[tile], shift, sums)

    return to_board


def _for_each_side(make: Callable[[Transforms], Callable[..., None]]) -> Callable[..., None]:
    """Make a pass whose code is chosen by the class of its tiling."""

    @generic
    def transform(tiling: Tiling, places: Array, row: int, width: int) -> None:
        raise NotImplementedError

    for side, kind in _TILINGS.items():
        implement(transform, kind, make(TRANSFORMS[side]))
    return transform


_from_patches = _for_each_side(lambda each: _to_slots(each.patch))
_to_tiles = _for_each_side(lambda each: _to_board(each.output))
_from_tiles = _for_each_side(lambda each: _to_slots(each.output.T))
_to_patches = _for_each_side(lambda each: _to_board(each.patch.T))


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
    tiling: Tiling, outputs: Array, has_relu: bool, gradients: Tensor, position: int, total: Array
) -> None:
    """Take a position's `gradients` to before the ReLU, onto the board, and into their `total`."""
    for channel in range(0, gradients.width, LANES):
        sums = zeros(1)
        for cell in range(tiling.cells):
            place = position * gradients.position_step + cell * gradients.width + channel
            numbers = load(gradients.numbers, place)
            if has_relu:
                numbers = where_positive(load(outputs, place), numbers)
                store(gradients.numbers, place, numbers)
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
    gradients: Tensor,
    matrix_gradients: Array,
    bias_gradients: Array,
    reaches_inputs: bool,
    earlier: Tensor,
    input_gradients: Tensor,
    no_bias: Array,
) -> None:
    """Add to `matrix_gradients` and `bias_gradients`. If it `reaches_inputs`, write their gradient
    plus `earlier` to `input_gradients`. `transposed` is U', in panels."""
    (tiles, points), depth, width = tiling.patches.shape, inputs.width, gradients.width
    positions = len(gradients.numbers) // gradients.position_step
    for first in range(0, positions, tiling.group):
        count = min(tiling.group, positions - first)
        _transform_inputs(tiling, inputs, first, count)
        for index in range(count):
            _pass_relu(tiling, outputs, has_relu, gradients, first + index, bias_gradients)
            _from_tiles(tiling, tiling.tiles, tiling.outputs + index * tiles * width, width)
        for point in range(points):
            at, matrix, rows = point * tiling.slot, point * depth * width, count * tiles
            ins, outs = tiling.inputs + at, tiling.outputs + at
            forwards = Product(ins, depth, rows, depth, matrix, outs, width)
            _add_outer_products(tiling.memory, matrix_gradients, forwards)
            if reaches_inputs:
                backwards = Product(outs, width, rows, width, matrix, ins, depth)
                _multiply(tiling.memory, transposed, backwards)
        for index in range(count if reaches_inputs else 0):
            _fill_board(tiling, tiling.written, earlier, first + index)
            _to_patches(tiling, tiling.patches, tiling.inputs + index * tiles * depth, depth)
            _empty_board(tiling, input_gradients, first + index, no_bias, np.float32(-np.inf))
