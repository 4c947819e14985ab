import math

import numpy as np
import pytest

import alakgo
from alakgo._games import make_game
from mcts.compiled.randomness import new_stream
from mcts.contract.records import clone
from mcts.search.driver import Search
from mcts.search.evaluator import Evaluator
from mcts.search.playouts import Light, NoPlayout, run_playouts
from mcts.search.reading import block_of
from mcts.search.settings import Settings
from mcts.search.tree import RAVE_HEAD_START, ROOT
from mcts.search.worker import Guides
from training.data import encoders

TICTACTOE, ALAK = make_game("tictactoe"), make_game("alak")


def searched(state, simulations, playout=None, evaluator=None, **settings):
    playout = Light() if playout is None else playout
    search = Search(state.game, Settings(simulations, **settings), Guides(playout, evaluator))
    search.move_to(state, new_stream(3))
    search.run(simulations)
    return search


def visits_of(search):
    return {each.move: each.visits for each in search.decision().candidates}


@pytest.mark.parametrize("options", [{}, {"rave": True}, {"uses_priors": True}])
@pytest.mark.parametrize(("moves", "best"), [("1,4,2,5", "3"), ("1,5,2", "3"), ("5,1,3", "7")])
def test_it_takes_a_win_and_blocks_a_loss(moves, best, options):
    search = searched(TICTACTOE.position(moves), 2000, **options)
    assert TICTACTOE.move_text(search.decision().move) == best


def test_values_are_for_the_player_to_move():
    assert searched(TICTACTOE.position("1,4,2,5"), 500).decision().value == 1
    assert searched(TICTACTOE.position("1,2,5,9,7"), 3000).decision().value < -0.8


def test_it_never_loses_at_tictactoe():
    assert alakgo.arena("tictactoe", "mcts:sims=5000", "random", games=30).pairs[0]["losses"] == 0
    assert alakgo.arena("tictactoe", "mcts", "mcts", games=6, sims=5000).pairs[0]["draws"] == 6


@pytest.mark.parametrize("uses_priors", [False, True])
def test_selection_agrees_with_the_textbook_formula(uses_priors):
    search = searched(ALAK.start(), 300, exploration=1.1, uses_priors=uses_priors)
    tree, block = search.tree, block_of(search.tree, ROOT)
    for _ in range(200):
        total, visits, values = int(tree.visits[ROOT]), tree.visits[block].copy(), tree.value[block]
        if uses_priors:
            scores = np.where(visits, values, tree.value[ROOT]) + 1.1 / 20 * math.sqrt(total) / (
                1 + visits
            )
        else:
            scores = values + 1.1 * np.sqrt(math.log(total + 1) / visits)
        search.run(1)
        (chosen,) = np.flatnonzero(tree.visits[block] - visits)
        assert scores[chosen] == pytest.approx(scores.max(), abs=1e-5)


def test_rave_credits_the_moves_that_the_mover_played_first():
    game = make_game("go", size=5)
    search = searched(game.start(), 1, rave=True)
    tree, block, state = search.tree, block_of(search.tree, ROOT), game.start()
    first_players = {search.decision().move: 0}
    state.force(search.decision().move)
    for entry in search.workers[0].scratch.trail:
        first_players.setdefault(entry // 2, entry % 2)
        state.force(entry // 2)
        if state.is_over:
            break
    credited = set(tree.move[block][tree.rave_visits[block] > RAVE_HEAD_START])
    assert credited == {move for move, player in first_players.items() if player == 0} - {25}
    assert set(np.sign(tree.rave_value[block])) == {0, state.result}


def test_slicing_does_not_change_the_tree():
    sliced = searched(ALAK.start(), 7, nodes=50_000)
    for count in (1, 92, 400):
        sliced.run(count)
    assert visits_of(sliced) == visits_of(searched(ALAK.start(), 500))
    assert sum(visits_of(sliced).values()) == 500


def test_the_subtree_of_the_moves_played_is_kept():
    state = ALAK.start()
    search = searched(state, 3000)
    first, second = search.decision().candidates[0].line[:2]
    node = search.reader().ranked(search.reader().ranked(ROOT)[0])[0]
    below = {
        int(search.tree.move[each]): search.tree.visits[each]
        for each in search.reader().ranked(node)
    }
    visits, value = search.tree.visits[node], search.tree.value[node]
    state.play(first)
    state.play(second)
    search.move_to(state, new_stream(0))
    assert (search.tree.visits[ROOT], search.tree.value[ROOT]) == (visits, -value)
    assert visits_of(search) == below
    search.move_to(ALAK.position("xx_x_xo__o____"), new_stream(0))
    assert search.tree.visits[ROOT] == 0


def test_a_full_tree_stops_growing_and_the_search_goes_on():
    search = searched(ALAK.start(), 2, reuses_tree=False)
    search.run(1998)
    assert search.tree.size[0] <= len(search.tree.move) < 200
    assert sum(visits_of(search).values()) == 2000


def test_visits_are_halved_before_they_can_overflow(monkeypatch):
    monkeypatch.setattr("mcts.search.driver._MOST_VISITS", 1000)
    search = searched(TICTACTOE.position("1,5,2"), 1, nodes=1000)
    assert search.run(10_000) == 10_000
    assert 500 < search.tree.visits[ROOT] <= 1000
    assert search.decision().move == 2


def test_exploration_scales_with_the_number_of_moves():
    scaled = Settings(exploration=1.0, scales_exploration=True)
    assert scaled.rule(make_game("connect4")).exploration == 1
    assert scaled.rule(ALAK).exploration == pytest.approx(math.sqrt(6 / 22))


def evaluator_of(game, network):
    return Evaluator(game, game.encoding(), network)


def by_cell(weights, value=0.0):
    """A network that treats all orientations alike: a cell's logit goes by what is next to it."""

    def network(planes):
        stones = np.pad((planes[..., 0] + 2.0 * planes[..., 1]).reshape(-1, 3, 3), 1)[1:-1]
        near = (
            stones[:, :-2, 1:-1] + stones[:, 2:, 1:-1] + stones[:, 1:-1, :-2] + stones[:, 1:-1, 2:]
        )
        return np.column_stack(
            [weights * near.reshape(-1, 9), np.full(len(planes), math.atanh(value))]
        )

    return network


def test_priors_are_turned_back_and_renormalised_over_the_legal_moves():
    for moves in ("1,2", "3,2", "9,6", "7,4", "5,1,8"):
        state = TICTACTOE.position(moves)
        planes = encoders.planes(TICTACTOE, TICTACTOE.encoding(), np.array([state.record]))
        weights = np.exp(by_cell(0.7)(planes)[0, state.legal_moves()])
        evaluator = evaluator_of(TICTACTOE, by_cell(0.7))
        search = searched(state, 1, evaluator=evaluator, uses_priors=True)
        block = block_of(search.tree, ROOT)
        priors = search.tree.prior[block][np.argsort(search.tree.move[block])]
        assert priors == pytest.approx(weights / weights.sum(), rel=1e-5)


def test_the_cache_saves_evaluations_and_changes_no_search():
    roomy, cramped = (evaluator_of(TICTACTOE, by_cell(0.3, 0.1)) for _ in range(2))
    cramped.batch = cramped.batch._replace(hashes=cramped.batch.hashes[:1])
    options = {"uses_priors": True, "playout_share": 0.0}
    searches = [
        searched(TICTACTOE.start(), 900, None, each, **options) for each in (roomy, cramped)
    ]
    assert visits_of(searches[0]) == visits_of(searches[1])
    assert roomy.evaluations < 0.9 * cramped.evaluations


class SureLoss:
    def play_out(self, record, stream, cutoff, scratch):
        return -1.0, 0


@pytest.mark.parametrize("share", [0.0, 0.25, 1.0])
@pytest.mark.parametrize(("playout", "outcome"), [(NoPlayout(), 0.0), (SureLoss(), -1.0)])
def test_a_leaf_blends_the_network_with_the_playout(share, playout, outcome):
    evaluator = evaluator_of(TICTACTOE, by_cell(0.0, 0.6))
    search = searched(
        TICTACTOE.start(), 1, playout, evaluator, uses_priors=True, playout_share=share
    )
    assert -search.decision().value == pytest.approx(0.6 * (1 - share) + outcome * share)


def test_noise_changes_the_root_priors_and_keeps_their_sum():
    search = searched(ALAK.start(), 50, NoPlayout(), uses_priors=True, noise=0.25)
    priors = search.tree.prior[block_of(search.tree, ROOT)]
    assert priors.sum() == pytest.approx(1)
    assert 0.75 / 20 - 1e-6 <= priors.min() < 1 / 20 < priors.max()


def test_temperature_samples_by_visits():
    search = searched(TICTACTOE.start(), 1000, temperature=1.0)
    favourite, visits = search.decision().candidates[0][:2]
    picks = [search.decision().move for _ in range(1000)]
    assert picks.count(favourite) == pytest.approx(visits, abs=60)


def test_a_cut_off_playout_scores_the_position():
    record = ALAK.position("xxxx_____ooo__").record
    value, _, plies = run_playouts(
        Light(), record, clone(record), new_stream(0), 0, ALAK.scratch(), 1
    )
    assert (value, plies) == (pytest.approx(0.3), 0)


def test_a_clock_alone_stops_a_search_that_has_a_move():
    (position,) = alakgo.analyze("alak", player="mcts:time=0.0001")["positions"]
    assert position["candidates"][0]["visits"] >= 1
