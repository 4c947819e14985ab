from collections import Counter

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from alak import reference, retrograde
from alak.game import Alak
from alak.positions import indices_of
from mcts.search.playouts import Light
from mcts.support.errors import InputError
from training.data import encoders, generator, shards

GAME = Alak()


def states_of(positions):
    states = np.repeat(np.array([GAME.initial_record()]), len(positions))
    states["own"], states["enemy"] = positions.T
    return states


@pytest.mark.parametrize(
    ("before", "move", "after", "kills"),
    [
        ("x_oox_____o_o_", "01", "_x__x_____o_o_", 2),
        ("xoo_ox_x___o_o", "73", "x__x_x_____o_o", 3),  # both sides at once
        ("_xoo____x__o__", "14", "__oox___x__o__", 0),  # the cell just left is no flank
        ("x__x________oo", "3b", "x__________xoo", 0),  # nor is the edge
        ("_xo_o___x___oo", "83", "_x_xo_______oo", 1),  # the kill comes first
        ("ox_o____x_____", "12", "o_xo____x_____", 0),  # it leaves a gap behind
    ],
)
def test_a_move_and_its_kills(before, move, after, kills):
    state = GAME.position(before)
    assert state.kills(GAME.parse_move(move)) == kills
    state.play(move)
    assert GAME.board_text(state) == after


@pytest.mark.parametrize(("board", "move"), [("_oxx_o__x_____", "84"), ("_o_xxo__x_____", "82")])
def test_suicide_is_refused_or_by_option_removes_the_run(board, move):
    with pytest.raises(InputError, match="suicide"):
        GAME.position(board).play(move)
    state = Alak(suicide=True).position(board)
    state.play(move)
    assert (GAME.board_text(state), state.result) == ("_o___o________", -1)


def test_the_ply_limit_draws():
    assert Alak(max_plies=2).position("45,98").result == 0


@pytest.mark.parametrize(
    ("board", "complaint"),
    [("xox___________", "killed"), ("xxxxxx__oo____", "too many"), ("xx__oo", "not a board")],
)
def test_impossible_boards_are_refused(board, complaint):
    with pytest.raises(InputError, match=complaint):
        GAME.position(board)


@given(
    st.permutations(range(14)),
    st.integers(2, 5),
    st.integers(2, 5),
    st.sampled_from("xo"),
    st.booleans(),
)
def test_bit_masks_agree_with_the_plain_rules(cells, x_count, o_count, side, suicide):
    marks = ("x" * x_count + "o" * o_count).ljust(14, "_")
    board, game = "".join(marks[cell] for cell in cells), Alak(suicide)
    try:
        state = game.position(board, side)
    except InputError:
        assume(False)
    found = {}
    for move in state.legal_moves():
        child = state.copy()
        child.play(move)
        found[game.move_text(move)] = game.board_text(child)
    assert found == reference.successors(board, side, suicide)


def test_the_numbers_of_move_sequences_from_the_start():
    positions = retrograde.all_positions()
    row_of = np.full(GAME.numbering.size, -1)
    row_of[indices_of(GAME.numbering, positions)] = np.arange(len(positions))
    paths, totals = Counter(indices_of(GAME.numbering, np.array([[0b11111, 0b11111 << 9]]))), []
    for _ in range(6):
        alive = [index for index in paths if row_of[index] >= 0]
        table = retrograde.successor_table(GAME, positions[row_of[alive]])
        weights = np.array([paths[index] for index in alive])[:, None] * (table >= 0)
        counts = np.bincount(table[table >= 0], weights[table >= 0])
        paths = {index: int(counts[index]) for index in np.flatnonzero(counts)}
        totals.append(sum(paths.values()))
    assert totals == [20, 315, 5_139, 82_680, 1_415_849, 24_899_039]


def test_the_kills_of_every_move_in_every_position():
    positions, counts = retrograde.all_positions(), np.zeros(7, int)
    for part in np.array_split(positions, 20):
        kills = encoders.kills_of_every_move(GAME, states_of(part))
        assert (kills >= 0).any(axis=1).all()  # there is no stalemate
        counts += np.bincount(kills[kills >= 0], minlength=7)
    assert len(positions) == 978_116
    assert counts.tolist() == [18_168_326, 2_300_756, 766_758, 222_292, 51_840, 7_392, 0]


def test_the_statistics_of_random_games():
    game, count = Alak(max_plies=1000), 30_000
    games = generator.compiled_games(game, Light(), "random", generator.Plan(count), range(count))
    kills = shards.rows_table(game, games)["kills"].to_numpy()
    assert len(kills) / count == pytest.approx(45.9, abs=0.8)
    assert np.mean(games["result"].to_numpy() == 1) == pytest.approx(0.504, abs=0.01)
    shares = np.bincount(kills) / len(kills)
    assert shares == pytest.approx([0.916, 0.0613, 0.0153, 0.0049, 0.0019, 0.0006], rel=0.12)
    assert shares[0] == pytest.approx(0.916, abs=0.002)
