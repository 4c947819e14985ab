"""Held out means never trained on, whatever a command was called and however games were stored."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.tree import DecisionTreeClassifier

import alakgo
from go.board.layout import BLACK
from go.game import Go
from go.rules import edits
from training.data import shards
from training.data.game_keys import game_keys

QUICK = {"backend": "sklearn", "epochs": 1, "layers": [8]}
CLOCKED = """(;SZ[5]RE[B+R];B[aa];W[bb];B[cc])(;SZ[5]RE[W+Time];B[ab];W[bb])
(;SZ[5]RE[B+Forfeit];B[ac];W[bb])(;SZ[5]RE[W+2.5];B[bb];W[cc])(;SZ[5]RE[W+R];B[cc];W[cb])"""


def keys_of(game, *games):
    return game_keys(game, pa.table({"steps": pa.array(games, pa.list_(pa.int32()))})).tolist()


def test_a_key_ignores_symmetries_and_final_passes_and_never_changes():
    game, passed = Go(5), 25
    same = keys_of(game, [1, 7], [3, 7], [5, 11], [1, 7, passed], [23, 17, passed, passed])
    assert set(same) == {0x7B37AC413F3F632D}
    others = keys_of(game, [1, 7], [7, 1], [1, 11], [1, passed, 7], [1], [], [passed, 1, 7])
    assert len(set(others)) == 7


def test_a_key_goes_by_the_stones_that_a_game_begins_with():
    def set_up(*points):
        return [*(edits.set_up_step(point, BLACK) for point in points), edits.WHITE_TO_MOVE]

    one, mirrored, other = keys_of(Go(5), [*set_up(0), 7], [*set_up(4), 7], [*set_up(1), 7])
    assert one == mirrored != other
    handicap = Go(9, handicap=2)
    assert keys_of(handicap, [3]) == keys_of(Go(9), [*set_up(*handicap.handicap_moves), 3])


def test_turned_copies_fall_on_one_side(shared, tmp_path):
    data = alakgo.import_sgf(shared / "go" / "faults" / "turned_copies.sgf", tmp_path / "data")
    rows, turns = data.to_pandas(split=True), data._game().symmetries()
    games = rows.groupby("game").agg(held_out=("held_out", "first"), moves=("action", list))
    games["kind"] = [min(tuple(turn.moves[moves]) for turn in turns) for moves in games["moves"]]
    assert games["kind"].nunique() < len(games) and games["held_out"].any()
    assert games.groupby("kind")["held_out"].nunique().max() == 1


@pytest.mark.parametrize("share", [0, 0.1])
def test_thinned_games_are_scored_on_all_their_moves(alak_data, tmp_path, share):
    thin = alakgo.generate("alak", 300, tmp_path / "thin", seed=7, keep_quiet=share)
    model = alakgo.train("kills", thin, tmp_path / "model", **QUICK)
    assert model.card["training_rows"] == (~thin.to_pandas(split=True)["held_out"]).sum()
    for data in (thin, alak_data):
        assert alakgo.evaluate(model, data)["confusion_matrix"] == model.metrics["confusion_matrix"]
    ours, whole = (each.to_numpy("kills", validation=0.2) for each in (thin, alak_data))
    assert np.array_equal(ours.x_test, whole.x_test)
    assert np.array_equal(ours.y_validation, whole.y_validation)


def test_thinned_searches_are_scored_with_the_usual_share_of_kills(tmp_path):
    def rows(name, **options):
        data = alakgo.generate("alak", 200, tmp_path / name, player="mcts:sims=8", **options)
        return alakgo.evaluate("alak-prior", data)["rows"]

    assert rows("thin", keep_quiet=0.25) / rows("whole") == pytest.approx(0.25, abs=0.025)


def test_games_that_another_command_repeats_are_not_scored(tmp_path):
    def games(name, count, player):
        return alakgo.generate(
            "alak", count, tmp_path / name, player=alakgo.player(player, name=name)
        )

    few, more = games("few", 12, "random"), games("more", 24, "random")
    model = alakgo.train("kills", few, tmp_path / "model", **QUICK)
    assert alakgo.evaluate(model, more)["rows"] == len(more) - model.card["training_rows"]


def test_exported_games_and_those_of_ancestors_are_not_scored(go_data, tmp_path):
    alakgo.export(go_data, tmp_path / "games.sgf")
    imported = alakgo.import_sgf(tmp_path / "games.sgf", tmp_path / "imported")
    other = alakgo.generate("go", 4, tmp_path / "other", size=5, seed=8)
    first = alakgo.train("kills", go_data, tmp_path / "first", **QUICK)
    second = alakgo.train("kills", other, tmp_path / "second", init=first, epochs=1)
    tree = DecisionTreeClassifier(max_depth=1).fit(*go_data.to_numpy("kills", flat=True)[:2])
    alakgo.export(second, exported := tmp_path / "second.onnx")
    saved = alakgo.save_model(tree, tmp_path / "tree", data=go_data)
    for model in (first, second, saved, exported, alakgo.save_model(exported, tmp_path / "again")):
        assert alakgo.evaluate(model, imported)["rows"] == first.metrics["rows"]
    assert second.metrics["unseen"] is None and first.metrics["unseen"]
    table = alakgo.train("playout", other, tmp_path / "table", teacher=second, epochs=1)
    assert alakgo.evaluate(table, imported)["rows"] == go_data.to_pandas(split=True).held_out.sum()
    new = alakgo.generate("go", 4, tmp_path / "new", size=5, seed=9)
    alakgo.export(new, tmp_path / "new.sgf")
    new = alakgo.import_sgf(tmp_path / "new.sgf", tmp_path / "new-imported")
    from_sgf = alakgo.train("kills", imported, tmp_path / "from-sgf", **QUICK)
    assert not alakgo.evaluate(from_sgf, new)["held_out_only"]


def test_a_game_that_the_first_model_trained_on_is_not_held_out_from_the_next(tmp_path):
    def trained(count, **options):
        data = alakgo.generate("alak", count, tmp_path / f"{count} games", seed=3)
        return data, alakgo.train("kills", data, tmp_path / f"{count} model", **options)

    _, first = trained(40, **QUICK)
    data, second = trained(3, init=first, epochs=1)
    assert not data.to_pandas(split=True).query("held_out").empty
    assert (second.metrics["rows"], second.card["training_rows"]) == (0, len(data))
    assert "held out" in repr(alakgo.info(second.path))


@pytest.mark.slow
def test_no_descendant_of_a_run_is_scored_on_its_games(tmp_path):
    options = {"games": 30, "layers": [8], "evaluation_games": 0, "jobs": 1}
    run = alakgo.selfplay("alak", tmp_path / "run", **options)
    other = alakgo.generate("alak", 5, tmp_path / "other")
    child = alakgo.train("prior", other, tmp_path / "child", init=run, epochs=1)
    grandchild = alakgo.selfplay("alak", tmp_path / "next", init=child, seed=1, **options)
    for model in (run, child, grandchild):
        with pytest.raises(alakgo.InputError, match="may have trained on every game"):
            alakgo.evaluate(model, run)
    assert alakgo.evaluate(grandchild, other)["rows"] == child.metrics["rows"]
    assert alakgo.evaluate(child, grandchild)["rows"] > 0


@pytest.mark.parametrize("is_older", [False, True])
def test_a_clock_or_a_forfeit_gives_no_value_label(tmp_path, monkeypatch, is_older):
    (tmp_path / "games.sgf").write_text(CLOCKED)
    with monkeypatch.context() as patched:
        if is_older:
            patched.setattr(shards, "without_false_outcomes", lambda shard: shard.rows)
        data = alakgo.import_sgf(tmp_path / "games.sgf", tmp_path / "data")
    stored, rows = pd.read_parquet(data.path), data.to_pandas()
    assert stored["outcome"].isna().any() != is_older
    assert rows["outcome"].isna().tolist() == rows["game"].isin([1, 2]).tolist()
    games = data.games_table().iloc[1:3]
    assert (games["result"].tolist(), games["ending"].tolist()) == ([-1, 1], ["time", "forfeit"])
    alakgo.export(data, tmp_path / "rows.npz")
    assert (np.load(tmp_path / "rows.npz")["outcome"] == -128).sum() == 4
    arrays = data.to_numpy("prior")
    values = np.sign([*arrays.y_train[1], *arrays.y_test[1]])
    assert sorted(values) == sorted(rows["outcome"].dropna())
