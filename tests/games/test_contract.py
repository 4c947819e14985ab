"""The one test that every game passes."""

import itertools
from collections import Counter

import numpy as np
import pytest
from conftest import slow

from alakgo._games import GAMES, make_game
from mcts.checking import compiling, laws
from mcts.compiled.randomness import new_stream
from mcts.contract import verbs
from mcts.contract.records import clone
from mcts.games import tictactoe
from mcts.search.playouts import Light, choose_move, run_playouts
from mcts.support.errors import InputError
from training.data import encoders

# A built-in game that is not named here is tested under its default rules.
SPECIAL_CASES = {
    "amazons": [slow(("amazons", {"stepwise": True}))],
    "ultimate": [slow(("ultimate", {}))],
    "alak": [("alak", {}), ("alak", {"suicide": True, "max_plies": 30})],
    "go": [
        slow(("go", {"size": 5})),
        slow(("go", {"size": 4, "handicap": 3, "free_handicap": True, "suicide": True})),
        slow(("go", {"size": 5, "liberties": "exact", "scoring": "captures"})),
    ],
}
NAMES = *GAMES, "domineering:Domineering", "plain_domineering:Domineering"
CASES = [case for name in NAMES for case in SPECIAL_CASES.get(name, [(name, {})])]


@pytest.fixture(params=CASES, ids=str)
def game(request):
    return make_game(request.param[0], **request.param[1])


def random_games(game, count):
    """Yields each game's states, from the first to the last."""
    generator = np.random.default_rng(1)
    for _ in range(count):
        states = [game.start()]
        while not states[-1].is_over:
            states.append(states[-1].copy())
            states[-1].play(generator.choice(states[-1].casual_moves()))
        yield states


def planes_of(state):
    return encoders.planes(state.game, state.game.encoding(), np.array([state.record]))[0]


def keep_the_laws(game):
    compiling.check_attributes(game)
    games = laws.play_games(game, seed=1)
    for law in laws.laws_for(game):
        law(game, games)
    return games


def test_it_keeps_the_laws_that_the_checker_knows(game):
    for *_, last, end in keep_the_laws(game):
        assert (last.result, len(end.legal_moves())) == (None, 0)


@pytest.mark.parametrize("name", [slow("amazons"), "chain:LoopedChain", "openspiel:breakthrough"])
def test_so_do_games_that_the_other_tests_would_not_suit(name):
    assert keep_the_laws(make_game(name))[0][-1].is_over


def test_illegal_moves_are_refused_and_change_nothing(game):
    state = next(random_games(game, 1))[4]
    before = state.record.tobytes()
    for move in set(range(game.move_count)) - set(state.legal_moves()):
        with pytest.raises(InputError, match=r"is illegal: \w+"):
            state.play(move)
    assert state.record.tobytes() == before


def test_rules_rebuild_the_game_and_steps_rebuild_the_state(game):
    end = next(random_games(game, 1))[-1]
    again = make_game(game.name, **game.rules).position(",".join(map(game.move_text, end.moves)))
    assert (again.key, again.result, repr(again)) == (end.key, end.result, repr(end))


def test_kills_are_the_pieces_that_disappear(game):
    if not game.has_kills:
        assert game.start().kills(game.start().legal_moves()[0]) == 0
        return
    for states in random_games(game, 5):
        for before, after in itertools.pairwise(states):
            enemy = -1 if after.to_move == before.to_move else 1
            gone = np.sum(before.board() == -1) - np.sum(after.board() == enemy)
            assert before.kills(after.steps[-1]) == gone


def test_symmetries_carry_boards_planes_moves_and_views_together(game):
    states = next(random_games(game, 1))
    state = states[len(states) // 2]
    assert (game.symmetries()[0].cells == np.arange(game.cell_count)).all()
    for turn in game.symmetries():
        image_of = np.argsort(turn.moves)
        image = game.start()
        if game.name == "alak" and turn.cells[0]:
            image = game.position("ooooo____xxxxx")
        if (image.board().ravel() != game.start().board().ravel()[turn.cells]).any():
            continue
        for move in state.moves:
            image.play(image_of[move])
        assert (image.board().ravel() == state.board().ravel()[turn.cells]).all()
        assert (planes_of(image) == planes_of(state)[turn.cells]).all()
        assert set(image.legal_moves()) == set(image_of[state.legal_moves()])
        if game.view_shape:
            move = state.legal_moves()[:1]
            view = encoders.views(game, np.array([state.record]), move)[0]
            turned = encoders.views(game, np.array([image.record]), image_of[move])[0]
            assert (turned == view[turn.view_cells]).all()


def test_random_moves_are_uniform_over_the_casual_moves(game):
    states = next(random_games(game, 1))
    state, stream, moves = states[len(states) // 2], new_stream(0), game.scratch().moves
    choices = state.casual_moves().tolist()
    counts = Counter(
        choose_move(Light(), state.record, stream, moves) for _ in range(400 * len(choices))
    )
    assert sorted(counts) == sorted(choices)
    assert 310 < min(counts.values()) <= max(counts.values()) < 490


def test_a_playout_is_a_game_that_its_trail_replays(game):
    start = next(random_games(game, 1))[4]
    scratch = game.scratch()
    for seed in range(20):
        value, _, plies = run_playouts(
            Light(), start.record, clone(start.record), new_stream(seed), game.max_plies, scratch, 1
        )
        state = start.copy()
        for entry in scratch.trail[:plies]:
            assert state.to_move == entry % 2
            state.force(entry // 2)
        if state.is_over:
            assert value == state.result * (1 - 2 * start.to_move)


def test_two_games_cannot_share_a_record_layout():
    functions = [getattr(tictactoe, verb.__name__) for verb in verbs._REQUIRED]

    def play(state, move): ...

    with pytest.raises(TypeError, match="same record layout"):
        verbs.register(tictactoe.STATE, play, *functions)
    with pytest.raises(TypeError, match="must implement legal_moves"):
        verbs.register(np.dtype([("other", int)]), play)
