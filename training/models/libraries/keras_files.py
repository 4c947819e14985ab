"""Reads and writes `.keras` files, and refuses those that hold or name code."""

import io
import json
import re
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from mcts.support.errors import InputError
from training.models.libraries.interface import one_line
from training.models.tower.keras_reader import Config, weights_file
from training.support.frameworks import load_keras

_CONFIG, _WEIGHTS = "config.json", "model.weights.h5"
# Arguments that Keras 3.10, in which our files also open, does not know,
# with the values that leave them unset.
_RECENT_DEFAULTS = [
    ("optional", False),
    ("quantization_config", None),
    ("input_axes", None),
    ("output_axes", None),
]
# Safe mode lets some of these through, such as a Lambda that names any function of Keras.
_RUNS_CODE = {"Lambda", "__lambda__", "TFSMLayer", "TorchModuleWrapper", "JaxLayer", "FlaxLayer"}
_OWN_CLASSES = re.compile(r"keras(\..+)?")
_OWN_FUNCTIONS = re.compile(r"builtins|keras(\.src)?\.(activations|ops)(\..+)?")


def _with_config(content: bytes, change: Callable[[bytes], Any]) -> bytes:
    """Return a `.keras` file whose configuration is what `change` makes of the old one's JSON."""
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(result, "w") as new:
        for member in old.infolist():
            part = old.read(member)
            new.writestr(member, json.dumps(change(part)) if member.filename == _CONFIG else part)
    return result.getvalue()


def _without_defaults(node: Config) -> Config:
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
    return _with_config(content, lambda text: json.loads(text, object_hook=_without_defaults))


def _without_training(node: Config) -> Config:
    """Losses and metrics may be a user's own, and playing needs none."""
    if "class_name" in node:
        node.pop("compile_config", None)
    return _without_defaults(node)


def refuse_code(node: Any, layer: str = "") -> None:
    """Raise InputError if a serialised model has a part that is not Keras's own."""
    if isinstance(node, dict) and "class_name" in node:
        kind, settings, module = str(node["class_name"]), node.get("config"), node.get("module")
        layer = str(settings.get("name", layer)) if isinstance(settings, dict) else layer
        allowed = _OWN_FUNCTIONS if kind == "function" else _OWN_CLASSES
        is_plain_value = kind.startswith("__") and module is None
        if kind in _RUNS_CODE or not (is_plain_value or allowed.fullmatch(str(module))):
            what = f"the function {settings}" if kind == "function" else f"a {kind}"
            part = f"its layer '{layer}'" if layer else "it"
            raise InputError(
                f"{part} holds code ({what[:80]}), which is never stored or loaded; "
                "build the model of Keras's own layers and keras.ops"
            )
    if isinstance(node, dict):
        node = [part for key, part in node.items() if key != "compile_config"]
    for inner in node if isinstance(node, list | tuple) else ():
        refuse_code(inner, layer)


def _for_playing(text: bytes) -> Any:
    config = json.loads(text, object_hook=_without_training)
    refuse_code(config)
    return config


def keras_model(content: bytes) -> Any:
    """Load a model, in safe mode. A file that holds code is refused before Keras sees it."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if not {_CONFIG, _WEIGHTS} <= set(archive.namelist()):
                raise ValueError("it lacks a model or its weights")
            with weights_file(archive.read(_WEIGHTS)):
                content = _with_config(content, _for_playing)
        with tempfile.TemporaryDirectory() as folder:
            (path := Path(folder, "model.keras")).write_bytes(content)
            return load_keras().saving.load_model(path, compile=False, safe_mode=True)
    except InputError:
        raise
    except Exception as error:  # a damaged file can fail anywhere in Keras
        raise InputError(
            f"it is not a whole .keras file ({one_line(error)}); save it again with model.save"
        ) from error


def keras_bytes(model: Any) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model.keras"))
        return for_any_keras(path.read_bytes())
