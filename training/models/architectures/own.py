"""A user's own model: a Keras network, a scikit-learn estimator or an ONNX graph."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, ClassVar, Literal, Self

import msgspec

from mcts.support.errors import InputError
from training.models.architectures.architecture import Architecture, Built, Defaults
from training.models.libraries import interface as interfaces
from training.models.libraries.interface import Interface
from training.models.libraries.keras_files import refuse_code
from training.models.libraries.keras_graph import own_steps
from training.models.tasks import Prior, Task
from training.models.tasks.task import IMPOSSIBLE
from training.models.tower.keras_reader import KerasGraph, UnsupportedLayerError, graph_of_model
from training.models.tower.operation import Operation
from training.models.tower.operations.activations import MOST_VALUE
from training.support.frameworks import load_keras
from training.support.manifests import Manifest

Copy = Literal["dense", "tower", "forest"]  # the kinds of compiled network
_ONLY_PLAYS = "a saved model of your own can only play; train it in its library"


@dataclass(frozen=True)
class OwnFacts:
    """What a card says under `own`."""

    title: str  # the model's class
    interface: Interface
    compiled: Copy | None = None
    obstacle: str = ""  # why it has no compiled copy
    is_convolutional: bool = False
    rounds_well: bool = False  # its copy may play in int16


def widths_of(model: Any) -> tuple[int, ...]:
    """Return the outputs of each Keras layer that has a kernel."""
    layers = getattr(model, "layers", ())
    return tuple(int(layer.kernel.shape[-1]) for layer in layers if hasattr(layer, "kernel"))


def has_convolutions(model: Any) -> bool:
    return any(type(layer).__name__ == "Conv2D" for layer in getattr(model, "layers", ()))


def takes_any_board(model: Any, task: Task) -> bool:
    shape = getattr(model, "input_shape", None) or ()
    return isinstance(task, Prior) and len(shape) == 4 and shape[1:3] == (None, None)


def obstacle_of(error: UnsupportedLayerError) -> str:
    return f"its layer '{error.layer}' does not compile, since {error.reason}"


@dataclass(frozen=True)
class Own(Architecture):
    """A user's model, which has a task's `heads` and no others. Its `layers` only describe it."""

    name = "own"
    recipes: ClassVar[dict[type[Task], Defaults]] = {}
    facts: OwnFacts
    any_size: bool = False
    config: str = field(default="", compare=False, repr=False)  # from which `build` makes another

    @classmethod
    def checked(cls, layers: Sequence[int], block: str | None = None) -> Self:
        raise InputError(_ONLY_PLAYS)

    @classmethod
    def described(cls, card: Manifest) -> Self:
        facts = msgspec.convert(card["own"], OwnFacts)
        return cls(tuple(card["layers"]), facts, card.get("any_size", False))

    @classmethod
    def wrap(cls, model: Any, task: Task) -> Built:
        """Return a Keras model that is yet to be trained as a network, or say what it must be like.

        It gives the policy, as logits or through a softmax, and the value. A value that ends in no
        tanh or sigmoid is taken to come before a tanh. Its `architecture` can `build` more.
        """
        keras = load_keras()
        if not isinstance(model, keras.Model):
            raise InputError(f"a network must be a Keras model, not a {type(model).__name__}")
        _, layout = interfaces.task_and_layout(model, [task])
        refuse_code(config := keras.saving.serialize_keras_object(model))
        found = interfaces.interface_of(model, layout, task, interfaces.probe_of(task))
        if found.value is not None:
            is_final = found.value_is_sigmoid or interfaces.ends_in_tanh(model, found.value)
            found = replace(found, value_is_logit=not is_final)
        elif isinstance(task, Prior):
            raise InputError(
                f"a network for {task.game.name} must give the policy (None, "
                f"{task.heads[0].size}) and the value (None, 1), not only the first; add the value"
            )
        convolves = has_convolutions(model)
        facts = OwnFacts(type(model).__name__, found, "tower", "", convolves, convolves)
        try:
            own_steps(graph_of_model(model), found, task)
        except UnsupportedLayerError as error:
            facts = replace(facts, compiled=None, obstacle=obstacle_of(error))
        text = json.dumps(config | {"compile_config": None})
        return cls(widths_of(model), facts, takes_any_board(model, task), text)._built(model, task)

    def _built(self, model: Any, task: Task) -> Built:
        """Return a model as a network, whose heads start at the last kernel before each output."""
        keras, heads = load_keras(), []
        for output in model.outputs:
            before = keras.Model(model.inputs, output).layers
            kernels = [place for place, layer in enumerate(before) if hasattr(layer, "kernel")]
            heads += before[kernels[-1] if kernels else 0 :]
        hidden = [layer for layer in model.layers if layer not in heads]
        stage = [layer for layer in hidden if not isinstance(layer, keras.layers.InputLayer)]
        return Built(self, task, model, [stage])

    def build(self, task: Task) -> Built:
        """Return a network like the one that was wrapped, with new weights."""
        if not self.config:
            raise InputError(_ONLY_PLAYS)
        saving = load_keras().saving
        return self._built(saving.deserialize_keras_object(json.loads(self.config)), task)

    @property
    def interface(self) -> Interface:
        return self.facts.interface

    @property
    def is_convolutional(self) -> bool:  # type: ignore[override]
        return self.facts.is_convolutional

    @property
    def fits_any_board(self) -> bool:  # type: ignore[override]
        return self.any_size

    @property
    def description(self) -> Manifest:
        return {**super().description, "own": asdict(self.facts)}

    def played_outputs(self, task: Task) -> list[int]:
        return self.interface.outputs

    def steps(self, graph: KerasGraph, task: Task, every_head: bool = False) -> list[Operation]:
        return own_steps(graph, self.interface, task)

    def input_shape(self, task: Task) -> tuple[int, ...]:
        return interfaces.shapes_of(task)[self.interface.layout]

    def flattened(self, model: Any, task: Task) -> Any:
        keras, interface = load_keras(), self.interface
        ops, layers, inputs = keras.ops, keras.layers, keras.Input(task.input_shape)
        planes = inputs
        if interface.layout == "channels first":
            planes = layers.Permute((2, 1))(inputs)
        outputs = interfaces.in_order(model(layers.Reshape(self.input_shape(task))(planes)))
        scores, *values = (layers.Flatten()(outputs[place]) for place in self.played_outputs(task))
        if interface.gives_probabilities:
            scores = ops.log(ops.maximum(scores, math.exp(IMPOSSIBLE)))
        elif interface.gives_sigmoids:
            scores = ops.clip(scores, math.exp(IMPOSSIBLE), MOST_VALUE)
            scores = ops.log(scores) - ops.log1p(-scores)
        if interface.value_is_sigmoid:
            values = [2 * each - 1 for each in values]
        if not interface.value_is_logit:
            values = [ops.arctanh(ops.clip(each, -MOST_VALUE, MOST_VALUE)) for each in values]
        values = values or [0 * scores[:, :1]] * (len(task.heads) - 1)
        return keras.Model(inputs, ops.concatenate([scores, *values], axis=1))
