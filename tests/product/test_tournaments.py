"""Gauntlets, anchors, and stored tournaments that grow."""

import json
import shutil

import numpy as np
import pytest
from conftest import ROOT

import alakgo
from training.arena import round_robin
from training.arena.ratings import fit_ratings


def named(*names):
    return [f"random:name={name}" for name in names]


def games_of(tournament):
    table = tournament.games_table()
    return list(zip(table.first_player, table.second_player, map(tuple, table.steps), strict=True))


@pytest.fixture
def new_games(monkeypatch):
    """The games that are played and stored. Once there are `new_games.limit`, comes Ctrl-C."""

    class Played(list):
        limit = None

    store, played = round_robin._store, Played()

    def counting(game, *rest):
        if len(played) == played.limit:
            raise KeyboardInterrupt
        played.append(store(game, *rest))

    monkeypatch.setattr(round_robin, "_store", counting)
    return played


def test_a_gauntlet_of_six_against_two_is_twelve_pairs(cli):
    words = "arena", "alak", *named(*"abcdef"), "--against", "greedy", "--against", "random"
    summary = cli(*words, "-n", 2, "-o", "t", "--json").json
    met = [(pair["a"], pair["b"]) for pair in summary["pairs"]]
    assert met == [(name, other) for name in "abcdef" for other in ("greedy", "random")]
    assert cli("info", "t", "--json").json == summary
    text = cli(*words, "-n", 2, "-o", "t").out
    header, *rows = (line.split() for line in text.split("score against")[1].splitlines()[:9])
    ranks = [row[0] for row in rows if row[1] in ("greedy", "random")]
    assert header == [*ranks, "Elo", "95%"] and len(ranks) == 2
    assert np.isnan(alakgo.load("t").cross_table().loc["a", "b"])


def test_the_anchor_is_at_zero_and_is_remembered(tmp_path):
    players = "greedy", "mcts", "random"
    anchored = alakgo.arena("alak", *players, games=10, sims=5, anchor="mcts", output=tmp_path)
    table = alakgo.load(tmp_path).ratings_table().set_index("player")
    assert table.loc["mcts:sims=5"].tolist() == [0, 0, 0]
    moved = anchored.ratings_table("random").set_index("player")
    assert moved.elo.tolist() == pytest.approx((table.elo - table.elo["random"]).tolist())
    assert moved.high["mcts:sims=5"] == pytest.approx(-table.low["random"])
    with pytest.raises(alakgo.InputError, match="unknown anchor 'gredy'"):
        alakgo.arena("alak", *players, anchor="gredy")


def test_a_gauntlets_anchored_intervals_cover_the_true_ratings():
    generator, truth, covered = np.random.default_rng(0), np.array([-100.0, 50, 200, 0, 120]), []
    expected = 1 / (1 + 10 ** ((truth[None] - truth[:, None]) / 400))
    games = 40 * (np.arange(5)[:, None] < 3) * (np.arange(5) >= 3)
    for _ in range(300):
        wins = generator.binomial(games, expected)
        elos, widths = fit_ratings(wins + (games - wins).T, anchor=3)
        covered += list(np.delete(np.abs(elos - truth) <= widths, 3))
    assert 0.93 <= np.mean(covered) <= 0.975


def test_results_show_their_intervals():
    tournament = alakgo.arena("alak", "greedy", "random", games=20)
    (pair,), (row,) = tournament.pairs, tournament.to_pandas().itertuples()
    assert [row.low, row.high] == pair["interval"]
    assert f"95%: {row.low:.1%} to {row.high:.1%}; 20 distinct" in repr(tournament)


def test_more_games_and_a_player_cost_only_what_is_new(tmp_path, new_games):
    alakgo.arena("alak", "greedy", "random", games=3, output=tmp_path)
    grown = alakgo.arena("alak", "greedy", "random", *named("c"), games=6, output=tmp_path)
    assert len(new_games) == 3 * 6
    whole = alakgo.arena("alak", "greedy", "random", *named("c"), games=6)
    assert games_of(grown) == games_of(whole) == games_of(alakgo.load(tmp_path))


def test_a_newcomer_may_run_the_gauntlet_of_a_stored_field(tmp_path, new_games):
    old = alakgo.arena("alak", *named(*"abc"), games=2, output=tmp_path)
    for _ in range(2):
        grown = alakgo.arena("alak", *named(*"dab"), against=named("c"), games=2, output=tmp_path)
    assert [pair["a"] + pair["b"] for pair in grown.pairs] == ["dc", "ab", "ac", "bc"]
    assert (games_of(grown)[2:], len(new_games)) == (games_of(old), 8)


@pytest.mark.parametrize(
    ("names", "options"),
    [("ab", {"games": 1}), ("ac", {}), ("ba", {}), ("abc", {"seed": 1}), ("abc", {"size": 8})],
)
def test_nothing_stored_is_dropped_or_mixed_with_other_settings(tmp_path, names, options):
    before = games_of(alakgo.arena("alak", *named(*"ab"), games=2, output=tmp_path))
    with pytest.raises(alakgo.InputError, match="other settings"):
        alakgo.arena("alak", *named(*names), **{"games": 2, **options}, output=tmp_path)
    assert games_of(alakgo.load(tmp_path)) == before


@pytest.mark.parametrize("games", [6, 9])
def test_growth_that_is_cut_off_loses_nothing(tmp_path, new_games, games):
    before = alakgo.arena("alak", *named(*"ab"), games=2, output=tmp_path)
    new_games.limit = 4
    with pytest.raises(KeyboardInterrupt):
        alakgo.arena("alak", *named(*"ab"), games=6, output=tmp_path)
    assert alakgo.load(tmp_path).pairs == before.pairs
    new_games.limit = None
    after = alakgo.arena("alak", *named(*"ab"), games=games, output=tmp_path)
    assert len(new_games) == len(after.games_table()) == games
    assert sorted(path.name for path in tmp_path.iterdir()) == ["games.jsonl", "tournament.json"]


def test_records_keep_their_comments_under_their_new_numbers(tmp_path, capsys):
    def records(*players, games):
        alakgo.arena("go", *players, games=games, size=5, output=tmp_path, comments=True)
        return [path.read_bytes() for path in sorted((tmp_path / "records").iterdir())]

    players = "mcts:sims=5", "random", "greedy"
    before, after = records(*players, games=1), records(*players, games=2)
    assert (after[::2], len(after)) == (before, 6)
    assert b"C[" in before[1]
    capsys.readouterr()
    assert alakgo.info(tmp_path)["pairs"]
    assert "damaged" not in capsys.readouterr().err


def test_the_first_releases_tournament_grows(tmp_path, new_games):
    folder = shutil.copytree(ROOT / "tests" / "stored" / "v1" / "tournament", tmp_path / "t")
    before, record = games_of(alakgo.load(folder)), folder / "records" / "game-000001.sgf"
    content = record.read_bytes()
    grown = alakgo.arena("go", "greedy", "random", games=3, size=5, output=folder)
    assert (games_of(grown)[:2], len(new_games), record.read_bytes()) == (before, 1, content)


@pytest.mark.parametrize("pairs", [[[0, 1], [2, 3]], [[0, 3], [1, 3], [2, 9]]])
def test_a_manifest_whose_pairs_do_not_link_its_players_is_damaged(tmp_path, pairs):
    alakgo.arena("alak", *named(*"abc"), against="greedy", games=1, output=tmp_path)
    manifest = json.loads((file := tmp_path / "tournament.json").read_text())
    del manifest["checksum"]
    manifest["job"]["pairs"] = pairs
    file.write_text(json.dumps(manifest))
    with pytest.raises(alakgo.InputError, match="do not link"):
        alakgo.load(tmp_path)
