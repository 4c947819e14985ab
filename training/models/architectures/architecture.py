"""How an architecture builds, grows and describes a network; and the two plainest ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from mcts.contract.game import Game
from mcts.support.errors import InputError, check_whole
from training.models.tasks import Head, Kills, PlayoutTable, Prior, Task
from training.models.tower.keras_reader import KerasGraph, graph_of_model, operations_of
from training.models.tower.operation import Operation, Weights
from training.models.tower.steps import steps_of
from training.support.frameworks import Layer, load_keras
from training.support.manifests import Manifest

_MOST_PARAMETERS = 50_000_000


class Defaults(NamedTuple):
    """How an architecture learns a task from a dataset, unless it is told otherwise."""

    layers: tuple[int, ...]
    epochs: int
    batch_size: int
    learning_rate: float


class Branch(NamedTuple):
    """A ReLU inside a block, whose units can die."""

    feeds: list[Layer]  # the sum of their outputs reaches it
    exit: Layer  # the only one that reads it


def _fill(layer: Layer, weights: list[np.ndarray]) -> None:
    """Give a layer's last units these weights, from its last inputs, and zeros from the others.

    They are the last, so that an input which is joined on after the features keeps its weights.
    """
    own = [np.array(each) for each in layer.get_weights()]
    for numbers, given in zip(own, weights, strict=True):
        place: tuple[Any, ...] = tuple(slice(-size, None) for size in given.shape)
        numbers[(..., *place[-1:])] = 0  # a scalar has no last axis
        numbers[place] = given
    layer.set_weights(own)


@dataclass(frozen=True, eq=False)
class Built:
    """A Keras network, with what its builder knows of it."""

    architecture: "Architecture"
    task: Task
    layout: Any  # the Keras model, whose own weights count only if there are no `learned` ones
    stages: list[list[Layer]]  # all between the input and the heads, such as a stem and blocks
    branches: list[Branch] = field(default_factory=list)
    learned: Weights | None = None  # a learner's, which reach Keras only if `model` is asked for

    @property
    def model(self) -> Any:
        """The Keras model, with this network's weights in it."""
        for name, weights in (self.learned or {}).items():
            self.layout.get_layer(name).set_weights(weights)
        return self.layout

    @property
    def weights(self) -> dict[str, list[np.ndarray]]:
        """A copy of each layer's weights, in the order of the layers."""
        if self.learned is None:
            return {layer.name: layer.get_weights() for layer in self.layout.layers}
        return {name: [each.copy() for each in own] for name, own in self.learned.items()}

    def steps(self, every_head: bool = False) -> list[Operation]:
        """Return it for our own runtime, or raise UnsupportedLayerError."""
        graph = graph_of_model(self.layout, self.weights)
        return self.architecture.steps(graph, self.task, every_head)

    @property
    def hidden_layers(self) -> list[Layer]:
        return [layer for stage in self.stages for layer in stage]

    @property
    def head_layers(self) -> list[Layer]:
        hidden = self.hidden_layers
        return [layer for layer in self.layout.layers[1:] if layer not in hidden]

    def copy_weights_from(self, source: "Built") -> None:
        """Take a smaller network's weights, so that this one predicts as it does.

        A stage or head that `source` lacks keeps its first weights. Heads and planes are matched
        by their names. New planes, and a wider layer's new units, are ignored at first.
        """
        for layer in source.head_layers:
            if layer.trainable_weights:
                _fill(self.model.get_layer(layer.name), layer.get_weights())
        for stage, other in zip(self.stages, source.stages, strict=False):
            for layer, model in zip(stage, other, strict=True):
                weights = model.get_weights()
                if layer is self.stages[0][0] and self.task.encoding != source.task.encoding:
                    weights[0] = self._for_own_planes(weights[0], source.task)
                _fill(layer, weights)

    def _for_own_planes(self, kernel: np.ndarray, other: Task) -> np.ndarray:
        assert self.task.encoding and other.encoding
        return np.equal.outer(self.task.encoding.names, other.encoding.names) @ kernel


@dataclass(frozen=True)
class Architecture:
    """A kind of network. By default it takes (cells, channels), and gives its heads joined."""

    name: ClassVar[str]
    recipes: ClassVar[Mapping[type[Task], Defaults]]  # for the tasks that it can learn
    is_convolutional: ClassVar[bool] = False
    fits_any_board: ClassVar[bool] = False
    layers: tuple[int, ...]  # hidden widths, or each block's filters

    @classmethod
    def checked(cls, layers: Sequence[int], block: str | None = None) -> Self:
        if block is not None:
            raise InputError(f"`block` '{block}' is for a tower, not a {cls.name} network")
        check_whole("the number of `layers`", len(layers), 1, 64)
        chosen = cls(tuple(check_whole("each of `layers`", width, 1, 4096) for width in layers))
        if chosen._parameters > _MOST_PARAMETERS:
            raise InputError(
                f"`layers` '{layers}' has over {_MOST_PARAMETERS:,} weights; use fewer"
            )
        return chosen

    @property
    def _parameters(self) -> int:
        return (18 if self.is_convolutional else 1) * sum(width * width for width in self.layers)

    def training_bytes(self, game: Game, batch_size: int) -> int:
        """Estimate training's memory: the weights, their optimiser and a batch's activations."""
        activations = sum(self.layers) * (4 * game.cell_count if self.is_convolutional else 1)
        return 32 * self._parameters + 8 * batch_size * activations

    @property
    def description(self) -> Manifest:
        """The keys of a model's card that describe its architecture."""
        return {"architecture": self.name, "layers": self.layers, "any_size": self.fits_any_board}

    def with_every_head(self) -> Self:
        """Return this architecture with the heads of a new network, which a stored one may lack."""
        return self

    def can_grow_into(self, other: "Architecture") -> bool:
        return self == other

    def heads(self, task: Task) -> list[Head]:
        """Return every head that the network has, in the order of its flat output."""
        return task.heads

    def taught_heads(self, task: Task) -> list[Head]:
        """Return the network's heads that the game has targets for."""
        return list(filter(task.can_teach, self.heads(task)))

    def played_outputs(self, task: Task) -> list[int]:
        """Return the outputs of the Keras network that `task.heads` are made of."""
        return [0]

    def all_outputs(self, task: Task) -> list[int]:
        """Return the outputs of the Keras network that `heads` are made of."""
        return self.played_outputs(task)

    def steps(self, graph: KerasGraph, task: Task, every_head: bool = False) -> list[Operation]:
        """Return the steps of such a Keras network, for the heads that play or for all."""
        outputs = self.all_outputs(task) if every_head else self.played_outputs(task)
        return steps_of(operations_of(graph, task.spatial_shape[:-1], outputs))

    def input_shape(self, task: Task) -> tuple[int, ...]:
        return task.input_shape

    def build(self, task: Task) -> Built:
        """Make a network of built-in layers only, so that it loads in safe mode."""
        raise NotImplementedError

    def flattened(self, model: Any, task: Task) -> Any:
        """Return a second handle on a network, from (cells, channels) to its `heads` side by side.

        Compiling the handle leaves the network itself without an optimiser to store.
        """
        return load_keras().Model(model.input, model.output)


class Dense(Architecture):
    """A stack of fully connected layers with ReLU between them."""

    name = "dense"
    recipes: ClassVar[dict[type[Task], Defaults]] = {
        Kills: Defaults((64, 32), 8, 256, 0.01),
        Prior: Defaults((256, 128), 12, 256, 0.005),
    }

    def heads(self, task: Task) -> list[Head]:
        has_extras = task.game.has_score or task.game.has_ownership
        return [*task.heads, *task.extra_heads] if has_extras else task.heads

    def build(self, task: Task) -> Built:
        keras = load_keras()
        inputs = features = keras.Input(task.input_shape)
        hidden = [keras.layers.Flatten()]
        hidden += [keras.layers.Dense(width, activation="relu") for width in self.layers]
        for layer in (*hidden, keras.layers.Dense(sum(head.size for head in self.heads(task)))):
            features = layer(features)
        return Built(self, task, keras.Model(inputs, features), [hidden])


class Table(Architecture):
    """One weight for each of a game's local features."""

    name, fits_any_board, recipes = "table", True, {PlayoutTable: Defaults((), 4, 1, 0.2)}

    @classmethod
    def checked(cls, layers: Sequence[int], block: str | None = None) -> Self:
        return cls(())
