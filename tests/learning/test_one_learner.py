"""`train` and `selfplay` teach the same heads the same targets, with one learner."""

import dataclasses
import inspect

import numpy as np
import pytest
import typer

import alakgo
from alakgo._cli.declared import add_command
from alakgo._games import make_game
from alakgo._go.judges import NetworkForecaster
from go.judging.counting import judged
from training.fitting.tensorboard import EventLog
from training.models.architectures import BLOCKS
from training.models.architectures.towers import Tower
from training.models.stored_model import StoredModel
from training.models.tasks import Prior
from training.models.tasks.heads import bounded
from training.models.tasks.prior import POOLED_HEADS
from training.models.tasks.targets import valuation_in
from training.models.tower.keras_reader import UnsupportedLayerError
from training.selfplay.settings import make_settings
from training.supervised.settings import TrainSettings
from training.supervised.stream import Stream
from training.support.settings import checked, resolved, setting, with_settings

GO = make_game("go", size=5)
SMALL = {"layers": [8], "epochs": 1}


def every_example(dataset):
    task = Prior.for_network(dataset._game(), is_convolutional=True)
    return Stream(dataset, [task], settles=True).in_memory(0).block[task]


@pytest.fixture(scope="module")
def trained(go_data, tmp_path_factory):
    return alakgo.train("prior", go_data, tmp_path_factory.mktemp("one") / "model", **SMALL)


def test_games_without_a_search_teach_their_ends_from_the_movers_side(go_data):
    found, (_, _, _, share, scale) = every_example(go_data), valuation_in(GO)
    wanted = []
    for game in go_data.games_table().itertuples():
        for ply in range(len(game.steps)):
            sign, score = (-1) ** ply, np.tanh(game.margin / scale)
            value = (1 - share) * game.result + share * score
            wanted.append(
                [sign * (game.margin + GO.komi), sign * game.result, sign * score, sign * value]
            )
    owned, result = found["ownership"].sum(axis=1), found["outcome"] @ [1, -1, 0]
    given = np.column_stack([owned, result, found["score"], found["value"]])
    assert np.array(sorted(given.tolist())) == pytest.approx(np.array(sorted(wanted)), abs=2e-3)


def test_a_record_teaches_only_what_its_end_shows(tmp_path):
    walls = "".join(f";B[c{row}];W[d{row}]" for row in "abcde")
    records = {
        "counted": f"RE[B+4.5]{walls};B[];W[]",
        "a dead stone left": f"RE[B+4.5]{walls};B[];W[aa];B[];W[]",
        "resigned": "RE[B+R];B[cc];W[bb]",
        "on time": "RE[B+T];B[cc];W[cb];B[dd]",
    }
    (tmp_path / "a.sgf").write_text("".join(f"(;SZ[5]KM[0.5]{each})" for each in records.values()))
    found = every_example(alakgo.import_sgf(tmp_path / "a.sgf", tmp_path / "data"))
    known = {
        name: np.count_nonzero(~np.isnan(found[name].reshape(31, -1)).any(axis=1))
        for name in ("ownership", "score", "value")
    }
    assert known == {"ownership": 12 + 14, "score": 12 + 14, "value": 12 + 14 + 2}
    assert np.count_nonzero(found["outcome"].any(axis=1)) == known["value"]


def test_a_trained_prior_has_every_head_and_gives_leads(trained):
    assert trained.card["taught"] == ["policy", "value", "score", "ownership", "outcome"]
    assert trained.card["encoding"]["names"] == list(GO.selfplay_encoding().names)
    assert {"win", "loss", "draw"} < trained.predict(GO.start()).attrs.keys()
    found = alakgo.analyze("go", "C3", size=5, player=alakgo.player("policy", trained))
    assert found["positions"][0]["lead"] is not None


def test_a_head_without_targets_is_not_trusted(tmp_path):
    games = (f"(;SZ[5]RE[B+R];B[c{row}];W[bb];B[dd])" for row in "abcde")
    (tmp_path / "a.sgf").write_text("".join(games))
    data = alakgo.import_sgf(tmp_path / "a.sgf", tmp_path / "data")
    card = alakgo.train("prior", data, tmp_path / "model", **SMALL).card
    assert card["taught"] == ["policy", "value", "outcome"]


def test_going_on_lowers_the_rate_and_reports_the_model_before(cli, trained):
    data = alakgo.generate("go", 30, "more", size=5, seed=8)
    said = cli("train", "prior", "more", "-o", "next", "--init", trained.path, "--epochs", 1).out
    model = alakgo.load("next")
    assert model.card["job"]["learning_rate"] < trained.card["job"]["learning_rate"]
    assert model.card["samples"] == trained.card["samples"] + model.card["training_rows"]
    before = model.metrics["before"]
    assert before["rows"] == model.metrics["rows"] < len(data)
    assert f"{before['cross_entropy']:.5f}" in said and "before" in said


def test_a_short_run_on_a_long_trained_network_has_a_far_lower_rate():
    new, tuned = (make_settings(GO, True, {"minutes": 10}, hours) for hours in (0, 19))
    assert tuned.learning_rate < new.learning_rate / 20
    assert make_settings(GO, True, {"learning_rate": 0.1}, 19).learning_rate == 0.1


def test_a_new_head_is_one_line_that_lists_it(go_data, tmp_path, monkeypatch):
    def is_black(game, states, rows):
        return 0.8 - 1.6 * rows["player"].to_numpy()

    monkeypatch.setitem(POOLED_HEADS, "colour", bounded("colour", 1, is_black))
    model = alakgo.train("prior", go_data, tmp_path / "model", layers=[8], epochs=2)
    assert model.card["taught"][-1] == model.card["pooled_heads"][-1] == "colour"
    assert alakgo.player("policy", model).move(GO.start())
    planes = np.array(
        [
            alakgo.encode(alakgo.position("go", moves, size=5), "prior", model=model)
            for moves in ("", "C3")
        ]
    )
    black, white = StoredModel(model, GO).every_head()(planes.reshape(2, 25, -1).astype("u1"))[
        "colour"
    ]
    assert black > 0.3 > -0.3 > white


def attention_block(layers, features, filters, index):
    return layers.Add()([features, layers.MultiHeadAttention(1, 4)(features, features)]), []


@pytest.mark.slow
def test_a_network_that_only_keras_can_run_trains_plays_and_judges(go_data, monkeypatch, tmp_path):
    monkeypatch.setitem(BLOCKS, "attention", attention_block)
    monkeypatch.setattr(Tower, "block", "attention")
    model = alakgo.train("prior", go_data, tmp_path / "model", layers=[8], epochs=2)
    assert model.card["losses"][1] < model.card["losses"][0]
    with pytest.raises(UnsupportedLayerError):
        StoredModel(model, GO).network("compiled")
    player = alakgo.player("az:sims=2", model)
    assert alakgo.arena("go", player, "random", games=2, size=5).pairs[0]["forfeits"] == 0
    forecaster, position = (
        NetworkForecaster(StoredModel(model, GO)),
        alakgo.position("go", "C3,A1", size=5),
    )
    assert np.ptp(forecaster(position).ownership) > 0
    assert np.isfinite(judged(position, forecaster).margin)


def test_a_new_setting_of_train_is_one_field():
    added = "patience", int | None, setting("Epochs to wait.", 3)
    more = dataclasses.make_dataclass("More", [added], bases=(TrainSettings,), frozen=True)
    more.__annotations__ |= TrainSettings.__annotations__

    def train(**settings) -> None:
        pass

    add_command(app := typer.Typer(), "train", checked(with_settings(more)(train)), "")
    assert ["--patience"] in [each.opts for each in typer.main.get_command(app).params]
    assert resolved(more, {}).patience == 3
    assert TrainSettings.__annotations__.keys() < inspect.signature(alakgo.train).parameters.keys()


def test_tensorflow_reads_our_event_files(tmp_path):
    import tensorflow as tf

    log = EventLog(tmp_path)
    log.write(300, {"loss": 1.5, "vs " + "é" * 100: 2, "runtime": "int16"})
    log.write(0, {"loss": 0.25})
    records = tf.data.TFRecordDataset([str(next(tmp_path.iterdir()))]).as_numpy_iterator()
    events = map(tf.compat.v1.Event.FromString, records)
    found = [(e.step, {each.tag: each.simple_value for each in e.summary.value}) for e in events]
    assert found == [(300, {"loss": 1.5, "vs " + "é" * 100: 2}), (0, {"loss": 0.25})]
