"""Alak on other boards than the standard one."""

import itertools
import random
import re

import numpy as np
import pytest
from conftest import ROOT

import alakgo
from alak import positions, reference, retrograde, solver
from alak.game import Alak
from alakgo import plot
from alakgo._profile import profile_of
from mcts.compiled.jit import kernel
from mcts.contract import verbs
from training.data import encoders

SMALL = {"size": 8, "pieces": 3}


def plain_boards(size, pieces):
    boards = map("".join, itertools.product("xo_", repeat=size))
    return [
        board
        for board in boards
        if all(2 <= board.count(side) <= pieces for side in "xo")
        and not re.search("xo+x|ox+o", board)
    ]


def plain_solution(size, pieces, suicide):
    """Look one ply further each round, on strings. What is never decided is drawn."""
    replies = {
        (board, side): [
            (after, reference.OPPONENT[side])
            for after in reference.successors(board, side, suicide).values()
        ]
        for board in plain_boards(size, pieces)
        for side in "xo"
    }
    ends = {each for some in replies.values() for each in some} - replies.keys()
    known = {
        (board, side): (1 if reference.winner(board) == side else -1, 0) for board, side in ends
    }
    found, plies = known, 0
    while found:
        found, plies = {}, plies + 1
        for position in replies.keys() - known.keys():
            values = [known.get(reply, (0,))[0] for reply in replies[position]]
            if min(values):
                found[position] = -min(values), plies
        known |= found
    return {position: known.get(position, (0, None)) for position in replies}


@pytest.mark.parametrize(
    ("size", "pieces", "suicide"), [(8, 3, False), (8, 3, True), (7, 3, False)]
)
def test_the_solver_agrees_with_a_plain_one_on_every_position(size, pieces, suicide):
    game, plain = Alak(suicide, size=size, pieces=pieces), plain_solution(size, pieces, suicide)
    exact = solver.Solver(game)
    assert {each: exact.verdict(game.position(*each)) for each in plain} == plain
    values = [value for (_, side), (value, _) in plain.items() if side == "x"]
    counts = alakgo.solve("alak", size=size, pieces=pieces, suicide=suicide)["counts"]
    assert [counts[key] for key in ("win", "draw", "loss")] == list(map(values.count, (1, 0, -1)))


@pytest.mark.parametrize(("size", "pieces"), [(5, 2), (9, 4), (14, 3), (32, 2)])
def test_positions_are_counted_and_numbered_rightly(size, pieces):
    listed = retrograde.all_positions(size, pieces)
    assert positions.count_positions(size, pieces) == len(listed)
    numbers = positions.numbering(size, pieces)
    indices = np.unique(positions.indices_of(numbers, listed))
    assert len(indices) == len(listed)
    assert 0 <= indices[0] < indices[-1] < numbers.size


@pytest.mark.parametrize("size", range(5, 33))
def test_every_length_plays_by_the_plain_rules(size):
    generator = random.Random(size)
    for pieces, suicide in (((size - 1) // 2, False), (size // 4 + 1, True)):
        game = Alak(suicide, 30, size, pieces)
        state = game.start()
        assert game.board_text(state) == f"{'x' * pieces:_<{size - pieces}}{'o' * pieces}"
        while not state.is_over:
            side = game.player_names[state.to_move]
            after = reference.successors(game.board_text(state), side, suicide)
            assert list(map(game.move_text, state.legal_moves())) == list(after)
            state.play(move := generator.choice(list(after)))
            assert game.board_text(state) == after[move]


def test_a_view_is_centred_on_the_landing_cell():
    game = Alak(size=5)
    moves = np.array([game.parse_move("02")])
    (view,) = encoders.views(game, encoders.records_of([game.start()]), moves)
    assert "".join("xo*_"[cell.argmax()] if cell.any() else "." for cell in view) == "..*x_oo.."


@kernel
def _estimate(state):
    return verbs.estimate(state)


def test_the_largest_lead_is_worth_less_than_a_win():
    game = Alak(size=32, pieces=15)
    assert _estimate(game.position("x" * 15 + "_" * 15 + "oo").record) == pytest.approx(0.9)


def test_o_names_a_cell_of_a_long_board():
    assert alakgo.position("alak", "0o", size=32).board()[24] == -1


def test_the_standard_board_is_stored_as_it_always_was(tmp_path):
    first = alakgo.generate("alak", 2, tmp_path / "d")
    assert first.manifest["rules"] == {"suicide": False, "max_plies": 200}
    assert alakgo.generate("alak", 2, first.path, size=14, pieces=5).manifest == first.manifest
    with pytest.raises(alakgo.InputError, match="other settings"):
        alakgo.generate("alak", 2, first.path, pieces=4)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("solve alak -b 4", "from 5 to 32, not '4'"),
        ("solve alak -b 8 --pieces 4", "--pieces on 8 cells .* from 2 to 3, not '4'"),
        ("solve alak xxx__ooo", "give its length as --size"),
        ("solve alak -b 8 08", "two cells from 0-7, like 23 or 07"),
        ("solve alak -b 32 --pieces 9", "positions, for which the solver .* lower --size"),
        ("grade alak random -b 30", "the solver would need"),
        ("arena alak perfect random -b 30", "the solver would need"),
        ("arena alak g2g random -b 8", "no kill classifier is shipped for alak at size 8"),
        ("arena go random random --pieces 3", "--pieces does not apply to go"),
    ],
)
def test_what_cannot_be_is_refused_in_one_line(cli, line, complaint):
    outcome = cli(*line.split())
    assert (outcome.status, outcome.err.count("\n")) == (2, 1)
    assert re.search(complaint, outcome.err)


def test_a_small_board_is_graded_on_all_its_decisive_positions():
    marks = alakgo.grade("alak", "perfect", size=5)
    assert (marks["positions"], marks["optimal_rate"]) == (6, 1)


def test_a_small_board_is_played_and_drawn(cli):
    words = "play alak -b 8 --pieces 3 --first perfect --second perfect --json"
    game = cli(*words.split()).json
    assert (game["result"], len(game["moves"])) == (1, 5)
    (axes,) = plot.board(alakgo.position("alak", **SMALL)).axes
    assert "".join(text.get_text() for text in axes.texts) == "01234567xxxooo"


def test_a_classifier_learns_a_small_board_and_plays_on_it(tmp_path):
    data = alakgo.generate("alak", 600, tmp_path / "data", **SMALL)
    assert repr(data.game(0).position(0)) == "xxx__ooo\n01234567"
    model = alakgo.train("kills", data, tmp_path / "kills", backend="sklearn")
    scores = alakgo.evaluate(model, data)
    assert scores["accuracy"] > (1 + scores["baseline_accuracy"]) / 2
    (pair,) = alakgo.arena("alak", alakgo.player("g2g", model), "random", games=60, **SMALL).pairs
    assert pair["interval"][0] > 0.5
    with pytest.raises(alakgo.InputError, match="for size 8, not "):
        alakgo.arena("alak", alakgo.player("g2g", model), "random")


def test_a_shipped_model_refuses_another_length_and_its_data(tmp_path):
    shipped, long = ROOT / "models" / "alak-kills", {"size": 20, "pieces": 9}
    with pytest.raises(alakgo.InputError, match="size, not 20"):
        alakgo.arena("alak", alakgo.player("g2g", shipped), "random", **long)
    with pytest.raises(alakgo.InputError, match="size, not 20"):
        alakgo.evaluate(shipped, alakgo.generate("alak", 2, tmp_path / "data", **long))
    assert alakgo.arena("alak", "g2g", "random", games=1, pieces=6).pairs


def test_the_widget_has_an_opponent_on_any_board():
    assert repr(alakgo.widget("alak", **SMALL).position) == "xxx__ooo\n01234567"


def test_self_play_grades_only_boards_that_are_quick_to_solve():
    graders = [profile_of("alak").quick_grader(Alak(size=size)) for size in (8, 14, 16, 30)]
    assert list(map(bool, graders)) == [True, True, False, False]


@pytest.mark.slow
def test_the_pipeline_runs_on_a_small_board(tmp_path):
    sizes = {"games": 40, "search_games": 4, "match_games": 2, "sims": 5, "epochs": 1}
    report = alakgo.pipeline("alak", tmp_path / "p", **sizes, **SMALL)
    assert {stage["rules"]["size"] for stage in report["stages"].values()} == {8}
    assert report["grades"]
