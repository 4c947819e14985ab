"""Winograd's F(m x m, 3 x 3): its matrices, and how its tiles cover a board.

A convolution is a product of polynomials. Evaluate both at m + 2 points, multiply the values, and
interpolate: m outputs then cost m + 2 products in place of 3m, and in two dimensions the saving
is squared. For a patch d and a kernel g, the tile of outputs is A [(G g G') * (B d B')] A'.
So if dY is that tile's gradient, G g G' has the gradient (B d B') * (A' dY A).
"""

import functools
import math
from typing import NamedTuple

import numpy as np
from numpy.polynomial.polynomial import polyfromroots, polyvalfromroots, polyvander

AT_ONCE = 50  # tiles, so that a matrix is used often while their points still fit in the cache


class Transforms(NamedTuple):
    patch: np.ndarray  # B: (m + 2, m + 2)
    kernel: np.ndarray  # G: (m + 2, 3)
    output: np.ndarray  # A: (m, m + 2)


def _transforms(*points: float) -> Transforms:
    """One more point is at infinity, where a polynomial's value is its leading coefficient."""

    def evaluation(terms: int) -> np.ndarray:
        return np.vstack([polyvander(points, terms - 1), np.eye(terms)[-1]])

    others = [[other for other in points if other != point] for point in points]
    patch = np.array([*([*polyfromroots(roots), 0] for roots in others), polyfromroots(points)])
    divisors = np.array([*map(polyvalfromroots, points, others), 1])
    return Transforms(patch, evaluation(3) / divisors[:, None], evaluation(len(points) - 1).T)


# By the side of a tile. These points magnify the errors of rounding least: 2.6 and 4.8 times.
TRANSFORMS = {
    3: _transforms(0.375, -0.375, 1.25, -1.25),
    4: _transforms(0, 0.625, -0.625, 1.5, -1.5),
}
KERNEL_TRANSFORMS = {  # G g G', for a flat kernel
    side: np.kron(each.kernel, each.kernel).astype(np.float32) for side, each in TRANSFORMS.items()
}


@functools.cache
def best_side(board_shape: tuple[int, ...]) -> int:
    """Return the side of the tiles that cover a board with the fewest products."""

    def products(side: int) -> int:
        return math.prod(math.ceil(length / side) * (side + 2) for length in board_shape)

    return min(TRANSFORMS, key=products)


def count(board_shape: tuple[int, ...]) -> int:
    """Return how many tiles of the best side cover a board."""
    return math.prod(math.ceil(length / best_side(board_shape)) for length in board_shape)


def transformed(kernel: np.ndarray, side: int) -> np.ndarray:
    """Turn (3, 3, depth, width) weights into a (depth, width) matrix for each point of a patch."""
    matrix = KERNEL_TRANSFORMS[side]
    return (matrix @ kernel.reshape(9, -1)).reshape(-1, *kernel.shape[2:])


@functools.cache
def _cells(board_shape: tuple[int, ...], side: int, margin: int) -> np.ndarray:
    """List each tile's cells and those of its margin, with -1 for any that is off the board."""
    cells, window = np.arange(math.prod(board_shape)).reshape(board_shape), side + 2 * margin
    widths = [(margin, margin + -length % side) for length in board_shape]
    padded = np.pad(cells, widths, constant_values=-1)
    windows = np.lib.stride_tricks.sliding_window_view(padded, (window, window))
    return windows[::side, ::side].reshape(-1, window**2)


def cover(places: np.ndarray, side: int, margin: int, outside: int) -> np.ndarray:
    """List the places of each tile's cells and its margin, with `outside` if off the board.

    The last two axes of `places` are a board's; the tiles of several boards follow each other.
    """
    cells = _cells(places.shape[-2:], side, margin)
    found = places.reshape(*places.shape[:-2], -1)[..., cells]
    return np.where(cells < 0, outside, found).reshape(-1, cells.shape[1])
