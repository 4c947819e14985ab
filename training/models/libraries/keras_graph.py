"""A user's Keras model as a graph for the compiled runtime, which gives nothing but logits."""

import json
import math
from typing import Any, NamedTuple

import numpy as np

from training.models.libraries.interface import Interface, in_order
from training.models.libraries.keras_files import with_config
from training.models.tasks import Task
from training.models.tower.graph import (
    Call,
    Graph,
    Layer,
    UnsupportedLayerError,
    graph_of,
    read_keras,
)

Config = dict[str, Any]
_ACTIVATIONS = {"Relu": "relu", "Tanh": "tanh", "Softmax": "softmax", "Sigmoid": "sigmoid"}


class PlayedGraph(NamedTuple):
    graph: Graph
    board_shape: tuple[int, ...]  # of the input, which may be a move's view
    outputs: list[int]  # those that make up the task's heads
    value_is_final: bool = False  # the last output is the value itself, not its inverse tanh
    value_is_made_up: bool = False  # the model has none, so the last output is always 0


def _as_layer(entry: Config) -> None:
    """Put the layer that does the same in the place of an operation, as in `x + y`."""
    kind, is_operation = entry["class_name"], str(entry["module"]).startswith("keras.src.ops")
    if kind in _ACTIVATIONS and (is_operation or entry["module"] == "keras.layers"):
        entry.update(module="keras.layers", class_name="Activation")
        entry["config"]["activation"] = _ACTIVATIONS[kind]
    elif kind == "Add" and is_operation and json.dumps(entry).count("keras_history") == 2:
        entry["module"] = "keras.layers"


def _output_layers(config: Config) -> list[Config]:
    """Put the outputs in a plain list, and return the settings of the layer behind each."""
    settings = {entry["config"]["name"]: entry["config"] for entry in config["layers"]}
    if "output_layers" not in config:  # a Sequential model
        return [config["layers"][-1]["config"]]
    calls = in_order(config["output_layers"])
    config["output_layers"] = calls = [calls] if isinstance(calls[0], str) else calls
    return [settings[name] for name, *_ in calls]


def _take_off(activation: str, layer: Config, config: Config) -> None:
    """Have an output's layer give what goes into its activation."""
    readers = json.dumps([entry.get("inbound_nodes") for entry in config["layers"]])
    if layer.get("activation") != activation or json.dumps(layer["name"]) + "," in readers:
        raise UnsupportedLayerError(layer["name"], f"its {activation} is not the very last step")
    if activation == "softmax" and layer.pop("axis", -1) not in (-1, 1):
        raise UnsupportedLayerError(layer["name"], "its softmax is over another axis")
    layer["activation"] = "linear"


def _to_logits(config: Config, interface: Interface) -> bool:
    """Take the last activations off. Return whether there is a value with no tanh to take."""
    if "layers" not in config:
        return False
    for entry in config["layers"]:
        _as_layer(entry)
    outputs = _output_layers(config)
    if interface.gives_probabilities or interface.gives_sigmoids:
        last = "sigmoid" if interface.gives_sigmoids else "softmax"
        _take_off(last, outputs[interface.scores], config)
    elif outputs[interface.scores].get("activation") == "log_softmax":
        _take_off("log_softmax", outputs[interface.scores], config)
    if interface.value is None or interface.value_is_logit:
        return False
    if outputs[interface.value].get("activation") != "tanh":
        return True
    _take_off("tanh", outputs[interface.value], config)
    return False


def _added(graph: Graph, kind: str, source: Call | None, *weights: Any, **settings: Any) -> Call:
    call = f"{kind}/{len(graph.layers)}", 0  # Keras allows no slash in a name
    graph.layers[call] = Layer(call[0], kind, settings, list(weights), [source] if source else [])
    return call


def _played(graph: Graph, is_final: bool, interface: Interface, task: Task) -> PlayedGraph:
    """Make the graph take the task's inputs as they come, and give a value if it needs one."""
    first, entry = next(item for item in graph.layers.items() if not item[1].sources)
    if interface.layout == "channels first":
        raise UnsupportedLayerError(entry.name, "it takes the channels first")
    if interface.layout == "flat":
        planes = _added(graph, "InputLayer", None, batch_shape=(None, *task.input_shape))
        graph.layers[first] = entry._replace(kind="Flatten", settings={}, sources=[planes])
    outputs = [place for place in (interface.scores, interface.value) if place is not None]
    if lacks_value := len(outputs) < len(task.heads):
        scores = _added(graph, "Flatten", graph.outputs[interface.scores])
        zeros = np.zeros((task.heads[0].size, 1))
        outputs.append(len(graph.outputs))
        graph.outputs.append(
            _added(graph, "Dense", scores, zeros, use_bias=False, activation="linear")
        )
    return PlayedGraph(graph, task.spatial_shape[:-1], outputs, is_final, lacks_value)


def graph_of_model(
    model: Any, interface: Interface, task: Task, weights: dict[str, list[np.ndarray]] | None = None
) -> PlayedGraph:
    """Raises UnsupportedLayerError, which names the first layer that is in the way."""
    try:
        config = json.loads(json.dumps(model.get_config(), default=str))
    except (NotImplementedError, TypeError, ValueError):
        odd = [each for each in model.layers if not type(each).__module__.startswith("keras.")]
        layer = (odd or [model])[0]
        raise UnsupportedLayerError(layer.name, f"its class is {type(layer).__name__}") from None
    if (
        "layers" in config
        and math.prod(filter(None, model.outputs[interface.scores].shape[1:-1])) > 1
    ):
        last = _output_layers(config)[interface.scores]
        if interface.gives_probabilities or last.get("activation") == "log_softmax":
            raise UnsupportedLayerError(last["name"], "it has a softmax for each row")
    is_final = _to_logits(config, interface)
    weights = weights or {layer.name: layer.get_weights() for layer in model.layers}
    return _played(graph_of(config, weights), is_final, interface, task)


def graph_of_file(content: bytes, interface: Interface, task: Task) -> PlayedGraph:
    """The same from a `.keras` file, without importing Keras."""
    is_final = False

    def change(text: bytes) -> Config:
        nonlocal is_final
        is_final = _to_logits((model := json.loads(text))["config"], interface)
        return model

    graph = read_keras(with_config(content, change))
    return _played(graph, is_final, interface, task)
