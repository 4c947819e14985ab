"""Folders as each format version stored them. They are never made again: they must keep opening."""

import shutil

import numpy as np
import pytest
from conftest import ROOT

import alakgo

STORED = ROOT / "tests" / "stored"
# The second release also wrote version 1, with more fields and other kinds of folder.
FIRST, SECOND = STORED / "v1", STORED / "v1-second-release"
LABELS = STORED / "v1-labels"  # still version 1, with the columns of labels and of records


@pytest.fixture(params=[FIRST, SECOND], ids=lambda path: path.name)
def v1(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "v1")


@pytest.mark.parametrize(
    "path", sorted([*SECOND.iterdir(), *LABELS.iterdir()]), ids=lambda path: path.name
)
def test_what_later_versions_stored_opens_whole(path, cli):
    outcome = cli("info", shutil.copytree(path, "copy"))
    assert (outcome.status, outcome.err) == (0, "")
    assert cli("report", "copy", "-o", "page.html").status == 0


def test_datasets(v1):
    played, imported = alakgo.load(v1 / "dataset"), alakgo.load(v1 / "imported")
    rows = played.to_pandas()
    assert (len(played.games_table()), len(rows)) == (12, len(played))
    assert rows["visits"].notna().any()
    assert imported.to_pandas().equals(rows[imported.to_pandas().columns])
    game = played.game(11)
    assert (
        game.position(8).board().ravel().tolist()
        == rows.query("game == 11")["board"].iloc[8].tolist()
    )


@pytest.mark.parametrize(
    ("name", "player"),
    [("prior", "az:sims=4"), ("kills", "g2g"), ("table", "mcts:playout=patterns,sims=4")],
)
def test_models_give_the_answers_on_their_cards_and_play(v1, name, player):
    model = alakgo.load(v1 / name)
    scores = alakgo.evaluate(model, v1 / "dataset")
    assert scores["cross_entropy"] == pytest.approx(model.metrics["cross_entropy"], rel=1e-3)
    assert alakgo.analyze("go", "C3", size=5, player=alakgo.player(player, model))["positions"]


def test_labels_and_the_facts_of_records():
    data = alakgo.load(LABELS / "labelled")
    assert data.filter(min_rank="1d", date="1999").games_table()["game"].tolist() == [0]
    (batch,) = data.batches("prior", split="all", shuffle=False, symmetries=False)
    rows = data.to_pandas()
    assert batch["value"].tolist() == rows["value"].tolist()
    assert 100 * batch["ownership"] == pytest.approx(np.stack(rows["ownership"]))
    assert batch["score"] == pytest.approx(np.tanh(rows["score"] / 6.25))


def test_a_model_is_not_scored_on_its_training_games_from_sgf():
    model = alakgo.load(SECOND / "kills")
    scores = alakgo.evaluate(model, SECOND / "imported")
    assert scores["confusion_matrix"] == model.metrics["confusion_matrix"]
    with pytest.raises(alakgo.InputError, match="may have trained on every game"):
        alakgo.evaluate(FIRST / "kills", FIRST / "imported")  # none of them is under the usual line


def test_a_saved_model_keeps_its_split():
    model = alakgo.load(SECOND / "own")
    scores = alakgo.evaluate(model, SECOND / "imported")
    assert scores["confusion_matrix"] == model.metrics["confusion_matrix"]


def test_training_further_keeps_the_split_of_the_first_model(v1, tmp_path):
    first = alakgo.load(v1 / "kills")
    second = alakgo.train("kills", v1 / "dataset", tmp_path / "second", init=first, epochs=1)
    assert second.metrics["rows"] == first.metrics["rows"]
    assert alakgo.evaluate(second, v1 / "dataset")["rows"] == first.metrics["rows"]


def test_a_tournament_of_searches_keeps_its_players_and_games():
    stored = alakgo.load(SECOND / "tournament")
    assert stored.players == ["mcts:sims=10", "mcts:playout=g2g,sims=10"]
    assert len(stored.games_table()) == 2
    assert stored.game(1).position().result == stored.game(1).result


def test_a_pipeline_keeps_its_report_and_its_stages():
    report, prior = alakgo.load(SECOND / "pipeline"), alakgo.load(SECOND / "pipeline" / "prior")
    assert report["matches"] and report["stages"]["prior"]["rows"] == prior.metrics["rows"]
    assert alakgo.evaluate(prior, SECOND / "pipeline" / "search")["rows"] == prior.metrics["rows"]


def test_a_tournament_opens_and_its_command_finds_it_done(tmp_path):
    stored = alakgo.load(shutil.copytree(FIRST / "tournament", tmp_path / "tournament"))
    again = alakgo.arena("go", "greedy", "random", games=2, size=5, output=stored.path)
    assert (again.pairs, len(stored.games_table())) == (stored.pairs, 2)
    assert stored.game(1).position().result == stored.game(1).result


def test_a_run_opens_and_goes_on(v1):
    before = alakgo.load(v1 / "run").summary()
    assert alakgo.report(v1 / "run")["path"].endswith("report.html")
    after = alakgo.selfplay("tictactoe", v1 / "run", minutes=before["minutes"] + 0.02).summary()
    assert after["log"][: len(before["log"])] == before["log"]
    assert after["games"] > before["games"] > 0
    with pytest.raises(alakgo.InputError, match="may have trained on every game"):
        alakgo.evaluate(v1 / "run", v1 / "run")
