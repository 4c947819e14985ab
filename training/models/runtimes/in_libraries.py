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


class KerasNetwork:
    def __init__(
        self, model: Any, architecture: Architecture, task: Task, outputs: int | None = None
    ) -> None:
        """Make a network of the first `outputs` numbers; by default, of the heads that play."""
        self._flat = architecture.flattened(model, task)
        self.input_size, self.output_size = math.prod(task.input_shape), outputs or task.output_size

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        if not len(inputs):  # with no rows, TensorFlow's convolutions may give the wrong shape
            return np.zeros((0, self.output_size), np.float32)
        return self._flat.predict_on_batch(inputs.astype(np.float32))[:, : self.output_size]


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
        return KerasNetwork(keras_model(content), architecture, task)

    def load_every_head(self, content: bytes, architecture: Architecture, task: Task) -> Network:
        outputs = sum(head.size for head in architecture.heads(task))
        return KerasNetwork(keras_model(content), architecture, task, outputs)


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
