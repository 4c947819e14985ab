"""Runs `.onnx` files through ONNX Runtime, with its telemetry off."""

import importlib
import importlib.util
import os
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from mcts.support.errors import InputError
from training.models.libraries.interface import one_line
from training.models.libraries.last_operations import OnnxGraph

METADATA_KEY = "alakgo"  # under which our exports say what they are for
_INPUT_TYPES = {"float": np.float32, "double": np.float64, "float16": np.float16}
_ONLY_FATAL_ERRORS = 4


class Purpose(msgspec.Struct):
    """What one of our exports is for. The last two are as its model described them."""

    game: str | None = None
    rules: dict[str, Any] | None = None
    task: str | None = None
    encoding: Any = None
    seen: Any = None


def onnx_package(name: str) -> Any:
    """Import `onnx` or `onnxruntime`."""
    if importlib.util.find_spec(name) is None:
        raise InputError(
            f"ONNX files need the package {name}; install alakgo with its [onnx] extra"
        )
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # or else it reports to its makers as it starts
    package = importlib.import_module(name)
    if name == "onnxruntime":
        package.disable_telemetry_events()  # for a program that has imported it before
    return package


def _damaged(error: Exception) -> InputError:
    return InputError(f"it is not a whole .onnx file ({one_line(error)}); export it again")


def whole_onnx(path: Path) -> bytes:
    """Return a file's model, with the weights that PyTorch may have put in a file beside it."""
    onnx = onnx_package("onnx")
    try:
        return onnx.load(path, format="protobuf").SerializeToString()
    except Exception as error:  # protobuf's, onnx's or the system's
        raise _damaged(error) from error


def _purpose(metadata: dict[str, str]) -> Purpose | None:
    try:
        return msgspec.json.decode(metadata.get(METADATA_KEY, ""), type=Purpose)
    except msgspec.MsgspecError:
        return None


class OnnxModel:
    """An ONNX graph with the methods of a Keras model. Threads may share it."""

    library, built = "onnx", True

    def __init__(self, content: bytes) -> None:
        runtime, self.content = onnx_package("onnxruntime"), content
        options = runtime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, _ONLY_FATAL_ERRORS
        try:
            graph = (onnx := onnx_package("onnx")).load_from_string(content).graph
            if any(map(onnx.external_data_helper.uses_external_data, graph.initializer)):
                raise ValueError("its weights are in another file")
            self._session = runtime.InferenceSession(
                content, options, ["CPUExecutionProvider"], enable_fallback=False
            )
        except InputError:
            raise
        except Exception as error:  # its errors have no base class of their own
            raise _damaged(error) from error
        inputs = self._session.get_inputs()
        kinds = [each.type.removeprefix("tensor(").removesuffix(")") for each in inputs]
        if len(kinds) != 1 or kinds[0] not in _INPUT_TYPES:
            found = ", ".join(kinds) or "none"
            raise InputError(f"it must take one input, of float32, not {found}; export it so")
        for output in self._session.get_outputs():
            if not output.type.startswith(("tensor(", "seq(map(")):
                raise InputError(f"its output '{output.name}' is no tensor; export it without that")
        read = OnnxGraph(onnx, graph)
        self.ends, self.classes_ = read.ends, read.classes
        self.purpose = _purpose(self._session.get_modelmeta().custom_metadata_map)
        self.has_channels_first = read.has_channels_first
        self._name, self._type = inputs[0].name, _INPUT_TYPES[kinds[0]]
        sizes = [size if isinstance(size, int) and size > 0 else None for size in inputs[0].shape]
        self.input_shape, self._rows = (None, *sizes[1:]), sizes[0] if sizes else None

    def __reduce__(self) -> tuple[Any, ...]:
        return OnnxModel, (self.content,)

    def _run(self, inputs: np.ndarray) -> list[np.ndarray]:
        """Return the outputs as arrays, even where a classifier gives a dict for each row."""
        outputs = self._session.run(None, {self._name: inputs.astype(self._type, copy=False)})
        classes = [] if self.classes_ is None else self.classes_.tolist()
        return [
            np.array([[*map(row.get, classes)] for row in each]) if isinstance(each, list) else each
            for each in outputs
        ]

    def predict_on_batch(self, inputs: np.ndarray) -> list[np.ndarray]:
        """Return the outputs for any number of rows, even if the graph takes a fixed number."""
        if not self._rows:
            return self._run(inputs)
        count, steps = len(inputs), -(-len(inputs) // self._rows)
        padded = np.resize(inputs, (steps, self._rows, *inputs.shape[1:]))
        by_output = zip(*map(self._run, padded), strict=True)
        return [np.concatenate(parts)[:count] for parts in by_output]


def purpose_of(model: Any) -> Purpose | None:
    """Return what a model is for, if it is one of our ONNX exports."""
    return model.purpose if isinstance(model, OnnxModel) else None
