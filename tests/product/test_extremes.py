"""Every option at its extremes, requests too large for memory, and odd surroundings."""

import os
import shutil
import subprocess
import sys
import typing

import pytest
import typer
from conftest import ROOT

import alakgo
from alakgo._cli.commands import app

COMMANDS = typer.main.get_command(app).commands
BASES = {
    "pipeline": "go -b 5 -o out",
    "generate": "go -b 5 -n 2 -o out",
    "import": "game.sgf -o out",
    "label": "data -o out",
    "export": "data -o out.sgf",
    "train": "kills data -o out",
    "evaluate": "model data",
    "selfplay": "go -b 5 -o out",
    "arena": "go -b 5 random mcts -n 2",
    "compare": f"{ROOT / 'tests' / 'stored' / 'v1' / 'run'} -n 2",
    "tune": "go -b 5 mcts --vary c=1..2 -n 2",
    "play": "go -b 5",
    "analyze": "go game.sgf --all-moves",
    "solve": "alak 45",
    "grade": "alak random",
    "gtp": "",
    "check": "go",
    "bench": "go9-copy",
}
NEVER_RIGHT = "-100000", "1" + "0" * 30, "1e400", "nan", "five", ""
ZERO_IS_RIGHT = """--seed --komi --handicap --openings --keep-quiet --game
    --evaluation-games --move --mistakes --resign --threshold"""


def numbers_of(command):
    """Its options that take one."""
    kinds = typing.get_type_hints(COMMANDS[command].callback)
    numeric = {
        name for name, kind in kinds.items() if kind in (int, float, int | None, float | None)
    }
    return [max(each.opts, key=len) for each in COMMANDS[command].params if each.name in numeric]


@pytest.fixture
def refuses(cli, tmp_path, go_data):
    shutil.copytree(go_data.path, tmp_path / "data")
    shutil.copytree(ROOT / "models" / "go9-patterns", tmp_path / "model")
    alakgo.export(go_data, tmp_path / "game.sgf", game=0)
    before = sorted(tmp_path.iterdir())

    def check(*words):
        outcome = cli(*words)
        lines = [line for line in outcome.err.splitlines() if not line.startswith("Compiling")]
        assert (outcome.status, outcome.out, len(lines)) == (2, "", 1), (words, outcome.err)
        assert sorted(tmp_path.iterdir()) == before, words
        return lines[0]

    return check


def test_no_command_with_a_number_is_left_out():
    numeric = {name for name in COMMANDS if numbers_of(name)}
    assert numeric == set(BASES)


@pytest.mark.parametrize("command", BASES)
def test_every_number_at_zero_negative_enormous_and_mistyped(refuses, command):
    for option in numbers_of(command):
        for value in [*NEVER_RIGHT, *["0"] * (option not in ZERO_IS_RIGHT.split())]:
            message = refuses(command, *BASES[command].split(), f"{option}={value}")
            assert option.lstrip("-") in message, (option, value, message)


def test_every_number_of_every_player(refuses):
    words = {"model", "prior", "playout", "runtime", "split", "hidden"}
    for player in alakgo.players()["players"]:
        for option in {each["name"] for each in player["options"]} - words:
            for value in NEVER_RIGHT:
                spec = f"{player['name']}:{option}={value}"
                assert option in refuses("arena", "go", spec, "random"), spec


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("genrate alak", "generate"),
        ("generate alak -o out --sed 1", "--seed"),
        ("generate go -o out --scoring aera", "area"),
        ("generate go -o out --repetition simpel", "simple"),
        ("generate go -o out --liberties exakt", "exact"),
        ("train kills data -o out --backend sklern", "sklearn"),
        ("selfplay go -o out --search gumble", "gumbel"),
        ("selfplay go -o out --runtime int4", "int8"),
        ("import game.sgf -o out --result blak", "black"),
        ("arena go random mcts:playout=patern", "patterns"),
        ("arena go random mcts:prior=shiped", "shipped"),
        ("arena go random mcts:rave=onn", "on"),
        ("bench go9-serch", "go9-search"),
    ],
)
def test_an_unknown_name_suggests_the_nearest(refuses, line, meant):
    hint = refuses(*line.split()).lower().replace("possible options", "did you mean")
    assert meant in hint.partition("did you mean")[2].partition(";")[0]


@pytest.mark.parametrize(
    "line",
    [
        "arena go random mcts:sims=100000000",
        "arena go random mcts:sims=500000 -j 200",
        "generate go -o out --player mcts:sims=500000 -j 200",
        "grade alak mcts:sims=1000000 -j 200",
        "arena alak random random -n 1000000000",
        "selfplay go -o out --window 1000000000",
        "selfplay go -b 19 -o out --batch-size 65536 --layers 256,256",
        "train prior data -o out --layers 1024,1024 --batch-size 65536",
    ],
)
def test_what_cannot_fit_in_memory_is_refused_at_once(refuses, monkeypatch, line):
    monkeypatch.setattr(
        "mcts.support.memory._machine_memory", lambda: 2**30 * (8 - 7 * ("train" in line))
    )
    assert "memory" in refuses(*line.split())


ONE_AFTER_ANOTHER = """
import shlex, sys
from alakgo._cli.main import main
for line in sys.argv[1:]:
    sys.argv[1:] = shlex.split(line)
    try:
        main()
    except SystemExit as end:
        assert end.code == 0, line
"""


@pytest.mark.slow
def test_odd_paths_on_a_plain_ascii_terminal_with_no_colour(tmp_path):
    plain = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "NO_COLOR": "1"}
    lines = [
        "generate go -b 5 -n 12 -o 'Spiele ü/碁 1' --player random:name=Jörg",
        "export 'Spiele ü/碁 1' -o 'Spiele ü/棋譜 é.sgf'",
        "import 'Spiele ü/棋譜 é.sgf' -o 'Spiele ü/again'",
        "info 'Spiele ü/棋譜 é.sgf' 'Spiele ü/again'",
        "train prior 'Spiele ü/again' -o 'Spiele ü/网 络' --epochs 1 --layers 4",
        "arena go -b 5 'policy:model=Spiele ü/网 络' random -n 2 -o 'Spiele ü/t'",
        "report 'Spiele ü/t' -o 'Spiele ü/é.html'",
        "selfplay tictactoe -o 'Spiele ü/läuft' --minutes 0.02 --layers 8",
    ]
    command = [sys.executable, "-c", ONE_AFTER_ANOTHER, *lines]
    streams = {"stdin": subprocess.DEVNULL, "capture_output": True}
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | plain, **streams)
    assert done.returncode == 0, done.stderr.decode()[-1500:]
    assert b"\x1b" not in done.stdout + done.stderr
    assert b"Warning" not in done.stderr
    assert alakgo.load(tmp_path / "Spiele ü" / "läuft").summary()["games"]
    assert alakgo.load(tmp_path / "Spiele ü" / "again").game(0).players == ("Jörg", "Jörg")


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_terminal_gets_a_bar_in_colour_unless_told_otherwise(program, no_color):
    ours, theirs = os.openpty()
    environment = os.environ | {"NO_COLOR": no_color, "TERM": "xterm-256color"}
    process = program("generate", "alak", "-n", 50, "-o", "out", stderr=theirs, env=environment)
    assert process.wait() == 0
    os.close(theirs)  # or else, with nothing to read, the next line would wait for ever
    shown = os.read(ours, 10**6)
    assert b"games" in shown
    assert (b"[38;" in shown or b"[32m" in shown) != bool(no_color)
