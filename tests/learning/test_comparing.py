"""Runs that keep their networks, and `compare`."""

import shutil

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

import alakgo
from alakgo import plot
from alakgo._pages import paint
from training.selfplay import curves
from training.selfplay.run import spread

BOARD = {"size": 8, "pieces": 3}
QUICK = {"parallel_games": 4, "sims": 4, "jobs": 1, "evaluation_games": 0, **BOARD}


def kept_online(shares, count, start=()):
    kept = list(start)
    for number in sorted(shares.keys() - set(start)):
        kept = spread({each: shares[each] for each in (*kept, number)}, count)
        assert kept[-1] == number
    return kept


@pytest.mark.parametrize(
    ("checkpoints", "count", "expected"),
    [(20, 4, [5, 10, 15, 20]), (90, 3, [30, 60, 90]), (20, 1, [20]), (3, 5, [1, 2, 3])],
)
def test_kept_networks_are_evenly_spread(checkpoints, count, expected):
    assert kept_online({n: n / checkpoints for n in range(1, checkpoints + 1)}, count) == expected


def test_a_run_that_is_extended_spreads_them_again():
    shares = {number: number / 40 for number in (5, 10, 15, *range(20, 41))}
    assert kept_online(shares, 4, start=[5, 10, 15, 20]) == [10, 20, 30, 40]


@pytest.mark.parametrize("count", [1, 2, 7, 60])
def test_pairings_are_few_and_link_the_networks_without_the_anchors(count):
    pairs = curves.pairings(np.random.default_rng(0).random(count).tolist(), anchors=2)
    assert len(set(pairs)) == len(pairs) <= count * (count.bit_length() + 2)
    links = np.zeros((count + 2, count + 2))
    links[tuple(np.transpose(pairs))] = 1
    assert links[:count, count:].all()
    assert connected_components(links[:count, :count], directed=False)[0] == 1


def test_the_interval_of_three_seeds_covers_their_true_mean():
    def seed(number, elo):
        facts = dict.fromkeys(("group", "path", "player"), "") | {
            "run": str(number),
            "seed": number,
        }
        facts |= dict.fromkeys(("checkpoint", "share", "games", "core_hours"), 1)
        return curves.RatedNetwork(**facts, elo=elo, interval=[0, elo + 1])

    trials = np.random.default_rng(0).normal(500, 80, (400, 3))
    points = [curves.mean_curves(list(map(seed, range(3), elos)))[0] for elos in trials]
    assert 0.93 <= np.mean([low < 500 < high for low, high in (p.interval for p in points)]) <= 0.97
    (same,) = curves.mean_curves([seed(number, 500) for number in range(4)])
    assert same.interval == [499.5, 500.5]  # seeds that agree by luck leave the matches' error


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    plans = {"a0": ([8], 0), "a1": ([8], 1), "b0": ([8, 8], 0)}
    return [
        alakgo.selfplay("alak", folder / name, games=6, keep=3, layers=layers, seed=seed, **QUICK)
        for name, (layers, seed) in plans.items()
    ]


def test_a_run_lists_the_networks_that_it_keeps(runs):
    assert [each.card["selfplay"]["games"] for each in runs[0].networks] == [2, 4, 6]
    assert sorted((runs[0].path / "networks").iterdir()) == [each.path for each in runs[0].networks]
    assert alakgo.info(runs[0])["networks"][-1]["path"] == str(runs[0].model.path)


@pytest.mark.slow
def test_a_timed_run_keeps_its_networks_too(tmp_path):
    run = alakgo.selfplay("alak", tmp_path / "run", minutes=0.15, keep=2, layers=[8], **QUICK)
    ages = [row["minutes"] for row in run.summary()["log"]]
    halfway = min(ages[:-1], key=lambda age: abs(age - 0.075))
    assert [each.card["metrics"]["minutes"] for each in run.networks] == [halfway, ages[-1]]
    assert sorted((run.path / "networks").iterdir()) == [each.path for each in run.networks]


def test_going_on_remembers_keep_and_does_without_a_deleted_network(runs, tmp_path, capsys):
    folder = shutil.copytree(runs[0].path, tmp_path / "run")
    shutil.rmtree(folder / "networks" / "000002")
    assert len(alakgo.info(folder)["networks"]) == 2
    assert "do without that network" in capsys.readouterr().err
    longer = alakgo.selfplay("alak", folder, games=12, **QUICK | {"evaluation_games": 2})
    assert [each["games"] for each in alakgo.info(longer)["networks"]] == [4, 8, 12]
    assert 0 < longer.summary()["log"][-1]["grade"] <= 1


def test_seeds_are_grouped_and_all_are_rated_on_one_scale(runs):
    result = alakgo.compare(
        runs, anchors=["random", "perfect"], player="az:sims=4", games=6, jobs=1
    )
    networks, points = result.to_pandas(), result.curves_table()
    assert points.group.tolist() == ["layers=8"] * 3 + ["layers=8,8"] * 3
    assert (points.seeds.tolist(), points.games.tolist()) == ([2] * 3 + [1] * 3, [2, 4, 6] * 2)
    assert points.elo.tolist() == pytest.approx(
        networks.groupby(["group", "games"]).elo.mean().tolist()
    )
    assert networks.elo.tolist() == pytest.approx(
        result.tournament.ratings_table().elo[:9].tolist()
    )
    assert (networks.low < networks.elo).all()
    zero, perfect = result["anchors"]
    assert zero["elo"] == 0
    assert perfect["elo"] > networks.elo.mean()
    for by in ("games", "core_hours"):
        (line,) = [
            each for each in plot.elo(result, by=by).axes[0].lines if "2 seeds" in each.get_label()
        ]
        assert line.get_xydata().tolist() == points[[by, "elo"]][:3].to_numpy().tolist()
    assert "layers=8,8" in paint(result)["text/html"]


def test_groups_can_be_named_and_a_shared_seed_is_noticed(runs, capsys):
    result = alakgo.compare({"mine": runs[::2]}, player="policy", games=1, jobs=1)
    assert set(result.curves_table().group) == {"mine"}
    assert "share a seed" in capsys.readouterr().err


def test_the_command_draws_and_its_stored_games_grow_by_a_run(runs, cli, tmp_path):
    words = "--player", "policy", "-n", 2, "-j", 1, "-o", "t", "--plot", "elo.png"
    first = cli("compare", runs[0].path, *words, "--json").json
    before = alakgo.load("t").pairs
    assert "layers=8,8" in cli("compare", runs[0].path, runs[2].path, *words).out
    assert first["games"] == 2 * len(before)
    assert [pair for pair in before if pair not in alakgo.load("t").pairs] == []
    assert (tmp_path / "elo.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--player", "greedy"], "must be az or policy"),
        (["--by", "minutes"], "unknown measure 'minutes'"),
        (["--plot", "elo.txt"], "must end in one of .png"),
        (["--plot", "mine.png"], "exists; name a new file"),
        (["-b", "9"], "for size 8, not 9"),
        (["nowhere"], "does not exist"),
    ],
)
def test_bad_input_is_refused_in_one_line(runs, cli, tmp_path, words, complaint):
    (tmp_path / "mine.png").write_text("mine")
    outcome = cli("compare", runs[0].path, *words)
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert complaint in outcome.err
    assert (tmp_path / "mine.png").read_text() == "mine"
