"""The rules, as diagrams. X is Black and O is White."""

import itertools

import pytest

from go.board.layout import BLACK, WHITE
from go.game import Go, colours
from go.rules import edits, undo
from mcts.support.errors import InputError


@pytest.fixture(params=["pseudo", "exact"])
def position(request):
    def build(diagram, moves="", to_move=0, **rules):
        rows = diagram.split()
        state = Go(len(rows), liberties=request.param, **rules).start()
        for move, mark in enumerate("".join(rows)):
            if mark != ".":
                state.force(edits.set_up_step(move, BLACK if mark == "X" else WHITE))
        state.force(edits.turn_step(to_move))
        for move in moves.split():
            state.play(move)
        return state

    return build


def diagram_of(state):
    return " ".join(
        "".join(".XO"[colour] for colour in row)
        for row in colours(state).reshape(state.game.board_shape)
    )


def refusal(state, move):
    with pytest.raises(InputError) as caught:
        state.play(move)
    return str(caught.value)


KO = ".XO. XO.O .XO. ...."
SEND_TWO = "..... ..... ..... OOX.. .X.X."


def test_one_stone_captures_three_chains_through_a_shared_liberty(position):
    state = position(".XOX. XO.OX .X.X. ..... .....")
    assert state.kills(state.game.parse_move("C4")) == 3
    state.play("C4")
    assert diagram_of(state) == ".X.X. X.X.X .X.X. ..... ....."


def test_a_ko_can_be_retaken_only_after_a_move_elsewhere(position):
    for repetition in ("simple", "positional", "situational"):
        assert "ko" in refusal(position(KO, "C3", repetition=repetition), "B3")
        assert (
            diagram_of(position(KO, "C3 A1 D1 B3", repetition=repetition)) == ".XO. XO.O .XO. O..X"
        )


def test_capturing_back_two_stones_is_no_ko(position):
    assert diagram_of(position(SEND_TWO, "A1 C1 B1", repetition="simple")).endswith("OOX.. .X.X.")


def test_the_two_superkos_differ_on_whose_turn_it_is(position):
    assert "superko" in refusal(position(SEND_TWO, "A1 C1", repetition="positional"), "B1")
    assert position(SEND_TWO, "A1 C1 B1", repetition="situational").to_move == 1


def test_suicide_is_refused_or_by_option_removes_the_chain(position):
    assert "suicide" in refusal(position("X.O OO. ..."), "B3")
    state = position("X.O OO. ...", "B3", suicide=True, scoring="captures")
    assert (diagram_of(state), state.margin) == ("..O OO. ...", -2)


def test_a_lone_suicide_repeats_the_position(position):
    assert "superko" in refusal(position(".O. O.. ...", suicide=True), "A3")
    assert position(".O. O.. ...", "A3", suicide=True, repetition="simple").to_move == 1


def test_a_suicide_becomes_a_capture_when_the_last_outer_liberty_goes(position):
    state = position(".O.. OOX. XX.. ....")
    assert "suicide" in refusal(state, "A4")
    assert diagram_of(position(".O.. OOX. XX.. ....", "C4 pass A4")) == "X.X. ..X. XX.. ...."


@pytest.mark.parametrize(
    ("rules", "margin", "result"),
    [
        ({}, 10 - 10 - 7.5, -1),
        ({"komi": 0}, 0, 0),
        ({"komi": -0.5}, 0.5, 1),
        ({"scoring": "captures"}, 0, 0),
    ],
)
def test_two_passes_end_the_game_and_neutral_points_count_for_nobody(
    position, rules, margin, result
):
    state = position(".X.O. " * 5, "pass", **rules)
    assert not state.is_over
    state.play("pass")
    assert (state.margin, state.result) == (margin, result)


def test_casual_play_fills_a_false_eye_but_no_true_one(position):
    state = position(".X.X. XXXOX ..... ..... .....")
    casual = set(map(state.game.move_text, state.casual_moves()))
    assert {"C5", "E5"} <= casual
    assert not {"A5", "pass"} & casual
    assert list(position(".XX XXX XX.").casual_moves()) == [9]


def test_liberties_are_listed_once_each(position):
    state = position("XX. X.. ..O")
    assert [state.game.move_text(move) for move in undo.liberties(state, 0)] == ["C3", "B2", "A1"]


def test_fixed_handicap_stones_are_placed_and_paid_for():
    state = Go(9, handicap=3, komi=0.5).start()
    assert [state.game.move_text(move) for move in colours(state).nonzero()[0]] == [
        "C7",
        "G7",
        "C3",
    ]
    assert (state.to_move, state.margin) == (1, 81 - 3 - 0.5)


def test_free_handicap_stones_are_moves_in_a_row():
    state = Go(5, handicap=2, free_handicap=True).position("A1")
    assert state.to_move == 0
    assert "handicap" in refusal(state, "pass")
    state.play("B2")
    assert state.to_move == 1


def test_a_cycle_under_simple_ko_ends_at_the_move_limit():
    game = Go(2, repetition="simple")
    state = game.start()
    while not state.is_over:
        state.play(state.legal_moves()[0])
    assert (len(state.steps), game.ending(len(state.steps), state.result)) == (70, "move limit")


@pytest.mark.parametrize(("size", "count"), [(2, 57), (3, 12_675)])
def test_the_number_of_legal_positions(position, size, count):
    empty, legal = position(" ".join(["." * size] * size)), 0
    for wanted in itertools.product(range(3), repeat=size * size):
        state = empty.copy()
        for move, colour in enumerate(wanted):
            if colour:
                state.force(edits.set_up_step(move, colour))
        legal += tuple(colours(state)) == wanted  # or else something was captured
    assert legal == count


@pytest.mark.parametrize("liberties", ["pseudo", "exact"])
def test_undo_takes_back_a_capture_and_stops_at_the_start(liberties):
    state = Go(5, liberties=liberties).position("A2,A1")
    before, copy = state.record.tobytes(), state.copy()
    state.play("B1")
    state.undo()
    assert (state.record.tobytes(), state.moves) == (before, copy.moves)
    for each in (state, copy):
        each.undo()
        each.undo()
        assert not each.board().any()
        with pytest.raises(InputError, match="no move to undo"):
            each.undo()
