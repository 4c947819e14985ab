"""A model as its own library runs it: Keras, which can use a GPU, scikit-learn or ONNX Runtime."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from training.models.architectures import Architecture, Built, Own
from training.models.libraries.interface import LibraryNetwork
from training.models.libraries.keras_files import keras_bytes, keras_model
from training.models.libraries.onnx_files import OnnxModel
from training.models.libraries.skops_files import estimator_from
from training.models.runtimes.runtime import Network, Runtime
from training.models.tasks import Task
from training.support.frameworks import gpus

# Keras compiles a network for each size of batch, which takes seconds on a GPU.
_ROWS_ON_A_GPU = 1, 16, 256


class KerasNetwork:
    def __init__(self, flat: Any, task: Task, outputs: int | None = None) -> None:
        """Make a network of a model's first `outputs` numbers; by default, the heads that play."""
        self._flat, self._sizes = flat, _ROWS_ON_A_GPU if gpus() else ()
        self.input_size, self.output_size = math.prod(task.input_shape), outputs or task.output_size

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        count = len(inputs)
        size = next((each for each in self._sizes if each >= count), max(self._sizes or [count, 1]))
        outputs = np.empty((count, self.output_size), np.float32)
        for first in range(0, count, size):
            rows = inputs.take(range(first, first + size), axis=0, mode="clip")
            found = self._flat.predict_on_batch(rows)
            outputs[first : first + size] = found[: count - first, : self.output_size]
        return outputs


class InKeras(Runtime):
    name, file = "keras", "model.keras"
    is_compiled = False

    def suits(self, architecture: Architecture) -> bool:
        if isinstance(architecture, Own):
            return architecture.interface.library == "keras"
        return bool(architecture.layers)

    def export(self, network: Built) -> bytes:
        return keras_bytes(network.model)

    def load(self, content: bytes, architecture: Architecture, task: Task) -> Network:
        if isinstance(architecture, Own):
            return LibraryNetwork(keras_model(content), architecture.interface, task)
        return KerasNetwork(architecture.flattened(keras_model(content), task), task)

    def load_every_head(self, content: bytes, architecture: Architecture, task: Task) -> Network:
        outputs = sum(head.size for head in architecture.heads(task))
        return KerasNetwork(architecture.flattened(keras_model(content), task), task, outputs)


class _InLibrary(Runtime):
    is_compiled, is_for_own_models = False, True
    opened: Callable[[bytes], Any]

    def suits(self, architecture: Architecture) -> bool:
        return isinstance(architecture, Own) and architecture.interface.library == self.name

    def load(self, content: bytes, architecture: Architecture, task: Task) -> Network:
        assert isinstance(architecture, Own)
        return LibraryNetwork(self.opened(content), architecture.interface, task)


class InSklearn(_InLibrary):
    name, file, opened = "sklearn", "model.skops", staticmethod(estimator_from)


class InOnnx(_InLibrary):
    name, file, opened = "onnx", "model.onnx", OnnxModel
