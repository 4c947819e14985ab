"""A fully connected ReLU network, compiled, so that playing needs no machine-learning library."""

import io
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mcts.compiled.jit import Array, implement, inline, kernel, unsigned
from mcts.search import evaluator
from mcts.support import interrupts
from mcts.support.parsing import arrays_in
from training.models.architectures import Architecture, Built, Own, dense
from training.models.runtimes.runtime import Network, Runtime
from training.models.tasks import Task

Layer = tuple[np.ndarray, np.ndarray]  # weights (inputs, outputs), and biases
_ROWS_IN_A_SLICE = 4096


class Dense(NamedTuple):
    parameters: Array  # float32: each layer's biases, then its weights input by input
    widths: Array  # of the input, and of each layer
    signals: Array  # float32 (2, widest): a layer reads one row and writes the other


def to_bytes(layers: Sequence[Layer]) -> bytes:
    arrays = {
        f"{name}_{index}": values.astype(np.float32)
        for index, layer in enumerate(layers)
        for name, values in zip(("weights", "biases"), layer, strict=True)
    }
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def from_bytes(content: bytes) -> list[Layer]:
    arrays = arrays_in(content)
    return [(arrays[f"weights_{i}"], arrays[f"biases_{i}"]) for i in range(len(arrays) // 2)]


@inline
def forward(network: Dense, inputs: Array) -> None:
    """Leave the outputs for `inputs` (cells, channels) at the start of `network.signals[0]`."""
    depth, channels = len(network.widths) - 1, inputs.shape[1]
    for cell in range(inputs.shape[0]):
        for channel in range(channels):
            network.signals[depth % 2, cell * channels + channel] = inputs[cell, channel]
    at = np.uint64(0)
    for layer in range(depth):
        side = (depth - layer) % 2
        source, target = network.signals[side], network.signals[1 - side]
        width = unsigned(network.widths[layer + 1])
        for unit in range(width):
            target[unit] = network.parameters[at + unit]
        at += width
        for index in range(network.widths[layer]):
            signal = source[index]
            if signal > 0:  # this is the ReLU, and it skips most of the work
                for unit in range(width):
                    target[unit] += signal * network.parameters[at + unit]
            at += width


@inline
def _forward_into(network: Dense, inputs: Array, outputs: Array) -> None:
    forward(network, inputs)
    for unit in range(len(outputs)):
        outputs[unit] = network.signals[0, unit]


implement(evaluator.forward, Dense, _forward_into)


@kernel
def _forward_rows(network: Dense, inputs: Array, outputs: Array) -> None:
    for row in range(len(inputs)):
        _forward_into(network, inputs[row], outputs[row])


class DenseNetwork:
    """For one thread at a time, since it holds its own working space."""

    def __init__(self, layers: Sequence[Layer]) -> None:
        self.layers = layers
        widths = np.array([len(layers[0][0]), *(len(biases) for _, biases in layers)], np.int64)
        if [weights.shape for weights, _ in layers] != list(itertools.pairwise(widths)):
            raise ValueError("the layers do not fit together")
        parts = [part.ravel() for weights, biases in layers for part in (biases, weights)]
        parameters = np.concatenate(parts, dtype=np.float32)
        self.compiled = Dense(parameters, widths, np.zeros((2, widths.max()), np.float32))
        self.input_size, self.output_size = int(widths[0]), int(widths[-1])

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        outputs = np.empty((len(inputs), self.output_size), np.float32)
        for first in range(0, len(inputs), _ROWS_IN_A_SLICE):
            interrupts.check()
            rows = slice(first, first + _ROWS_IN_A_SLICE)
            _forward_rows(self.compiled, inputs[rows], outputs[rows])
        return outputs


class CompiledDense(Runtime):
    name, file = "compiled", "weights.npz"

    def suits(self, architecture: Architecture) -> bool:
        if isinstance(architecture, Own):
            return architecture.facts.compiled == "dense"
        return isinstance(architecture, dense.Dense)

    def export(self, network: Built, planes: np.ndarray) -> bytes:
        """It leaves out the heads that serve only in training."""
        parts = [each for own in network.weights.values() for each in own]
        parts[-2:] = [part[..., : network.task.output_size] for part in parts[-2:]]
        return to_bytes(list(zip(parts[::2], parts[1::2], strict=True)))

    def load(self, content: bytes, architecture: Architecture, task: Task, rows: int) -> Network:
        return DenseNetwork(from_bytes(content))
