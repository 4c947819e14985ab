"""A network as Keras itself runs it: for a GPU, and to check the other runtimes against."""

import math
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from training.models.architectures import Architecture, Built
from training.models.runtimes.runtime import Network, Runtime
from training.models.tasks import Task
from training.support.frameworks import load_keras


def keras_model(content: bytes) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, InKeras.file)).write_bytes(content)
        return load_keras().saving.load_model(path, compile=False, safe_mode=True)


class KerasNetwork:
    def __init__(self, model: Any, architecture: Architecture, task: Task) -> None:
        self._flat = architecture.flattened(model, task)
        self.input_size, self.output_size = math.prod(task.input_shape), task.output_size

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return self._flat.predict_on_batch(inputs.astype(np.float32))[:, : self.output_size]


class InKeras(Runtime):
    name, file = "keras", "model.keras"
    is_timed = False  # loading it takes seconds

    def suits(self, architecture: Architecture) -> bool:
        return bool(architecture.layers)

    def export(self, network: Built, planes: np.ndarray) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            network.model.save(path := Path(folder, self.file))
            return path.read_bytes()

    def load(self, content: bytes, architecture: Architecture, task: Task, rows: int) -> Network:
        return KerasNetwork(keras_model(content), architecture, task)
