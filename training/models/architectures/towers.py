"""The convolutional networks: a prior's tower of blocks, and the kill classifier's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from mcts.support.errors import check_choice
from training.models.architectures.architecture import Architecture, Branch, Built, Defaults
from training.models.tasks import Head, Kills, Prior, Task
from training.models.tasks.prior import POOLED_HEADS
from training.support.frameworks import Layer, Tensor, load_keras
from training.support.manifests import Manifest

_POOLING_EVERY = 3  # blocks, from the second on
_OUTPUTS = "cells", "other_moves", "value", "score", "ownership"  # then the pooled heads
_SUMMARY_UNITS = 64
_LEAD_GAIN = 8.0  # a close game's mean ownership is near 0, and its sign is all that matters


def _convolution(layers: Any, filters: int, initializer: str, **options: Any) -> Layer:
    return layers.Conv2D(filters, 3, padding="same", kernel_initializer=initializer, **options)


def _residual(
    layers: Any, features: Tensor, filters: int, index: int
) -> tuple[Tensor, list[Branch]]:
    """Add a residual block. It starts as the identity, which stands in for normalisation.

    Some add a bias that is pooled from the whole board. The ReLU comes last, where a runtime can
    fold it into the addition.
    """
    name = f"block{index}"
    feeds = [_convolution(layers, filters, "he_normal", name=f"{name}_in")]
    branch = feeds[0](features)
    if index % _POOLING_EVERY == 1:
        pooled = layers.GlobalAveragePooling2D(keepdims=True)(features)
        feeds.append(layers.Conv2D(filters, 1, name=f"{name}_pool"))
        branch = layers.Add()([branch, feeds[1](pooled)])
    last = _convolution(layers, filters, "zeros", name=f"{name}_out")
    features = layers.ReLU()(layers.Add()([features, last(layers.ReLU()(branch))]))
    return features, [Branch(feeds, last)]


# From Keras's layers, a block's input, its filters and its index, to its output and its branches.
# A block should start as the identity, so that a tower can grow without changing its predictions.
Block = Callable[[Any, Tensor, int, int], tuple[Tensor, list[Branch]]]
BLOCKS: dict[str, Block] = {"residual": _residual}


def _komi(layers: Any, inputs: Tensor, head_starts: Sequence[float]) -> Tensor:
    """Return the share of the board that the mover is given. This is known, and not learned."""
    layer = layers.Dense(1, use_bias=False, trainable=False, name="komi")
    share = layer(layers.GlobalAveragePooling2D()(inputs))
    layer.set_weights([np.array(head_starts)[:, None]])
    return share


def _heads(
    layers: Any,
    features: Tensor,
    komi: Tensor | None,
    other_moves: int,
    pooled_heads: Sequence[str],
) -> list[Tensor]:
    """Return `_OUTPUTS`: the policy's logits in two parts, and three before their tanh; and then
    the `pooled_heads`."""
    ownership = layers.Conv2D(1, 1, kernel_initializer="zeros", name="ownership")(features)
    lead = layers.GlobalAveragePooling2D()(layers.Activation("tanh")(ownership))
    lead = lead if komi is None else layers.Add()([lead, komi])
    pooled = [layers.GlobalAveragePooling2D()(features), layers.Rescaling(_LEAD_GAIN)(lead)]
    summary = layers.Dense(_SUMMARY_UNITS, activation="relu", name="summary")(
        layers.Concatenate()(pooled)
    )
    return [
        layers.Conv2D(1, 1, kernel_initializer="zeros", name="cells")(features),
        layers.Dense(max(other_moves, 1), name="other_moves", trainable=other_moves > 0)(summary),
        *(layers.Dense(1, name=name)(summary) for name in ("value", "score")),
        ownership,
        *(layers.Dense(POOLED_HEADS[name].size, name=name)(summary) for name in pooled_heads),
    ]


@dataclass(frozen=True)
class Tower(Architecture):
    """A prior of blocks, which takes (rows, columns, channels) of any size and has `_OUTPUTS`."""

    name, is_convolutional, fits_any_board = "convolutional", True, True
    recipes: ClassVar[dict[type[Task], Defaults]] = {Prior: Defaults((32,) * 3, 4, 64, 0.0025)}
    block: str = "residual"
    pooled_heads: tuple[str, ...] = field(default=(), compare=False, repr=False)

    @classmethod
    def checked(cls, layers: Sequence[int], block: str | None = None) -> Self:
        block = check_choice("block", cls.block if block is None else block, BLOCKS)
        return replace(super().checked(layers), block=block)

    @property
    def description(self) -> Manifest:
        return {**super().description, "block": self.block, "pooled_heads": self.pooled_heads}

    def with_every_head(self) -> Self:
        return replace(self, pooled_heads=tuple(POOLED_HEADS))

    def can_grow_into(self, other: Architecture) -> bool:
        """Return whether `other` is this tower, or one of a single width that holds it."""
        width, depth = max(self.layers + other.layers), max(len(self.layers), len(other.layers))
        larger = replace(self, layers=(width,) * depth)
        return other == self or (other == larger and len(set(self.layers)) == 1)

    def heads(self, task: Task) -> list[Head]:
        return [*task.heads, *task.extra_heads, *(POOLED_HEADS[name] for name in self.pooled_heads)]

    def played_outputs(self, task: Task) -> list[int]:
        has_other_moves = task.game.move_count > task.game.cell_count
        return list(map(_OUTPUTS.index, ["cells", *["other_moves"] * has_other_moves, "value"]))

    def all_outputs(self, task: Task) -> list[int]:
        extras, names = self.heads(task)[len(task.heads) :], (*_OUTPUTS, *self.pooled_heads)
        return self.played_outputs(task) + [names.index(head.name) for head in extras]

    def input_shape(self, task: Task) -> tuple[int, ...]:
        return task.spatial_shape

    def build(self, task: Task) -> Built:
        keras, game, branches = load_keras(), task.game, list[Branch]()
        layers, inputs = keras.layers, keras.Input((None, None, task.input_shape[-1]))
        stem = _convolution(layers, self.layers[0], "he_normal", name="stem", activation="relu")
        features, stages = stem(inputs), [[stem]]
        for index, filters in enumerate(self.layers):
            if filters != features.shape[-1]:
                options = {"activation": "relu", "name": f"block{index}_width"}
                features = layers.Conv2D(filters, 1, **options)(features)
            features, found = BLOCKS[self.block](layers, features, filters, index)
            earlier, so_far = sum(stages, []), keras.Model(inputs, features).layers[1:]  # noqa: RUF017
            stages.append([layer for layer in so_far if layer not in earlier])
            branches += found
        head_starts = task.encoding.head_starts if task.encoding else ()
        komi = _komi(layers, inputs, head_starts) if any(head_starts) else None
        other_moves = game.move_count - game.cell_count
        outputs = _heads(layers, features, komi, other_moves, self.pooled_heads)
        return Built(self, task, keras.Model(inputs, outputs), stages, branches)

    def flattened(self, model: Any, task: Task) -> Any:
        keras = load_keras()
        layers, inputs = keras.layers, keras.Input(task.input_shape)
        outputs = model(layers.Reshape(task.spatial_shape)(inputs))
        parts = [layers.Flatten()(outputs[index]) for index in self.all_outputs(task)]
        return keras.Model(inputs, layers.Concatenate()(parts))


class KillTower(Architecture):
    """Pre-activation residual blocks for one size of board, with six outputs for each cell."""

    name, is_convolutional = "convolutional", True
    recipes: ClassVar[dict[type[Task], Defaults]] = {Kills: Defaults((24,) * 3, 1, 64, 0.005)}

    def build(self, task: Task) -> Built:
        keras = load_keras()
        layers, inputs = keras.layers, keras.Input(task.input_shape)
        planes = layers.Reshape((*task.game.board_shape, task.input_shape[-1]))(inputs)
        features = _convolution(layers, self.layers[0], "glorot_uniform")(planes)
        for filters in self.layers:
            if filters != features.shape[-1]:
                features = layers.Conv2D(filters, 1)(features)
            first = _convolution(layers, filters, "he_normal", activation="relu")
            branch = first(layers.ReLU()(features))
            features = layers.Add()([features, _convolution(layers, filters, "zeros")(branch)])
        features = layers.ReLU()(features)
        outputs = layers.Flatten()(layers.Conv2D(task.heads[0].classes, 1)(features))
        hidden = keras.Model(inputs, features).layers[1:]
        return Built(self, task, keras.Model(inputs, outputs), [hidden])
