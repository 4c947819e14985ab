import io
import sys

import pytest

import alakgo


def test_two_people_play_alak_and_a_mistake_is_asked_again(cli):
    out = cli("play", "alak", "--second", "human", typed="zz\n98\n44\n45\n96\n").out
    assert "xxxxx____ooooo\n0123456789abcd" in out
    assert "'zz' is not a move" in out
    assert "'98' is illegal: cell 9 holds no piece of x" in out
    assert "'44' is illegal: cell 4 is not empty" in out
    assert "Round 1: x plays 45\nxxxx_x___ooooo" in out
    assert "Round 1: o plays 96" in out
    assert out.endswith("The game is left unfinished.\n")


def test_verbose_shows_a_kill_before_and_after_the_removal(cli):
    words, typed = ("play", "alak", "--second", "human"), "45\n96\n07\n"
    before, after = "_xxx_xox__oooo", "_xxx_x_x__oooo"
    out = cli(*words, "--verbose", typed=typed).out
    assert out.index("x plays 07 and kills 1") < out.index(before) < out.index(after)
    assert before not in cli(*words, typed=typed).out


def test_watching_ends_with_the_winner(cli):
    assert cli(
        "play", "alak", "--first", "random", "--second", "perfect", "--seed", 1
    ).out.endswith("o wins.\n")


def test_go_shows_the_last_move_captures_reasons_and_the_score(cli):
    typed = "a2\nA1\nB1\nA1\nB1\nZ9\npass\npass\n"
    out = cli("play", "go", "-b", 5, "--second", "human", typed=typed).out
    assert " 1 .(X). . . 1\n   A B C D E\ncaptured by black (X): 1, by white (O): 0" in out
    assert "'A1' is illegal: it is suicide" in out
    assert "'B1' is illegal: there is a stone there" in out
    assert "a point from A1 to E5" in out
    assert out.endswith("black wins by 17.5.\n")


def test_the_engine_is_quiet_until_asked_and_undo_takes_back_both_moves(cli):
    words = "play", "go", "-b", 5, "-p", 200, "--seed", 1
    assert "visits" not in cli(*words, typed="C3\n").out
    outcome = cli(*words, "--json", typed="undo\nwdyt\nC3\nwdyt\nundo\nB2\nresign\n")
    for text in ("no move of yours", "no engine has moved", "visits  win rate", "main line: "):
        assert text in outcome.err
    assert (outcome.json["moves"][0], len(outcome.json["moves"])) == ("B2", 2)
    assert outcome.json["verdict"] == "white wins (resignation)."


@pytest.mark.parametrize(
    ("given", "typed", "questions", "player"),
    [
        ({}, "1\n4\n\n", [2, 1], "az:sims=4000"),
        ({"size": 4}, "7\n", [0, 1], "az:sims=7"),
        ({"size": 4, "playouts": 7}, "", [0, 0], "mcts:sims=7"),
    ],
)
def test_a_terminal_is_asked_only_for_what_was_not_given(
    monkeypatch, capsys, given, typed, questions, player
):
    keyboard = io.StringIO(typed)
    keyboard.isatty = lambda: True
    monkeypatch.setattr(sys, "stdin", keyboard)
    report, out = alakgo.play("go", **given), capsys.readouterr().out
    assert [out.count("Board size ["), out.count("Playouts a move [")] == questions
    assert "   A B C D\n" in out
    assert report["players"][1] == player


def test_a_saved_game_resumes_under_its_own_rules(cli, tmp_path):
    people = "play", "go", "--second", "human", "--json"
    rules = "-b", 7, "--handicap", 2, "--komi", 0.5, "--suicide"
    cli(*people, *rules, "--save", "a game.sgf", typed="G1\nA1\nA2\nG2\nB2\nG3\nC1\n")
    rest = cli(
        *people,
        "--resume",
        "a game.sgf",
        "--save",
        "a game.sgf",
        typed="undo\nC1\nB1\npass\npass\n",
    ).json
    whole = cli(*people, *rules, typed="\n".join(rest["moves"])).json
    assert (rest["moves"][7], rest["margin"]) == ("B1", whole["margin"])
    assert alakgo.info(tmp_path / "a game.sgf")["games"][0]["moves"] == 10


def test_saving_never_replaces_another_file_or_ends_the_game(cli, tmp_path):
    (tmp_path / "old.sgf").write_text("mine")
    assert cli("play", "go", "--save", "old.sgf").status == 2
    typed = "E5\nsave old.sgf\nsave no/where.sgf\nsave\nsave new.sgf\nC3\nsave new.sgf\n"
    assert cli("play", "go", "--second", "human", typed=typed).out.count("Saved.") == 2
    assert (tmp_path / "old.sgf").read_text() == "mine"
    assert alakgo.info(tmp_path / "new.sgf")["games"][0]["moves"] == 2


def test_nothing_that_is_typed_ends_the_game(cli, tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    names = "~nosuchuser/x", "loop", "loop/x", "a\0b", "x" * 5000, "\ud800", ".", "/dev/null"
    lines = ["E5", *(f"save {name}" for name in names), "A" + "9" * 5000, "E²", "\x1b[A", "C3"]
    outcome = cli("play", "go", "--second", "human", "--json", typed="\n".join(lines))
    assert outcome.json["moves"] == ["E5", "C3"]


def test_a_closed_input_is_one_that_has_ended(monkeypatch):
    monkeypatch.setattr(sys, "stdin", None)
    assert alakgo.play("go", second="human")["ending"] == "unfinished"
    assert alakgo.play("go", first="random", second="random", size=3)["ending"] != "unfinished"


def test_a_handicap_game_states_its_rules_and_has_star_points(cli):
    out = cli("play", "go", "--handicap", 2, "--second", "human", typed="board\n").out
    assert "9x9, komi 0.5, 2 handicap stones (a point each to white), area scoring" in out
    assert out.count(" 7 . . + . . . X . . 7") == 2
    assert "komi 3," in cli("play", "go", "--handicap", 2, "--komi", 3, "--second", "human").out


@pytest.mark.parametrize(
    ("flags", "player"),
    [
        ("", "az:sims=4000"),
        ("--sims 9", "az:sims=9"),
        ("--time 0.5", "az:time=0.5"),
        ("-p 9", "mcts:sims=9"),
        ("--second mcts", "mcts"),
        ("--second mcts:sims=5 --sims 9", "mcts:sims=5"),
        ("--scoring captures", "mcts"),
    ],
)
def test_the_network_plays_go_unless_another_player_is_meant(cli, flags, player):
    assert cli("play", "go", *flags.split(), "--json").json["players"] == ["human", player]


def test_a_hint_and_the_score_change_no_move(cli):
    words = "play", "go", "--second", "mcts:sims=50", "--seed", 1, "--json"
    asked = cli(*words, typed="hint\nE5\nscore\nC3\n")
    assert "black plays" in asked.err and "lead" in asked.err and "komi included" in asked.err
    assert asked.json == cli(*words, typed="E5\nC3\n").json
    assert "score is for go" in cli("play", "alak", typed="score\n").out


@pytest.fixture
def finished(tmp_path):
    """A black stone is dead behind White's wall."""
    walls = "AB[da:di][bb][bd][bf][bh][ge]AW[ea:ei][hb][gd][gf][hh]"
    (tmp_path / "a.sgf").write_text(f"(;SZ[9]KM[0.5]{walls};B[])")
    return "play", "go", "--resume", "a.sgf", "--json"


def test_dead_stones_come_off_and_the_players_can_correct_that(cli, finished, tmp_path):
    people = *finished, "--second", "human"
    agreed = cli(*people, "--save", "b.sgf", typed="pass\n\n")
    assert agreed.json["margin"] == 36 - 45 - 0.5
    assert "Dead stones: G5." in agreed.err and "X O . x . ." in agreed.err
    assert "RE[W+9.5]" in (tmp_path / "b.sgf").read_text()
    corrected = cli(*people, typed="pass\nA1\nnonsense\ng5\n\n")
    assert corrected.json["margin"] == 37 - 13 - 0.5
    assert "there is no stone on 'A1'" in corrected.err
    assert cli(*people, typed="pass\nundo\nH5\n").json["moves"] == ["pass", "H5"]


def test_the_engine_passes_in_a_finished_game_and_resigns_a_hopeless_one(cli, finished, tmp_path):
    assert cli(*finished, "--sims", 100).json["moves"] == ["pass", "pass"]
    walls = "".join(f";B[f{row}];W[h{row}]" for row in "abcdefghi")
    inside = "".join(f";B[{point}];W[]" for point in ("cc", "cg", "ce", "eb", "eh"))
    (tmp_path / "a.sgf").write_text(f"(;SZ[9]KM[7.5]{walls}{inside})")
    words, typed = (*finished, "--sims", 50), "D5\nD7\nD3\n"
    assert cli(*words, typed=typed).json["verdict"] == "black wins (resignation)."
    assert cli(*words, "--resign", 0, typed=typed).json["ending"] == "unfinished"
