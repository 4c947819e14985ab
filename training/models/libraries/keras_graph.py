"""A user's Keras model as steps for the compiled runtime, which gives nothing but logits."""

import copy
import json

from training.models.libraries.interface import Interface, in_order
from training.models.tasks import Task
from training.models.tower.keras_reader import (
    ACTIVATIONS,
    Config,
    KerasGraph,
    UnsupportedLayerError,
    operations_of,
)
from training.models.tower.operation import Operation
from training.models.tower.operations.activations import InverseTanh, Tanh
from training.models.tower.operations.affine import Affine
from training.models.tower.operations.rearranging import rearranged
from training.models.tower.steps import steps_of


def _as_layer(entry: Config) -> None:
    """Put the layer that does the same in the place of one of `keras.ops`, as in `x + y`."""
    kind, is_operation = entry["class_name"], str(entry["module"]).startswith("keras.src.ops")
    is_activation = kind in map(str.capitalize, (*ACTIVATIONS, "softmax", "sigmoid"))
    if is_activation and (is_operation or entry["module"] == "keras.layers"):
        entry.update(module="keras.layers", class_name="Activation")
        entry["config"]["activation"] = kind.lower()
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


def _to_logits(config: Config, interface: Interface) -> str | None:
    """Take the last activation off the scores. If that is a softmax, return its layer's name."""
    for entry in config["layers"]:
        _as_layer(entry)
    layer = _output_layers(config)[interface.scores]
    if interface.gives_probabilities or interface.gives_sigmoids:
        last = "sigmoid" if interface.gives_sigmoids else "softmax"
    elif (last := "log_softmax") != layer.get("activation"):
        return None
    readers = json.dumps([entry.get("inbound_nodes") for entry in config["layers"]])
    if layer.get("activation") != last or json.dumps(layer["name"]) + "," in readers:
        raise UnsupportedLayerError(layer["name"], f"its {last} is not the very last step")
    if last == "softmax" and layer.pop("axis", -1) not in (-1, 1):
        raise UnsupportedLayerError(layer["name"], "its softmax is over another axis")
    layer["activation"] = "linear"
    return None if last == "sigmoid" else layer["name"]


def own_steps(graph: KerasGraph, interface: Interface, task: Task) -> list[Operation]:
    """Return the steps that give a task's logits, or raise UnsupportedLayerError."""
    if interface.layout == "channels first":
        raise UnsupportedLayerError("input", "it takes the channels first")
    graph = graph._replace(config=copy.deepcopy(graph.config))
    softmax = _to_logits(graph.config, interface) if "layers" in graph.config else None
    scores, *values = operations_of(graph, task.spatial_shape[:-1], interface.outputs)
    if softmax and scores.rows > 1:
        raise UnsupportedLayerError(softmax, "it has a softmax for each row")
    if not interface.value_is_logit:
        values = [each.source if type(each) is Tanh else InverseTanh([each]) for each in values]
    if not values and len(task.heads) > 1:  # the value is always 0
        values = [Affine([rearranged([scores], lambda parts: parts[0].ravel()[:1])], scale=0)]
    return steps_of([scores, *values])
