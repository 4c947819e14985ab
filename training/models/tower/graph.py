"""Reads a Keras model's layers, connections and weights, without importing Keras."""

import io
import json
import re
import zipfile
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from mcts.support.errors import InputError

_ACTIVATIONS = ["linear", "relu", "tanh"]
_CHANNELS_LAST = {"data_format": ["channels_last"]}
# The classes that can run, and for each the settings that may have only certain values.
_ACCEPTED: dict[str, dict[str, list[Any]]] = {
    "Activation": {"activation": _ACTIVATIONS},
    "Add": {},
    "BatchNormalization": {},
    "Concatenate": {},
    "Conv2D": {
        "activation": _ACTIVATIONS,
        "kernel_size": [[1, 1], [3, 3]],
        "strides": [[1, 1]],
        "dilation_rate": [[1, 1]],
        "groups": [1],
        **_CHANNELS_LAST,
    },
    "Dense": {"activation": _ACTIVATIONS},
    "Dropout": {},
    "Flatten": _CHANNELS_LAST,
    "GlobalAveragePooling2D": _CHANNELS_LAST,
    "GlobalMaxPooling2D": _CHANNELS_LAST,
    "InputLayer": {},
    "ReLU": {"max_value": [None], "negative_slope": [0], "threshold": [0]},
    "Rescaling": {},
    "Reshape": {},
}
# The settings that the steps read, and those that matter only in training. Any other must be unset.
_UNDERSTOOD = re.compile(
    "name|dtype|batch_shape|units|filters|use_bias|padding|axis|epsilon|center|scale|offset"
    "|keepdims|target_shape|trainable|rate|seed|noise_shape|(renorm_)?momentum|synchronized"
    "|.*_(initializer|regularizer|constraint)"
)
_WEIGHT_GROUPS = {"Conv2D": "conv2d", "Dense": "dense", "BatchNormalization": "batch_normalization"}

Call = tuple[str, int]  # a layer's name, and which use of it: a shared layer has several


class UnsupportedLayerError(InputError):
    """The model may be sound, but only another runtime can run it."""

    def __init__(self, layer: str, reason: str) -> None:
        super().__init__(layer, reason)
        self.layer, self.reason = layer, reason

    def __str__(self) -> str:
        return (
            f"the compiled runtime cannot run the layer '{self.layer}': {self.reason}; "
            "choose another runtime"
        )


class Layer(NamedTuple):
    name: str
    kind: str  # its class in Keras
    settings: Mapping[str, Any]
    weights: list[np.ndarray]
    sources: list[Call]


class Graph(NamedTuple):
    layers: dict[Call, Layer]
    outputs: list[Call]


def _check(entry: Mapping[str, Any]) -> None:
    kind, settings = entry["class_name"], entry["config"]
    name = settings["name"]
    if kind not in _ACCEPTED or entry["module"] != "keras.layers":
        raise UnsupportedLayerError(name, f"its class is {entry['module']}.{kind}")
    accepted = _ACCEPTED[kind]
    if kind == "Conv2D" and list(settings["kernel_size"]) == [3, 3]:
        accepted = {**accepted, "padding": ["same"]}
    for setting, choices in accepted.items():
        value = settings[setting]
        if (list(value) if isinstance(value, tuple) else value) not in choices:
            raise UnsupportedLayerError(name, f"its {setting} is {value}")
    policy = settings.get("dtype")
    precision = policy["config"].get("name") if isinstance(policy, dict) else policy
    if settings.get("lora_rank") or "_from_" in str(precision):  # as in "int8_from_float32"
        raise UnsupportedLayerError(name, "its weights are quantised or have an adapter")
    for setting, value in settings.items():
        if value and setting not in accepted and not _UNDERSTOOD.fullmatch(setting):
            raise UnsupportedLayerError(name, f"its {setting} is {value}")
    for use in entry.get("inbound_nodes", ()):
        for argument, value in use.get("kwargs", {}).items():
            if any(value if isinstance(value, list) else [value]) and argument != "inputs":
                raise UnsupportedLayerError(name, f"it is called with {argument} set")


def _calls_in(nest: Any) -> Iterator[Call]:
    """Keras refers to a tensor as [layer, use, output], anywhere in nested lists and dicts."""
    if isinstance(nest, dict):
        is_tensor = nest.get("class_name") == "__keras_tensor__"
        yield from _calls_in(nest["config"]["keras_history"] if is_tensor else [*nest.values()])
    elif isinstance(nest, list | tuple):
        if nest and isinstance(nest[0], str):
            yield nest[0], nest[1]
        else:
            for part in nest:
                yield from _calls_in(part)


def graph_of(
    config: Mapping[str, Any], weights_by_layer_name: Mapping[str, Sequence[np.ndarray]]
) -> Graph:
    """Make the graph of a model from its `get_config()` and each layer's `get_weights()`."""
    if "layers" not in config:
        raise UnsupportedLayerError(config.get("name", "model"), "it is a subclass of Model")
    layers: dict[Call, Layer] = {}
    for entry in config["layers"]:
        _check(entry)
        kind, name = entry["class_name"], entry["config"]["name"]
        weights = [np.asarray(each, np.float64) for each in weights_by_layer_name.get(name, ())]
        if kind == "InputLayer" and any(layer.kind == kind for layer in layers.values()):
            raise UnsupportedLayerError(name, "it is a second input")
        if "inbound_nodes" not in entry:  # a Sequential model: each layer reads the one before
            uses = [list(layers)[-1:]]
        else:
            uses = [list(_calls_in(node)) for node in entry["inbound_nodes"]] or [[]]
        for use, sources in enumerate(uses):
            layers[name, use] = Layer(name, kind, entry["config"], weights, sources)
    return Graph(layers, list(_calls_in(config.get("output_layers", list(layers)[-1:]))))


@contextmanager
def weights_file(content: bytes) -> Iterator[Any]:
    """Open a model's HDF5 file, unless it would read other files, or more than it holds."""
    import h5py

    def obstacle(name: str, link: Any) -> str | None:
        if not isinstance(link, h5py.HardLink):
            return f"'{name}' is a link"
        if not isinstance(part := file[name], h5py.Dataset):
            return None
        if part.external or part.is_virtual:
            return f"'{name}' is kept in another file"
        return f"'{name}' is larger than the file" if part.nbytes > len(content) else None

    with h5py.File(io.BytesIO(content)) as file:
        if found := file.visititems_links(obstacle):
            raise InputError(f"in its weights, {found[-200:]}; save it again with model.save")
        yield file


def read_keras(content: bytes) -> Graph:
    """Make the graph of a model from the bytes of its `.keras` file."""
    weights, seen = {}, Counter[str]()
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            config = json.loads(archive.read("config.json"))["config"]
            stored = archive.read("model.weights.h5")
        with weights_file(stored) as file:
            for entry in config.get("layers", ()):
                _check(entry)
                # Weights are filed by class and order, whatever the layers' names.
                if group := _WEIGHT_GROUPS.get(entry["class_name"]):
                    arrays = file[f"layers/{group}{f'_{seen[group]}' if seen[group] else ''}/vars"]
                    name, count = entry["config"]["name"], len(arrays)
                    weights[name] = [arrays[str(index)][()] for index in range(count)]
                    seen[group] += 1
    except (zipfile.BadZipFile, json.JSONDecodeError, KeyError, OSError) as error:
        raise InputError(f"this is not a whole .keras file ({error}); save it again") from error
    return graph_of(config, weights)
