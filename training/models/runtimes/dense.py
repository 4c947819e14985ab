"""A fully connected ReLU network that is stored as its bare weights, whichever library made it."""

import io
from collections.abc import Sequence

import numpy as np

from mcts.support.parsing import arrays_in
from training.models.architectures import Architecture, Built, Dense, Own
from training.models.runtimes.runtime import Network, Runtime
from training.models.tasks import Task
from training.models.tower.network import CompiledNetwork
from training.models.tower.operation import Operation
from training.models.tower.operations.affine import MatrixProduct
from training.models.tower.operations.rearranging import Input
from training.models.tower.steps import steps_of

Layer = tuple[np.ndarray, np.ndarray]  # weights (inputs, outputs), and biases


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


def dense_steps(layers: Sequence[Layer]) -> list[Operation]:
    """Return the steps of these layers, with a ReLU between each two."""
    signals: Operation = Input([], layers[0][0].shape[:1])
    for number, layer in enumerate(layers, 1):
        signals = MatrixProduct([signals], layer, has_relu=number < len(layers))
    return steps_of([signals])


class CompiledDense(Runtime):
    name, file = "compiled", "weights.npz"

    def suits(self, architecture: Architecture) -> bool:
        if isinstance(architecture, Own):
            return (
                architecture.interface.library == "sklearn"
                and architecture.facts.compiled == "dense"
            )
        return isinstance(architecture, Dense)

    def export(self, network: Built) -> bytes:
        """Return the weights, without the heads that serve only in training."""
        parts = [each for own in network.weights.values() for each in own]
        parts[-2:] = [part[..., : network.task.output_size] for part in parts[-2:]]
        return to_bytes(list(zip(parts[::2], parts[1::2], strict=True)))

    def load(self, content: bytes, architecture: Architecture, task: Task) -> Network:
        return CompiledNetwork(dense_steps(from_bytes(content)))
