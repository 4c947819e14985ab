"""Matrix products, in blocks whose sums stay in registers. Networks spend most time here."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

from mcts.compiled.jit import Array, Record, inline, kernel, signed, unsigned
from mcts.compiled.pairs import add_pair_products
from mcts.compiled.raw_memory import data_of
from mcts.compiled.vectors import (
    LANES,
    REGISTERS,
    Vectors,
    broadcast_spaced,
    load,
    load_spaced,
    store_spaced,
    zeros,
)

PANEL = 2 * LANES  # the columns of a block; a matrix may end in half a panel
# A block needs three registers a row: two for sums and one for the number that they take in.
_TALL = 9 if REGISTERS == 32 else 5
_SHORT = 4
_AHEAD = 512  # weights are asked for so far ahead, since those of a network outgrow the cache
_ROW_VECTORS = 4  # the sums that a single row keeps going, so that none waits for the last
ROW_PANEL = _ROW_VECTORS * LANES


class Product(NamedTuple):
    """A (rows, depth) matrix in memory, times a (depth, width) matrix of weights."""

    source: int
    stride: int  # from one of the source's rows to the next
    rows: int
    depth: int
    matrix: int
    target: int
    width: int


def in_panels(matrices: np.ndarray, columns: int = PANEL) -> np.ndarray:
    """Put (count, depth, width) weights in the order in which a product reads them."""
    panels = np.split(matrices, range(columns, matrices.shape[-1], columns), axis=-1)
    return np.hstack([panel.reshape(len(matrices), -1) for panel in panels])


@intrinsic
def _prefetch(typing: Any, array: Any, start: Any) -> Any:
    """Ask for the cache line of `array[start]`, which may lie past the end, without waiting."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place = builder.gep(data_of(context, builder, array, values[0]), [values[1]])
        number = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [place.type, number, number, number])
        function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(function, [place, number(0), number(3), number(1)])  # to read, keep, as data
        return context.get_dummy_value()

    return types.none(array, types.int64), build


def _block_of(height: int, add_products: Callable[..., Vectors]) -> Callable[..., None]:
    @inline
    def block(memory: Array, weights: Array, product: Product, row: int, column: int) -> None:
        source, stride, _, depth, matrix, target, width = product
        source, panel = source + row * stride, matrix + column * depth
        target = target + row * width + column
        left = right = zeros(height)
        if column + PANEL <= width:
            for channel in range(depth):
                numbers = broadcast_spaced(memory, source + channel, stride, height)
                _prefetch(weights, panel + channel * PANEL + _AHEAD)
                _prefetch(weights, panel + channel * PANEL + _AHEAD + LANES)
                left = add_products(left, numbers, load(weights, panel + channel * PANEL))
                right = add_products(right, numbers, load(weights, panel + channel * PANEL + LANES))
            store_spaced(memory, target + LANES, width, right)
        else:
            for channel in range(depth):
                numbers = broadcast_spaced(memory, source + channel, stride, height)
                _prefetch(weights, panel + channel * LANES + _AHEAD)
                left = add_products(left, numbers, load(weights, panel + channel * LANES))
        store_spaced(memory, target, width, left)

    return block


def _multiplier(add_products: Callable[..., Vectors]) -> Callable[..., None]:
    tall, short, single = (_block_of(height, add_products) for height in (_TALL, _SHORT, 1))

    @inline
    def multiply(memory: Array, weights: Array, product: Product) -> None:
        for column in range(0, product.width, PANEL):
            row = 0
            while row < product.rows:
                left = product.rows - row
                if left >= _TALL and (left % _SHORT or left >= _TALL * _SHORT):
                    tall(memory, weights, product, row, column)
                    row += _TALL
                elif left >= _SHORT:
                    short(memory, weights, product, row, column)
                    row += _SHORT
                else:
                    single(memory, weights, product, row, column)
                    row += 1

    return multiply


@inline
def _add_products(sums: Vectors, numbers: Vectors, weights: Vectors) -> Vectors:
    return sums + numbers * weights


multiply = _multiplier(_add_products)
_multiply_pairs = _multiplier(add_pair_products)


@inline
def _product(step: Record, index: int) -> Product:
    """Return one of an instruction's products, whose sources and targets are a `slot` apart."""
    rows, depth, width = signed(step.rows), signed(step.depth), signed(step.width)
    source, target = step.source + index * step.slot, step.target + index * step.slot
    matrix = step.factors + index * depth * width
    return Product(source, signed(step.stride), rows, depth, matrix, target, width)


@kernel
def multiply_each(step: Record, tables: Array, weights: Array, memory: Array) -> None:
    for index in range(step.count):
        multiply(memory, weights, _product(step, index))


@kernel
def multiply_each_in_pairs(step: Record, tables: Array, weights: Array, memory: Array) -> None:
    """Multiply int16 matrices into int32. The instruction's depth and stride count pairs."""
    for index in range(step.count):
        _multiply_pairs(memory, weights, _product(step, index))


@kernel
def add_outer_products(step: Record, tables: Array, weights: Array, memory: Array) -> None:
    """Add each source's transpose times its target to a (stride, width) matrix in the weights."""
    for index in range(step.count):
        source, stride, rows, _, _, target, width = _product(step, index)
        for channel in range(0, stride, LANES):
            for column in range(0, width, LANES):
                start = step.factors + (index * stride + channel) * width + column
                block = load_spaced(weights, start, width, LANES)
                for row in range(rows):
                    numbers = broadcast_spaced(memory, source + row * stride + channel, 1, LANES)
                    block = block + numbers * load(memory, target + row * width + column)
                store_spaced(weights, start, width, block)


@kernel
def multiply_row(step: Record, tables: Array, weights: Array, memory: Array) -> None:
    """Multiply a single row. That mostly waits for the weights, so it skips those of inputs of 0.

    It lists the other inputs' channels first, since a jump for each would be mispredicted.
    """
    source, listed, count = signed(step.source), signed(step.slots), 0
    for channel in range(step.depth):
        memory[unsigned(listed + count)] = channel
        count += memory[unsigned(source + channel)] != 0
    for column in range(0, step.width, ROW_PANEL):
        sums, panel = zeros(_ROW_VECTORS), step.factors + column * step.depth
        for index in range(count):
            channel = signed(memory[unsigned(listed + index)])
            factors = load_spaced(weights, panel + channel * ROW_PANEL, LANES, _ROW_VECTORS)
            sums = sums + factors * memory[unsigned(source + channel)]
        store_spaced(memory, step.target + column, LANES, sums)
