"""Whole runs, and the networks in them."""

import json
import signal
import time

import numpy as np
import pandas as pd
import pytest

import alakgo
from alakgo import _shipped
from alakgo._api.learning.config import read_config
from alakgo._games import make_game
from mcts.compiled.randomness import new_stream
from training.arena.openings import random_opening
from training.data import encoders
from training.models import runtimes
from training.models.lite import LiteNetwork
from training.models.model import MODEL, save
from training.selfplay.run import RUN

SMALL = "--layers", "64,64", "--batch-size", 128, "--parallel-games", 32, "--exam-games", 4


@pytest.mark.slow
def test_a_run_is_stored_resumed_and_usable_wherever_a_model_or_dataset_is(cli, tmp_path):
    (tmp_path / "run.toml").write_text(
        "sims = 12\nminutes = 99\nopponents = ['random']\nseed = 4\n"
    )
    words = "selfplay", "tictactoe", "-o", "run", *SMALL, "--config", "run.toml", "--json"
    first = cli(*words, "--minutes", 0.1).json
    assert (first["settings"]["sims"], first["settings"]["seed"]) == (12, 4)
    assert first["games"] > 0 and first["samples"] > 0
    assert cli(*words, "--minutes", 0.1).json == first

    longer = cli(
        "selfplay", "tictactoe", "-o", "run", "--minutes", first["minutes"] + 0.05, "--json"
    ).json
    assert longer["settings"] == first["settings"]
    assert longer["log"][: len(first["log"])] == first["log"]
    assert longer["samples"] > first["samples"]
    assert "other settings (sims)" in cli(*words, "--sims", 4).err

    run = alakgo.load("run")
    pd.testing.assert_frame_equal(run.to_pandas(), pd.read_csv("run/log.csv"))
    assert run.to_pandas()["vs random"].notna().any()
    assert run.dataset.games_table()["game"].tolist() == list(range(longer["games"]))
    assert run.model.card["selfplay"]["games"] == longer["games"]
    assert (
        "core-hours" in cli("info", "run").out and "core-hours" in cli("info", run.model.path).out
    )
    assert cli("arena", "tictactoe", "az:model=run,sims=5", "random", "-n", 2).status == 0
    assert "may have trained on every game" in cli("evaluate", "run", "run").err
    assert "is this run itself" in cli("selfplay", "tictactoe", "-o", "run", "--init", "run").err

    import tensorflow as tf

    files = sorted(map(str, (tmp_path / "run" / "tensorboard").iterdir()))
    events = [
        tf.compat.v1.Event.FromString(each.numpy()) for each in tf.data.TFRecordDataset(files)
    ]
    games = [
        each.simple_value for event in events for each in event.summary.value if each.tag == "games"
    ]
    assert games == [row["games"] for row in longer["log"]]


def test_a_loss_that_is_not_finite_stops_the_run(cli):
    outcome = cli(
        "selfplay", "tictactoe", "-o", "run", *SMALL, "--minutes", 2, "--learning-rate", 1e6
    )
    assert outcome.status == 2
    assert "the loss is not finite at --learning-rate 1e+06" in outcome.err


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["--minutes", 0], "--minutes must be a number from 0.01"),
        (["--sims", 1], "--sims must be a whole number from 2"),
        (["--search", "gumble"], "did you mean 'gumbel'"),
        (["--runtime", "int8"], "choose from auto, float32, keras"),
        (["--sims", 100_000, "--parallel-games", 60_000], "the memory has"),
        (["--opponent", "perfect"], "perfect plays only alak"),
        (["--init", _shipped.shipped_folder("models") / "alak-prior"], "is a model for alak"),
        (["--config", "none.toml"], "'none.toml' does not exist"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(cli, tmp_path, words, reason):
    outcome = cli("selfplay", "tictactoe", "-o", "run", *words)
    assert outcome.status == 2
    assert reason in outcome.err
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("simz = 4", "did you mean 'sims'"),
        ("sims = 'many'", "not 'many'"),
        ("sims 4", "is not valid TOML"),
        ("search = [1]", "unknown search"),
        ("layers = {a = 1}", "each of --layers"),
        ("size = 5", "unknown setting"),
        ("batch-size = 1\nbatch_size = 2", "twice"),
        ("a = " + "[" * 5000, "is not valid TOML"),
    ],
)
def test_a_bad_config_file_is_named(cli, tmp_path, text, reason):
    (tmp_path / "run.toml").write_text(text)
    outcome = cli("selfplay", "tictactoe", "-o", "run", "--config", "run.toml")
    assert outcome.status == 2
    assert reason in outcome.err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_config_file_reads_the_same_from_any_editor(tmp_path, encoding, ending):
    path = tmp_path / "run.toml"
    path.write_bytes(f"# für später{ending}batch-size = 8{ending}".encode(encoding))
    assert read_config(path, ["batch_size"]) == {"batch_size": 8}


def test_growing_changes_no_output_and_every_export_agrees():
    from training.fitting import export
    from training.fitting.learner import Learner
    from training.fitting.with_keras import KerasNetwork

    game, generator = make_game("go", size=5), np.random.default_rng(0)
    planes = generator.integers(2, size=(20, 25, 3), dtype=np.uint8)
    learner = Learner(game, "convolutional", 3, (8, 8), seed=0)
    batch = planes.astype(np.float32), generator.random((20, 53), np.float32) / 13
    losses = [learner.step(batch, 0.02) for _ in range(40)]
    assert losses[-1] < losses[0]
    assert learner.take_losses()["loss"] == pytest.approx(np.mean(losses))
    assert learner.take_losses() == {}
    before = KerasNetwork(game, learner.averaged(), 27)(planes)
    learner.grow_to((8, 8, 8))
    stencil = export.Stencil(learner.averaged())
    assert stencil._is_sound
    for content in (stencil(learner.averaged()), export.to_lite(learner.averaged())):
        for rows in (1, 16):
            assert LiteNetwork(content, game, rows)(planes) == pytest.approx(before, abs=1e-4)


def test_a_step_leaves_the_mean_output_to_the_bias_alone():
    from training.fitting.framework import keras
    from training.fitting.muon import Muon

    generator = np.random.default_rng(0)
    inputs, targets = 5 + generator.random((64, 12)), generator.normal(3, 1, (64, 4))
    layer = keras.layers.Dense(4)
    network = keras.Sequential([keras.Input((12,)), layer])
    optimizer = Muon([layer.kernel], [layer])
    network.compile(optimizer, "mse")
    optimizer.learning_rate = 0.01
    optimizer.centre_on([inputs])
    assert np.mean(network(inputs), axis=0) == pytest.approx(0, abs=1e-4)
    network.train_on_batch(inputs, targets)
    assert np.mean(network(inputs), axis=0) == pytest.approx(0.01, abs=1e-4)  # Adam's first step


def test_a_network_that_int8_cannot_hold_plays_in_float32():
    from training.fitting import export
    from training.fitting.publishing import Publisher
    from training.fitting.with_keras import KerasNetwork, load

    game, model = make_game("go"), alakgo.load(_shipped.shipped_folder("models") / "go9-selfplay")
    network, planes = load(model), np.random.default_rng(0).integers(2, size=(8, 81, 24))
    network.get_layer("stem").bias.assign_sub(1e4 * np.ones(32))
    files, int8 = export.files_of(game, network, 83, planes)
    assert int8 is None and set(files) == {"model.keras", "model.tflite"}
    publisher = Publisher(game, "int8")
    outputs = publisher.maker(network, planes, 8)()(planes)
    assert publisher.runtime == "float32"
    assert outputs == pytest.approx(KerasNetwork(game, network, 83)(planes), abs=0.01)


def test_a_silent_block_does_not_cost_a_network_its_int8_form():
    from training.fitting import export
    from training.fitting.silence import without_silence
    from training.fitting.with_keras import load

    network = load(alakgo.load(_shipped.shipped_folder("models") / "go9-selfplay"))
    planes = np.random.default_rng(0).integers(2, size=(8, 81, 24))
    for name in ("block1_in", "block2_in"):  # with pooling, and without
        network.get_layer(name).bias.assign_sub(1e4 * np.ones(32))
    boards = planes.reshape(8, 9, 9, 24).astype(np.float32)
    for one, other in zip(network(boards), without_silence(network, boards)(boards), strict=True):
        assert np.allclose(one, other, atol=1e-5)
    assert export.quantise(make_game("go"), network, planes) is not None


def test_waking_a_silent_block_changes_no_answer_and_lets_it_learn_again():
    from training.fitting import silence
    from training.fitting.framework import keras
    from training.fitting.with_keras import load

    network = load(alakgo.load(_shipped.shipped_folder("models") / "go9-selfplay"))
    boards = np.random.default_rng(0).integers(2, size=(8, 9, 9, 24)).astype(np.float32)
    exits = [network.get_layer(name).input for name in ("block1_out", "block2_out")]
    for name in ("block1_in", "block2_in"):
        network.get_layer(name).bias.assign_sub(1e3 * (np.arange(32) < 24))
    before, healthy = network(boards), network.get_layer("block0_out").kernel.numpy()
    silence.wake(network, boards)
    for one, other in zip(before, network(boards), strict=True):
        assert np.allclose(one, other, atol=1e-5)
    for inner in keras.Model(network.input, exits)(boards):
        shares = (np.array(inner)[..., :24] > 0).mean(axis=(0, 1, 2))
        assert shares == pytest.approx(0.5, abs=0.02)
    assert np.array_equal(healthy, network.get_layer("block0_out").kernel.numpy())


def test_orthogonalising_brings_singular_values_near_one():
    from training.fitting.muon import orthogonalised

    matrix = np.random.default_rng(0).normal(size=(72, 8)) * np.logspace(0, 1.5, 8)
    for each in (matrix, matrix.T):
        found = np.array(orthogonalised(each.astype(np.float32)))
        left, _, right = np.linalg.svd(each, full_matrices=False)
        assert np.linalg.norm(found - left @ right, 2) < 0.35


def test_the_faster_runtime_is_chosen_once_and_the_exact_one_wins_a_tie(monkeypatch, tmp_path):
    monkeypatch.setenv("ALAKGO_CACHE", str(tmp_path))
    for rates, expected in [((100, 110), "float32"), ((100, 300), "int8")]:
        monkeypatch.setattr(runtimes, "_rate", lambda form, inputs: form)
        assert (
            runtimes.fastest(dict(zip(("float32", "int8"), rates, strict=True)), None) == expected
        )
    assert runtimes.remembered("net", lambda: "int8") == runtimes.remembered("net", None) == "int8"


def test_the_shipped_network_plays_other_sizes():
    assert alakgo.arena("go", "policy", "random", games=4, size=7).pairs[0]["wins"] == 4


def test_int8_is_for_the_tower_and_leaves_the_heads_exact():
    from ai_edge_litert.interpreter import Interpreter

    from training.fitting import export
    from training.fitting.with_keras import load

    network = load(alakgo.load(_shipped.shipped_folder("models") / "go9-selfplay"))
    planes = np.random.default_rng(0).integers(2, size=(8, 81, 24))
    content = export.quantise(make_game("go"), network, planes)
    signals = Interpreter(model_content=content).get_tensor_details()

    def types_in(*layers):
        marks = [f"/{layer}/" for layer in layers]
        return {each["dtype"] for each in signals if any(mark in each["name"] for mark in marks)}

    assert types_in("stem", "block0_in", "block2_out") == {np.int8, np.int32}  # int32 for biases
    assert types_in("cells", "ownership", "summary", "value") == {np.float32}


@pytest.mark.parametrize("tolerance", [0.0, 0.2])
def test_int8_plays_only_if_it_is_near_enough(cli, monkeypatch, tmp_path, tolerance):
    from training.fitting import export
    from training.fitting.with_keras import load

    game, shipped = make_game("go"), alakgo.load(_shipped.shipped_folder("models") / "go9-selfplay")
    records = [random_opening(game, ply % 50, new_stream(ply)).record for ply in range(200)]
    states = np.frombuffer(bytearray().join(each.tobytes() for each in records), game.dtype)
    monkeypatch.setattr(export, "_MOST_VALUE_ERROR", tolerance)
    monkeypatch.setattr(export, "_LEAST_SAME_MOVE", 0.6)
    planes = encoders.planes(game, shipped._encoding(game), states)
    files, int8 = export.files_of(game, load(shipped), 83, planes)
    card = {key: shipped.card[key] for key in {*MODEL.keys, "layers", "command"} - {"files"}}
    (tmp_path / "model").mkdir()
    save(tmp_path / "model", {}, files, **card)
    exact, quantised = (
        cli("analyze", "go", "E5,C3", "--player", f"policy:model=model,runtime={runtime}", "--json")
        for runtime in ("float32", "int8")
    )
    assert int8["kept"] == bool(tolerance)
    if tolerance:
        values = [each.json["positions"][0]["value"] for each in (exact, quantised)]
        assert 0 < abs(values[0] - values[1]) < tolerance
    else:
        assert "has no int8 form" in quantised.err


def wait_for_checkpoint(folder, number, process):
    while (
        not RUN.is_at(folder)
        or json.loads((folder / "run.json").read_text()).get("checkpoint", 0) < number
    ):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.1)


@pytest.mark.slow
def test_a_killed_run_goes_on_and_learns(program, tmp_path):
    words = "selfplay", "alak", "-o", "run", "--minutes", 1, "--exam-games", 0
    for number, stop in [(2, signal.SIGKILL), (4, signal.SIGINT)]:
        process = program(*words)
        wait_for_checkpoint(tmp_path / "run", number, process)
        process.send_signal(stop)
        assert b"Traceback" not in process.communicate()[1]
        before = alakgo.info(tmp_path / "run", tmp_path / "run" / "games")["items"][0]
    assert program(*words).wait() == 0
    after = alakgo.load(tmp_path / "run").summary()
    assert after["log"][: len(before["log"])] == before["log"]
    assert after["minutes"] >= 1
    match = alakgo.arena("alak", f"policy:model={tmp_path / 'run'}", "random", games=100)
    assert match.pairs[0]["score"] > 0.8


@pytest.mark.slow
@pytest.mark.parametrize(("runtime", "search"), [("int8", "gumbel"), ("keras", "puct")])
def test_a_run_starts_from_the_shipped_model_on_another_board(cli, runtime, search):
    initial = alakgo.load(_shipped.shipped_folder("models") / "go9-selfplay")
    words = "selfplay", "go", "-b", 5, "-o", "run", "--init", initial.path, "--minutes", 0.4
    options = "--runtime", runtime, "--search", search, "--sims", 8, "--opponent", "random"
    last = cli(*words, *options, "--parallel-games", 16, "--json").json["log"][-1]
    assert last["runtime"] == runtime and last["games"] > 0
    assert last["vs random"] > 0.7
    behind = alakgo.load("run").model.card["selfplay"]
    assert behind["core_hours"] > initial.card["selfplay"]["core_hours"]
    assert behind["commands"][:-1] == initial.card["selfplay"]["commands"]
    assert cli("export", "run", "-o", "games.sgf", "--comments").status == 0
