"""The Keras networks. They use built-in layers only, so that they load in safe mode.

Most take (cells, channels) and give one flat vector, laid out as `Network` says. A
convolutional prior takes (rows, columns, channels) of any size, and gives each head apart.
"""

from typing import Any, TypeAlias

from mcts.contract.game import Game
from training.data.encoders import KILL_CLASSES
from training.fitting.framework import keras
from training.supervised.recipe import DENSE

Tensor: TypeAlias = Any
layers = keras.layers
_SUMMARY_UNITS = 64
_POOLING_EVERY = 3  # blocks, from the second on
_LEAD_GAIN = 8.0  # a close game's mean ownership is near 0, and its sign is all that matters


def build(
    game: Game, task: str, architecture: str, widths: tuple[int, ...], shape: tuple[int, ...]
) -> Any:
    """`shape` is (cells, channels)."""
    if architecture == DENSE:
        inputs = keras.Input(shape)
        features = layers.Flatten()(inputs)
        for width in widths:
            features = layers.Dense(width, activation="relu")(features)
        extras = 1 + game.cell_count if game.has_score or game.has_ownership else 0
        outputs = KILL_CLASSES if task == "kills" else game.move_count + 1 + extras
        return keras.Model(inputs, layers.Dense(outputs)(features))
    if task == "kills":
        inputs = keras.Input(shape)
        features = _kill_tower(layers.Reshape((*game.board_shape, shape[-1]))(inputs), widths)
        return keras.Model(inputs, layers.Flatten()(layers.Conv2D(KILL_CLASSES, 1)(features)))
    inputs = keras.Input((None, None, shape[-1]))
    other_moves = game.move_count - game.cell_count
    network = keras.Model(inputs, _heads(_prior_tower(inputs, widths), max(other_moves, 1)))
    network.get_layer("other_moves").trainable = other_moves > 0  # or else nothing reads it
    return network


def _convolution(filters: int, start: str, name: str | None = None, **options: Any) -> Any:
    return layers.Conv2D(filters, 3, padding="same", kernel_initializer=start, name=name, **options)


def _kill_tower(planes: Tensor, blocks: tuple[int, ...]) -> Tensor:
    """Residual blocks that each start as the identity, which stands in for normalisation."""
    features = _convolution(blocks[0], "glorot_uniform")(planes)
    for filters in blocks:
        if filters != features.shape[-1]:
            features = layers.Conv2D(filters, 1)(features)
        branch = _convolution(filters, "he_normal", activation="relu")(layers.ReLU()(features))
        features = layers.Add()([features, _convolution(filters, "zeros")(branch)])
    return layers.ReLU()(features)


def _prior_tower(planes: Tensor, blocks: tuple[int, ...]) -> Tensor:
    """The same, but some blocks also hear of the whole board, and each ends in its ReLU.

    LiteRT folds that into the addition. Weights are named, so that they fit a deeper tower too.
    """
    features = _convolution(blocks[0], "he_normal", "stem", activation="relu")(planes)
    for index, filters in enumerate(blocks):
        name = f"block{index}"
        if filters != features.shape[-1]:
            features = layers.Conv2D(filters, 1, activation="relu", name=f"{name}_width")(features)
        branch = _convolution(filters, "he_normal", f"{name}_in")(features)
        if index % _POOLING_EVERY == 1:
            pooled = layers.GlobalAveragePooling2D(keepdims=True)(features)
            branch = layers.Add()([branch, layers.Conv2D(filters, 1, name=f"{name}_pool")(pooled)])
        branch = _convolution(filters, "zeros", f"{name}_out")(layers.ReLU()(branch))
        features = layers.ReLU()(layers.Add()([features, branch]))
    return features


def _heads(features: Tensor, other_moves: int) -> list[Tensor]:
    """Logits for the cells and for the other moves; then value, score and ownership before tanh."""
    ownership = layers.Conv2D(1, 1, kernel_initializer="zeros", name="ownership")(features)
    lead = layers.GlobalAveragePooling2D()(layers.Activation("tanh")(ownership))
    pooled = [layers.GlobalAveragePooling2D()(features), layers.Rescaling(_LEAD_GAIN)(lead)]
    summary = layers.Dense(_SUMMARY_UNITS, activation="relu", name="summary")(
        layers.Concatenate()(pooled)
    )
    sizes = {"other_moves": other_moves, "value": 1, "score": 1}
    return [
        layers.Conv2D(1, 1, kernel_initializer="zeros", name="cells")(features),
        *(layers.Dense(size, name=name)(summary) for name, size in sizes.items()),
        ownership,
    ]


def fits_any_board(network: Any) -> bool:
    return len(network.input_shape) == 4


def head_layers(network: Any) -> list[Any]:
    """Of a convolutional prior: all that follow the tower's last ReLU."""
    kinds = [type(layer) for layer in network.layers]
    return network.layers[len(kinds) - kinds[::-1].index(layers.ReLU) :]


def flattened(game: Game, network: Any) -> Any:
    """A second handle on a network's layers, with one flat output for this game's board.

    A prior's goes on, after the value, with the score and each cell's ownership if it has them.
    Compiling the handle leaves the network itself without an optimiser to store.
    """
    if not fits_any_board(network):
        return keras.Model(network.input, network.output)
    channels = network.input_shape[-1]
    inputs = keras.Input((game.cell_count, channels))
    heads = network(layers.Reshape((*game.board_shape, channels))(inputs))
    if game.move_count == game.cell_count:
        heads = [heads[0], *heads[2:]]
    return keras.Model(inputs, layers.Concatenate()([layers.Flatten()(head) for head in heads]))


def hidden_matrices(network: Any) -> list[Any]:
    """The weights between the input and the heads."""
    weighted = [layer for layer in network.layers if layer.weights]
    if fits_any_board(network):
        return [layer.kernel for layer in weighted if layer.name.startswith(("stem", "block"))]
    return [layer.kernel for layer in weighted[:-1]]
