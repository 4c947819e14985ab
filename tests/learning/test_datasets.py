import json
import pickle
import shutil

import numpy as np
import pandas as pd
import pytest

import alakgo
from alak import reference
from alak.notation import START
from alakgo._games import make_game
from mcts.compiled.randomness import new_stream
from mcts.players.player import PolicyPlayer
from mcts.search.playouts import Greedy
from training.arena.openings import random_opening
from training.arena.referee import play_game
from training.data import generator
from training.data.manifest import DATASET
from training.support.claims import claim


def contents(folder):
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file()
    }


def test_pandas_opens_rows_that_the_plain_rules_replay(alak_data):
    rows = pd.read_parquet(alak_data.path)
    assert len(rows) == len(alak_data) == len(alak_data.to_pandas())
    for _, game in rows[rows.game < 25].groupby("game"):
        board = START
        for ply, row in enumerate(game.itertuples()):
            side, other = "xo"[row.player], "ox"[row.player]
            assert (row.ply, row.player) == (ply, ply % 2)
            assert list(row.board) == [{side: 1, other: -1, "_": 0}[mark] for mark in board]
            after = reference.successors(board, side)[row.move]
            assert row.kills == board.count(other) - after.count(other)
            board = after
        result = {"x": 1, "o": -1, None: 0}[reference.winner(board)]
        assert (game.outcome == result * (1 - 2 * game.player)).all()


def test_go_rows_run_from_the_top_left_and_games_have_their_facts(go_data):
    first, second = pd.read_parquet(go_data.path).iloc[:2].itertuples()
    row, column = 5 - int(first.move[1]), "ABCDE".index(first.move[0])
    assert second.board.reshape(5, 5)[row, column] == -1
    games = go_data.games_table()
    assert set(zip(games["size"], games.komi, games.ending, strict=True)) == {(5, 7.5, "finished")}
    assert (np.sign(games.margin) == games.result).all()


@pytest.mark.parametrize(
    ("game", "games", "player"), [("alak", 7000, "random"), ("tictactoe", 120, "mcts:sims=20")]
)
def test_jobs_change_no_byte(tmp_path, game, games, player):
    for jobs in (1, 3):
        dataset = alakgo.generate(
            game, games, tmp_path / str(jobs), player=player, jobs=jobs, keep_quiet=0.9
        )
    assert len(dataset.manifest["shards"]) > 1
    assert contents(tmp_path / "1") == contents(tmp_path / "3")


def test_another_seed_gives_other_games(tmp_path, alak_data):
    other = alakgo.generate("alak", 300, tmp_path / "other", seed=8)
    assert not set(map(tuple, other.games_table().steps)) >= set(
        map(tuple, alak_data.games_table().steps[:20])
    )


@pytest.mark.parametrize("name", ["alak", "go"])
def test_compiled_games_are_those_that_the_referee_gets(name):
    game, plan = make_game(name), generator.Plan(5, seed=4, openings=3)
    games = generator.compiled_games(game, Greedy(), "greedy", plan, range(5)).to_pylist()
    for number, row in enumerate(games):
        stream, players = new_stream(4, number), [PolicyPlayer(game, Greedy())] * 2
        log = play_game(random_opening(game, 3, stream), players, ("", ""), stream)
        assert [row[key] for key in ("steps", "result", "margin", "ending")] == [
            log.steps,
            log.result,
            log.margin,
            log.ending,
        ]


def test_thinning_keeps_every_kill_and_a_share_of_the_rest(tmp_path, alak_data):
    whole, thin = (
        alak_data.to_pandas(),
        alakgo.generate("alak", 300, tmp_path / "thin", seed=7, keep_quiet=0.2).to_pandas(),
    )
    assert (thin.kills > 0).sum() == (whole.kills > 0).sum()
    assert (thin.kills == 0).sum() / (whole.kills == 0).sum() == pytest.approx(0.2, abs=0.02)
    assert len(thin.merge(whole, on=["game", "ply", "move"])) == len(thin)


@pytest.mark.slow
def test_gumbel_search_teaches_its_improved_policy_and_not_its_schedule_of_visits(tmp_path):
    players = {"player": "az:sims=16,gumbel=on", "opponent": "mcts:sims=16"}
    data = alakgo.generate("alak", 6, tmp_path / "data", **players)
    rows = data.to_pandas().dropna(subset="visits")
    assert np.allclose(rows["policy"].map(sum), 1, atol=0.05)
    plain, gumbel = (rows[((rows.game + rows.player) % 2) == side] for side in (1, 0))
    assert all(np.allclose(row.policy, row.visits / sum(row.visits)) for row in plain.itertuples())
    assert (gumbel["policy"].map(max) > gumbel["visits"].map(max) / 16).mean() > 0.7


def test_decisive_only_leaves_out_the_draws(tmp_path):
    dataset = alakgo.generate("alak", 200, tmp_path / "won", max_plies=30, decisive_only=True)
    assert 0 < dataset.manifest["games"] == dataset.to_pandas().game.nunique() < 200
    assert set(dataset.to_pandas().outcome) == {-1, 1}


def test_search_games_store_visits_for_the_side_that_searched(tmp_path):
    dataset = alakgo.generate(
        "alak", 4, tmp_path / "d", player="mcts:sims=50,reuse=off", opponent="random"
    )
    for row in pd.read_parquet(dataset.path).itertuples():
        if row.player == row.game % 2:
            assert (row.visits.sum(), row.candidates[0]) == (50, row.action)
        else:
            assert row.visits is None


def test_a_deterministic_player_gets_openings(tmp_path):
    games = alakgo.generate("alak", 10, tmp_path / "d", player="g2g", max_plies=20).games_table()
    assert len(set(map(tuple, games.steps))) > 7


def test_exports_hold_the_same_rows(tmp_path):
    files = [tmp_path / name for name in ("a.csv", "a.npz", "a.pkl")]
    rows = alakgo.generate("alak", 3200, tmp_path / "d", max_plies=9, export=files).to_pandas()
    table, arrays = pd.read_csv(files[0], dtype={"move": str}), np.load(files[1])
    for name in ("game", "ply", "player", "move", "kills", "outcome"):
        assert table[name].tolist() == arrays[name].tolist() == rows[name].tolist()
    assert (table.filter(like="cell_").to_numpy() == np.stack(rows.board)).all()
    assert (arrays["board"] == np.stack(rows.board)).all()
    rounds = pickle.loads(files[2].read_bytes())
    assert [
        each[side]["move"] for each in rounds for side in "xo" if each[side]
    ] == rows.move.tolist()
    assert [each["round"] for each in rounds[:2]] == [1, 2]


def test_other_folders_and_other_jobs_are_left_alone(tmp_path, alak_data):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(alakgo.InputError, match="not empty"):
        alakgo.generate("alak", 5, tmp_path, overwrite=True)
    folder = shutil.copytree(alak_data.path, tmp_path / "copy")
    (folder / "_notes.txt").write_text("mine")
    before = contents(folder)
    with pytest.raises(alakgo.InputError, match=r"other settings \(games\)"):
        alakgo.generate("alak", 5, folder, seed=7)
    assert len(alakgo.generate("alak", 300, folder, seed=7)) == len(alak_data)
    assert contents(folder) == before
    assert alakgo.generate("alak", 5, folder, overwrite=True).manifest["games"] == 5
    assert (folder / "_notes.txt").read_text() == "mine"


def test_two_commands_cannot_share_a_folder(tmp_path):
    with (
        claim(DATASET, tmp_path / "d", {}, False),
        pytest.raises(alakgo.InputError, match="another command"),
    ):
        alakgo.generate("alak", 5, tmp_path / "d")


def test_damage_and_newer_formats_are_named(tmp_path, alak_data):
    folder = shutil.copytree(alak_data.path, tmp_path / "copy")
    shard, manifest = folder / "part-000000.parquet", folder / "_manifest.json"
    shard.write_bytes(shard.read_bytes()[:-9])
    with pytest.raises(alakgo.InputError, match=r"part-000000\.parquet.*cut short"):
        alakgo.info(folder)
    manifest.write_text(json.dumps({**alak_data.manifest, "version": 2}))
    with pytest.raises(alakgo.InputError, match="upgrade alakgo"):
        alakgo.load(folder)
    manifest.write_text("[")
    with pytest.raises(alakgo.InputError, match="damaged"):
        alakgo.load(folder)
