"""Matrix products, in blocks whose sums stay in registers. A tower spends most of its time here."""

from collections.abc import Callable

import numpy as np

from mcts.compiled.jit import Array, called, inline
from mcts.compiled.vectors import (
    LANES,
    REGISTERS,
    broadcast_spaced,
    load,
    prefetch,
    store_spaced,
    zeros,
)

_PANEL = 2 * LANES  # the columns of a block; a matrix may end in half a panel
# A block needs three registers a row: two for sums and one for the number that they take in.
_TALL = 9 if REGISTERS == 32 else 5
_SHORT = 4
_AHEAD = 1024  # weights are asked for this early, since a tower's overflow the nearer caches


def in_panels(matrices: np.ndarray) -> np.ndarray:
    """Put (count, depth, width) weights in the order in which `multiply` reads them."""
    panels = np.split(matrices, range(_PANEL, matrices.shape[-1], _PANEL), axis=-1)
    return np.hstack([panel.reshape(len(matrices), -1) for panel in panels])


def _block_of(height: int) -> Callable[..., None]:
    @inline
    def block(
        memory: Array,
        source: int,
        stride: int,
        depth: int,
        weights: Array,
        panel: int,
        target: int,
        width: int,
        is_whole: bool,
    ) -> None:
        left = right = zeros(height)
        if is_whole:
            for channel in range(depth):
                numbers = broadcast_spaced(memory, source + channel, stride, height)
                row = panel + channel * _PANEL
                prefetch(weights, row + _AHEAD)
                if LANES == 16:
                    prefetch(weights, row + _AHEAD + LANES)
                left = left + numbers * load(weights, row)
                right = right + numbers * load(weights, row + LANES)
            store_spaced(memory, target + LANES, width, right)
        else:
            for channel in range(depth):
                numbers = broadcast_spaced(memory, source + channel, stride, height)
                left = left + numbers * load(weights, panel + channel * LANES)
        store_spaced(memory, target, width, left)

    return block


_tall_block, _short_block, _single_row = map(_block_of, (_TALL, _SHORT, 1))


@called
def multiply(
    memory: Array,
    source: int,
    stride: int,
    rows: int,
    depth: int,
    weights: Array,
    matrix: int,
    target: int,
    width: int,
) -> None:
    """Write the product of the (rows, depth) at `source` and the (depth, width) at `matrix`."""
    for column in range(0, width, _PANEL):
        panel, is_whole, row = matrix + column * depth, column + _PANEL <= width, 0
        while row < rows:
            left, start, end = rows - row, source + row * stride, target + row * width + column
            if left >= _TALL and (left % _SHORT or left >= _TALL * _SHORT):
                _tall_block(memory, start, stride, depth, weights, panel, end, width, is_whole)
                row += _TALL
            elif left >= _SHORT:
                _short_block(memory, start, stride, depth, weights, panel, end, width, is_whole)
                row += _SHORT
            else:
                _single_row(memory, start, stride, depth, weights, panel, end, width, is_whole)
                row += 1
