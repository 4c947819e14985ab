import locks
import numpy as np
import pytest

import alakgo
from alakgo._games import make_game
from alakgo._players.building import entrant
from mcts.checking import laws
from mcts.compiled.randomness import new_stream
from mcts.contract.free_order import FreeOrder
from mcts.contract.records import clone
from mcts.contract.stepwise import Stepwise
from mcts.search.playouts import Light, run_playouts
from mcts.search.tree import ROOT
from training.arena.openings import random_opening

AMAZONS, LOCKS = make_game("amazons"), make_game("locks:Locks")


def completions(game, steps):
    if game.steps_left(steps) == 1:
        return [game.move_ending_with(steps, step) for step in steps.legal_moves()]
    found = []
    for step in steps.legal_moves():
        (after := steps.copy()).force(step)
        found += completions(game, after)
    return found


@pytest.mark.parametrize(("order", "orders"), [(Stepwise, 1), (FreeOrder, 6)])
def test_the_steps_reach_every_move_once_in_each_order(order, orders):
    game = order(AMAZONS)
    for plies in (25, 40, 55):
        state = random_opening(AMAZONS, plies, new_stream(plies))
        assert sorted(completions(game, game.state_of(state))) == sorted(
            state.legal_moves().tolist() * orders
        )


@pytest.mark.slow
def test_a_playout_completes_the_move_that_was_begun():
    game = FreeOrder(AMAZONS)
    begun, queens = game.position("arrow,e5"), set()
    for seed in range(20):
        end = clone(begun.record)
        run_playouts(Light(), begun.record, end, new_stream(seed), 0, game.scratch(), 1)
        assert AMAZONS.move_text(int(end["last_move"])).endswith("/e5")
        queens.add(int(end["last_move"]) // 100**2)
    assert len(queens) == 4


@pytest.mark.parametrize("split", ["fixed", "free"])
@pytest.mark.slow
def test_the_steps_of_a_move_share_its_budget_and_the_tree_outlives_the_reply(split):
    state, player = (
        random_opening(AMAZONS, 56, new_stream(2)),
        entrant(AMAZONS, f"mcts:sims=30000,split={split}").build(),
    )
    simulate, counts = player.search.workers[0].simulate, []
    player.search.workers[0].simulate = lambda count: (counts.append(count), simulate(count))
    state.play(player.choose(state, new_stream(0)).move)
    assert sum(counts) == 30000
    state.play(state.legal_moves()[0])
    player.search.move_to(player._searched(state), new_stream(0))
    assert player.search.tree.visits[ROOT] > 0


def test_the_lock_is_chosen_after_the_aim_and_the_dials_in_any_order():
    game = FreeOrder(LOCKS)
    offered = [
        list(map(game.move_text, game.position(steps).legal_moves()))
        for steps in ("", "aim,2", "aim,2,lock", "aim,2,lock,4")
    ]
    assert offered == [["aim"], ["lock"], ["3", "4"], list(LOCKS.part_names[2:])]


def right_dials(options, seed):
    move = entrant(LOCKS, f"mcts:{options}").build().choose(LOCKS.start(), new_stream(seed)).move
    lock, *digits = map(int, LOCKS.move_text(move))
    return np.sum(digits == locks.CODES[0, lock])


@pytest.mark.slow
def test_millions_of_moves_are_searched_in_parts_or_by_widening():
    found = {
        options: np.mean([right_dials(f"sims=20000,{options}", seed) for seed in range(5)])
        for options in ("split=fixed", "split=free", "widen=2")
    }
    assert min(found.values()) > 2.5  # chance gives 0.9
    assert found["split=fixed"] > found["widen=2"]


def test_a_game_with_millions_of_moves_keeps_the_law_of_parts_and_makes_a_dataset(tmp_path):
    states = [LOCKS.start(), LOCKS.position("31234567")]
    laws.parts(LOCKS, [states])
    rows = alakgo.generate("locks:Locks", 3, tmp_path / "data").to_pandas()
    assert rows.move.map(LOCKS.parse_move).tolist() == rows.action.tolist()
