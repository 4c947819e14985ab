"""The tutorial, the checker, games in plain Python, and OpenSpiel's."""

import json
import re
import shlex
import shutil
import sys

import pandas as pd
import pytest
from conftest import ROOT

import alakgo
from alakgo._tools import check
from alakgo._tools.check import findings

COMPILED, PLAIN = (
    (ROOT / "examples" / f"{name}domineering.py").read_text() for name in ("", "plain_")
)
TURNED = """    def symmetries(self):
        from alakgo.contract import Symmetry, square_symmetries
        return [Symmetry(turn, turn) for turn in square_symmetries(6)]

"""


@pytest.fixture
def edited(tmp_path, monkeypatch, request):
    """Writes an example, with one change, as a module of its own; gives the game's name."""
    monkeypatch.chdir(tmp_path)
    module = "game_" + re.sub(r"\W", "_", request.node.name)[-60:]

    def write(source, old, new):
        assert source.count(old) == 1
        (tmp_path / f"{module}.py").write_text(source.replace(old, new))
        return f"{module}:Domineering"

    yield write
    sys.modules.pop(module, None)


@pytest.mark.slow
def test_the_tutorial_runs_as_it_is_written(program, tmp_path):
    assert len(COMPILED.splitlines()) < 100
    shutil.copy(ROOT / "examples" / "domineering.py", tmp_path)
    page = (ROOT / "docs" / "own-game.md").read_text()
    commands = re.findall(r"^alakgo (\w+ domineering:.*)", page, re.MULTILINE)
    assert [line.split()[0] for line in commands] == ["check", "generate", "selfplay", "arena"]
    for line in commands:
        process = program(*shlex.split(line), "--json")
        output, errors = process.communicate()
        assert process.returncode == 0, errors
    assert json.loads(output)["pairs"][0]["score"] > 0.8


@pytest.mark.slow
def test_a_game_in_python_gets_the_very_same_search(tmp_path):
    compiled, plain = (
        alakgo.generate(f"{name}:Domineering", 3, tmp_path / name, player="mcts:sims=150", jobs=2)
        for name in ("domineering", "plain_domineering")
    )
    pd.testing.assert_frame_equal(compiled.to_pandas(), plain.to_pandas())


def test_a_game_s_options_are_stored_with_its_data(edited):
    short = "    def __init__(self, max_plies=18):\n        self.max_plies = max_plies\n\n"
    name = edited(PLAIN, "    def initial_position(", f"{short}    def initial_position(")
    data = alakgo.generate(name, 2, "data", max_plies=3)
    assert (len(data), data._game().max_plies) == (6, 3)


def test_an_error_in_a_python_game_comes_out_of_the_search(edited):
    line = "        cells, player = list(position[0]), position[1]\n"
    name = edited(PLAIN, line, f"{line}        1 / (cells.count(0) - 30)\n")
    with pytest.raises(ZeroDivisionError):
        alakgo.analyze(name)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (
            "state.player = 1 - state.player",
            "state.turn = 1",
            "play does not compile: the state has no field 'turn'",
        ),
        ("@inline\n", "", "uses 'other_half', which is not"),
        ("    count = 0\n", "    count = len(np.zeros(0))\n", "cannot allocate"),
        ("moves[count] = cell", "moves[count / 1] = cell", "and // does not), in line 25"),
        ("    return count\n", "", "legal_moves must return a whole number"),
        ("def to_move(state)", "def to_move(state, player)", "to_move must take (state)"),
        ("is_over, result, write_board)", "is_over, write_board)", "must implement result"),
        ("    typical_plies = 13\n", "", "typical_plies is None"),
        ("SIDE = 6", "SIDE = six", "'six' is not defined (line 7"),
    ],
)
def test_any_command_says_in_a_line_why_a_game_does_not_compile(cli, edited, old, new, words):
    outcome = cli("generate", edited(COMPILED, old, new), "-o", "data")
    assert outcome.status == 2
    assert words in outcome.err.splitlines()[-1]
    assert len(outcome.err) < 500


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("max_plies = CELLS // 2", "max_plies = 1001", "from 1 to 1,000"),
        (
            "move_count = most_legal_moves = CELLS",
            "move_count = most_legal_moves = 20",
            "most_legal_moves, 20",
        ),
        (
            "return None if self.legal_moves(position) else 2 * position[1] - 1",
            "return None",
            "gives 0 moves",
        ),
        ("else 2 * position[1] - 1", "else 5", "gives '5'"),
        ("for cell in cells]", "for cell in cells[1:]]", "gives 35 cells"),
        ("{move // SIDE + 1}", "", "is read as move 30"),
        (
            "        return position[1]\n",
            "        return position[2]\n",
            "IndexError: tuple index out of range, in line 34",
        ),
        (
            "    def to_move(",
            "    def key(self, position):\n        return 'all'\n\n    def to_move(",
            "a different position has had this key",
        ),
        (
            "    def to_move(",
            f"{TURNED}    def to_move(",
            "symmetry 1 gives other",
        ),
    ],
)
def test_the_checker_names_the_broken_law(edited, old, new, words):
    assert words in list(findings(edited(PLAIN, old, new), {}, 0))[-1]["broken"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("if cell + SIDE < CELLS else -1", "", "past the end of an array"),
        ("        cell += 1\n", "        cell += 0\n", "a loop may never end"),
        ("max_plies = CELLS // 2", "max_plies = 5", "not over at max_plies, 5, after the moves"),
        ("return -1.0", "return -7.0", "result gives -7"),
        (
            "            count += 1\n",
            "            count += 1\n    state.cells[0] = 1\n",
            "legal_moves changes the state",
        ),
    ],
)
def test_the_checker_survives_compiled_rules_that_run_wild(
    cli, edited, monkeypatch, old, new, words
):
    monkeypatch.setattr(check, "_PATIENCE_SECONDS", 40 if "never" in words else 200)
    outcome = cli("check", edited(COMPILED, old, new))
    assert outcome.status == 2
    assert words in outcome.err.splitlines()[-1]


def test_open_spiel_s_games_can_be_played(cli):
    pytest.importorskip("pyspiel")
    (position,) = cli("analyze", "openspiel:connect_four", "3,0,3,0,3", "--json").json["positions"]
    assert position["move"] == "3"
    assert cli("generate", "openspiel:hex(board_size=4)", "-n", 5, "-o", "hex").status == 0
    assert alakgo.load("hex").games_table().result.abs().tolist() == [1] * 5
    assert "no chance, perfect information" in cli("play", "openspiel:kuhn_poker").err
    assert "did you mean 'chess'" in cli("play", "openspiel:ches").err
