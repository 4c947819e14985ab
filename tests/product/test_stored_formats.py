"""Folders as each format version stored them. They are never made again: they must keep opening."""

import shutil

import pytest
from conftest import ROOT

import alakgo


@pytest.fixture
def v1(tmp_path):
    return shutil.copytree(ROOT / "tests" / "stored" / "v1", tmp_path / "v1")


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


def test_a_tournament_opens_and_its_command_finds_it_done(v1):
    stored = alakgo.load(v1 / "tournament")
    again = alakgo.arena("go", "greedy", "random", games=2, size=5, output=stored.path)
    assert (again.pairs, len(stored.games_table())) == (stored.pairs, 2)
    assert stored.game(1).position().result == stored.game(1).result


def test_a_run_opens_and_goes_on(v1):
    before = alakgo.load(v1 / "run").summary()
    assert alakgo.report(v1 / "run")["path"].endswith("report.html")
    after = alakgo.selfplay("tictactoe", v1 / "run", minutes=before["minutes"] + 0.02).summary()
    assert after["log"][: len(before["log"])] == before["log"]
    assert after["games"] > before["games"] > 0
