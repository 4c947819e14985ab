"""A 3x3 convolution in three passes, with its bias, residual and ReLU. `tiles.py` has the algebra.

Between the passes the numbers lie in slots: a (tiles, channels) matrix for each point of a patch.
A point's product goes into the slot before its own, which was just read and is still in the cache.
"""

from collections.abc import Callable

from mcts.compiled.jit import Array, Record, called, inline, signed
from mcts.compiled.vectors import (
    LANES,
    gather,
    load,
    load_spaced,
    maximum,
    scatter,
    store_spaced,
    two_sided_product,
)
from training.models.tower.products import multiply
from training.models.tower.tiles import TRANSFORMS


def _passes_of(side: int) -> tuple[Callable[..., None], Callable[..., None]]:
    points, cells = (side + 2) ** 2, side**2
    to_points = two_sided_product(TRANSFORMS[side].patch)
    to_cells = two_sided_product(TRANSFORMS[side].output)

    @inline
    def transform_patches(step: Record, tables: Array, memory: Array, stride: int) -> None:
        slot = signed(step.slot)
        for tile in range(step.rows):
            sources, row = tables[step.sources + tile * points :], step.slots + slot + tile * stride
            for channel in range(0, stride, LANES):
                patch = gather(memory, sources, channel, points)
                store_spaced(memory, row + channel, slot, to_points(patch))

    @inline
    def transform_products(step: Record, tables: Array, weights: Array, memory: Array) -> None:
        for tile in range(step.rows):
            addends = tables[step.addends + tile * cells :]
            targets = tables[step.targets + tile * cells :]
            row = step.slots + tile * step.width
            for channel in range(0, step.width, LANES):
                sums = to_cells(load_spaced(memory, row + channel, step.slot, points))
                sums = sums + load(weights, step.bias + channel)
                sums = sums + gather(memory, addends, channel, cells)
                scatter(memory, targets, channel, maximum(sums, step.floor))

    return transform_patches, transform_products


_small_patches, _small_products = _passes_of(3)
_large_patches, _large_products = _passes_of(4)


@inline
def convolve(step: Record, tables: Array, weights: Array, memory: Array) -> None:
    tiles, depth, width = signed(step.rows), signed(step.depth), signed(step.width)
    stride = depth + -depth % LANES
    if step.tile == 3:
        _small_patches(step, tables, memory, stride)
    else:
        _large_patches(step, tables, memory, stride)
    for point in range((step.tile + 2) ** 2):
        target, matrix = step.slots + point * step.slot, step.factors + point * depth * width
        multiply(memory, target + step.slot, stride, tiles, depth, weights, matrix, target, width)
    if step.tile == 3:
        _small_products(step, tables, weights, memory)
    else:
        _large_products(step, tables, weights, memory)
