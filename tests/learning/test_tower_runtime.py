"""The compiled runtime against Keras, on this processor and on simpler ones."""

import os
import pickle
import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import alakgo
from go.game import Go
from mcts.compiled.integers import FEWEST_BITS
from mcts.compiled.jit import kernel
from mcts.compiled.randomness import new_stream
from mcts.compiled.vectors import FEATURES
from mcts.support import interrupts
from mcts.support.errors import InputError
from training.arena.openings import random_opening
from training.data import encoders
from training.models.stored_model import StoredModel
from training.models.tower.keras_reader import (
    UnsupportedLayerError,
    graph_of_file,
    graph_of_model,
    operations_of,
)
from training.models.tower.network import CompiledNetwork
from training.models.tower.program import forward
from training.models.tower.steps import steps_of
from training.models.tower.tiles import TRANSFORMS
from training.support.frameworks import load_keras

ROOT = Path(__file__).parents[2]
TOLERANCE = 1e-4
# The board, the widths of the blocks, and whether they are normalised.
TOWERS = [
    ((2, 2), (3,), False),
    ((3, 3), (1, 2), True),
    ((1, 14), (9,), False),
    ((5, 5), (17, 17, 5), True),
    ((6, 7), (33, 33), False),
    ((7, 6), (7, 50), True),
    ((9, 9), (31,) * 7, True),
    ((13, 13), (67,), False),
    ((19, 19), (21, 21, 21), False),
    ((19, 19), (48, 48), True),
    ((3, 4), (80, 48), False),
]


def randomised(model, seed=0):
    """Give every weight a value that matters, and keep the signals near 1."""
    chance = np.random.default_rng(seed)
    for weight in model.weights:
        if weight.name in ("gamma", "moving_variance"):
            weight.assign(chance.uniform(0.5, 1.5, weight.shape))
        else:
            spread = np.prod(weight.shape[:-1]) ** -0.5 if weight.name == "kernel" else 0.3
            weight.assign(chance.normal(0, spread, weight.shape))
    return model


def random_tower(keras, widths, is_normalised, channels=5):
    layers = keras.layers

    def convolved(features, width, side=3):
        features = layers.Conv2D(width, side, padding="same", use_bias=not is_normalised)(features)
        return layers.BatchNormalization()(features) if is_normalised else features

    planes = keras.Input((None, None, channels))
    features = layers.ReLU()(convolved(planes, widths[0]))
    for index, width in enumerate(widths):
        if width != features.shape[-1]:
            features = convolved(features, width, 1)
        branch = convolved(features, width)
        if index % 2:
            pooled = layers.GlobalAveragePooling2D(keepdims=True)(features)
            branch = layers.Add()([branch, layers.Conv2D(width, 1)(pooled)])
        branch = convolved(layers.ReLU()(branch), width)
        features = layers.Activation("relu")(layers.Add()([features, branch]))
    owners = layers.Conv2D(1, 1, activation="tanh")(features)
    pooled = [layers.GlobalMaxPooling2D()(features), layers.GlobalAveragePooling2D()(owners)]
    summary = layers.Dense(11, activation="relu")(layers.Concatenate()(pooled))
    heads = [layers.Conv2D(2, 1)(features), layers.Dense(3)(summary), owners]
    return randomised(keras.Model(planes, heads))


def compiled(graph, board, outputs, bits=32, boards=0):
    return CompiledNetwork(steps_of(operations_of(graph, tuple(board), outputs)), bits, boards)


def planes_for(board, channels, rows=3):
    return np.random.default_rng(1).integers(0, 2, (rows, board[0] * board[1], channels), np.uint8)


def case_of(model, graph, board, outputs=None):
    """Return what a network is built from, some planes, and what Keras makes of them."""
    planes = planes_for(board, model.inputs[0].shape[-1])
    shaped = planes.reshape(len(planes), *board, -1) if len(model.input_shape) == 4 else planes
    heads = model(shaped.astype(np.float32))
    heads = list(heads) if isinstance(heads, list | tuple) else [heads]
    outputs = outputs or list(range(len(heads)))
    wanted = np.hstack([np.reshape(heads[index], (len(planes), -1)) for index in outputs])
    return graph, board, outputs, planes, wanted


def check(graph, board, outputs, planes, wanted):
    network = compiled(graph, board, outputs)
    assert (network.input_size, network.output_size) == (planes[0].size, wanted.shape[1])
    assert np.ptp(wanted, axis=0).max() > 100 * TOLERANCE  # the planes make a difference
    np.testing.assert_allclose(network(planes), wanted, rtol=0, atol=TOLERANCE)
    for bits, share in (32, TOLERANCE), (16, 0.02), (8, 0.15):
        alone, together = (compiled(graph, board, outputs, bits, boards) for boards in (1, 2))
        found = alone(planes)
        assert np.abs(found - wanted).max() < share * np.abs(wanted).max()
        # A position gets the same whatever ran before it, or beside it.
        np.testing.assert_array_equal(together(planes[::-1]), found[::-1])


@pytest.fixture(scope="module")
def cases():
    models = [(random_tower(load_keras(), *tower), board) for board, *tower in TOWERS]
    return [case_of(model, graph_of_model(model), board) for model, board in models]


@pytest.mark.parametrize("index", range(len(TOWERS)), ids=list(map(str, TOWERS)))
def test_random_towers_agree_with_keras(cases, index):
    check(*cases[index])


@pytest.mark.parametrize(
    ("folder", "board", "outputs"),
    [
        ("models/go9-selfplay", (9, 9), None),
        ("models/go9-selfplay", (19, 19), [0, 1, 2]),
        ("models/go9-selfplay", (9, 9), [2, 4, 0, 2]),
        ("models/go9-kills", (9, 9), None),
        ("models/alak-selfplay", (1, 14), None),
        ("tests/stored/v1/prior", (5, 5), None),
    ],
)
def test_stored_networks_agree_with_keras(keras, folder, board, outputs):
    file = ROOT / folder / "model.keras"
    model = keras.saving.load_model(file, compile=False)
    check(*case_of(model, graph_of_file(file.read_bytes()), board, outputs))


def _unusual(keras):
    """Whatever could be fused or laid out wrongly."""
    layers, planes = keras.layers, keras.Input((12, 3))
    board = layers.Reshape((3, 4, -1))(layers.Rescaling(2.0, -0.5)(planes))
    twice = layers.Conv2D(3, 3, padding="same", name="dense")
    read_again = layers.Dropout(0.5)(twice(twice(board)))
    rectified = layers.BatchNormalization(center=False)(layers.ReLU()(read_again))
    one_channel = layers.Conv2D(1, 3, padding="same", activation="tanh", name="conv2d_9")(board)
    pooled = layers.GlobalMaxPooling2D(keepdims=True)(read_again)
    total = layers.Add()([pooled, one_channel, rectified, read_again, read_again])
    total = layers.BatchNormalization(scale=False)(layers.Add()([twice(total), board]))
    joined = layers.Concatenate()([total, layers.Reshape((3, 4, 3))(planes), one_channel])
    stacked = layers.Concatenate(axis=1)([joined, layers.Rescaling(list(range(7)))(joined)])
    turned = layers.Conv2D(2, 3, padding="same")(layers.Reshape((4, 6, 7))(stacked))
    steep = layers.Activation("tanh")(layers.Rescaling(6.0)(read_again))
    flat = layers.Dense(4, use_bias=False)(layers.Flatten()(total))
    return keras.Model(planes, [turned, layers.Dense(2)(planes), steep, flat, read_again])


def _sequential(keras):
    layers = keras.layers
    stack = [layers.Conv2D(6, 3, padding="same"), layers.BatchNormalization(), layers.ReLU()]
    return keras.Sequential([keras.Input((3, 4, 2)), *stack, layers.Flatten(), layers.Dense(5)])


@pytest.mark.parametrize("build", [_unusual, _sequential])
def test_other_architectures_agree_live_and_from_their_files(keras, build, tmp_path):
    model = randomised(build(keras))
    model.save(tmp_path / "model.keras")
    for graph in graph_of_model(model), graph_of_file((tmp_path / "model.keras").read_bytes()):
        check(*case_of(model, graph, (3, 4)))


@pytest.mark.parametrize("size", [9, 19])
def test_rounded_products_play_as_the_shipped_network_does(size):
    graph, game = graph_of_file((ROOT / "models/go-selfplay/model.keras").read_bytes()), Go(size)
    states = [random_opening(game, ply % 60, new_stream(ply)) for ply in range(120)]
    encoding = StoredModel(alakgo.load("go-selfplay"), game).task.encoding
    planes = encoders.planes(game, encoding, encoders.records_of(states))
    exact, *others = (
        compiled(graph, (size, size), [0, 1, 2], bits)(planes) for bits in (32, 16, 8)
    )
    for found, same, error in zip(others, (0.97, 0.8), (0.002, 0.025), strict=True):
        assert np.mean(exact[:, :-1].argmax(axis=1) == found[:, :-1].argmax(axis=1)) > same
        assert 0 < np.abs(np.tanh(exact[:, -1]) - np.tanh(found[:, -1])).mean() < error
    assert np.array_equal(*others) == (FEWEST_BITS > 8)


@pytest.mark.parametrize("side", TRANSFORMS)
def test_int16_holds_the_largest_sums_and_the_smallest(keras, side):
    layers, planes = keras.layers, keras.Input((None, None, 64))
    convolution = layers.Conv2D(1, 3, padding="same", kernel_initializer="ones")
    graph = graph_of_model(keras.Model(planes, convolution(layers.Rescaling(1.0, -1.0)(planes))))
    # For each point, the board whose middle patch has just the signs that the point adds up.
    signs = np.pad(np.sign(TRANSFORMS[side].patch), [(0, 0), (side - 1, side - 1)])
    boards = np.vstack([np.kron(signs, signs), np.zeros(9 * side**2)])
    planes = np.repeat(boards[..., None] + 1, 64, axis=-1)
    exact, found = (compiled(graph, [3 * side] * 2, [0], each)(planes) for each in (32, 16))
    np.testing.assert_allclose(found, exact, rtol=0, atol=0.01 * exact.max())


def test_a_block_is_two_steps_and_unwanted_heads_are_none(cases):
    graph, board, *_ = cases[TOWERS.index(((9, 9), (31,) * 7, True))]
    kinds = Counter(type(step).__name__ for step in compiled(graph, board, [0]).steps)
    pooling = {"AveragePool": 3, "MatrixProduct": 3 + 1}  # and one product is the head
    assert kinds == {"Input": 1, "Convolution": 1 + 2 * 7, **pooling, "Gather": 1}


@pytest.mark.parametrize(
    ("kind", "settings", "reason"),
    [
        ("LayerNormalization", {}, "class is keras.layers.LayerNormalization"),
        ("Conv2D", {"filters": 2, "kernel_size": 5, "padding": "same"}, "kernel_size"),
        ("Conv2D", {"filters": 2, "kernel_size": 3}, "padding is valid"),
        ("Conv2D", {"filters": 2, "kernel_size": 1, "strides": 2}, "strides"),
        ("Conv2D", {"filters": 2, "kernel_size": 1, "groups": 2}, "groups"),
        ("Dense", {"units": 2, "activation": "gelu"}, "activation is gelu"),
        ("Dense", {"units": 2, "lora_rank": 1}, "adapter"),
        ("ReLU", {"max_value": 6}, "max_value is 6"),
        ("BatchNormalization", {"axis": 1}, "another axis"),
    ],
)
def test_a_layer_that_cannot_run_is_named(keras, kind, settings, reason):
    planes = keras.Input((5, 5, 2))
    model = keras.Model(planes, getattr(keras.layers, kind)(name="odd", **settings)(planes))
    with pytest.raises(UnsupportedLayerError, match=f"layer 'odd': .*{reason}"):
        compiled(graph_of_model(model), (5, 5), [0])


def test_a_wrong_board_or_a_torn_file_is_refused():
    content = (ROOT / "models/go9-kills/model.keras").read_bytes()
    with pytest.raises(UnsupportedLayerError, match=r"board of \(81,\), not \(25,\)"):
        compiled(graph_of_file(content), (5, 5), [0])
    with pytest.raises(InputError, match="not a whole"):
        graph_of_file(content[: len(content) // 2])


@kernel
def _second_of(program, planes, outputs):
    forward(program, planes[1], outputs)


def test_one_compilation_of_a_caller_serves_every_tower(cases):
    for graph, board, outputs, planes, wanted in cases:
        network = pickle.loads(pickle.dumps(compiled(graph, board, outputs)))
        found = np.empty(network.output_size, np.float32)
        _second_of(network.compiled, planes, found)
        np.testing.assert_allclose(found, wanted[1], rtol=0, atol=TOLERANCE)
    assert len(_second_of.signatures) == 1
    with pytest.raises(ValueError, match="no room"):
        _second_of(network.compiled, planes, found[1:])
    with pytest.raises(ValueError, match="do not fit"):
        _second_of(network.compiled, planes[:, 1:].copy(), found)


def test_many_rows_go_in_slices_that_ctrl_c_can_stop(cases, monkeypatch):
    graph, board, outputs, planes, wanted = cases[-2]
    network, stop, looks = compiled(graph, board, outputs), threading.Event(), []
    assert network(planes[:0]).shape == (0, network.output_size)
    stop.set()
    with ThreadPoolExecutor(1, initializer=interrupts.listen_to, initargs=[stop]) as pool:
        assert isinstance(pool.submit(network, planes).exception(), KeyboardInterrupt)
    monkeypatch.setattr(interrupts, "check", lambda: looks.append(1))
    found = network(np.tile(planes, (20, 1, 1)))
    np.testing.assert_allclose(found, np.tile(wanted, (20, 1)), rtol=0, atol=TOLERANCE)
    assert len(looks) > 1


_ELSEWHERE = """
import pickle, sys
sys.path[:0] = sys.argv[1:]
from mcts.compiled.vectors import LANES
from test_tower_runtime import ROOT, check, graph_of_file
for case in pickle.load(sys.stdin.buffer):
    check(*case)
graph_of_file((ROOT / "models/go9-selfplay/model.keras").read_bytes())
print(LANES, sorted({"keras", "tensorflow"} & {*sys.modules}))
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "features", "lanes"), [("generic", "", 4), ("haswell", "+avx,+avx2,+fma", 8)]
)
def test_the_same_on_simpler_processors_without_keras(cases, name, features, lanes):
    if features and "avx2" not in FEATURES:
        pytest.skip("this processor has no AVX2")
    done = subprocess.run(
        [sys.executable, "-c", _ELSEWHERE, ROOT, Path(__file__).parent],
        input=pickle.dumps(cases),
        env=os.environ | {"NUMBA_CPU_NAME": name, "NUMBA_CPU_FEATURES": features},
        capture_output=True,
    )
    assert done.stdout.decode().strip() == f"{lanes} []", done.stderr.decode()
