"""What Sabaki, Lizzie, gtp2ogs and KGS send, in the order in which they send it."""

import json
import re
import subprocess
import sys

import pytest
from test_gtp_engine import DEAD, INFO, new_engine, stones, talk

import alakgo
from go.game import Go
from go.gtp import analysis
from mcts.search.decision import Candidate, Decision

SABAKI = "name;version;protocol_version;list_commands;komi 6.5;boardsize 7;clear_board"
BLACK = "B1 B2 B3 B4 B5 B6 B7 D1 D2 D3 D4 D5 D6 D7 A4 C4".split()  # noqa: SIM905
WHITE = "E1 E2 E3 E4 E5 E6 E7 F2 G2 F4 G4 F6 G6".split()  # noqa: SIM905


def plays(colour, vertices):
    return ";".join(f"play {colour} {vertex}" for vertex in vertices)


def test_sabakis_set_up_stones_are_no_handicap():
    position = f"set_free_handicap {' '.join(BLACK)};{plays('W', WHITE)}"
    assert talk(f"{SABAKI};{position};final_score")[-1] == "= B+0.5"


@pytest.mark.parametrize(
    ("script", "points"),
    [
        ("set_free_handicap C3 G7;play W E5;play B C7;play W G3;play W A1", 2),
        ("set_free_handicap C3 G7;play B C7", 0),
        ("set_free_handicap C3 G7;genmove B", 0),
        ("set_free_handicap C3 G7;play W E5;play W G3;play B C7", 0),
        ("set_free_handicap C3 G7;play W E5;play W G3;undo;play B C7", 2),
        ("fixed_handicap 2;play W E5;play W G3", 2),
        ("play black C3;play black G7;play black G3;genmove white;play black pass", 3),  # gtp2ogs
        ("play black C4;play black F7;play white E5;play black G3", 2),
        ("play black C3;play black G7;play white E5;play white G3", 0),
        ("play black A1;play black A2;play white E5;play black G3", 0),
    ],
)
def test_white_gets_a_point_only_for_a_stone_of_a_handicap(script, points):
    engine = new_engine()
    assert all(reply[0] == "=" for reply in talk(f"boardsize 9;clear_board;{script}", engine))
    assert engine.board.state.record["handicap"] == points


@pytest.mark.parametrize(
    "handicap", ["fixed_handicap 3", "set_free_handicap C4 G4 F7", plays("B", ["C4", "G4", "F7"])]
)
@pytest.mark.parametrize(("rules", "lead"), [("chinese", 78), ("aga", 79), ("new_zealand", 81)])
def test_kgs_rules_set_the_compensation(handicap, rules, lead):
    script = f"kgs-rules {rules};boardsize 9;komi 0;{handicap};play W pass;play B pass;final_score"
    assert talk(script)[-1] == f"= B+{lead}"


def test_a_suicide_is_accepted_under_rules_that_allow_it(tmp_path):
    suicide = f"{stones('X.O.. OO... ..... ..... .....')};play b B5"
    assert talk(f"kgs-rules new_zealand;{suicide};kgs-rules aga;{suicide}")[6::7] == [
        "=",
        "? illegal move",
    ]
    (file := tmp_path / "a.sgf").write_text("(;SZ[5]RU[NZ]AB[aa]AW[ca][ab][bb]PL[B])")
    assert talk(f"loadsgf {file};play b B5") == ["= black", "="]


def test_the_highest_win_rate_listed_is_not_a_lucky_visit():
    found = [(0, 900, 0.2), (1, 800, 0.3), (2, 20, -0.5), (3, 1, 1.0)]
    decision = Decision(0, 0.2, [Candidate(*each) for each in found])
    line = analysis.info_line(Go(), decision, analysis.read_wishes([], Go().start(), False))
    assert re.findall(r"winrate (\d+)", line) == ["6000", "6500", "2500"]


def test_nor_is_the_highest_lead():
    found = [(0, 900, 0.6, 2.0), (1, 800, 0.55, 2.5), (2, 20, 0.5, 1.0), (3, 2, 0.58, 5.8)]
    candidates = [Candidate(move, n, chance=rate, lead=lead) for move, n, rate, lead in found]
    wishes = analysis.read_wishes([], Go().start(), True)
    line = analysis.info_line(Go(), Decision(0, 0.2, candidates), wishes)
    assert re.findall(r"scoreLead (\S+)", line) == ["2.00", "2.50", "1.00"]


@pytest.mark.parametrize("player", ["mcts:sims=3000", "mcts:sims=3000,threads=2"])
def test_a_move_with_analysis_reports_while_it_searches(monkeypatch, player):
    monkeypatch.setattr(analysis, "_FEWEST_CENTISECONDS", 0)
    engine, script = new_engine(player), f"{SABAKI};lz-genmove_analyze B 0;undo"
    *_, reply, undone = talk(script, engine)
    start, *reports, move = reply.split("\n")
    assert (start, undone) == ("=", "=")
    assert re.fullmatch(r"play [A-G]\d", move)
    assert all(re.fullmatch(f"({INFO} ?)+", report) for report in reports)
    visits = [int(re.search(r"visits (\d+)", report)[1]) for report in reports]
    assert len(set(visits)) > 1


def test_lizzie_gets_past_its_version_check_and_plays():
    script = (
        "1 name;2 version;3 boardsize 9;4 komi 7.5;5 lz-analyze 10;6 name;7 time_settings 0 2 1;"
        "8 play B E5;9 lz-genmove_analyze W 10"
    )
    replies = talk(script)
    assert [reply[:2] for reply in replies] == [f"={number}" for number in range(1, 10)]
    assert int(replies[1].split(" ")[1].split(".")[1]) >= 15
    assert replies[4].startswith("=5\ninfo move")
    assert replies[8].splitlines()[-1].startswith("play ")


def test_each_chain_has_a_line_of_its_own():
    dead, alive = talk(f"{stones(DEAD)};play b G6;final_status_list dead;final_status_list alive")[
        -2:
    ]
    assert dead == "= G6\nA3"
    assert [line.split()[0] for line in alive.removeprefix("=").splitlines()] == ["B7", "E7"]


# Every kernel asks its cache once for each signature, and an empty cache means compiling then.
COUNTING = """
import io, json, sys
from mcts.compiled.cache import KernelCache
import alakgo

class Replies(io.StringIO):
    def write(self, text):
        events.extend(["reply"] * (text.endswith("\\n\\n") or text == "\\n"))

events, load = [], KernelCache.load_overload
KernelCache.load_overload = lambda self, *given: events.append(self._name) or load(self, *given)
sys.stdin, sys.stdout = io.StringIO(sys.argv[2].replace(";", "\\n")), Replies()
alakgo.gtp(player=sys.argv[1])
print(json.dumps(events), file=sys.__stdout__)
"""
GAME = (
    "komi 0.5;fixed_handicap 2;time_left w 2 1;genmove w;play b A1;genmove w;undo;showboard;"
    "lz-genmove_analyze w 5;lz-analyze 5;play b pass;kgs-genmove_cleanup w;genmove b;genmove w;"
    "kata-genmove_analyze b 5 ownership true avoid b pass 1;final_score;final_status_list dead"
)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("player", "preparations"),
    [
        ("mcts:sims=300,ponder=on", ["time_settings 0 2 1", "boardsize 19"]),
        ("az:sims=20", ["clear_board"]),
    ],
)
def test_nothing_compiles_on_the_clock(player, preparations):
    script = ";".join(f"{preparation};{GAME}" for preparation in preparations)
    done = subprocess.run([sys.executable, "-c", COUNTING, player, script], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    *before_replies, _ = " ".join(json.loads(done.stdout)).split("reply")
    waits = zip(script.split(";"), map(str.split, before_replies), strict=True)
    compiled = [(command, kernels) for command, kernels in waits if kernels]
    assert [command for command, _ in compiled] == preparations, compiled[1:]


@pytest.mark.slow
def test_no_library_can_wait_on_the_protocols_input():
    probe = (
        "import os, alakgo, go.gtp.engine as engine\n"
        "null = os.stat(os.devnull)\n"
        "engine.Board.showboard = lambda *_: str(os.path.samestat(os.fstat(0), null))\n"
        "alakgo.gtp()"
    )
    done = subprocess.run([sys.executable, "-c", probe], input=b"showboard\n", capture_output=True)
    assert (done.stdout, done.stderr) == (b"= True\n\n", b"")


def test_a_closed_input_is_named(monkeypatch):
    monkeypatch.setattr(sys, "stdin", None)
    with pytest.raises(alakgo.InputError, match="is closed"):
        alakgo.gtp()
