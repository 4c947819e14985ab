import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conftest import wait_until

import alakgo
from go.game import Go
from go.gtp.outside import _script, find_program, split_command

LAST_WORDS = "its stderr ends: starting | [1mout of coffee"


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
        text.startswith(f"forfeit: {ending}") and text.endswith(LAST_WORDS)
        for text in alakgo.load("match").games_table().ending
    )
    assert [game["result"] for game in alakgo.info("match/records")["games"]] == ["W+F", "B+F"]


@pytest.mark.parametrize(("fault", "reason"), [("dead", "crash"), ("small", "unacceptable size")])
@pytest.mark.parametrize(
    "words",
    [
        ("arena", "go", "-o", "out", "random"),
        ("generate", "go", "-o", "out", "--player"),
        ("play", "go", "--save", "out", "--second"),
        ("analyze", "go", "--player"),
    ],
    ids=lambda words: words[0],
)
def test_an_engine_that_cannot_start_is_an_error(cli, fake, words, fault, reason):
    outcome = cli(*words, fake(fault), "-b", 5)
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert reason in outcome.err
    assert LAST_WORDS in outcome.err
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("command", "words"),
    [
        (r'"C:\Go Tools\a.exe" -m "D:\b c\"', [r"C:\Go Tools\a.exe", "-m", "D:\\b c\\"]),
        (r"'C:\Go Tools\a.exe' #1", [r"C:\Go Tools\a.exe", "#1"]),
        (r"C:\O" "'" r'Neil\a.exe --net="b c"', [r"C:\O'Neil\a.exe", "--net=b c"]),
    ],
)
def test_windows_paths_lose_their_quotes_and_keep_their_backslashes(command, words):
    assert split_command(command, is_windows=True) == words


# The program, held up in the middle of writing a record by something that Python cannot interrupt.
STUCK = """
import pathlib, time
from alakgo._cli.main import main

def write_bytes(path, content, write=pathlib.Path.write_bytes):
    if path.suffix != ".sgf":
        return write(path, content)
    with path.open("wb"):
        while True:
            try:
                pathlib.Path("stuck").touch()
                time.sleep(100)
            except KeyboardInterrupt:
                pass

pathlib.Path.write_bytes = write_bytes
main()
"""


@pytest.mark.slow
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
@pytest.mark.parametrize("is_writing", [False, True])
def test_a_request_to_end_leaves_no_engine_and_no_partial_file(fake, tmp_path, name, is_writing):
    number, engine = getattr(signal, name), fake("stubborn" if is_writing else "hang")
    start = ["-c", STUCK] if is_writing else ["-m", "alakgo"]
    options = "-b", "5", "-o", "out", "--move-timeout", "5"  # the first game ends when that is up
    process = subprocess.Popen(
        [sys.executable, *start, "arena", "go", engine, "random", *options],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    )
    try:
        wait_until((tmp_path / ("stuck" if is_writing else "out/games.jsonl")).exists)
        process.send_signal(number)
        assert process.wait(60) == 128 + number
    finally:
        process.kill()
    assert b"Traceback" not in process.stderr.read()
    assert not list((tmp_path / "out").rglob(".writing*"))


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
    assert len(arguments) == 2 + 1  # and the trial before the match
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


def test_an_engine_that_leaves_dead_stones_is_scored_without_them(gnugo):
    """Its opponent plays on to the last point, so that many a dead stone is left."""
    engine = f"gtp:{find_program('gnugo')} --mode gtp --level 1 --chinese-rules --seed {{seed}}"
    (pair,) = alakgo.arena("go", engine, "random", games=6, size=7).pairs
    assert (pair["wins"], pair["forfeits"], pair["disputed"]) == (6, 0, 0)


def test_gnu_go_is_told_a_komi_that_suits_the_compensation():
    state = Go(7, komi=0.5, handicap=3, compensation="n-1").start()
    assert "komi -0.5" in _script(state, pays_every_stone=True) and "komi 0.5" in _script(state)


def test_a_crash_is_no_outcome_in_a_dataset(fake, cli):
    outcome = cli("generate", "go", "-b", 5, "-n", 2, "-o", "data", "--opponent", fake("crash"))
    assert "warning: game 0 has no outcome: forfeit" in outcome.err
    data = alakgo.load("data")
    assert len(data) > 0 and data.to_pandas().outcome.isna().all()
    assert data.manifest["results"]["unknown"] == 2
