"""The passes of a 3x3 convolution before and after its products. `tiles.py` has the algebra.

Between the passes the numbers lie in slots: a (tiles, channels) matrix for each point of a patch.
A point's product goes into the slot before its own, which was just read and is still in the cache.

For int16, both factors are scaled so that no product or sum can overflow. The patches' scale
follows the largest number of each position, so nothing is calibrated.
"""

from typing import Any

import numpy as np

from mcts.compiled.constant_matrices import two_sided_product
from mcts.compiled.jit import Array, Record, inline, kernel, signed
from mcts.compiled.pairs import as_floats, store_rounded
from mcts.compiled.vectors import (
    LANES,
    gather,
    load,
    load_spaced,
    maximum,
    minimum,
    scatter,
    store,
    store_spaced,
    zeros,
)
from training.models.tower.tiles import TRANSFORMS

_LARGEST = 2**15 - 2  # of a rounded number; one is spare for the errors of float32
_LARGEST_SUM = 2**16  # of the sizes of a column's weights: times _LARGEST, it fits in an int32
_TINY = 1e-20  # stands in for a scale of 0


def rounded(matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Round (points, depth, width) weights. Return them with each two rows paired up in one, and
    for each point and column what one unit of them stands for, in the order of use."""
    points, depth, width = matrices.shape
    sizes = np.abs(matrices)
    # Rounding may add up to a half to each weight.
    units = np.maximum(sizes.sum(axis=1) / (_LARGEST_SUM - depth), sizes.max(axis=1) / _LARGEST)
    whole = np.rint(matrices / (units[:, None] + _TINY))
    pairs = np.zeros((points, (depth + 1) // 2, width, 2), np.int16)
    pairs[..., 0], pairs[:, : depth // 2, :, 1] = whole[:, ::2], whole[:, 1::2]
    return pairs.view(np.float32)[..., 0], units.reshape(points, -1, LANES).swapaxes(0, 1)


@inline
def _largest_input(step: Record, memory: Array) -> float:
    """Return the largest size of a number that a convolution reads. It writes on the slots."""
    for channel in range(0, step.depth, LANES):
        high = low = zeros(1)
        for cell in range(step.count):
            numbers = load(memory, step.source + cell * step.stride + channel)
            high, low = maximum(high, numbers), minimum(low, numbers)
        store(memory, step.slots + channel, maximum(high, 0 - low))
    largest, sizes = np.float32(_TINY), memory[step.slots :]
    for channel in range(step.depth):  # which leaves out the spare lanes
        largest = max(largest, sizes[channel])
    return float(largest)


def _kernels_for(side: int) -> tuple[Any, ...]:
    points, cells = (side + 2) ** 2, side**2
    patch_product = two_sided_product(TRANSFORMS[side].patch)
    output_product = two_sided_product(TRANSFORMS[side].output)
    transposed_product = two_sided_product(TRANSFORMS[side].output.T)
    gain = abs(TRANSFORMS[side].patch).sum(axis=1).max() ** 2  # the most by which a number can grow

    def to_points(step: Record, tables: Array, weights: Array, memory: Array) -> None:
        """Transform each patch into the slots, and note what one unit there stands for."""
        slot, is_rounded, depth = signed(step.slot), step.is_rounded, signed(step.depth)
        unit = _largest_input(step, memory) * gain / _LARGEST if is_rounded else 1.0
        stride = depth + -depth % LANES >> is_rounded
        if is_rounded:
            memory[step.unit] = unit
        for tile in range(step.rows):
            sources, row = tables[step.sources + tile * points :], step.slots + slot + tile * stride
            if is_rounded:
                for channel in range(0, depth, LANES):
                    patch = patch_product(gather(memory, sources, channel, points))
                    store_rounded(memory, row + channel // 2, slot, patch * (1 / unit))
            else:
                for channel in range(0, depth, LANES):
                    patch = patch_product(gather(memory, sources, channel, points))
                    store_spaced(memory, row + channel, slot, patch)

    def to_cells(step: Record, tables: Array, weights: Array, memory: Array) -> None:
        """Transform the products into each tile's cells, with their bias, addend and ReLU."""
        slot, floor, is_rounded = signed(step.slot), step.floor, step.is_rounded
        unit = memory[step.unit] if is_rounded else np.float32(1)
        for tile in range(step.rows):
            addends = tables[step.addends + tile * cells :]
            targets = tables[step.targets + tile * cells :]
            row = step.slots + tile * step.width
            for channel in range(0, step.width, LANES):
                products = load_spaced(memory, row + channel, slot, points)
                if is_rounded:
                    units = load_spaced(weights, step.units + channel * points, LANES, points)
                    sums = output_product(as_floats(products) * units)
                else:
                    sums = output_product(products)
                sums = sums * unit + load(weights, step.bias + channel)
                sums = sums + gather(memory, addends, channel, cells)
                scatter(memory, targets, channel, maximum(sums, floor))

    def from_cells(step: Record, tables: Array, weights: Array, memory: Array) -> None:
        """Take the gradients of each tile's cells back to its products, in the target's slots."""
        for tile in range(step.rows):
            partners, row = tables[step.partners + tile * cells :], step.target + tile * step.width
            for channel in range(0, step.width, LANES):
                gradients = transposed_product(gather(memory, partners, channel, cells))
                store_spaced(memory, row + channel, signed(step.slot), gradients)

    functions = to_points, to_cells, from_cells
    for function in functions:  # the cache and the linker know a kernel by its name
        function.__name__ = function.__qualname__ = f"{function.__name__}_{side}x{side}"
    return tuple(map(kernel, functions))


TRANSFORM_KERNELS = {side: _kernels_for(side) for side in TRANSFORMS}
