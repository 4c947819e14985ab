"""Blocks of a convolutional prior that have fallen silent: their ReLU lets nothing through."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from training.fitting.framework import keras


def _levels(network: Any, planes: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """Each block's name, and what reaches the ReLU inside it, as (cells, units)."""
    feeding = [layer for layer in network.layers if layer.name.endswith(("_in", "_pool"))]
    outputs = keras.Model(network.input, {layer.name: layer.output for layer in feeding})(planes)
    for block in (name.removesuffix("_in") for name in outputs if name.endswith("_in")):
        level = np.array(outputs[f"{block}_in"] + outputs.get(f"{block}_pool", 0))
        yield block, level.reshape(-1, level.shape[-1])


def wake(network: Any, planes: np.ndarray) -> None:
    """In a block where most units are silent on `planes`, make those fire half of the time.

    A silent unit gets no gradient, so it cannot come back by itself. The block's exit ignores the
    woken ones until it learns otherwise, so the network gives the same on `planes` as before.
    """
    for block, level in _levels(network, planes):
        is_silent = level.max(axis=0) <= 0
        if is_silent.mean() > 0.5:
            network.get_layer(f"{block}_in").bias.assign_sub(is_silent * np.median(level, axis=0))
            kernel = network.get_layer(f"{block}_out").kernel
            kernel.assign(kernel.numpy() * ~is_silent[:, None])


def without_silence(network: Any, planes: np.ndarray) -> Any:
    """A network that gives the same on `planes`, but in which no block is silent.

    int8 has no scale for a signal that is always 0, so such a block gets ones, and ignores them.
    """
    silent = [f"{block}_" for block, level in _levels(network, planes) if level.max() <= 0]
    if not silent:
        return network
    twin = keras.models.clone_model(network)
    twin.set_weights(network.get_weights())
    for layer in twin.layers:
        if layer.name.startswith(tuple(silent)):
            kernel, bias = layer.get_weights()
            is_exit = layer.name.endswith("_out")
            layer.set_weights([0 * kernel, bias if is_exit else np.ones_like(bias)])
    return twin
