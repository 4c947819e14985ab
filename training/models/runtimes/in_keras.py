"""A network as Keras itself runs it: for a GPU, and to check the other runtimes against."""

import io
import json
import math
import tempfile
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from training.models.architectures import Architecture, Built
from training.models.runtimes.runtime import Network, Runtime
from training.models.tasks import Task
from training.support.frameworks import load_keras

# Arguments that the lowest Keras allowed does not know, with the values that leave them unset.
_RECENT_DEFAULTS = [
    ("optional", False),
    ("quantization_config", None),
    ("input_axes", None),
    ("output_axes", None),
]


def _without_defaults(node: dict[str, Any]) -> dict[str, Any]:
    if "class_name" in node and isinstance(arguments := node.get("config"), dict):
        node["config"] = {
            name: value
            for name, value in arguments.items()
            if (name, value) not in _RECENT_DEFAULTS
        }
    return node


def for_any_keras(content: bytes) -> bytes:
    """Return a `.keras` file without the recent arguments that were left unset.

    Keras writes every argument of a layer, and an older Keras refuses those that it does not know.
    """
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(result, "w") as new:
        for member in old.infolist():
            part = old.read(member)
            if member.filename == "config.json":
                part = json.dumps(json.loads(part, object_hook=_without_defaults)).encode()
            new.writestr(member, part)
    return result.getvalue()


def keras_model(content: bytes) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, InKeras.file)).write_bytes(for_any_keras(content))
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
            return for_any_keras(path.read_bytes())

    def load(self, content: bytes, architecture: Architecture, task: Task, rows: int) -> Network:
        return KerasNetwork(keras_model(content), architecture, task)
