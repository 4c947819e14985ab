from collections import Counter

import pytest

import alakgo
from alakgo._games import make_game
from alakgo._players.building import entrant
from mcts.compiled.randomness import new_stream
from mcts.contract.records import clone
from mcts.players.searching import resample
from mcts.search.reading import block_of

PHANTOM = make_game("phantom")
MODES = "multi", "single", "separate"


def decision_in(moves, player, seed=0):
    return entrant(PHANTOM, player).build().choose(PHANTOM.position(moves), new_stream(seed))


@pytest.mark.parametrize("player", [*(f"mcts:hidden={mode}" for mode in MODES), "random"])
def test_a_choice_does_not_depend_on_what_cannot_be_seen(player):
    # x holds 1 and 2 in each. o blocks the line, or threatens one, or has run into x's marks.
    worlds = "1,3,2,9", "1,4,2,5", "1,1,7,2,2,8"
    assert len({PHANTOM.position(moves).record.tobytes() for moves in worlds}) == 3
    for seed in range(5):
        first, *others = (decision_in(moves, player, seed) for moves in worlds)
        assert others == [first, first]


def test_but_it_does_depend_on_what_has_been_seen():
    assert decision_in("1,3,2,9", "mcts").move == 2
    assert 2 not in [each.move for each in decision_in("1,3,2,9,3", "mcts").candidates]


def test_every_position_that_could_be_is_drawn_as_often():
    state, stream, drawn = PHANTOM.position("1,5,2,9,5"), new_stream(0), Counter()
    for _ in range(3000):
        resample(guess := clone(state.record), stream)
        drawn[int(guess["marks"][1])] += 1
    assert sorted(drawn) == [1 << 4 | 1 << cell for cell in (2, 3, 5, 6, 7, 8)]
    assert 430 < min(drawn.values()) <= max(drawn.values()) < 570


def searched(mode):
    player = entrant(PHANTOM, f"mcts:sims=3000,hidden={mode}").build()
    player.choose(PHANTOM.position("5"), new_stream(0))
    return player.search


def test_a_move_counts_only_the_draws_in_which_it_was_available():
    search = searched("multi")
    tree, available = search.tree, search._variants[0].available
    assert available[block_of(tree, 0)][:9].tolist() == [3000] * 9
    # x's tree begins with learning that its turn has come. Its own first mark differs by draw.
    turn = block_of(tree, 1).start + 9
    counts, visits = available[block_of(tree, turn)][:9], tree.visits[block_of(tree, turn)].sum()
    assert counts.sum() == 8 * visits
    assert counts.max() < visits


def test_only_a_single_observer_lets_the_opponent_answer_the_move_that_it_made():
    for mode, answers in (("single", True), ("multi", False)):
        tree = searched(mode).tree
        placed = block_of(tree, block_of(tree, 0).start).start + 9
        assert tree.visits[block_of(tree, placed)][:9].any() == answers


def test_separate_searches_share_the_simulations():
    decision = decision_in("5", "mcts:sims=1000,hidden=separate,samples=7")
    assert sum(each.visits for each in decision.candidates) == 1000
    assert alakgo.analyze("phantom", "5", player="mcts:hidden=separate,time=0.0001")["positions"]
