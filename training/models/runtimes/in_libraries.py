"""A user's model as its own library runs it: scikit-learn, or ONNX Runtime."""

from collections.abc import Callable
from typing import Any

from training.models.architectures import Architecture, Own
from training.models.libraries.interface import LibraryNetwork
from training.models.libraries.onnx_files import OnnxModel
from training.models.libraries.skops_files import estimator_from
from training.models.runtimes.runtime import Network, Runtime
from training.models.tasks import Task


class _InLibrary(Runtime):
    is_timed, is_for_own_models = False, True
    opened: Callable[[bytes], Any]

    def suits(self, architecture: Architecture) -> bool:
        return isinstance(architecture, Own) and architecture.interface.library == self.name

    def load(self, content: bytes, architecture: Architecture, task: Task, rows: int) -> Network:
        assert isinstance(architecture, Own)
        return LibraryNetwork(self.opened(content), architecture.interface, task)


class InSklearn(_InLibrary):
    name, file, opened = "sklearn", "model.skops", staticmethod(estimator_from)


class InOnnx(_InLibrary):
    name, file, opened = "onnx", "model.onnx", OnnxModel
