"""Matrix products, in blocks whose sums stay in registers. A tower spends most of its time here."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mcts.compiled.jit import Array, inline
from mcts.compiled.pairs import add_pair_products
from mcts.compiled.vectors import (
    LANES,
    REGISTERS,
    Vectors,
    broadcast_spaced,
    load,
    store_spaced,
    zeros,
)

_PANEL = 2 * LANES  # the columns of a block; a matrix may end in half a panel
# A block needs three registers a row: two for sums and one for the number that they take in.
_TALL = 9 if REGISTERS == 32 else 5
_SHORT = 4


class Product(NamedTuple):
    """A (rows, depth) matrix in memory, times a (depth, width) matrix of weights."""

    source: int
    stride: int  # from one of the source's rows to the next
    rows: int
    depth: int
    matrix: int
    target: int
    width: int


def in_panels(matrices: np.ndarray) -> np.ndarray:
    """Put (count, depth, width) weights in the order in which `multiply` reads them."""
    panels = np.split(matrices, range(_PANEL, matrices.shape[-1], _PANEL), axis=-1)
    return np.hstack([panel.reshape(len(matrices), -1) for panel in panels])


def _block_of(height: int, add_products: Callable[..., Vectors]) -> Callable[..., None]:
    @inline
    def block(memory: Array, weights: Array, product: Product, row: int, column: int) -> None:
        source, stride, _, depth, matrix, target, width = product
        source, panel = source + row * stride, matrix + column * depth
        target = target + row * width + column
        left = right = zeros(height)
        if column + _PANEL <= width:
            for channel in range(depth):
                numbers = broadcast_spaced(memory, source + channel, stride, height)
                left = add_products(left, numbers, load(weights, panel + channel * _PANEL))
                right = add_products(
                    right, numbers, load(weights, panel + channel * _PANEL + LANES)
                )
            store_spaced(memory, target + LANES, width, right)
        else:
            for channel in range(depth):
                numbers = broadcast_spaced(memory, source + channel, stride, height)
                left = add_products(left, numbers, load(weights, panel + channel * LANES))
        store_spaced(memory, target, width, left)

    return block


def _multiplier(add_products: Callable[..., Vectors]) -> Callable[..., None]:
    tall, short, single = (_block_of(height, add_products) for height in (_TALL, _SHORT, 1))

    @inline
    def multiply(memory: Array, weights: Array, product: Product) -> None:
        for column in range(0, product.width, _PANEL):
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
multiply_pairs = _multiplier(add_pair_products)  # its depth and stride count pairs of int16
