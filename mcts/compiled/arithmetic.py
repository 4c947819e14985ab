"""Arithmetic on arrays, in place, since kernels cannot allocate."""

import numpy as np

from mcts.compiled.jit import Array, inline


@inline
def softmax(values: Array, count: int) -> None:
    """Turn the first `count` of `values` from logits into probabilities."""
    top, total = values[0], 0.0
    for index in range(count):
        top = max(top, values[index])
    for index in range(count):
        values[index] = np.exp(values[index] - top)
        total += values[index]
    for index in range(count):
        values[index] /= total
