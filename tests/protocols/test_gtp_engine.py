import io
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from alakgo._go.gtp import finished
from alakgo._go.judges import shipped_forecast
from alakgo._players.building import entrant
from go.game import Go
from go.gtp import protocol
from go.gtp.clock import Clock
from go.gtp.engine import Engine
from mcts.compiled.randomness import new_stream

INFO = r"info move \w+ visits \d+ winrate \d+ prior \d+ lcb \d+ order \d+ pv( [A-J]\d| pass)+"


def new_engine(player="mcts:sims=100", resign=0.0, largest=19):
    def make_player(game):
        if game.size > largest:
            raise protocol.Refusal("unacceptable size")
        return entrant(game, player).build()

    return Engine(Go(), make_player, shipped_forecast, finished, new_stream(0), resign, False)


def talk(script, engine=None, **options):
    """Commands are separated by semicolons."""
    output = io.StringIO()
    (engine or new_engine(**options)).serve(script.split(";"), output)
    assert output.getvalue().endswith("\n\n") or not output.getvalue()
    return [reply.rstrip(" ") for reply in output.getvalue().split("\n\n")[:-1]]


def stones(diagram):
    rows = diagram.split()
    plays = [
        f"play {'b' if mark == 'X' else 'w'} {'ABCDEFGHJ'[column]}{len(rows) - row}"
        for row, marks in enumerate(rows)
        for column, mark in enumerate(marks)
        if mark != "."
    ]
    return ";".join([f"boardsize {len(rows)}", *plays])


@pytest.mark.slow
def test_the_reference_scripts(shared, cli):
    folder = shared / "go" / "cases"
    for name, case in json.loads((folder / "expected.json").read_text()).items():
        if name.endswith(".gtp"):
            replies = cli("gtp", typed=(folder / name).read_bytes().decode()).out.split("\n\n")[:-1]
            for found, expected in zip(replies, case["replies"], strict=True):
                assert (
                    found[0] == expected
                    if len(expected) == 1
                    else sorted(found.split()) == sorted(expected.split())
                ), name


def test_it_knows_the_required_and_the_expected_commands():
    wanted = """protocol_version name version known_command list_commands quit boardsize clear_board
        komi play genmove undo showboard loadsgf final_score final_status_list fixed_handicap
        place_free_handicap set_free_handicap time_settings time_left kgs-time_settings
        kgs-genmove_cleanup lz-analyze gogui-analyze_commands"""
    listed, known, unknown = talk("list_commands;known_command undo;known_command redo")
    assert set(listed.split()) >= set(wanted.split())
    assert (known, unknown) == ("= true", "= false")


def test_lines_are_cleaned_and_ids_are_echoed():
    script = (
        "\ufeff7 na\x01me\r; #x;\t;08\tplay\tBLACK  e5 # mine;9;10 play b;11 play b E5;quit;name"
    )
    assert talk(script) == [
        "=7 alakgo",
        "=08",
        "?9 unknown command",
        "?10 syntax error",
        "?11 illegal move",
        "=",
    ]


def test_ko_is_refused_and_undo_rewinds_it():
    ko = stones(".XO. XO.O .XO. ....")
    assert talk(f"{ko};play b C3;play w B3;play w A1;undo;play w B3;undo;play w C3")[-6:] == [
        "? illegal move",
        "=",
        "=",
        "? illegal move",
        "=",
        "=",
    ]


def test_a_superko_repeat_is_accepted_but_never_made():
    repeat = f"{stones('..... ..... ..... OOX.. .X.X.')};play b A1;play w C1"
    assert talk(f"{repeat};play b B1")[-1] == "="
    assert talk(f"{repeat};genmove b", player="greedy")[-1] != "= B1"  # the only capture


def test_either_colour_moves_at_any_time():
    replies = talk(
        "boardsize 5;genmove w;genmove w;play b pass;play w pass;genmove b;showboard",
        player="random",
    )
    assert (replies[-1].count("O"), replies[-1].count("X")) == (2 + 1, 1 + 1)


def test_handicap_is_paid_for_and_cannot_be_undone():
    replies = talk("komi 0.5;place_free_handicap 12;undo;set_free_handicap A1 B1;final_score")
    assert len(set(replies[1].split()[1:])) == 12
    assert replies[2:] == ["? cannot undo", "? board not empty", "= B+68.5"]


def test_komi_can_change_during_a_game():
    assert talk("boardsize 3;play b B2;komi 9;final_score;undo;undo")[3:] == [
        "= 0",
        "=",
        "? cannot undo",
    ]


def test_loadsgf_stops_before_a_move(tmp_path):
    path = tmp_path / "my game.sgf"
    path.write_text("(;SZ[5]KM[2];B[cc];W[bb];B[dd])")
    replies = talk(
        f"loadsgf {path} 2;final_score;loadsgf {path};undo;play b D2;loadsgf {tmp_path};loadsgf x"
    )
    assert replies == [
        "= white",
        "= B+23",
        "= white",
        "=",
        "=",
        "? cannot load file",
        "? cannot load file",
    ]


DEAD = ".X.XO.. XXXXO.. .X.XOOO XXXXO.O O.XXOOO ..XXO.O .XXXOOO"


def test_dead_stones_are_removed_before_counting():
    replies = talk(
        f"{stones(DEAD)};komi 0;final_status_list dead;final_score;final_status_list seki"
    )
    assert replies[-3:] == ["= A3", "= B+7", "="]


# Black's wall has a gap on D9.
GAP = "....O.... .X.XO..O. " + "...XO.... .X.XO..O. " * 3 + "...XO...."


@pytest.mark.parametrize("rules", ["chinese", "japanese"])
def test_an_open_border_is_closed_before_counting_unless_the_game_is_over(rules):
    opening = f"{stones(GAP)};komi 0;kgs-rules {rules}"
    replies = talk(f"{opening};showboard;final_score;showboard;play b pass;play w pass;final_score")
    before, closed, after, *_, as_it_stands = replies[-6:]
    assert (closed, after) == ("= W+9", before)
    assert float(as_it_stands.removeprefix("= W+")) > 25


def test_a_seki_is_not_dead():
    seki = ".OOO.XO XXXXXXO OOOOOOO O.O.OOO OOOOOOO XXXXXXX X.X.X.X"
    dead, in_seki = talk(f"{stones(seki)};final_status_list dead;final_status_list seki")[-2:]
    assert dead == "="
    assert {"B7", "A6"} <= set(in_seki.split())


def test_cleanup_does_not_pass_over_dead_stones():
    won = f"{stones(DEAD)};komi -30;play w pass"
    engine = new_engine("mcts:sims=500")
    engine._think = lambda state: (
        entrant(state.game, "random").build().choose(state, new_stream(0))._replace(move=49)
    )
    assert talk(f"{won};genmove b;undo;kgs-genmove_cleanup b", engine)[-3::2] != ["= pass"] * 2
    assert talk(f"{won};genmove b", engine)[-1] == "= pass"


def test_it_resigns_only_when_allowed_to():
    lost = f"{stones(DEAD)};komi 100;genmove b;genmove b;genmove b"
    assert talk(lost, resign=0.03)[-1] == "= resign"
    assert "= resign" not in talk(lost)


@pytest.mark.parametrize(
    ("settings", "most"),
    [
        ("time_settings 10 0 0", 0.5),
        ("time_settings 600 0 0;time_left b 3 0", 0.2),
        ("kgs-time_settings canadian 0 10 20", 0.5),
        ("kgs-time_settings byoyomi 0 5 3;time_left b 1 3", 1),
    ],
)
def test_the_clock_limits_the_search(settings, most):
    engine, budgets = new_engine(), []
    think = engine._player.think
    engine._player.think = lambda *given: budgets.append(given[2].seconds_left) or think(*given)
    assert talk(f"{settings};genmove b", engine)[-1].startswith("= ")
    assert most / 3 < budgets[-1] < most


@pytest.mark.parametrize(
    "settings", ["time_settings 0 1 0", "time_settings 0 0 0", "kgs-time_settings none"]
)
def test_a_game_without_a_time_limit_gets_none_from_time_left(settings):
    *_, reply = talk(f"{settings};time_left b 0 0;lz-genmove_analyze b", player="mcts:sims=3000")
    assert sum(map(int, re.findall(r"visits (\d+)", reply.splitlines()[-2]))) > 2000


@pytest.mark.parametrize("clock", [(30.0,), (5.0, 4.0, 10), (0.0, 1.0, 1, True)])
def test_a_clock_that_is_obeyed_never_runs_out(clock):
    timer, (main, period, count) = Clock(*clock), (*clock, 0, 0)[:3]
    left, stones_left = period, count
    for move in range(70):
        seconds = timer.allowance(max(81 - 2 * move, 10))
        timer.spend(seconds)
        main -= seconds
        if main < 0:
            left, main, stones_left = left + main, 0, stones_left - 1
            assert left > 0
            left, stones_left = (left, stones_left) if stones_left else (period, count)


@pytest.mark.slow
def test_analysis_runs_until_a_line_arrives_and_nothing_else_is_printed(program):
    process = program("gtp", text=True)
    process.stdin.write("3 lz-analyze w 5\n")
    process.stdin.flush()
    assert process.stdout.readline() == "=3\n"
    reports = [process.stdout.readline() for _ in range(3)]
    assert all(re.fullmatch(f"({INFO}[ \n])+", report) for report in reports)
    visits = [sum(map(int, re.findall(r"visits (\d+)", report))) for report in reports]
    assert visits[0] < visits[2]
    process.stdin.write("version\nlz-genmove_analyze b 10\nquit\n")
    process.stdin.flush()
    assert re.search(
        rf"^\n= \d+\.\d+\n\n=\n({INFO}[ \n])+play [A-J]\d\n\n= \n\n\Z", process.stdout.read(), re.M
    )
    assert (process.wait(), process.stderr.read()) == (0, "")


def test_a_model_for_one_size_refuses_the_others(cli):
    typed = "boardsize 7\ngenmove b\nlz-analyze\n"
    replies = cli("gtp", "--player", "g2g", typed=typed).out.split("\n\n")
    assert replies[0] == "? unacceptable size"
    assert re.fullmatch(r"= [A-J]\d", replies[1])
    assert re.match(f"=\n{INFO}", replies[2])


WORDS = st.sampled_from(
    [
        "b",
        "W",
        "a1",
        "B2",
        "C3",
        "pass",
        "Z99",
        "I1",
        "2",
        "3",
        "0",
        "-1",
        "1e999",
        "nan",
        "9" * 40,
        "٣",
        "dead",
        "none",
        "byoyomi",
        "interval",
        "\0",
    ]
)
COMMANDS = st.builds(
    lambda name, words: " ".join([name, *words]),
    st.sampled_from(
        [name for name in new_engine()._commands if name != "quit"]
        + ["play b", "play w", "genmove b"] * 2
    ),
    st.lists(
        WORDS | st.text(st.characters(exclude_characters=";\n", codec="utf-8"), max_size=4),
        max_size=3,
    ),
)


@settings(max_examples=300)
@given(st.lists(COMMANDS, max_size=20))
@pytest.mark.slow
def test_any_command_gets_exactly_one_reply(commands):
    replies = talk(";".join(["boardsize 3", *commands, "name"]), player="mcts:sims=5", largest=9)
    assert len(replies) == len(commands) + 2
    assert all(reply[0] in "=?" for reply in replies)
    assert replies[-1] == "= alakgo"
