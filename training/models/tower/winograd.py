"""A 3x3 convolution in three passes, with its bias, residual and ReLU. `tiles.py` has the algebra.

Between the passes the numbers lie in slots: a (tiles, channels) matrix for each point of a patch.
A point's product goes into the slot before its own, which was just read and is still in the cache.
"""

from collections.abc import Callable

from mcts.compiled.constant_matrices import two_sided_product
from mcts.compiled.jit import Array, Record, inline, signed
from mcts.compiled.pairs import as_floats, store_rounded
from mcts.compiled.vectors import (
    LANES,
    gather,
    load,
    load_spaced,
    maximum,
    scatter,
    store_spaced,
)
from training.models.tower.products import Product, multiply, multiply_pairs
from training.models.tower.rounding import LARGEST, largest_input
from training.models.tower.tiles import TRANSFORMS


def _transforms_of(side: int) -> tuple[Callable[..., float], Callable[..., None]]:
    points, cells = (side + 2) ** 2, side**2
    to_points = two_sided_product(TRANSFORMS[side].patch)
    to_cells = two_sided_product(TRANSFORMS[side].output)
    gain = abs(TRANSFORMS[side].patch).sum(axis=1).max() ** 2  # the most by which a number can grow

    @inline
    def transform_patches(step: Record, tables: Array, memory: Array, stride: int) -> float:
        """Return what one unit of the transformed patches stands for."""
        slot, is_rounded = signed(step.slot), step.is_rounded
        unit = largest_input(step, memory) * gain / LARGEST if is_rounded else 1.0
        for tile in range(step.rows):
            sources, row = tables[step.sources + tile * points :], step.slots + slot + tile * stride
            if is_rounded:
                for channel in range(0, step.depth, LANES):
                    patch = to_points(gather(memory, sources, channel, points))
                    store_rounded(memory, row + channel // 2, slot, patch * (1 / unit))
            else:
                for channel in range(0, step.depth, LANES):
                    patch = to_points(gather(memory, sources, channel, points))
                    store_spaced(memory, row + channel, slot, patch)
        return unit

    @inline
    def transform_products(
        step: Record, tables: Array, weights: Array, memory: Array, unit: float
    ) -> None:
        slot, floor, is_rounded = signed(step.slot), step.floor, step.is_rounded
        for tile in range(step.rows):
            addends = tables[step.addends + tile * cells :]
            targets = tables[step.targets + tile * cells :]
            row = step.slots + tile * step.width
            for channel in range(0, step.width, LANES):
                products = load_spaced(memory, row + channel, slot, points)
                if is_rounded:
                    units = load_spaced(weights, step.units + channel * points, LANES, points)
                    sums = to_cells(as_floats(products) * units)
                else:
                    sums = to_cells(products)
                sums = sums * unit + load(weights, step.bias + channel)
                sums = sums + gather(memory, addends, channel, cells)
                scatter(memory, targets, channel, maximum(sums, floor))

    return transform_patches, transform_products


_small_patches, _small_products = _transforms_of(3)
_large_patches, _large_products = _transforms_of(4)


@inline
def convolve(step: Record, tables: Array, weights: Array, memory: Array) -> None:
    tiles, depth, width = signed(step.rows), signed(step.depth), signed(step.width)
    stride = depth + -depth % LANES
    if step.is_rounded:
        stride, depth = stride // 2, (depth + 1) // 2
    if step.tile == 3:
        unit = _small_patches(step, tables, memory, stride)
    else:
        unit = _large_patches(step, tables, memory, stride)
    for point in range((step.tile + 2) ** 2):
        target, matrix = step.slots + point * step.slot, step.factors + point * depth * width
        product = Product(target + step.slot, stride, tiles, depth, matrix, target, width)
        if step.is_rounded:
            multiply_pairs(memory, weights, product)
        else:
            multiply(memory, weights, product)
    if step.tile == 3:
        _small_products(step, tables, weights, memory, unit)
    else:
        _large_products(step, tables, weights, memory, unit)
