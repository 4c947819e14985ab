"""`encode`, `predict`, `move`, functions as players, and how often G2G takes the largest kill."""

import pickle
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from conftest import slow
from sklearn.tree import DecisionTreeClassifier

import alakgo
from training.arena.played_game import every_position


def first_legal(position):
    return position.legal_moves(text=True)[0]


def most_kills(position):
    return max(position.legal_moves(), key=position.kills)


@pytest.mark.parametrize(
    ("game", "task", "rules"),
    [
        *(("alak", task, {}) for task in ("kills", "prior")),
        *(("go", task, {"size": 5}) for task in ("kills", "prior")),
        ("tictactoe", "prior", {}),
        *(slow(game, "prior", {}) for game in ("connect4", "ultimate", "amazons")),
    ],
)
def test_encode_gives_the_rows_of_to_numpy(game, task, rules, tmp_path):
    data = alakgo.generate(game, 3, tmp_path / "data", jobs=1, **rules)
    found = []
    for number in range(3):
        end = data.game(number).position()
        for state, move in zip(every_position(end), end.moves, strict=False):
            inputs = alakgo.encode(state, task)
            if task == "prior":
                found.append(inputs)
            elif move != state.game.pass_move:
                found.append(inputs[state.legal_moves().tolist().index(move)])
    arrays, parts = data.to_numpy(task), max(len(end.game.part_names), 1)
    rows = np.concatenate([arrays.x_train, arrays.x_test])[::parts]
    assert (found[0].shape, found[0].dtype) == (rows[0].shape, rows.dtype)
    assert sorted(each.tobytes() for each in found) == sorted(each.tobytes() for each in rows)


def test_encode_takes_a_models_own_planes_and_refuses_what_no_model_sees():
    state = alakgo.position("go", "C3")
    assert alakgo.encode(state, "prior", model="go9-selfplay").shape == (9, 9, 24)
    views = alakgo.encode(state, "kills", flat=True)
    assert views.shape == (81, 405) and not views[state.legal_moves(text=True).index("pass")].any()
    for arguments, cause in [
        ((state, "playout"), "choose from kills, prior"),
        (("C3", "prior"), "a str is not a position"),
        ((alakgo.position("tictactoe"), "kills"), "nothing is ever killed"),
    ]:
        with pytest.raises(alakgo.InputError, match=cause):
            alakgo.encode(*arguments)


@pytest.mark.parametrize(
    ("name", "game", "moves"), [("alak-kills", "alak", "45,96"), ("go9-kills", "go", "A2,A1")]
)
def test_a_classifier_predicts_each_legal_moves_kills(name, game, moves):
    state = alakgo.position(game, moves)
    found = alakgo.load(name).predict(state)
    assert (list(found.index), list(found)) == (state.legal_moves(text=True), list(range(6)))
    assert found.idxmax(axis=1).tolist() == list(map(state.kills, state.legal_moves()))
    assert found[1].max() > 0.9


def test_a_prior_predicts_what_its_player_thinks():
    state, model = alakgo.position("alak", "45,96"), alakgo.load("alak-selfplay")
    found, (thought,) = (
        model.predict(state),
        alakgo.analyze("alak", state, player="policy")["positions"],
    )
    assert found["policy"].idxmax() == thought["move"] == alakgo.player("policy").move(state)
    assert found["policy"].max() == pytest.approx(thought["candidates"][0]["prior"], abs=1e-6)
    assert found.attrs["value"] == pytest.approx(thought["value"], abs=1e-6)
    assert pickle.loads(pickle.dumps(model)).predict(state).equals(found)
    with pytest.raises(alakgo.InputError, match="a model for alak"):
        model.predict(alakgo.position("tictactoe"))


def test_a_players_moves_vary_unless_a_seed_fixes_them():
    player, state = alakgo.player("random"), alakgo.position("alak")
    assert len({player.move(state) for _ in range(9)}) > 1 and not state.moves
    assert len({player.move(state, seed=3) for _ in range(9)}) == 1
    assert player.move(alakgo.position("tictactoe")) in alakgo.position("tictactoe").legal_moves(
        True
    )
    with pytest.raises(alakgo.InputError, match="the game is over"):
        player.move(alakgo.arena("alak", player, "greedy", games=1).game(0))


def test_options_may_be_keywords():
    player = alakgo.player("g2g", threshold=0.5, draw=True)
    assert player.given == alakgo.player(player.label).given == {"threshold": 0.5, "draw": True}
    for kind, options, cause in [
        ("g2g", {"threshold": 2}, "from 0 to 1, not '2'"),
        ("g2g", {"treshold": 1}, "did you mean 'threshold'"),
        ("mcts:sims=3", {"sims": 4}, "already"),
    ]:
        with pytest.raises(alakgo.InputError, match=cause):
            alakgo.player(kind, **options)


def test_a_function_plays_and_may_spoil_its_copy_of_the_position():
    def careless(position):
        position.play(move := most_kills(position))
        return move

    (pair,) = alakgo.arena("alak", careless, "random", games=20).pairs
    assert (pair["a"], pair["forfeits"], pair["score"] > 0.8) == ("careless", 0, True)
    assert alakgo.player(most_kills).move(alakgo.position("alak", "45,96"))[1] == "7"


def test_a_function_is_named_on_the_command_line(cli):
    Path("my_players.py").write_text(
        "def first(position):\n    return position.legal_moves()[0]\n"
        "def broken(position):\n    return 1 / len(position.moves[1:]) and first(position)\n"
    )
    match = cli("arena", "tictactoe", "my_players:first,name=me", "random", "-n", 2, "--json")
    assert match.json["players"] == ["me", "random"]
    for player, cause in [
        ("my_players:broken", "after '5' with ZeroDivisionError: division by zero (line 4 of my_"),
        ("my_players:absent", "has no attribute 'absent'"),
        ("my_players:__name__", "is not a function"),
        ("mtcs:sims=3", "did you mean 'mcts'"),
    ]:
        outcome = cli("analyze", "tictactoe", "5", "--player", player)
        assert (outcome.status, outcome.err.count("\n")) == (2, 1) and cause in outcome.err


@pytest.mark.parametrize(
    ("move", "cause"),
    [("00", "'00' is illegal"), (999, "from 0 to 195"), (None, "NoneType"), (True, "a bool")],
)
def test_a_functions_bad_move_names_the_position(move, cause):
    player = alakgo.player(lambda position: move)
    with pytest.raises(alakgo.InputError, match=f"in the position after '45,96', but .*{cause}"):
        player.move(alakgo.position("alak", "45,96"))
    with pytest.raises(alakgo.InputError, match=r"in the position \[xoo_xo__xo_xx_.*\], x to move"):
        player.move(alakgo.position("alak", "xoo_xo__xo_xx_"))


@pytest.mark.slow
def test_a_function_does_not_see_what_is_hidden():
    boards, state = set(), alakgo.position("phantom", "5")
    player = alakgo.player(lambda seen: boards.add(seen.key) or first_legal(seen))
    for _ in range(20):
        player.move(state)
    assert len(boards) > 1


def test_a_stored_match_is_not_resumed_by_another_function_of_the_same_name(tmp_path):
    def nth(position, place):
        return position.legal_moves()[place]

    def match(place):
        player = partial(nth, place=place)
        return alakgo.arena("tictactoe", player, "random", games=2, output=tmp_path / "match")

    assert match(0).pairs == match(0).pairs
    with pytest.raises(alakgo.InputError, match="other settings"):
        match(-1)


def test_evaluate_counts_how_often_g2g_takes_the_largest_kill(alak_data, tmp_path):
    tree = DecisionTreeClassifier(random_state=0).fit(*alak_data.to_numpy("kills", flat=True)[:2])
    data, player, taken = (
        alakgo.generate("alak", 15, tmp_path / "d"),
        alakgo.player("g2g", tree),
        [],
    )
    for number in range(15):
        for state in every_position(data.game(number).position())[:-1]:
            if largest := state.kills(most_kills(state)):
                taken.append(state.kills(state.check(player.move(state))) == largest)
    report = alakgo.evaluate(tree, data)
    found = report["largest_kill"]
    assert (found["positions"], found["rate"]) == (len(taken), pytest.approx(np.mean(taken)))
    assert found["rate"] < 1 and "where g2g takes the largest" in repr(report)
    shipped = alakgo.evaluate("alak-kills", data)["largest_kill"]
    assert shipped["rate"] == shipped["rate_with_draw"] == 1
