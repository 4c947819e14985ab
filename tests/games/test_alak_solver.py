import json

import numpy as np
import pytest

import alakgo
from alak import reference, retrograde, solver
from alak.game import Alak


def test_the_count_of_all_positions_and_the_start():
    solution = alakgo.solve("alak")
    assert solution["counts"] == {
        "positions": 978_116,
        "win": 306_664,
        "draw": 639_255,
        "loss": 32_197,
    }
    (start,) = solution["positions"]
    assert (start["value"], start["plies"], len(start["optimal"])) == ("draw", None, 20)


def test_the_longest_win():
    (longest,) = alakgo.solve("alak", "xoo_xo__xo_xx_")["positions"]
    assert (longest["value"], longest["plies"]) == ("win", 25)
    assert solver._distances(False, 14, 5).max() == 25 + 1


def test_the_side_to_move_can_be_o():
    (turned,) = alakgo.solve("alak", "oxx_ox__ox_oo_", to_move="o")["positions"]
    assert (turned["value"], turned["plies"]) == ("win", 25)


def test_the_reference_positions(shared):
    game, cases = Alak(), json.loads((shared / "alak" / "solved.json").read_text())
    solutions = alakgo.solve("alak", *(case["position"] for case in cases))["positions"]
    assert len(cases) == 300
    for case, found in zip(cases, solutions, strict=True):
        assert (found["value"], found["plies"]) == (case["value"], case["plies"])
        assert sorted(found["optimal"]) == sorted(case["optimal"])
        state = game.position(case["position"])
        kills = {game.move_text(move): state.kills(move) for move in state.legal_moves()}
        assert {move: count for move, count in kills.items() if count} == case["kills"]


@pytest.mark.parametrize("suicide", [False, True])
def test_each_value_follows_from_its_successors_by_the_plain_rules(suicide):
    game = Alak(suicide)
    exact = solver.Solver(game)
    for masks in np.random.default_rng(0).choice(retrograde.all_positions(), 300):
        state = game.state_of(*masks)
        boards = reference.successors(game.board_text(state), "x", suicide).values()
        replies = [exact.verdict(game.position(board, "o")) for board in boards]
        value = max(-reply.value for reply in replies)
        lengths = [reply.plies + 1 for reply in replies if value and reply.value == -value]
        assert exact.verdict(state) == (value, {1: min, -1: max}[value](lengths) if value else None)


def test_a_damaged_table_is_solved_again(tmp_path, monkeypatch):
    good = solver._distances(False, 14, 5)
    monkeypatch.setattr(solver, "cache_folder", lambda: tmp_path)
    monkeypatch.setattr(retrograde, "solve_all", lambda game: good)
    solver._distances.__wrapped__(False, 14, 5)
    (file,) = (tmp_path / "solved").iterdir()
    file.write_bytes(file.read_bytes()[:1000])
    assert (solver._distances.__wrapped__(False, 14, 5) == good).all()
    assert (np.load(file)["distances"] == good).all()


@pytest.mark.parametrize(
    ("player", "rate", "margin"),
    [
        ("perfect", 1, 0),
        ("random", 0.45, 0.04),
        ("greedy", 0.89, 0.03),
        ("mcts:sims=800,tuned=off", 0.92, 0.025),
    ],
)
def test_grades_match_the_reference(player, rate, margin):
    assert alakgo.grade("alak", player, positions=1500)["optimal_rate"] == pytest.approx(
        rate, abs=margin
    )


@pytest.mark.parametrize("opponent", ["random", "greedy"])
def test_the_perfect_player_traps_weak_ones_every_time(opponent):
    assert alakgo.arena("alak", "perfect", opponent, games=60).pairs[0]["wins"] == 60


def test_greedy_beats_random_as_in_the_reference():
    (pair,) = alakgo.arena("alak", "greedy", "random", games=3000, jobs=1).pairs
    assert pair["score"] == pytest.approx(0.981, abs=0.009)
