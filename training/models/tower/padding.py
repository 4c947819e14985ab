"""Sizes and arrays that suit the processor's vectors and its cache."""

import numpy as np

from mcts.compiled.vectors import LANES

LINE = 16  # the numbers in a cache line


def whole(count: int, unit: int = LANES) -> int:
    """Round up to whole vectors, or other units."""
    return count + -count % unit


def slot_size(numbers: int) -> int:
    """Round up to an odd number of lines, so that slots of that size fall in other cache sets."""
    return whole(numbers, LINE) | LINE


def aligned_zeros(size: int, dtype: type = np.float32) -> np.ndarray:
    """Return zeros that start on a cache line, so that no vector straddles two."""
    spare: np.ndarray = np.zeros(size + LINE, dtype)
    return spare[-spare.ctypes.data // spare.itemsize % LINE :][:size]


def padded(numbers: np.ndarray, unit: int = LANES) -> np.ndarray:
    """Return contiguous float32, with columns of zeros up to whole vectors, or other units."""
    if numbers.shape[-1] % unit == 0:
        return np.ascontiguousarray(numbers, np.float32)
    wider = np.zeros((*numbers.shape[:-1], whole(numbers.shape[-1], unit)), np.float32)
    wider[..., : numbers.shape[-1]] = numbers
    return wider
