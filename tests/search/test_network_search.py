"""Gumbel search and batches of leaves, in a player."""

import numpy as np
import pytest

import alakgo
from alakgo._games import make_game
from mcts.compiled.randomness import new_stream
from mcts.search.driver import Search
from mcts.search.evaluator import Evaluator
from mcts.search.playouts import NoPlayout
from mcts.search.reading import Reader, lower_confidence_bounds
from mcts.search.root import sample_by_visits
from mcts.search.settings import Settings
from mcts.search.tree import new_tree
from mcts.search.worker import Guides

TICTACTOE = make_game("tictactoe")
WEIGHTS = np.random.default_rng(0).normal(0, 0.1, (18, 10))


def searched(moves, simulations, seed=0, rate=None, **options):
    calls = []

    def network(planes):
        calls.append(len(planes))
        return planes.reshape(len(planes), -1) @ WEIGHTS

    settings = Settings(simulations, uses_priors=True, playout_share=0.0, **options)
    evaluator = Evaluator(TICTACTOE, TICTACTOE.encoding(), network, settings.batch)
    search = Search(TICTACTOE, settings, Guides(NoPlayout(), evaluator))
    search.move_to(TICTACTOE.position(moves), new_stream(seed))
    if rate:
        search.workers[0].rate, search.workers[0].largest_slice = rate, simulations
    search.run(simulations)
    return search.decision(), calls


@pytest.mark.parametrize("batch", [1, pytest.param(4, marks=pytest.mark.slow)])
def test_gumbel_halves_its_moves_and_finds_a_win(batch):
    decision, _ = searched("", 16, uses_gumbel=True, batch=batch)
    assert [each.visits for each in decision.candidates] == [4, 4, 2, 2, 1, 1, 1, 1]
    assert (
        TICTACTOE.move_text(searched("1,4,2,5", 16, uses_gumbel=True, batch=batch)[0].move) == "3"
    )


def test_temperature_is_the_scale_of_gumbel_noise():
    def moves(temperature):
        options = {"uses_gumbel": True, "temperature": temperature}
        return {searched("1,2,6", 2, seed, **options)[0].move for seed in range(20)}

    assert len(moves(0.0)) == 1 < len(moves(1.0))


def test_a_batch_asks_the_network_less_often_and_leaves_no_virtual_loss():
    (one, single), (many, batched) = searched("1,5,2", 200), searched("1,5,2", 200, batch=8)
    assert one.move == many.move == TICTACTOE.parse_move("3")
    assert sum(each.visits for each in many.candidates) == 200
    assert set(batched) == {8} and len(batched) < len(single) / 2
    assert many.value == pytest.approx(one.value, abs=0.15)


def test_how_the_work_is_sliced_changes_no_batched_search():
    assert searched("5", 100, batch=8, rate=1)[0] == searched("5", 100, batch=8, rate=1e9)[0]


def test_sampling_by_visits_follows_their_powers():
    visits, fractions = np.array([0, 1, 0, 3, 0], np.int32), (np.arange(1000) + 0.5) / 1000
    for temperature, shares in ((1.0, [0, 250, 0, 750]), (0.5, [0, 100, 0, 900])):
        drawn = [sample_by_visits(visits, temperature, each) for each in fractions]
        assert np.bincount(drawn).tolist() == shares


@pytest.mark.slow
@pytest.mark.parametrize("options", ["gumbel=on", "batch=4"])
def test_the_options_play_whole_games_on_a_reused_tree(options):
    assert alakgo.arena("alak", f"az:sims=16,{options}", "random", games=10).pairs[0]["wins"] == 10


@pytest.mark.parametrize("options", ["gumbel=on,time=0.1", "batch=4,transpositions=on"])
def test_what_does_not_go_together_is_refused(options):
    with pytest.raises(alakgo.InputError, match="do not go together"):
        alakgo.analyze("alak", player=f"az:{options}")


@pytest.mark.parametrize(
    ("visits", "values", "order"),
    [
        ([100, 60, 5], [0.10, 0.15, 0.9], [1, 0, 2]),  # the last is too little known
        ([100, 20, 5], [0.10, 0.14, 0.0], [0, 1, 2]),  # a small lead is within the doubt
        ([3, 0, 9, 100], [0.9, 0.0, -0.9, -1.0], [3, 2, 0]),
    ],
)
def test_the_lower_confidence_bound_prefers_a_move_that_is_known_to_be_better(
    visits, values, order
):
    tree, block = new_tree(make_game("connect4"), 9), slice(1, 1 + len(visits))
    tree.first_child[0], tree.child_count[0] = 1, len(visits)
    tree.visits[block], tree.value[block] = visits, values
    reader = Reader(tree, root_scores=lower_confidence_bounds(tree, 0.8))
    assert (reader.ranked(0) - 1).tolist() == order
