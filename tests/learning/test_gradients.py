"""Our own backward pass, against Keras's."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from alakgo._games import make_game
from mcts.compiled import bfloats
from mcts.contract.encoding import Encoding
from training.fitting.gradients.compiled import CompiledGradients
from training.fitting.losses import Objective
from training.models.architectures import BLOCKS, Dense
from training.models.architectures.towers import KillTower, Tower
from training.models.tasks import Kills, Prior
from training.models.tower.keras_reader import UnsupportedLayerError

HAS_BFLOATS = bfloats.ARE_FAST


@pytest.fixture(autouse=True)
def in_float32(monkeypatch):
    monkeypatch.setattr(bfloats, "ARE_FAST", False)


def odd_block(layers, features, filters, index):
    """A shared layer, a tensor added to its own convolution, scales, maxima and joined channels."""
    shared = layers.Conv2D(filters, 3, padding="same", use_bias=False)
    branch = layers.Add()([features, layers.Rescaling(0.5, 0.1)(shared(features))])
    branch = layers.Activation("tanh")(shared(layers.ReLU()(branch)))
    largest = layers.GlobalMaxPooling2D()(branch)
    branch = layers.Conv2D(filters, 1, activation="relu")(layers.Concatenate()([branch, features]))
    return layers.Add()([branch, largest, features]), []


def problem(game, architecture, channels, rows):
    task, generator = Prior(game, Encoding(tuple("p" * channels))), np.random.default_rng(rows)
    network = architecture.build(task)
    weights = {
        layer.name: [
            generator.normal(0, np.prod(each.shape[:-1] or 25) ** -0.5, each.shape).astype("f4")
            for each in layer.weights
        ]
        for layer in network.model.layers
    }
    weights["summary"] = [each / 4 for each in weights.get("summary", [])]
    taught = architecture.taught_heads(task)
    targets = generator.uniform(-0.3, 1, (rows, sum(head.size for head in taught))).astype("f4")
    targets[::3, game.move_count] = np.nan
    inputs = generator.integers(2, size=(rows, *task.input_shape)).astype("f4")
    return Objective(network), weights, (inputs, targets)


@pytest.mark.parametrize(
    ("game", "architecture", "channels", "rows"),
    [
        (make_game("go"), Tower((32, 32)).with_every_head(), 24, 37),
        (make_game("go", size=7), Tower((5, 48), "odd"), 3, 10),
        (make_game("connect4"), Dense((20, 9)), 2, 600),
    ],
    ids=["small tiles", "large tiles and odd layers", "dense"],
)
def test_losses_gradients_and_mean_inputs_are_those_of_keras(
    monkeypatch, game, architecture, channels, rows
):
    from training.fitting.gradients.in_keras import KerasGradients

    monkeypatch.setitem(BLOCKS, "odd", odd_block)
    objective, weights, batch = problem(game, architecture, channels, rows)
    ours, theirs = CompiledGradients(objective), KerasGradients(objective)
    (losses, found), (their_losses, wanted) = ours(weights, batch), theirs(weights, batch)
    assert losses == pytest.approx(their_losses, rel=1e-4)
    for name, gradients in wanted.items():
        for mine, other in zip(found[name], gradients, strict=False):
            assert np.abs(mine - other).max() < 2e-3 * np.abs(other).max(), name
    means = ours.mean_inputs(weights, batch[0])
    for name, mean in theirs.mean_inputs(weights, batch[0]).items():
        assert means[name] == pytest.approx(mean, abs=1e-3)


@pytest.mark.parametrize(
    "architecture", [KillTower((6, 40)), Dense((12,))], ids=["cells", "one move"]
)
def test_the_kill_classifiers_gradients_are_those_of_keras(architecture):
    from training.fitting.gradients.in_keras import KerasGradients

    task = Kills.for_network(make_game("go", size=5), architecture.is_convolutional)
    task.class_weights, generator = np.arange(1.0, 7), np.random.default_rng(0)
    network = architecture.build(task)
    weights = {
        name: [generator.normal(0, 0.2, each.shape).astype("f4") for each in own]
        for name, own in network.weights.items()
    }
    inputs = generator.integers(2, size=(9, *task.input_shape)).astype("f4")
    batch = inputs, generator.integers(-1, 6, (9, task.output_size // 6)).astype("f4")
    (losses, found), (their_losses, wanted) = (
        kind(Objective(network))(weights, batch) for kind in (CompiledGradients, KerasGradients)
    )
    assert losses == pytest.approx(their_losses, rel=1e-4)
    for name, gradients in wanted.items():
        for mine, other in zip(found[name], gradients, strict=True):
            assert np.abs(mine - other).max() < 2e-3 * np.abs(other).max(), name


@pytest.mark.skipif(not HAS_BFLOATS, reason="this processor trains in float32")
@pytest.mark.parametrize(
    ("size", "layers", "channels", "rows"),
    [(9, (32, 32), 24, 37), (7, (5, 48), 3, 1), (19, (48,), 35, 3)],
)
def test_gradients_in_bfloat16_point_the_same_way(monkeypatch, size, layers, channels, rows):
    objective, weights, batch = problem(make_game("go", size=size), Tower(layers), channels, rows)
    exact_losses, exact = CompiledGradients(objective)(weights, batch)
    monkeypatch.setattr(bfloats, "ARE_FAST", True)
    losses, rounded = CompiledGradients(objective)(weights, batch)
    assert losses != exact_losses and losses == pytest.approx(exact_losses, rel=0.02)
    for name, gradients in exact.items():
        for mine, other in zip(rounded[name], gradients, strict=True):
            assert np.linalg.norm(mine - other) <= 0.1 * np.linalg.norm(other), name


def test_threads_change_no_bit_of_a_gradient():
    objective, weights, batch = problem(make_game("go", size=5), Tower((8,)), 4, 150)
    gradients = CompiledGradients(objective)
    with ThreadPoolExecutor(3) as pool:
        np.testing.assert_equal(gradients(weights, batch, pool.map), gradients(weights, batch))


@pytest.mark.parametrize("odd", ["BatchNormalization", "Dropout", "regularised"])
def test_a_layer_that_acts_otherwise_in_training_is_left_to_keras(monkeypatch, odd):
    def block(layers, features, filters, index):
        if odd == "regularised":
            return layers.Conv2D(filters, 1, kernel_regularizer="l2", name="odd")(features), []
        return getattr(layers, odd)(*[0.5] * (odd == "Dropout"), name="odd")(features), []

    monkeypatch.setitem(BLOCKS, "odd", block)
    with pytest.raises(UnsupportedLayerError, match="'odd'"):
        CompiledGradients(problem(make_game("go", size=5), Tower((4,), "odd"), 2, 1)[0])
