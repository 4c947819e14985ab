"""Makes operations of a Keras model's layers and weights, without importing Keras."""

import functools
import io
import json
import math
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from mcts.support.errors import InputError
from training.models.tower.operation import Operation, Shape, Weights
from training.models.tower.operations.activations import Tanh
from training.models.tower.operations.affine import Affine, MatrixProduct, added
from training.models.tower.operations.convolution import Convolution
from training.models.tower.operations.pooling import AveragePool, MaximumPool
from training.models.tower.operations.rearranging import Input, rearranged, reshaped
from training.models.tower.steps import in_order

Config = dict[str, Any]  # as Keras serialises a model, a layer or its settings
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


class KerasGraph(NamedTuple):
    config: Config  # the model's
    weights: Weights


class Layer(NamedTuple):
    """One use of a Keras layer."""

    settings: Config
    weights: list[np.ndarray]
    sources: list[Operation]


class Reader(NamedTuple):
    """How a class of layer becomes an operation, before its `activation` if it has one.

    A layer is refused if a setting is outside its limits, or is set and not understood.
    """

    read: Callable[[Layer], Operation]  # it may refuse the layer with a ValueError
    understood: Collection[str] = ()
    limits: Mapping[str, Collection[Any]] = {}


def _unchanged(layer: Layer) -> Operation:
    return layer.sources[0]


def _dense(layer: Layer, kind: type[MatrixProduct] = MatrixProduct) -> Operation:
    weights = layer.weights[: 1 + layer.settings["use_bias"]]
    return kind(layer.sources, weights, layer=layer.settings["name"])


def _convolution(layer: Layer) -> Operation:
    size, padding = tuple(layer.settings["kernel_size"]), layer.settings["padding"]
    if size not in CONVOLUTIONS:
        raise ValueError(f"its kernel_size is {list(size)}")
    if size != (1, 1) and padding != "same":
        raise ValueError(f"its padding is {padding}")
    return _dense(layer, CONVOLUTIONS[size])


def _normalisation(layer: Layer) -> Operation:
    settings, (*learned, mean, variance) = layer.settings, layer.weights
    if settings["axis"] not in (-1, len(layer.sources[0].shape)):
        raise ValueError("it normalises another axis than the channels")
    scale = (learned[0] if settings["scale"] else 1) / np.sqrt(variance + settings["epsilon"])
    beta = learned[-1] if settings["center"] else 0
    return Affine(layer.sources, scale=scale, bias=beta - mean * scale)


def _rescaling(layer: Layer) -> Operation:
    channels = layer.sources[0].shape[-1]
    scale, bias = (np.full(channels, layer.settings[key], float) for key in ("scale", "offset"))
    return Affine(layer.sources, scale=scale, bias=bias)


def _concatenation(layer: Layer) -> Operation:
    axis = layer.settings["axis"] % (len(layer.sources[0].shape) + 1)  # Keras counts the batch's
    if axis == 0:
        raise ValueError("it joins positions")
    return rearranged(layer.sources, lambda parts: np.concatenate(parts, axis - 1))


def _reshaping(layer: Layer) -> Operation:
    return reshaped(layer.sources[0], layer.settings.get("target_shape", [-1]))


def _pooling(kind: type[Operation], layer: Layer) -> Operation:
    return reshaped(kind(layer.sources), [1, 1, -1] if layer.settings["keepdims"] else [-1])


ACTIVATIONS: dict[str, Callable[[list[Operation]], Operation]] = {
    "linear": itemgetter(0),
    "relu": partial(Affine, has_relu=True),
    "tanh": Tanh,
}
CONVOLUTIONS = {(1, 1): MatrixProduct, (3, 3): Convolution}
_ACTIVATED, _CHANNELS_LAST = {"activation": ACTIVATIONS}, {"data_format": ["channels_last"]}
_PLAIN_CONVOLUTION: Config = {"strides": [[1, 1]], "dilation_rate": [[1, 1]], "groups": [1]}
LAYERS = {
    "Activation": Reader(_unchanged, (), _ACTIVATED),
    "Add": Reader(lambda layer: reduce(added, layer.sources)),
    "BatchNormalization": Reader(
        _normalisation,
        ("axis", "epsilon", "center", "scale", "momentum", "renorm_momentum", "synchronized"),
    ),
    "Concatenate": Reader(_concatenation, ["axis"]),
    "Conv2D": Reader(
        _convolution,
        ("filters", "kernel_size", "padding", "use_bias"),
        {**_ACTIVATED, **_PLAIN_CONVOLUTION, **_CHANNELS_LAST},
    ),
    "Dense": Reader(_dense, ("units", "use_bias"), _ACTIVATED),
    "Dropout": Reader(_unchanged, ("rate", "seed", "noise_shape")),
    "Flatten": Reader(_reshaping, (), _CHANNELS_LAST),
    "GlobalAveragePooling2D": Reader(partial(_pooling, AveragePool), ["keepdims"], _CHANNELS_LAST),
    "GlobalMaxPooling2D": Reader(partial(_pooling, MaximumPool), ["keepdims"], _CHANNELS_LAST),
    "InputLayer": Reader(_unchanged, ["batch_shape"]),
    "ReLU": Reader(lambda layer: Affine(layer.sources, has_relu=True), (), {"max_value": [None]}),
    "Rescaling": Reader(_rescaling, ("scale", "offset")),
    "Reshape": Reader(_reshaping, ["target_shape"]),
}
_ALWAYS_UNDERSTOOD = re.compile("name|dtype|trainable|.*_(initializer|regularizer|constraint)")


def _check(entry: Config) -> None:
    kind, settings = entry["class_name"], entry["config"]
    name = settings["name"]
    if kind not in LAYERS or entry["module"] != "keras.layers":
        raise UnsupportedLayerError(name, f"its class is {entry['module']}.{kind}")
    policy = settings.get("dtype")
    precision = policy["config"].get("name") if isinstance(policy, dict) else policy
    if settings.get("lora_rank") or "_from_" in str(precision):  # as in "int8_from_float32"
        raise UnsupportedLayerError(name, "its weights are quantised or have an adapter")
    _, understood, limits = LAYERS[kind]
    for key, value in settings.items():
        is_known = not value or key in understood or _ALWAYS_UNDERSTOOD.fullmatch(key)
        if not (value in list(limits[key]) if key in limits else is_known):
            raise UnsupportedLayerError(name, f"its {key} is {value}")
    for use in entry.get("inbound_nodes", ()):
        for argument, value in use.get("kwargs", {}).items():
            if any(value if isinstance(value, list) else [value]) and argument != "inputs":
                raise UnsupportedLayerError(name, f"it is called with {argument} set")


def _calls_in(nest: Any) -> Iterator[Call]:
    """Yield the tensors that Keras refers to, as [layer, use, output], in any lists and dicts."""
    if isinstance(nest, dict):
        is_tensor = nest.get("class_name") == "__keras_tensor__"
        yield from _calls_in(nest["config"]["keras_history"] if is_tensor else [*nest.values()])
    elif isinstance(nest, list | tuple):
        if nest and isinstance(nest[0], str):
            yield nest[0], nest[1]
        else:
            for part in nest:
                yield from _calls_in(part)


def _planes(settings: Config, board_shape: Shape) -> Input:
    *board, channels = settings["batch_shape"][1:]
    shapes: list[Shape] = [(), (math.prod(board_shape),), board_shape]
    if not channels or len(board) >= len(shapes):
        raise ValueError("it takes neither a row, (cells, channels) nor (rows, columns, channels)")
    shape = shapes[len(board)]
    if any(size not in (None, wanted) for size, wanted in zip(board, shape, strict=True)):
        raise ValueError(f"it takes a board of {tuple(board)}, not {shape}")
    return Input([], (*shape, channels))


def operations_of(graph: KerasGraph, board_shape: Shape, outputs: Sequence[int]) -> list[Operation]:
    """Return a model's outputs of those indices, or raise UnsupportedLayerError."""
    if "layers" not in graph.config:
        raise UnsupportedLayerError(graph.config.get("name", "model"), "it is a subclass of Model")
    entries, sources = dict[str, Config](), dict[Call, list[Call]]()
    for entry in graph.config["layers"]:
        _check(entry)
        entries[name := entry["config"]["name"]] = entry
        if entry["class_name"] == "InputLayer" and sources:
            raise UnsupportedLayerError(name, "it is a second input")
        if "inbound_nodes" not in entry:  # a Sequential model: each layer reads the one before
            uses = [list(sources)[-1:]]
        else:
            uses = [list(_calls_in(node)) for node in entry["inbound_nodes"]] or [[]]
        sources |= {(name, use): each for use, each in enumerate(uses)}
    ends = list(_calls_in(graph.config.get("output_layers", list(sources)[-1:])))
    wanted, made = [ends[index] for index in outputs], dict[Call, Operation]()
    for call in in_order(wanted, sources.__getitem__):
        name, settings = call[0], entries[call[0]]["config"]
        weights = [np.asarray(each, np.float32) for each in graph.weights.get(name, ())]
        try:
            inputs = [made[each] for each in sources[call]] or [_planes(settings, board_shape)]
            result = LAYERS[entries[name]["class_name"]].read(Layer(settings, weights, inputs))
            made[call] = ACTIVATIONS[settings.get("activation", "linear")]([result])
        except (ValueError, TypeError, IndexError) as error:
            raise UnsupportedLayerError(name, str(error)) from error
    return [made[call] for call in wanted]


def graph_of_model(model: Any, weights: Weights | None = None) -> KerasGraph:
    """Return the graph of a Keras model in memory, with its own weights or others."""
    try:
        config = json.loads(json.dumps(model.get_config(), default=str))
    except (NotImplementedError, TypeError, ValueError):
        odd = [each for each in model.layers if not type(each).__module__.startswith("keras.")]
        layer = (odd or [model])[0]
        raise UnsupportedLayerError(layer.name, f"its class is {type(layer).__name__}") from None
    return KerasGraph(config, weights or {each.name: each.get_weights() for each in model.layers})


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


@functools.lru_cache(maxsize=2)  # each thread's player, and its judge, read the same file
def graph_of_file(content: bytes) -> KerasGraph:
    """Return the graph of a model from the bytes of its `.keras` file."""
    weights, seen = {}, Counter[str]()
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            config = json.loads(archive.read("config.json"))["config"]
            stored = archive.read("model.weights.h5")
        with weights_file(stored) as file:
            for entry in config.get("layers", ()):
                # Weights are filed by class, in snake case, and order; not by the layers' names.
                group = re.sub("(?<=[a-z])(?=[A-Z])", "_", entry["class_name"]).lower()
                arrays = file.get(f"layers/{group}{f'_{seen[group]}' * bool(seen[group])}/vars", ())
                weights[entry["config"]["name"]] = [arrays[str(i)][()] for i in range(len(arrays))]
                seen[group] += 1
    except (zipfile.BadZipFile, json.JSONDecodeError, KeyError, OSError) as error:
        raise InputError(f"this is not a whole .keras file ({error}); save it again") from error
    return KerasGraph(config, weights)
