"""Connect Four, Ultimate Tic-Tac-Toe, Amazons and phantom tic-tac-toe."""

import numpy as np
import pytest
from conftest import slow

import alakgo
from alakgo._games import make_game
from mcts.compiled.randomness import new_stream
from mcts.games.ultimate import CELL_AT
from mcts.search.playouts import Light, run_playouts

pyspiel = pytest.importorskip("pyspiel")


def one_action(position):
    return {action: [action] for action in position.legal_actions()}


def board_then_square(position):
    """OpenSpiel makes a free choice of board an action of its own."""
    if "Choose" in position.action_to_string(position.legal_actions()[0]):
        return {
            CELL_AT[board, square]: [board, square]
            for board in position.legal_actions()
            for square in position.child(board).legal_actions()
        }
    board = int(position.action_to_string(position.legal_actions()[0]).split()[2][0])
    return {CELL_AT[board, square]: [square] for square in position.legal_actions()}


def three_actions(position):
    return {
        (origin * 100 + landing) * 100 + target: [origin, landing, target]
        for origin in position.legal_actions()
        for landing in position.child(origin).legal_actions()
        for target in position.child(origin).child(landing).legal_actions()
    }


@pytest.mark.parametrize(
    ("name", "theirs", "moves_of", "games"),
    [
        ("connect4", "connect_four", one_action, 300),
        slow("ultimate", "ultimate_tic_tac_toe", board_then_square, 200),
        slow("amazons", "amazons(board_size=10)", three_actions, 20),
        ("phantom", "phantom_ttt", one_action, 300),
    ],
)
def test_moves_and_results_agree_with_open_spiel(name, theirs, moves_of, games):
    game, spiel, generator = make_game(name), pyspiel.load_game(theirs), np.random.default_rng(0)
    results = set()
    for _ in range(games):
        state, position = game.start(), spiel.new_initial_state()
        while not position.is_terminal():
            actions = moves_of(position)
            assert sorted(state.legal_moves()) == sorted(actions)
            assert state.to_move == position.current_player()
            state.play(move := generator.choice(sorted(actions)))
            for action in actions[move]:
                position.apply_action(action)
        assert state.result == position.returns()[0]
        results.add(state.result)
    assert results >= {-1, 1}


def test_a_connect_four_playout_wins_or_blocks_or_hands_nothing_over():
    game, seen = make_game("connect4"), set()

    def after(state, *moves):
        state = state.copy()
        for move in moves:
            state.force(move)
        return state

    for seed in range(300):
        state, scratch = game.start(), game.scratch()
        tools = game.initial_record(), new_stream(seed), 42, scratch, 1
        value, _, plies = run_playouts(Light(), state.record, *tools)
        for move in scratch.trail[:plies] // 2:
            legal, passed = state.legal_moves(), state.copy()
            passed.record["enemy_discs"] ^= passed.record["discs"]
            wins, blocks = ([m for m in legal if after(each, m).result] for each in (state, passed))
            last = [m for m in legal if m not in after(state, m).legal_moves()]
            safe = [m for m in legal if m in last or not after(state, m, m).result]
            assert move in (wins or blocks or safe or legal)
            seen.add((bool(wins), bool(blocks), len(safe) < len(legal)))
            state.force(move)
        assert value == state.result
    assert len(seen) == 8


@pytest.mark.slow
def test_amazons_has_2176_first_moves():
    assert len(make_game("amazons").start().legal_moves()) == 2176


@pytest.mark.parametrize(
    ("name", "moves", "move", "reason"),
    [
        ("connect4", "1,1,1,1,1,1", "1", "column is full"),
        ("connect4", "", "8", "from 1 to 7"),
        slow("ultimate", "e5", "a1", "another board"),
        slow("ultimate", "e5", "e5", "taken"),
        slow("ultimate", "", "j1", "a1 to i9"),
        slow("amazons", "", "a7-a8/a9", "no queen of yours"),
        slow("amazons", "", "d1-d10/d9", "queen has no free"),
        slow("amazons", "", "d1-d7/e9", "arrow has no free"),
        slow("amazons", "", "d1-d7", "as d1-d7/g7"),
        ("phantom", "5,5", "5", "you know"),
    ],
)
def test_a_wrong_move_is_told_why(name, moves, move, reason):
    with pytest.raises(alakgo.InputError, match=reason):
        make_game(name).position(moves).play(move)


@pytest.mark.parametrize("name", ["connect4", slow("ultimate"), slow("amazons"), "phantom"])
def test_each_game_generates_plays_and_is_searched_well(cli, name):
    assert cli("generate", name, "-n", 20, "-o", "data", "--json").json["games"] == 20
    rows, game = alakgo.load("data").to_pandas(), make_game(name)
    assert game.position(",".join(rows[rows.game == 3].move)).is_over
    assert alakgo.export("data", "rows.npz")["games"] == 20
    (pair,) = cli("arena", name, "mcts:sims=600", "random", "-n", 30, "--json").json["pairs"]
    assert pair["score"] > (0.6 if name == "phantom" else 0.85)
    watched = cli("play", name, "--first", "random", "-p", 20, "--seed", 1)
    assert watched.out.rstrip().endswith(("wins.", "draw."))


def test_a_human_sees_nothing_of_the_phantom_until_the_end(cli):
    shown = cli("play", "phantom", "--first", "mcts", "--second", "human", typed="wdyt\nquit\n").out
    boards = shown.partition("commands.")[2].partition("o to move")[0]
    assert boards.split() == list("123456789") * 2
    assert "give the engine's moves away" in shown


def test_no_network_learns_a_hidden_game(cli):
    cli("generate", "phantom", "-n", 5, "-o", "data")
    for command in ("train prior data -o m", "selfplay phantom -o r", "arena phantom az random"):
        assert "partly hidden" in cli(*command.split()).err


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "games", "sims", "layers", "match"),
    [
        ("connect4", 300, 100, 64, 100),
        ("ultimate", 900, 100, 128, 800),
        ("amazons", 120, 300, 8, 100),
    ],
)
def test_each_open_game_is_learned_well_enough_to_beat_random(
    tmp_path, name, games, sims, layers, match
):
    """Without any learning the bare policy would score about a half."""
    data = alakgo.generate(name, games, tmp_path / "data", player=f"mcts:sims={sims}", openings=2)
    prior = alakgo.train("prior", data, tmp_path / "prior", epochs=5, layers=layers)
    assert alakgo.evaluate(prior, data)["rows"] == prior.metrics["rows"] > 0
    player = alakgo.player("policy:temperature=0.1", prior)
    assert alakgo.arena(name, player, "random", games=match).pairs[0]["interval"][0] > 0.5


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "games", "layers"),
    [("connect4", 1500, 64), ("ultimate", 800, 64), ("amazons", 250, 8)],
)
def test_self_play_from_zero_learns_each_open_game(tmp_path, name, games, layers):
    """It meets its own first weights too, since a fixed preference can beat random moves."""
    options = {
        "layers": [layers],
        "evaluation_games": 0,
        "runtime": "float32",
        "jobs": 1,
        "sims": 8,
    }
    trained, new = (
        alakgo.player(
            "policy", alakgo.selfplay(name, tmp_path / str(count), games=count, **options)
        )
        for count in (games, 1)
    )
    match = alakgo.arena(name, new, "random", against=trained, games=400, openings=4)
    assert [pair["interval"][1] < 0.5 for pair in match.pairs] == [True, True]
