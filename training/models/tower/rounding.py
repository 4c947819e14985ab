"""Scales a convolution's factors into int16, so that no product or sum can overflow.

The patches' scale follows the largest number of each position, so nothing is calibrated.
"""

import numpy as np

from mcts.compiled.jit import Array, Record, inline
from mcts.compiled.vectors import LANES, load, maximum, minimum, store, zeros

LARGEST = 2**15 - 2  # of a rounded number; one is spare for the errors of float32
_LARGEST_SUM = 2**16  # of the sizes of a column's weights: times LARGEST, it fits in an int32
_TINY = 1e-20  # stands in for a scale of 0


def rounded(matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Round (points, depth, width) weights. Return them with each two rows paired up in one, and
    for each point and column what one unit of them stands for."""
    points, depth, width = matrices.shape
    sizes = np.abs(matrices)
    # Rounding may add up to a half to each weight.
    units = np.maximum(sizes.sum(axis=1) / (_LARGEST_SUM - depth), sizes.max(axis=1) / LARGEST)
    whole = np.rint(matrices / (units[:, None] + _TINY))
    pairs = np.zeros((points, (depth + 1) // 2, width, 2), np.int16)
    pairs[..., 0], pairs[:, : depth // 2, :, 1] = whole[:, ::2], whole[:, 1::2]
    return pairs.view(np.float32)[..., 0], units


@inline
def largest_input(step: Record, memory: Array) -> float:
    """Return the largest size of a number that a convolution reads. It writes on the slots."""
    for channel in range(0, step.depth, LANES):
        high = low = zeros(1)
        for cell in range(step.cells):
            numbers = load(memory, step.source + cell * step.stride + channel)
            high, low = maximum(high, numbers), minimum(low, numbers)
        store(memory, step.slots + channel, maximum(high, 0 - low))
    largest, sizes = np.float32(_TINY), memory[step.slots :]
    for channel in range(step.depth):  # which leaves out the spare lanes
        largest = max(largest, sizes[channel])
    return float(largest)
