import shlex
import sys
import time
from pathlib import Path

import pytest

import alakgo


@pytest.fixture
def fake(tmp_path):
    """Gives the player for a fault, and afterwards checks that its processes are gone."""
    folder = tmp_path / "process ids"
    folder.mkdir()
    script = Path(__file__).with_name("fake_engine.py")
    yield lambda fault: f"gtp:{shlex.join([sys.executable, str(script), fault, str(folder)])}"

    def survivors():
        states = [Path("/proc", path.name, "stat") for path in folder.iterdir()]
        return [path for path in states if path.exists() and ") Z " not in path.read_text()]

    for _ in range(100):
        if survivors():
            time.sleep(0.05)  # a killed process takes a moment to go
    assert list(folder.iterdir())
    assert not survivors()


@pytest.mark.parametrize(
    ("fault", "ending"),
    [
        ("dead", "crash"),
        ("crash", "crash"),
        ("hang", "timeout"),
        ("babble", "timeout"),
        ("off-board", "illegal move"),
        ("occupied", "illegal move"),
        ("refuse", "refusal"),
        ("error", "refusal"),
    ],
)
def test_a_fault_costs_the_game_and_the_match_goes_on(cli, fake, fault, ending):
    timeout = 2 if ending == "timeout" else 60
    words = "arena", "go", fake(fault), "random", "-n", 2, "-b", 5, "--move-timeout", timeout
    (pair,) = cli(*words, "-o", "match", "--json").json["pairs"]
    assert (pair["losses"], pair["forfeits"]) == (2, 2)
    assert all(
        text.startswith(f"forfeit: {ending}") for text in alakgo.load("match").games_table().ending
    )
    assert [game["result"] for game in alakgo.info("match/records")["games"]] == ["W+F", "B+F"]


def test_banners_floods_and_odd_spellings_do_no_harm(fake):
    (pair,) = alakgo.arena("go", fake("noisy"), "random", games=2, size=3, komi=0).pairs
    assert (pair["losses"], pair["forfeits"], pair["disputed"]) == (2, 0, 0)


def test_resigning_is_no_forfeit(fake):
    tournament = alakgo.arena("go", fake("resign"), "random", games=2, size=5)
    assert (tournament.pairs[0]["losses"], tournament.pairs[0]["forfeits"]) == (2, 0)


def test_another_opinion_of_the_score_is_counted_and_overruled(fake):
    (pair,) = alakgo.arena("go", fake("partisan"), "random", games=2, size=5).pairs
    assert (pair["losses"], pair["disputed"]) == (2, 1)


def test_the_command_never_meets_a_shell(fake, tmp_path):
    alakgo.arena("go", f"{fake('resign')} ; $HOME > {{seed}}", "random", games=2, size=5, jobs=1)
    arguments = {path.read_text() for path in (tmp_path / "process ids").iterdir()}
    assert len(arguments) == 2
    assert all(text.removeprefix("; $HOME > ").isdigit() for text in arguments)


def test_outside_engines_generate_and_play(cli, fake):
    assert (
        cli(
            "generate", "go", "-b", 5, "-n", 2, "-o", "d", "--player", fake("noisy"), "--json"
        ).json["rows"]
        == 4
    )
    assert (
        "black wins (forfeit: crash"
        in cli("play", "go", "--second", fake("crash"), typed="E5\n").out
    )


@pytest.mark.parametrize("rules", [{}, {"handicap": 2}, {"handicap": 3, "free_handicap": True}])
def test_gnu_go_beats_random_with_no_forfeit(gnugo, rules):
    (pair,) = alakgo.arena(
        "go", "gnugo:level=1", "random", games=2, size=7, komi=0.5, **rules
    ).pairs
    assert (pair["wins"], pair["forfeits"], pair["disputed"]) == (2, 0, 0)


@pytest.mark.slow
def test_our_own_engine_plays_in_our_own_arena():
    ours = f"gtp:{shlex.quote(sys.executable)} -m alakgo gtp --player mcts:sims=500 --seed {{seed}}"
    (pair,) = alakgo.arena("go", ours, "random", games=2, size=7, move_timeout=600).pairs
    assert (pair["wins"], pair["forfeits"]) == (2, 0)
