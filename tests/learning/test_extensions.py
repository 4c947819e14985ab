"""A new operation, block, plane or runtime is its own code, and one line that lists it."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from conftest import ROOT, trained_until

import alakgo
from go.board.layout import BLACK
from go.encoding import planes
from mcts.compiled.jit import inline, kernel
from mcts.contract.encoding import PlaneGroup
from training.data import encoders
from training.fitting.gradients.compiled import CompiledGradients
from training.fitting.losses import Objective
from training.models import runtimes
from training.models.architectures import BLOCKS, Dense, Own
from training.models.architectures.towers import Tower
from training.models.runtimes import dense
from training.models.stored_model import StoredModel
from training.models.tasks import Prior
from training.models.tower.keras_reader import ACTIVATIONS, UnsupportedLayerError
from training.models.tower.operation import Operation

BRIEF = {"size": 5, "layers": [8, 8], "sims": 2, "evaluation_games": 0, "runtime": "float32"}


@kernel
def run_mish(step, tables, weights, memory):
    for row in range(step.rows):
        for channel in range(step.depth):
            x = memory[step.source + row * step.stride + channel]
            memory[step.target + row * step.width + channel] = x * np.tanh(np.log1p(np.exp(x)))


class Mish(Operation):
    def assemble(self, program):
        program.emit(run_mish, self)

    def forward(self, tape):
        return tape[self.source] * np.tanh(np.logaddexp(0, tape[self.source]))

    def backward(self, tape, gradient):
        x = tape[self.source]
        gate = np.tanh(np.logaddexp(0, x))
        tape.give(self.source, gradient * (gate + x * (1 - gate**2) / (1 + np.exp(-x))))

    def to_onnx(self, writer):
        gate = writer.node("Tanh", writer.node("Softplus", self.source))
        return writer.node("Mul", self.source, gate)


def normalised_block(layers, features, filters, index):
    branch = layers.Conv2D(filters, 3, padding="same", use_bias=False)(features)
    branch = layers.ReLU()(layers.BatchNormalization()(branch))
    branch = layers.Conv2D(filters, 3, padding="same", use_bias=False)(branch)
    branch = layers.BatchNormalization(gamma_initializer="zeros")(branch)
    return layers.ReLU()(layers.Add()([features, branch])), []


@inline
def write_captured(state, sets, planes):
    for cell in range(len(planes)):
        planes[cell, 0] = state.captures[BLACK] > 0


CAPTURED = PlaneGroup(("black has captured",), write_captured, "captured_plane")


class NumPyNetwork:
    calls = 0

    def __init__(self, layers):
        self.layers, self.input_size, self.output_size = (
            layers,
            len(layers[0][0]),
            len(layers[-1][1]),
        )

    def __call__(self, inputs):
        NumPyNetwork.calls += 1
        signals = inputs.reshape(len(inputs), -1)
        for weights, biases in self.layers:
            signals = np.maximum(signals, 0) @ weights + biases
        return signals


class InNumPy(runtimes.Runtime):
    name, file, is_compiled = "numpy", "weights.npz", False

    def suits(self, architecture):
        return isinstance(architecture, Dense)

    def load(self, content, architecture, task):
        return NumPyNetwork(dense.from_bytes(content))


@pytest.fixture
def listed():
    """Appends to one of the product's lists, for the length of a test."""
    lists = []
    yield lambda items, item: (items.append(item), lists.append(items))
    for items in lists:
        items.pop()


def test_a_new_operation_plays_learns_and_is_exported_as_in_keras(keras, monkeypatch, tmp_path):
    from training.fitting.gradients.in_keras import KerasGradients

    state = alakgo.position("go", "C3,B2,D4", size=5)
    layers, task = keras.layers, Prior.for_network(state.game)
    planes = keras.Input(task.spatial_shape)
    features = layers.Conv2D(20, 3, padding="same", activation="mish")(planes)
    hidden = layers.Activation("mish")(layers.Dense(9)(layers.Flatten()(features)))
    # The value's tanh is not its last layer, so it is undone by an operation too.
    value = layers.Reshape((1, 1))(layers.Rescaling(0.9)(layers.Dense(1, "tanh")(hidden)))
    model = keras.Model(planes, [layers.Dense(26)(hidden), value])
    with pytest.raises(UnsupportedLayerError, match="its activation is mish"):
        CompiledGradients(Objective(Own.wrap(model, task)))

    monkeypatch.setitem(ACTIVATIONS, "mish", Mish)

    saved = alakgo.save_model(model, tmp_path / "model", game="go", task="prior", size=5)
    stored, generator = StoredModel(saved, state.game), np.random.default_rng(0)
    inputs = generator.integers(2, size=(6, *task.input_shape), dtype=np.uint8)
    compiled = stored.network("compiled")
    assert sum(isinstance(step, Mish) for step in compiled.steps) == 2
    assert compiled(inputs) == pytest.approx(stored.network("keras")(inputs), abs=1e-4)

    alakgo.export(saved, tmp_path / "model.onnx")
    exported, wanted = alakgo.load(tmp_path / "model.onnx").predict(state), saved.predict(state)
    assert np.allclose(exported, wanted, atol=1e-6) and np.ptp(wanted["policy"]) > 1e-3
    assert exported.attrs == pytest.approx(wanted.attrs, abs=1e-5)

    monkeypatch.setattr("mcts.compiled.bfloats.ARE_FAST", False)
    network = Own.wrap(model, task)
    network = replace(network, architecture=stored.architecture)  # which takes the value as final
    batch = inputs.astype(np.float32), generator.random((6, 27), np.float32) / 13
    (losses, ours), (their_losses, theirs) = (
        kind(Objective(network))(network.weights, batch)
        for kind in (CompiledGradients, KerasGradients)
    )
    assert losses == pytest.approx(their_losses, rel=1e-4) and ours.keys() == theirs.keys()
    for name, gradients in theirs.items():
        for mine, other in zip(ours[name], gradients, strict=True):
            assert np.abs(mine - other).max() < 1e-3 * np.abs(other).max(), name


@pytest.mark.slow
def test_a_block_with_normalisation_trains_resumes_and_plays(monkeypatch, tmp_path):
    monkeypatch.setitem(BLOCKS, "normalised", normalised_block)
    options = {**BRIEF, "block": "normalised"}
    first = trained_until(640, "go", tmp_path / "run", **options).summary()
    run = trained_until(
        first["samples"] + 1, "go", tmp_path / "run", size=5, evaluation_games=0, runtime="float32"
    )
    stored = StoredModel(run.model, alakgo.position("go", size=5).game)
    network = stored.architecture.build(stored.task)
    stored.copy_weights_to(network)
    gammas = [layer.gamma.numpy() for layer in network.hidden_layers if hasattr(layer, "gamma")]
    assert (run.model.card["block"], len(gammas)) == ("normalised", 4) and gammas[-1].any()
    inputs = np.random.default_rng(0).integers(2, size=(4, 25, 24), dtype=np.uint8)
    assert stored.network("float32")(inputs) == pytest.approx(
        stored.network("keras")(inputs), abs=1e-4
    )
    match = alakgo.arena("go", f"az:model={run.path},sims=4", "random", games=2, size=5)
    assert match.pairs[0]["forfeits"] == 0


def test_a_block_that_is_added_to_a_normalised_tower_changes_no_prediction(monkeypatch):
    monkeypatch.setitem(BLOCKS, "normalised", normalised_block)
    game, generator = alakgo.position("go", size=5).game, np.random.default_rng(0)
    small, large = (
        Tower((4,) * n, "normalised").build(Prior(game, game.encoding())) for n in (1, 2)
    )
    small.model.set_weights([generator.random(each.shape) / 9 for each in small.model.weights])
    large.copy_weights_from(small)
    inputs = generator.random((2, 5, 5, 15))
    for one, other in zip(small.model(inputs), large.model(inputs), strict=True):
        assert np.allclose(one, other) and np.any(one)


@pytest.mark.slow
def test_a_new_plane_reaches_new_networks_and_leaves_the_others_alone(listed, tmp_path):
    state = alakgo.position("go", "A2,A1,B1", size=5)

    def seen():
        return encoders.planes(
            state.game, state.game.selfplay_encoding(), encoders.records_of([state])
        )

    before, thought = seen(), alakgo.analyze("go", state, player="policy", size=5)
    listed(planes.GROUPS, CAPTURED)
    assert np.array_equal(seen()[..., :-1], before) and seen()[..., -1].all()
    assert alakgo.analyze("go", state, player="policy", size=5) == thought
    run = trained_until(1, "go", tmp_path / "run", **BRIEF)
    assert run.model.card["encoding"]["names"][-1] == "black has captured"
    assert alakgo.analyze("go", state, player=f"policy:model={run.path}", size=5)["positions"]
    assert alakgo.plot.planes(state, run).axes[-1].get_title() == "24  black has captured"


def test_a_model_whose_planes_have_other_names_is_refused(tmp_path):
    folder = shutil.copytree(ROOT / "models" / "alak-prior", tmp_path / "model")
    card = json.loads((folder / "card.json").read_text())
    card["encoding"]["names"] = ["opponent", "mover"]
    (folder / "card.json").write_text(json.dumps(card))
    with pytest.raises(alakgo.InputError, match="inputs that are not known"):
        alakgo.analyze("alak", player=f"policy:model={folder}")


def test_a_new_runtime_plays(listed):
    listed(runtimes.RUNTIMES, InNumPy())
    ours, theirs = (
        alakgo.analyze("alak", "45", player=f"az:sims=20,runtime={name}")["positions"][0]
        for name in ("float32", "numpy")
    )
    assert NumPyNetwork.calls > 10
    assert (ours["move"], ours["value"]) == (
        theirs["move"],
        pytest.approx(theirs["value"], abs=1e-4),
    )
