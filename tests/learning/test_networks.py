"""Towers as they learn, grow and are exported."""

import numpy as np
import pytest

import alakgo
from alakgo._games import make_game
from mcts.compiled.randomness import new_stream
from mcts.contract.encoding import Encoding
from training.arena.openings import random_opening
from training.data import encoders
from training.fitting import export
from training.fitting.learner import Learner
from training.fitting.muon import Muon, orthogonalised
from training.models import runtimes
from training.models.architectures.dead_units import reset_dead_units
from training.models.architectures.towers import Tower
from training.models.runtimes.in_libraries import KerasNetwork
from training.models.stored_model import StoredModel
from training.models.tasks import Prior
from training.support.frameworks import load_keras

GO = make_game("go")
PLANES = np.random.default_rng(0).integers(2, size=(8, 81, 24), dtype=np.uint8)
BOARDS = PLANES.reshape(8, 9, 9, 24).astype(np.float32)


@pytest.fixture
def shipped():
    stored = StoredModel(alakgo.load("go9-selfplay"), GO)
    network = stored.architecture.build(stored.task)
    stored.copy_weights_to(network)
    return network


def by_keras(network, planes):
    return KerasNetwork(network.architecture.flattened(network.model, network.task), network.task)(
        planes
    )


def test_a_wider_tower_predicts_as_before_and_its_new_units_learn():
    stored = StoredModel(alakgo.load("go9-selfplay"), GO)
    narrow, wide = (Learner(stored.task, Tower((width,) * 6), seed=0) for width in (32, 40))
    for learner in narrow, wide:
        learner.start_from(stored)
    before, after = (each.averaged().model(BOARDS) for each in (narrow, wide))
    for one, other in zip(before, after, strict=True):
        assert np.allclose(one, other, atol=1e-4) and np.any(one)
    targets = np.random.default_rng(0).random((8, sum(head.size for head in wide.heads())))
    for _ in range(5):
        wide.step((PLANES.astype(np.float32), targets.astype(np.float32) / 41), 0.01)
    for name in "block0_out", "cells":
        assert np.any(wide.averaged().model.get_layer(name).kernel[..., :8, -1:])


@pytest.mark.parametrize(
    ("layers", "can"),
    [((8, 8), 1), ((8, 8, 8), 1), ((9, 9), 1), ((9,), 0), ((7, 7, 7), 0), ((8, 9), 0)],
)
def test_a_tower_grows_only_into_an_even_one_that_holds_it(layers, can):
    assert Tower((8, 8)).can_grow_into(Tower(layers)) == can


def test_growing_changes_no_output_and_every_export_agrees():
    task, generator = (
        Prior(make_game("go", size=5), Encoding(tuple("abc"))),
        np.random.default_rng(0),
    )
    planes = generator.integers(2, size=(20, 25, 3), dtype=np.uint8)
    learner = Learner(task, Tower((8, 8)), seed=0)
    batch = planes.astype(np.float32), generator.random((20, 53), np.float32) / 13
    losses = [learner.step(batch, 0.02) for _ in range(40)]
    assert losses[-1] < losses[0]
    assert learner.take_losses()["loss"] == pytest.approx(np.mean(losses))
    assert learner.take_losses() == {}
    before = by_keras(learner.averaged(), planes)
    learner.grow_to(Tower((8, 8, 8)))
    network = runtimes.loaded(export.files_of(learner.averaged()), learner.architecture, task)
    assert network(planes) == pytest.approx(before, abs=1e-4)


def test_a_step_leaves_the_mean_output_to_the_bias_alone():
    generator = np.random.default_rng(0)
    inputs, targets = 5 + generator.random((64, 12)), generator.normal(3, 1, (64, 4))
    kernel, bias = generator.normal(0, 0.3, (12, 4)), np.zeros(4)
    optimiser = Muon([kernel, bias], matrices={0}, biases={0: 1})
    optimiser.centre_on({0: inputs.mean(axis=0)})
    assert np.mean(inputs @ kernel + bias, axis=0) == pytest.approx(0, abs=1e-4)
    errors, before = inputs @ kernel + bias - targets, kernel.copy()
    optimiser.step([inputs.T @ errors, errors.sum(axis=0)], 0.01)
    assert np.abs(kernel - before).max() > 1e-3
    assert np.mean(inputs @ kernel + bias, axis=0) == pytest.approx(0.01, abs=1e-4)  # Adam's first


def test_orthogonalising_brings_singular_values_near_one():
    matrix = np.random.default_rng(0).normal(size=(72, 8)) * np.logspace(0, 1.5, 8)
    for each in (matrix, matrix.T):
        found = np.array(orthogonalised(each.astype(np.float32)))
        left, _, right = np.linalg.svd(each, full_matrices=False)
        assert np.linalg.norm(found - left @ right, 2) < 0.35


@pytest.mark.parametrize(("tolerance", "runtime"), [(0.0, "float32"), (0.03, "int8")])
def test_self_play_rounds_only_if_that_is_near_enough(monkeypatch, shipped, tolerance, runtime):
    monkeypatch.setattr(runtimes, "FEWEST_BITS", 8)
    monkeypatch.setattr(export, "_MOST_VALUE_ERROR", tolerance)
    states = encoders.records_of([random_opening(GO, n, new_stream(n)) for n in range(50)])
    planes = encoders.planes(GO, shipped.task.encoding, states)
    publisher = export.Publisher("auto", may_use_gpu=False)
    outputs = publisher.maker(shipped, planes)()(planes)
    assert publisher.runtime == runtime
    stored = StoredModel(alakgo.load("go9-selfplay"), GO)
    assert np.array_equal(outputs, stored.network(runtime)(planes))


def test_resetting_dead_units_changes_no_prediction_and_lets_them_learn_again(shipped):
    network = shipped.model
    exits = [network.get_layer(name).input for name in ("block1_out", "block2_out")]
    for name in ("block1_in", "block2_in"):
        network.get_layer(name).bias.assign_sub(1e3 * (np.arange(32) < 24))
    before, healthy = network(BOARDS), network.get_layer("block0_out").kernel.numpy()
    reset_dead_units(shipped, BOARDS)
    for one, other in zip(before, network(BOARDS), strict=True):
        assert np.allclose(one, other, atol=1e-5)
    for inner in load_keras().Model(network.input, exits)(BOARDS):
        shares = (np.array(inner)[..., :24] > 0).mean(axis=(0, 1, 2))
        assert shares == pytest.approx(0.5, abs=0.02)
    assert np.array_equal(healthy, network.get_layer("block0_out").kernel.numpy())


@pytest.mark.parametrize(("bits", "runtime"), [(8, "int8"), (16, "int16"), (32, "compiled")])
def test_the_processor_chooses_the_runtime(monkeypatch, bits, runtime):
    monkeypatch.setattr(runtimes, "FEWEST_BITS", bits)
    stored = StoredModel(alakgo.load("go-selfplay"), GO)
    planes = np.random.default_rng(0).integers(2, size=(2, *stored.task.input_shape))
    names = "auto", "float32", runtime, "int16", "compiled"
    outputs = {name: stored.network(name)(planes).tolist() for name in names}
    assert outputs["auto"] == outputs[runtime]
    assert outputs["float32"] == outputs["compiled"] != outputs["int16"]


def test_the_shipped_network_plays_other_sizes():
    assert alakgo.arena("go", "policy", "random", games=4, size=7).pairs[0]["wins"] == 4
