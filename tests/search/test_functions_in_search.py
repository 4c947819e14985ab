"""Plain Python as a search's playout, value and prior."""

from pathlib import Path

import numpy as np
import pytest
from conftest import slow
from sklearn.linear_model import Ridge

import alakgo
from alakgo._players.building import entrant
from mcts.compiled.randomness import new_stream
from training.arena.openings import random_opening

SMALL_ALAK = {"size": 8, "pieces": 3}


def any_move(position):
    return position.legal_moves().tolist()


def killing(position):
    moves = position.legal_moves().tolist()
    most = max(map(position.kills, moves))
    return [move for move in moves if position.kills(move) == most]


def material(position):
    return float(np.tanh(position.board().sum() / 2))


def centre(position):
    return [1 / (1 + abs(move - 3)) for move in position.legal_moves()]


def decision(player, state, seed=0):
    return entrant(state.game, player).build().choose(state, new_stream(seed))


def visits(player, state):
    return {each.move: each.visits for each in decision(player, state).candidates}


@pytest.mark.parametrize(
    ("game", "rules"),
    [
        ("connect4", {}),
        ("go", {"size": 5}),
        slow("alak", {}),
        slow("amazons", {}),
        slow("ultimate", {}),
        slow("examples.plain_domineering:Domineering", {}),
    ],
)
def test_each_function_sees_a_true_position_that_it_may_spoil(game, rules):
    root = random_opening(alakgo.position(game, **rules).game, 3, new_stream(1))
    seen = {"playout": 0, "value": 0, "prior": 0}

    def watching(role, answer):
        def function(position):
            legal = position.legal_moves().tolist()
            again = position.game.after_steps(position.steps)
            assert position.steps[:3] == root.steps and position.key == again.key
            assert legal == again.legal_moves().tolist() == position.copy().legal_moves().tolist()
            seen[role] += 1
            position.play(legal[0])
            assert position.moves == [*again.moves, legal[0]]
            position.undo() if seen[role] % 2 else position.legal_moves().fill(0)
            return answer(legal)

        return function

    functions = {
        "playout": watching("playout", lambda legal: legal[-1]),
        "value": watching("value", lambda legal: 0),
        "prior": watching("prior", lambda legal: [1] * len(legal)),
    }
    found = decision(alakgo.player("mcts", sims=12, cutoff=4, **functions), root)
    assert found.move in root.legal_moves()
    assert seen["value"] == seen["prior"] >= 12 and seen["playout"] > seen["value"]


def test_a_playout_that_draws_as_the_compiled_one_finds_the_same_block():
    threat = alakgo.position("connect4", "1,7,2,7,3")
    for playout in any_move, lambda position: position.legal_moves(text=True), "uniform":
        assert alakgo.player("mcts", playout=playout, sims=600).move(threat) == "4"


def test_a_value_is_for_the_player_to_move_and_mixes_with_a_playout():
    def fears_the_third(position):
        return (0.8 if position.to_move == 0 else -0.8) * (position.moves[:1] == [2])

    start = alakgo.position("connect4")
    alone = decision(alakgo.player("mcts", value=fears_the_third, sims=100), start)
    assert (alone.move, alone.candidates[0].value) == (2, pytest.approx(0.8))
    for mix, share in ({}, 0.5), ({"mix": 0.25}, 0.75):  # unfinished playouts count as even
        mixed = alakgo.player("mcts", value=fears_the_third, cutoff=1, sims=60, **mix)
        assert decision(mixed, start).candidates[0].value == pytest.approx(0.8 * share)


@pytest.mark.parametrize(
    "prior", [centre, lambda each: centre(each) if each.moves[6:] else {"4": 3, 2: 1}]
)
def test_a_prior_is_normalised_over_the_legal_moves(prior):
    state = alakgo.position("connect4", "1,1,1,1,1,1")
    found = decision(alakgo.player("mcts", prior=prior, sims=300), state).candidates
    weights = dict(zip(range(1, 7), centre(state), strict=True))
    weights = weights if prior is centre else {3: 3, 2: 1}
    for each in found:
        assert each.prior == pytest.approx(weights.get(each.move, 0) / sum(weights.values()))


def test_a_value_takes_the_place_of_a_networks():
    own, usual = (
        decision(alakgo.player("az", value=each, sims=20), alakgo.position("alak")).candidates[0]
        for each in (lambda _: 0, None)
    )
    assert own.value == 0 != usual.value and (own.move, own.prior) == (usual.move, usual.prior)


@pytest.mark.parametrize(
    ("role", "answer", "words"),
    [
        ("playout", 9, "gave 9 in the position after '4', but '9' is not a move"),
        ("playout", 2**70, "is not a move"),
        ("playout", None, "a NoneType is not a move"),
        ("playout", [], "a list is not a move"),
        ("playout", True, "a bool is not a move"),
        ("value", 1.5, "gave 1.5 in the position after '4'; return a number from -1 to 1"),
        ("value", float("nan"), "gave nan"),
        ("value", "0", "gave '0'"),
        ("prior", [1, 2], "but 7 moves are legal"),
        ("prior", [0] * 7, "not all 0"),
        ("prior", [-1] + [1] * 6, "0 or more"),
        ("prior", [float("nan")] * 7, "0 or more"),
        ("prior", ["a"] * 7, "0 or more"),
        ("value", ZeroDivisionError("oh"), "failed in the position after '4' with Zero.*line"),
    ],
)
def test_a_bad_answer_names_the_function_and_the_position(role, answer, words):
    def idea(position):
        position.play(0)
        if isinstance(answer, Exception):
            raise answer
        return answer

    with pytest.raises(alakgo.InputError, match=f"the {role} 'idea' .*{words}"):
        decision(alakgo.player("mcts", sims=5, **{role: idea}), alakgo.position("connect4", "4"))


@pytest.mark.slow
def test_a_function_is_told_no_hidden_move():
    histories = []
    player = alakgo.player("mcts", value=lambda p: histories.append(p.moves) or 0, sims=20)
    player.move(alakgo.position("phantom", "5"))
    assert histories and not any(histories)


def test_a_regressor_is_a_value(alak_data):
    inputs, (_, values), *_ = alak_data.to_numpy("prior", flat=True)
    regressor, state = Ridge().fit(inputs, values), alakgo.position("alak", "45,96")

    def by_hand(position):
        rows = alakgo.encode(position, "prior", flat=True).reshape(1, -1)
        return np.clip(regressor.predict(rows.astype("f4"))[0], -1, 1)

    ours, theirs = (alakgo.player("mcts", value=each, sims=60) for each in (regressor, by_hand))
    assert visits(ours, state) == visits(theirs, state)
    with pytest.raises(alakgo.InputError, match=r"Ridge must take 84 features.*not 28"):
        ours.move(alakgo.position("connect4"))


@pytest.mark.slow
@pytest.mark.parametrize(
    "functions", [{"playout": killing}, {"value": material}, {"value": material, "cutoff": 2}]
)
def test_a_table_gives_what_its_rule_gives(functions):
    state = alakgo.position("alak", **SMALL_ALAK)
    found = []
    for tabulate in False, True:
        player = alakgo.player("mcts", sims=3000, tabulate=tabulate, **functions)
        found.append(decision(player, state))
    assert found[0].value == pytest.approx(found[1].value, abs=0.05) and found[0].value > 0.5


@pytest.mark.slow
def test_a_tabulated_prior_and_what_cannot_be_tabulated():
    state = alakgo.position("alak", **SMALL_ALAK)
    last = alakgo.player("mcts", prior=lambda p: {p.legal_moves()[-1]: 1}, tabulate=True, sims=9)
    favourite = max(decision(last, state).candidates, key=lambda each: each.prior)
    assert favourite.move == state.legal_moves()[-1] and favourite.prior > 0.75
    chance = np.random.default_rng(0)
    with pytest.raises(alakgo.InputError, match="no fixed rule"):
        decision(alakgo.player("mcts", value=lambda _: chance.random(), tabulate=True), state)
    with pytest.raises(alakgo.InputError, match="too many positions"):
        decision(alakgo.player("mcts", value=material, tabulate=True), alakgo.position("connect4"))


IDEAS = """
import numpy as np
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.linear_model import LogisticRegression

def even(position): return 0
def first(position): return position.legal_moves()[0]
def ends(rows): return np.sqrt(rows[:, :4] + rows[:, -4:])
rows = np.random.default_rng(0).integers(2, size=(60, 108))
pipe = make_pipeline(FunctionTransformer(ends), LogisticRegression()).fit(rows, rows[:, 0])
"""


def test_functions_and_pipelines_are_named_on_the_command_line(cli):
    Path("search_ideas.py").write_text(IDEAS)
    mine = "mcts:sims=4,playout=search_ideas:first,cutoff=2,value=search_ideas:even"
    words = "arena", "alak", "-n", 2, "--max-plies", 6, "g2g:model=search_ideas:pipe"
    played = cli(*words, mine, "--json").json
    assert played["options"][1]["value"] == "search_ideas:even"
    for options, error in [
        ("value=even", "write it as module:function"),
        ("value=search_ideas:odd", "cannot import the value"),
        ("value=search_ideas:pipe", "is no value"),
        ("playout=search_ideas:rows", "is not a function"),
        ("prior=search_ideas:even,threads=2", "one whole position at a time"),
        ("tabulate=on", "is for functions"),
    ]:
        outcome = cli(*words, f"mcts:{options}")
        assert (outcome.status, error in outcome.err) == (2, True), outcome.err
