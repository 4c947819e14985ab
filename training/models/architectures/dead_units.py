"""Dead units: those whose ReLU lets nothing through."""

from collections.abc import Iterator

import numpy as np

from training.models.architectures.architecture import Branch, Built
from training.support.frameworks import load_keras


def _levels(network: Built, inputs: np.ndarray) -> Iterator[tuple[Branch, np.ndarray]]:
    """Yield each branch, and what reaches its ReLU as (cells, units)."""
    feeds = {layer.name: layer.output for branch in network.branches for layer in branch.feeds}
    outputs = load_keras().Model(network.model.input, feeds)(inputs) if feeds else {}
    for branch in network.branches:
        level = sum(np.array(outputs[layer.name]) for layer in branch.feeds)
        yield branch, np.reshape(level, (-1, np.shape(level)[-1]))


def reset_dead_units(network: Built, inputs: np.ndarray) -> None:
    """In a branch where most units are dead on `inputs`, make those fire half of the time.

    A dead unit gets no gradient, so it cannot come back by itself. The branch's exit ignores the
    reset ones until it learns otherwise, so the network gives the same on `inputs` as before.
    """
    for branch, level in _levels(network, inputs):
        is_dead = level.max(axis=0) <= 0
        if is_dead.mean() > 0.5:
            branch.feeds[0].bias.assign_sub(is_dead * np.median(level, axis=0))
            branch.exit.kernel.assign(branch.exit.kernel.numpy() * ~is_dead[:, None])
