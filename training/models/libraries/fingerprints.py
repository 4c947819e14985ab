"""Identifies a user's model by all that it holds."""

import json
import sys
import uuid
import warnings
from types import FunctionType
from typing import Any

import numpy as np

from training.models.libraries.interface import Interface
from training.models.libraries.keras_files import refuse_code
from training.support.frameworks import load_keras
from training.support.manifests import digest_of

_LIBRARIES = {"sklearn", "numpy", "scipy", "joblib", *sys.stdlib_module_names} - {"__main__"}
_NAMING_KEYS = {"name", "keras_history", "input_layers", "output_layers"}
_NO_PART_OF_IT = {"shared_object_id", "compile_config"}


def _sklearn_content(estimator: Any) -> list[bytes]:
    from joblib.hashing import NumpyHasher

    class Hasher(NumpyHasher):
        def reducer_override(self, part: Any) -> Any:
            """A class or function is hashed by its name, which says nothing of a user's code."""
            is_code = isinstance(part, type | FunctionType)
            if is_code and part.__module__.partition(".")[0] not in _LIBRARIES:
                raise ValueError(part)
            return NotImplemented

        def save(self, part: Any) -> None:
            """The padding between the fields of a tree's nodes may hold anything."""
            fields = part.dtype.names if isinstance(part, np.ndarray) else None
            super().save([part[name].copy() for name in fields] if fields else part)

    return [Hasher("sha256").hash(estimator).encode()]


def _renamed(part: Any, names: dict[str, int], is_name: bool = False) -> Any:
    """Number the names in a configuration, since Keras makes up new ones for each model."""
    if isinstance(part, dict):
        return {
            key: _renamed(value, names, key in _NAMING_KEYS or is_name)
            for key, value in part.items()
            if key not in _NO_PART_OF_IT
        }
    if isinstance(part, list | tuple):
        return [_renamed(each, names, is_name) for each in part]
    return names.setdefault(part, len(names)) if is_name and isinstance(part, str) else part


def _keras_content(model: Any) -> list[bytes]:
    with warnings.catch_warnings(action="ignore"):  # of a lambda, as in its loss
        refuse_code(config := load_keras().saving.serialize_keras_object(model))
    layers = model._flatten_layers()
    for activation in filter(None, (getattr(layer, "activation", None) for layer in layers)):
        if not activation.__module__.startswith("keras."):  # which is serialised by its name
            raise ValueError(activation)
    policies = [layer.dtype_policy.name for layer in layers]
    structure = json.dumps([_renamed(config, {}), policies]).encode()
    return [structure, *(weights.tobytes() for weights in model.get_weights())]


def fingerprint_of(model: Any, interface: Interface) -> str:
    """Return a digest of a model's structure and weights, and of how it is read.

    One that holds code of a user's cannot be shown to be the same twice, and gets a new one.
    """
    try:
        if interface.library == "onnx":
            content = [model.content]
        else:
            content = (_keras_content if interface.library == "keras" else _sklearn_content)(model)
    except Exception:  # it depends on what the model holds
        content = [uuid.uuid4().bytes]
    return digest_of(repr(interface).encode(), *content)
