"""A 3x3 convolution of a batch and its gradients, as NumPy arrays meet `winograd.py`."""

import functools
import math

import numpy as np

from training.fitting.gradients import winograd
from training.fitting.gradients.winograd import Tensor, Tiling
from training.models.tower import tiles
from training.models.tower.padding import aligned_zeros, padded, slot_size, whole
from training.models.tower.products import in_panels

_TILES_AT_ONCE = 36


def new_tiling(board_shape: tuple[int, ...], widest: int) -> Tiling:
    """Return working memory for one thread's convolutions of up to `widest` channels."""
    side, cells, stride = tiles.best_side(board_shape), math.prod(board_shape), whole(widest)
    places = stride * np.arange(cells).reshape(board_shape)
    patches, covering = (
        np.array(tiles.cover(places, side, margin, cells * stride), np.uint32) for margin in (1, 0)
    )
    group = max(_TILES_AT_ONCE // len(patches), 1)
    slot = slot_size(group * len(patches) * stride)
    board, slots = slot_size((cells + 1) * stride), slot * patches.shape[1]
    starts, memory = (board, 2 * board, 2 * board + slots), aligned_zeros(2 * board + 2 * slots)
    return Tiling(side, patches, covering, cells, stride, group, slot, *starts, memory)


@functools.cache
def _panel_orders(depth: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the order in which a product reads a matrix's numbers, and its transpose's."""
    numbers = np.arange(depth * width).reshape(1, depth, width)
    return in_panels(numbers)[0], in_panels(numbers.swapaxes(1, 2))[0]


class Convolution:
    """One layer, for batches of one size. What it returns holds until it is called again."""

    def __init__(self, tiling: Tiling, positions: int, depth: int, width: int) -> None:
        self._tiling, self._positions, self._shape = tiling, positions, (depth, width)
        depth, width = whole(depth), whole(width)
        transform = tiles.TRANSFORMS[tiling.side].kernel
        self._transform = np.kron(transform, transform).astype(np.float32)
        self._matrices, self._matrix_slopes = (
            aligned_zeros(len(self._transform) * depth * width).reshape(-1, depth * width)
            for _ in range(2)
        )
        self._outputs = aligned_zeros(positions * tiling.cells * width)
        self._input_slopes = aligned_zeros(positions * tiling.cells * depth)
        self._zeros = np.zeros(max(depth, width), np.float32)

    def _tensor(self, numbers: np.ndarray | None, channels: int) -> Tensor:
        """`numbers` have a row for each cell or for each position. None stands for zeros."""
        width = whole(channels)
        if numbers is None:
            return Tensor(self._zeros, width, 0, 0)
        flat = padded(numbers.reshape(-1, numbers.shape[-1] if numbers.ndim > 1 else width)).ravel()
        step = len(flat) // self._positions
        return Tensor(flat, width, step, width if step > width else 0)

    def _panels(self, order: np.ndarray) -> np.ndarray:
        return np.matmul(self._transform, self._kernel.take(order, 1), out=self._matrices).ravel()

    def forward(
        self,
        inputs: np.ndarray,
        kernel: np.ndarray,
        bias: np.ndarray,
        addend: np.ndarray | None,
        has_relu: bool,
    ) -> np.ndarray:
        depth, width = self._shape
        self._kernel = np.zeros((9, whole(depth) * whole(width)), np.float32)
        self._kernel.reshape(3, 3, -1, whole(width))[..., :depth, :width] = kernel
        self._inputs, self._has_relu = self._tensor(inputs, depth), has_relu
        winograd.forward(
            self._tiling,
            self._inputs,
            self._panels(_panel_orders(whole(depth), whole(width))[0]),
            padded(bias),
            self._tensor(addend, width),
            np.float32(0 if has_relu else -np.inf),
            self._tensor(self._outputs, width),
        )
        return self._outputs.reshape(*inputs.shape[:-1], -1)[..., :width]

    def backward(
        self, slopes: np.ndarray, earlier: np.ndarray | None, reaches_inputs: bool
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """From the gradient of the outputs, which it may change, return those of the kernel, the
        bias, the sum before the ReLU, and the inputs with their `earlier` gradient added."""
        (depth, width), board = self._shape, slopes.shape[:-1]
        sums, bias = self._tensor(slopes, width), np.zeros(whole(width), np.float32)
        inputs = self._tensor(self._input_slopes, depth)
        self._matrix_slopes.fill(0)
        winograd.backward(
            self._tiling,
            self._inputs,
            self._panels(_panel_orders(whole(depth), whole(width))[1]),
            *(self._outputs, self._has_relu, sums, self._matrix_slopes.ravel(), bias),
            self._tensor(earlier, depth),
            inputs if reaches_inputs else inputs._replace(numbers=inputs.numbers[:0]),
            self._zeros,
        )
        kernel = (self._transform.T @ self._matrix_slopes).reshape(3, 3, -1, whole(width))
        return (
            kernel[..., :depth, :width],
            bias[:width],
            sums.numbers.reshape(*board, -1)[..., :width],
            self._input_slopes.reshape(*board, -1)[..., :depth],
        )
