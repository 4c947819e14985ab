"""Whole runs, and the networks in them."""

import itertools
import json
import signal
import sys
import time
from functools import partial

import numpy as np
import pandas as pd
import pytest
from conftest import slow, trained_until

import alakgo
from alakgo import _shipped
from training.selfplay import schedule
from training.selfplay.checkpoints import Checkpoints
from training.selfplay.config import read_config
from training.selfplay.run import RUN

SMALL = "--layers", "64,64", "--batch-size", 128, "--parallel-games", 32, "--evaluation-games", 4


@pytest.mark.slow
def test_a_run_meets_only_clearly_earlier_networks_also_just_after_it_is_extended(
    tmp_path, monkeypatch
):
    monkeypatch.setattr("training.selfplay.checkpoints._EVALUATION_SHARE", 100)
    options = {"layers": [8], "opponents": ["random"], "evaluation_games": 2}
    for games in (200, 210):
        run = alakgo.selfplay("tictactoe", tmp_path / "run", games=games, **options)
    log = run.summary()["log"]
    games_at = {row["minutes"]: row["games"] for row in log}
    matches = [row for row in log if "vs earlier" in row]
    assert len(matches) > 10 and matches[-1] == log[-1]
    for row in matches:
        assert row["games"] / 4 <= games_at[row["earlier_minutes"]] <= row["games"] / 1.5
    assert "against its network of" in (tmp_path / "run" / "report.html").read_text()
    assert len(list((tmp_path / "run" / "networks").iterdir())) <= 4


@pytest.mark.slow
def test_a_run_is_stored_resumed_and_usable_wherever_a_model_or_dataset_is(cli, tmp_path):
    (tmp_path / "run.toml").write_text(
        "sims = 12\nminutes = 99\nopponents = ['random']\nseed = 4\n"
    )
    words = "selfplay", "tictactoe", "-o", "run", *SMALL, "--config", "run.toml", "--json"

    def trained_beyond(before, *words):
        """On a busy machine, seconds can pass with no training."""
        now = before
        for _ in range(10):
            now = cli(*words, "--minutes", now["minutes"] + 0.1).json
            if now["samples"] > before["samples"]:
                break
        return now

    first = trained_beyond({"minutes": 0, "samples": 0}, *words)
    assert (first["settings"]["sims"], first["settings"]["seed"]) == (12, 4)
    assert first["games"] > 0 and first["samples"] > 0
    assert cli(*words, "--minutes", 0.1).json == first

    longer = trained_beyond(first, "selfplay", "tictactoe", "-o", "run", "--json")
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
        (["--minutes", 1, "--games", 9], "give only one of them"),
        (["--sims", 1], "--sims must be a whole number from 2"),
        (["--search", "gumble"], "did you mean 'gumbel'"),
        (["--runtime", "int16"], "choose from auto, float32, compiled, keras"),
        (["--sims", 100_000, "--parallel-games", 60_000], "the memory has"),
        (["--opponent", "perfect"], "plays only alak"),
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
    assert read_config(path, {"batch_size": int}) == {"batch_size": 8}


def wait_for_checkpoint(folder, number, process):
    while (
        not RUN.is_at(folder)
        or json.loads((folder / "run.json").read_text()).get("checkpoint", 0) < number
    ):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.1)


@pytest.mark.slow
def test_a_killed_run_goes_on_and_learns(program, tmp_path):
    words = "selfplay", "alak", "-o", "run", "--minutes", 1, "--evaluation-games", 0
    for number, stop in [(2, signal.SIGKILL), (4, signal.SIGINT)]:
        process = program(*words)
        wait_for_checkpoint(tmp_path / "run", number, process)
        process.send_signal(stop)
        assert b"Traceback" not in process.communicate()[1]
        before = alakgo.info(tmp_path / "run", tmp_path / "run" / "games")["items"][0]
    after = trained_until(400_000, "alak", tmp_path / "run", evaluation_games=0).summary()
    assert after["log"][: len(before["log"])] == before["log"]
    match = alakgo.arena("alak", f"policy:model={tmp_path / 'run'}", "random", games=100)
    assert match.pairs[0]["score"] > 0.8


@pytest.mark.slow
@pytest.mark.parametrize(("runtime", "search"), [("int16", "gumbel"), ("keras", "puct")])
def test_a_run_starts_from_the_shipped_model_on_another_board(cli, runtime, search):
    initial = alakgo.load(_shipped.shipped_folder("models") / "go9-selfplay")
    words = "selfplay", "go", "-b", 5, "-o", "run", "--init", initial.path, "--minutes", 0.2
    options = "--runtime", runtime, "--search", search, "--sims", 8, "--opponent", "random"
    last = cli(*words, *options, "--parallel-games", 16, "--json").json["log"][-1]
    assert last["runtime"] == runtime and last["evaluations_per_second"] > 0
    assert last["vs random"] > 0.7
    state = alakgo.position("go", "C3", size=5)
    chances = alakgo.load("run").model.predict(state).attrs
    assert chances["win"] + chances["loss"] + chances["draw"] == pytest.approx(1)
    assert "win" not in initial.predict(state).attrs
    behind = alakgo.load("run").model.card["selfplay"]
    assert behind["core_hours"] > initial.card["selfplay"]["core_hours"]
    assert behind["commands"][:-1] == initial.card["selfplay"]["commands"]
    assert cli("export", "run", "-o", "games.sgf", "--comments").status == 0


@pytest.mark.slow
def test_a_tower_gets_more_filters_only_if_they_are_asked_for(monkeypatch, tmp_path):

    def layers(name, games=2, **options):
        run = alakgo.selfplay(
            "go", tmp_path / name, size=5, games=games, evaluation_games=0, **options
        )
        return run.model.card["layers"]

    assert layers("first", layers=[8]) == layers("same", init=tmp_path / "first") == [8]
    assert layers("wide", init=tmp_path / "first", layers=[12]) == layers("wide", 4) == [12]
    with pytest.raises(alakgo.InputError, match="cannot grow into"):
        layers("narrow", init=tmp_path / "wide", layers=[8])


def what_a_run_made(folder):
    run = alakgo.load(folder)
    with np.load(run.model.path / "learner.npz") as learner:
        weights = {name: learner[name].tobytes() for name in learner}
    return list(map(list, run.dataset.games_table()["steps"])), weights


@pytest.mark.parametrize(
    ("game", "options"),
    [
        ("tictactoe", {"games": 1000, "layers": [16], "batch_size": 600}),
        slow("go", {"games": 160, "layers": [8, 8], "size": 5, "sims": 4}),
    ],
)
def test_a_seed_repeats_a_run_of_so_many_games_whatever_the_jobs_and_crashes(
    monkeypatch, tmp_path, game, options
):
    monkeypatch.setattr(schedule, "_CHECKPOINTS", 4)
    run = partial(alakgo.selfplay, game, evaluation_games=0, **options)
    assert run(tmp_path / "whole", jobs=1).summary()["samples"] > 0
    store, calls = Checkpoints.store, itertools.count()

    def crash_once(*arguments):
        """The games since the last checkpoint are on the disk by now."""
        return 1 / 0 if next(calls) == 2 else store(*arguments)

    monkeypatch.setattr(Checkpoints, "store", crash_once)
    with pytest.raises(ZeroDivisionError):
        run(tmp_path / "broken", jobs=3)
    run(tmp_path / "broken", jobs=2)
    games, weights = what_a_run_made(tmp_path / "whole")
    assert len(games) == options["games"]
    assert what_a_run_made(tmp_path / "broken") == (games, weights)
    assert len(set(map(tuple, games))) > len(games) / 2


OWN_NETWORKS = """
import keras
from keras import layers

def build(shape, moves, normalised=False):
    planes = keras.Input(shape)
    hidden = layers.Dense(12)(layers.Flatten()(planes))
    hidden = layers.ReLU()(layers.BatchNormalization()(hidden) if normalised else hidden)
    value, policy = layers.Dense(1, "tanh")(hidden), layers.Dense(moves, "softmax")(hidden)
    return keras.Model(planes, [value, policy])

def normalised(shape, moves):
    return build(shape, moves, True)

def misshapen(shape, moves):
    return build(shape, moves + 1)

def broken():
    pass
"""


@pytest.mark.parametrize("function", ["build", "normalised"])
def test_an_architecture_of_ones_own_learns_and_goes_on_without_its_code(
    cli, monkeypatch, tmp_path, function
):
    monkeypatch.setattr(schedule, "_CHECKPOINTS", 2)
    (source := tmp_path / f"nets_{function}.py").write_text(OWN_NETWORKS)
    words = (
        "selfplay",
        "tictactoe",
        "-o",
        "run",
        "--evaluation-games",
        0,
        "--learning-rate",
        0.03,
        "--batch-size",
        256,
        "--json",
    )
    first = cli(*words, "--network", f"{source.stem}:{function}", "--games", 600).json
    source.unlink()
    monkeypatch.delitem(sys.modules, source.stem)
    log = cli(*words, "--games", 1200).json["log"]
    assert log[-1]["policy_loss"] < first["log"][-1]["policy_loss"]
    assert alakgo.load("run").model.card["architecture"] == "own"
    match = alakgo.arena("tictactoe", "policy:model=run", "random", games=200)
    assert match.pairs[0]["score"] > 0.6


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (["nets:misshapen"], "must give (None, 9)"),
        (["nets:broken"], "called with ((3, 3, 2), 9), failed with TypeError"),
        (["nets:missing"], "cannot import --network 'nets:missing'"),
        (["nets:build", "--layers", "8"], "--layers does not go with"),
    ],
)
def test_an_unfit_architecture_is_told_what_was_expected(cli, tmp_path, words, reason):
    (tmp_path / "nets.py").write_text(OWN_NETWORKS)
    outcome = cli("selfplay", "tictactoe", "-o", "run", "--network", *words)
    assert (outcome.status, reason in outcome.err) == (2, True), outcome.err
    assert not (tmp_path / "run").exists()
