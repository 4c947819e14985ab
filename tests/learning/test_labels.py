"""Targets from players: in `generate`, in `label`, and from a teacher."""

import errno
import shutil

import numpy as np
import pandas as pd
import pytest
from katago_files import TinyNetwork

import alakgo
from go.starts import with_set_ups
from mcts.compiled.randomness import new_stream, numpy_generator
from training.data import dataset_writer, generator
from training.fitting import learner
from training.supervised import labelling

IN_ORDER = {"split": "all", "shuffle": False, "symmetries": False}


def targets(data, **options):
    (batch,) = data.batches("prior", 10**6, **IN_ORDER, **options)
    return batch


def contents(folder):
    return {
        path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


@pytest.fixture(scope="module")
def labelled(go_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("labelled") / "data"
    return alakgo.label(go_data, folder, player="policy:runtime=float32")


def test_a_networks_labels_are_its_predictions_and_the_games_stay(go_data, labelled):
    found = targets(labelled, model="go-distilled")
    predicted = alakgo.load("go-distilled").predict(found["inputs"])
    for name, error in {
        "policy": 0.02,
        "value": 1e-5,
        "score": 1e-5,
        "outcome": 1e-5,
        "ownership": 0.006,
    }.items():
        assert found[name] == pytest.approx(predicted[name], abs=error), name
    assert labelled.games_table().equals(go_data.games_table())
    assert pd.read_parquet(labelled.path)[go_data.to_pandas().columns].equals(go_data.to_pandas())
    assert labelled.manifest["labelled_by"] == "policy:runtime=float32 (go-distilled)"
    assert alakgo.info(labelled)["targets"]["ownership"]["made_by"].startswith(
        "the labels of policy"
    )


@pytest.mark.parametrize("player", ["policy", "az:sims=8"])
def test_labels_are_for_the_mover_whichever_colour_that_is(tmp_path, player):
    """Black has walled off most of the board, and White's stones on the edge are too few."""
    walls = "".join(
        f";B[{black}{row}];W[{white}{row}]" for row in "abcdefghi" for black, white in ["fg"]
    )
    (tmp_path / "a.sgf").write_text(f"(;SZ[9]KM[0.5]RE[W+R]{walls};B[cc];W[he];B[cg])")
    data = alakgo.import_sgf(tmp_path / "a.sgf", tmp_path / "data")
    found = targets(alakgo.label(data, tmp_path / "labelled", player=player))
    for row, sign in [(-1, 1), (-2, -1)]:
        assert sign * found["value"][row] > 0.3 and sign * found["score"][row] > 0.2
        assert sign * (found["outcome"][row] @ [1, -1, 0]) > 0.3
        columns = sign * found["ownership"][row].reshape(9, 9).mean(axis=0)
        assert columns[4] > 0.5 and columns[8] < 0


def test_the_solver_labels_exact_values_and_just_the_moves_that_keep_them(tmp_path):
    rules = {"size": 8, "pieces": 3}
    data = alakgo.generate("alak", 5, tmp_path / "data", max_plies=20, **rules)
    exact = alakgo.label(data, tmp_path / "exact", player="perfect")
    found, rows = targets(exact), exact.to_pandas()
    assert len(set(found["value"])) > 1
    for row, value, policy in zip(rows.itertuples(), found["value"], found["policy"], strict=True):
        moves = ",".join(rows.query(f"game == {row.game} and ply < {row.ply}")["move"])
        (truth,) = alakgo.solve("alak", moves, **rules)["positions"]
        assert value == {"win": 1, "draw": 0, "loss": -1}[truth["value"]]
        assert {*map(data._game().move_text, np.flatnonzero(policy))} == {*truth["optimal"]}


def test_what_a_player_has_no_opinion_on_comes_from_the_games_end(go_data, tmp_path):
    few = go_data.filter("game < 3")
    ours, theirs = targets(few), targets(alakgo.label(few, tmp_path / "greedy", player="greedy"))
    for name in ("value", "score", "ownership", "outcome"):
        assert np.array_equal(ours[name], theirs[name])
    assert (theirs["policy"].max(axis=1) == 1).all() and (ours["policy"] != theirs["policy"]).any()


def test_a_full_disk_loses_nothing_and_the_same_command_goes_on(cli, alak_data, monkeypatch):
    monkeypatch.setattr(generator, "SLOW_GAMES_IN_A_SHARD", 2)
    words = "label", alak_data.path, "--where", "game < 8", "--player", "mcts:sims=5", "-o"
    whole = cli(*words, "whole", "-j", 2, "--json").json
    write, asked = dataset_writer.write_bytes, []

    def fill_up(path, content):
        if path.name == "part-000002.parquet":
            raise OSError(errno.ENOSPC, "No space left on device", str(path))
        write(path, content)

    with monkeypatch.context() as full:
        full.setattr(dataset_writer, "write_bytes", fill_up)
        outcome = cli(*words, "cut", "-j", 1)
    assert outcome.status == 2 and "free some space" in outcome.err
    label = labelling._labelled
    monkeypatch.setattr(labelling, "_labelled", lambda *each: asked.append(each) or label(*each))
    assert cli(*words, "cut", "-j", 1, "--json").json == whole | {"path": "cut"}
    assert sum(len(shard.games) for _, shard in asked) == 4
    assert contents(alakgo.load("cut").path) == contents(alakgo.load("whole").path)


@pytest.mark.parametrize("player", ["policy:runtime=float32", "mcts:sims=5"])
def test_max_rows_labels_a_sample_from_all_the_games(go_data, labelled, tmp_path, player):
    some, again = (
        alakgo.label(go_data, tmp_path / str(jobs), player=player, max_rows=300, jobs=jobs)
        for jobs in (1, 2)
    )
    rows, every = (pd.read_parquet(e.path).set_index(["game", "ply"]) for e in (some, labelled))
    assert 250 < len(some) < 350 < len(go_data) / 2 and rows.index.unique("game").size > 25
    assert contents(some.path) == contents(again.path) and rows["value"].notna().all()
    assert rows["move"].equals(every["move"][rows.index])
    if player.startswith("policy"):
        assert np.allclose(rows["value"], every["value"][rows.index], atol=1e-5)
    twice = alakgo.label(some, tmp_path / "twice")
    for data in some, twice:
        assert 100 < alakgo.evaluate("go-distilled", data, max_rows=150)["rows"] < 200


def test_a_teacher_labels_only_the_rows_that_are_used(go_data, tmp_path, monkeypatch):
    label, asked = labelling._labelled, []
    monkeypatch.setattr(labelling, "_labelled", lambda *each: asked.append(each) or label(*each))
    options = {"teacher": "go-distilled", "layers": [8], "epochs": 1, "max_rows": 300}
    student = alakgo.train("prior", go_data, tmp_path / "m", **options)
    assert 200 < student.card["training_rows"] < sum(len(shard.rows) for _, shard in asked) < 350


def test_labels_shift_the_loss_from_value_to_ownership(go_data, labelled, tmp_path, monkeypatch):
    made, found = learner.Objective, []
    monkeypatch.setattr(learner, "Objective", lambda *each: found.append(made(*each)) or found[-1])
    for name, data in {"ends": go_data, "labels": labelled, "both": [go_data, labelled]}.items():
        alakgo.train("prior", data, tmp_path / name, layers=[8], epochs=1)
    assert [(e._weights["value"], e._weights["ownership"]) for e in found] == [
        (8, 6),
        (1.5, 15),
        (8, 6),
    ]


def test_boards_keep_their_order_and_their_own_komi(go_data, tmp_path):
    small = alakgo.generate("go", 3, tmp_path / "small", size=4, komi=-3)
    both = alakgo.load([small, go_data.filter("game < 2"), small])
    labelled = alakgo.label(both, tmp_path / "both", player="policy:runtime=float32")
    assert labelled.games_table()["komi"].tolist() == [-3] * 3 + [7.5] * 2 + [-3] * 3
    found = targets(labelled.filter(size=4), model="go-distilled")
    assert found["value"] == pytest.approx(
        alakgo.load("go-distilled").predict(found["inputs"])["value"], abs=1e-5
    )


def test_what_cannot_be_labelled_is_refused_and_writes_nothing(cli, go_data, alak_data, tmp_path):
    other = alakgo.generate("go", 1, tmp_path / "other", size=5, suicide=True)
    copy = shutil.copytree(go_data.path, tmp_path / "copy")
    for words, reason in [
        (["label", go_data.path, "--player", "policy:model=alak-prior"], "is a model for alak"),
        (["label", go_data.path, "--where", "komi > 9"], "no game of"),
        (["label", go_data.path, other.path], "differs from"),
        (["label", go_data.path, alak_data.path], "holds games of alak"),
        (["train", "prior", go_data.path, "--teacher", "alak-prior"], "is a model for alak"),
        (["train", "prior", alak_data.path, "--teacher", "alak-kills"], "give a policy prior"),
        (["train", "kills", alak_data.path, "--teacher", "alak-kills"], "--teacher does not apply"),
    ]:
        outcome = cli(*words, "-o", "out")
        assert (outcome.status, reason in outcome.err) == (2, True), outcome.err
        assert not (tmp_path / "out").exists()
    assert "is an input" in cli("label", copy, "-o", copy, "--overwrite").err


def test_a_student_learns_its_teachers_policy_and_not_the_moves(go_data, labelled, tmp_path):
    student = alakgo.train(
        "prior", go_data, tmp_path / "m", teacher="go-distilled", layers=[8], epochs=4
    )
    assert student.card["teacher"]["name"] == "go-distilled"
    assert student.card["data"][0]["name"] == go_data.path.name
    taught, played = (alakgo.evaluate(student, data) for data in (labelled, go_data))
    assert taught["cross_entropy"] == pytest.approx(student.metrics["cross_entropy"], rel=0.02)
    assert taught["cross_entropy"] < taught["baseline_cross_entropy"]
    assert played["cross_entropy"] > played["baseline_cross_entropy"]


def test_other_formats_keep_the_labels(labelled, tmp_path):
    rows = labelled.to_pandas()
    for name in ("rows.npz", "rows.csv"):
        alakgo.export(labelled, tmp_path / name)
    arrays, table = np.load(tmp_path / "rows.npz"), pd.read_csv(tmp_path / "rows.csv")
    for name in ("value", "score"):
        assert arrays[name].tolist() == rows[name].tolist() == pytest.approx(table[name].tolist())
    for name in ("candidates", "policy", "chances", "ownership"):
        for stored, padded, text in zip(rows[name], arrays[name], table[name], strict=True):
            assert padded[: len(stored)].tolist() == stored.tolist()
            assert np.array(text.split(), float) == pytest.approx(stored)
    assert (arrays["visits"] == -128).all() and table["visits"].isna().all()


@pytest.mark.parametrize("opponent", [None, "random"])  # as an actor, and before the referee
def test_a_bare_network_stores_its_policy_and_draws_its_moves_by_it(tmp_path, opponent):
    options = {
        "player": "policy:model=alak-prior,temperature=1",
        "opponent": opponent,
        "max_plies": 1,
    }
    rows = alakgo.generate("alak", 1000, tmp_path / "data", **options).to_pandas()
    rows, start = rows.dropna(subset="value"), alakgo.position("alak")
    stored, planes = np.zeros(196), alakgo.encode(start, "prior")
    stored[rows["candidates"].iloc[0]] = rows["policy"].iloc[0]
    found = alakgo.load("alak-prior").predict(np.array([planes, planes[::-1]]))
    seen = np.abs(found["value"] - rows["value"].iloc[0]).argmin()  # an actor may mirror the board
    policy = found["policy"][seen, :: 1 - 2 * seen] * np.isin(range(196), start.legal_moves())
    assert rows["value"].iloc[0] == pytest.approx(found["value"][seen], abs=1e-4)
    assert stored == pytest.approx(policy / policy.sum(), abs=0.002) and stored.max() < 0.9
    assert np.bincount(rows["action"], minlength=196) / len(rows) == pytest.approx(stored, abs=0.06)


@pytest.mark.parametrize("player", ["az:sims=8", "az:sims=8,gumbel=on,temperature=1"])
def test_a_search_with_a_network_plays_as_actors_do_and_gives_every_target(tmp_path, player):
    for jobs in (1, 2):
        data = alakgo.generate("go", 4, tmp_path / str(jobs), player=player, size=5, jobs=jobs)
    assert contents(tmp_path / "1") == contents(tmp_path / "2")
    games, rows = data.games_table(), data.to_pandas().dropna(subset="visits")
    assert games["steps"].map(tuple).nunique() == 4 and set(games["first_player"]) == {player}
    assert set(rows["visits"].map(sum)) == {8} and len(rows) > len(data) - 4 * 12
    assert rows["policy"].map(sum).to_numpy() == pytest.approx(1, abs=0.02)
    assert all(np.isfinite(each).all() for each in targets(data).values())
    assert [data.game(n).position().margin for n in range(4)] == games["margin"].tolist()


def test_a_record_that_was_counted_has_owners_without_its_dead_stones(tmp_path):
    walls = "".join(f";B[f{row}];W[g{row}]" for row in "abcdefghi")
    game = "(;SZ[9]KM[0.5]RE[{}]" + walls + ";B[cc];W[aa];B[cg];W[he];B[];W[])"
    (tmp_path / "a.sgf").write_text("".join(map(game.format, ["B+26.5", "B+R", "W+9.5", "?"])))
    found = targets(alakgo.import_sgf(tmp_path / "a.sgf", tmp_path / "data"))["ownership"]
    counted, resigned, miscounted, unstated = found.reshape(4, 24, 9, 9)
    assert (counted[0] == [1] * 6 + [-1] * 3).all() and (counted[1] == -counted[0]).all()
    assert np.isnan(resigned).all() and np.isnan(miscounted).all() and (unstated == counted).all()


@pytest.mark.parametrize("scoring", ["area", "territory"])
def test_labelled_games_have_what_label_would_give_them(tmp_path, scoring):
    player = "policy:temperature=1,noise=0.1,runtime=float32"
    options = {"player": player, "size": 5, "scoring": scoring, "varied": True, "openings": 2}
    data = alakgo.generate("go", 40, tmp_path / "games", labelled=True, jobs=1, **options)
    again = alakgo.label(data, tmp_path / "again", player=player)
    pd.testing.assert_frame_equal(data.to_pandas(), again.to_pandas())
    assert data.manifest["labelled_by"] == player
    alone = alakgo.generate("go", 3, tmp_path / "alone", labelled=True, jobs=2, **options)
    assert [alone.game(each).moves for each in range(3)] == [data.game(n).moves for n in range(3)]
    with pytest.raises(alakgo.InputError, match="other settings"):
        alakgo.generate("go", 40, tmp_path / "games", **options)


def test_most_labelled_games_are_resigned_by_a_sure_loser(tmp_path):
    player = "policy:temperature=1,noise=0.1"
    data = alakgo.generate("go", 60, tmp_path / "games", player=player, size=7, labelled=True)
    games, rows = pd.read_parquet(data.path / "_games"), data.to_pandas()
    last = rows.groupby("game").last()[(games["ending"] == "resignation").to_numpy()]
    assert 30 <= len(last) <= 55
    assert (np.stack(last["chances"])[:, 0] > 0.98).all() and (last["outcome"] == 1).all()


def test_scattering_stones_stops_when_their_game_is_over():
    game = alakgo.position("go", size=7).game
    state = with_set_ups(game, numpy_generator(new_stream(4, 1001)))
    assert not state.is_over and np.count_nonzero(state.board()) == 43


def test_labelled_games_by_area_end_with_no_dead_stone(tmp_path):
    network = TinyNetwork()
    network.content = network.content[:-33] + np.full(8, 50, "<f4").tobytes()  # the mover owns all
    player = f"policy:model={network.save(tmp_path / 'greedy.bin')},temperature=100"
    data = alakgo.generate("go", 5, tmp_path / "games", player=player, size=4, labelled=True)
    for game in map(data.game, range(5)):
        for ply in np.flatnonzero(np.equal(game.moves, "pass")):
            before = game.position(int(ply))
            assert before.board().min() == 0 or len(before.candidate_moves()) == 1


@pytest.mark.parametrize("player", ["random", "policy:temperature=1"])
def test_varied_games_have_their_own_komi_handicap_and_stones(tmp_path, player):
    data = alakgo.generate("go", 60, tmp_path / "games", player=player, varied=True)
    games = list(map(data.game, range(60)))
    firsts = [game.position(0) for game in games]
    assert len({first.game.komi for first in firsts}) > 10
    assert any(first.record["handicap"] for first in firsts)
    assert any(np.ptp(first.board()) == 2 for first in firsts)
    assert all(game.position().margin == game._log.margin for game in games)


def test_a_student_can_be_shown_komi(go_data, tmp_path):
    model = alakgo.train("prior", go_data, tmp_path / "m", layers=[4], epochs=1, komi_planes=True)
    low, high = (model.predict(alakgo.position("go", size=5, komi=komi)) for komi in (-5, 5))
    assert low.attrs["value"] != high.attrs["value"]


def test_a_noisy_policy_plays_that_share_of_its_moves_at_random():
    start, favourite = alakgo.position("go"), alakgo.player("policy")
    moves = [alakgo.player("policy:noise=0.5").move(start, seed=seed) for seed in range(30)]
    assert 8 < moves.count(favourite.move(start)) < 22 and len(set(moves)) > 8


@pytest.mark.parametrize(
    ("words", "reason"),
    [("go --labelled --player az", "lone policy"), ("alak --varied", "--varied is for Go")],
)
def test_labelled_and_varied_are_refused_where_they_mean_nothing(cli, words, reason):
    outcome = cli("generate", *words.split(), "-o", "games")
    assert outcome.status == 2 and reason in outcome.err
