"""The variants of the search that work on a tree of positions."""

import functools
from collections import defaultdict

import numpy as np
import pytest
from conftest import slow

import alakgo
from alakgo._games import make_game
from alakgo._players.building import entrant
from mcts.compiled.randomness import new_stream
from mcts.search.hooks import OPEN
from mcts.search.reading import block_of
from mcts.search.tree import ROOT
from training.arena.openings import random_opening

TICTACTOE, CONNECT4, ALAK = map(make_game, ("tictactoe", "connect4", "alak"))


def player_of(game, options):
    return entrant(game, f"mcts:{options}").build()


def searched(state, options, seed=0):
    player = player_of(state.game, options)
    return player.search, player.choose(state, new_stream(seed))


def walk(tree, state, node=ROOT):
    """Every visited node, by every path, with its position."""
    yield node, state
    block = block_of(tree, node)
    for child in block.start + np.flatnonzero(tree.visits[block]):
        after = state.copy()
        after.play(tree.move[child])
        yield from walk(tree, after, child)


def is_whole(tree, state):
    """Whether each node has the moves of its position, or none, and more visits than they."""
    for node, position in walk(tree, state):
        block = block_of(tree, node)
        if sorted(tree.move[block]) not in ([], sorted(position.candidate_moves())):
            return False
        if tree.visits[block].sum() > tree.visits[node]:
            return False
    return True


@functools.cache
def minimax(moves):
    """Tic-tac-toe's value for the first player."""
    state = TICTACTOE.position(",".join(str(move + 1) for move in moves))
    if state.is_over:
        return state.result
    values = [minimax((*moves, move)) for move in state.legal_moves().tolist()]
    return min(values) if state.to_move else max(values)


def test_a_pool_that_never_fills_changes_nothing():
    plain, pooled = (
        searched(CONNECT4.start(), f"sims=2000{more}")[1] for more in ("", ",nodes=20000")
    )
    assert plain == pooled


@pytest.mark.parametrize("nodes", [8, 22, 300])
def test_a_full_pool_stays_whole_through_a_game(nodes):
    state, player, stream = (
        CONNECT4.start(),
        player_of(CONNECT4, f"sims=3000,nodes={nodes}"),
        new_stream(0),
    )
    while not state.is_over:
        move = player.choose(state, stream).move
        assert len(player.search.tree.move) == nodes
        assert is_whole(player.search.tree, state)
        state.play(move)


def test_the_stalest_leaves_are_recycled():
    search, _ = searched(CONNECT4.start(), "sims=1,nodes=141")
    tree, last_used, recycled = search.tree, {}, 0
    for moment in range(2000):
        before = (
            {
                node: tree.first_child[node]
                for node, _ in walk(tree, CONNECT4.start())
                if tree.child_count[node]
            }
            if moment % 20 == 0
            else {}
        )
        visits = {
            node: tree.visits[node] for node in np.flatnonzero(tree.child_count[: tree.size[0]])
        }
        search.run(1)
        for node in before:
            if not tree.child_count[node] and tree.visits[node]:
                assert last_used[node] == min(last_used[other] for other in before)
                recycled += 1
        for node in np.flatnonzero(tree.child_count[: tree.size[0]]):
            if tree.visits[node] != visits.get(node):
                last_used[node] = moment
        last_used.setdefault(ROOT, 0)
    assert recycled > 20


def test_a_small_pool_sees_as_deep_as_it_must():
    state = CONNECT4.position("4,4,3")  # only 2 or 5 stops an open three
    assert searched(state, "sims=20000,nodes=700")[1].move in (1, 4)


def test_paths_to_one_position_share_its_children():
    state = TICTACTOE.position("1,5")
    for options, shares in (("sims=3000,transpositions=on", True), ("sims=3000", False)):
        tree, blocks = searched(state, options)[0].tree, defaultdict(set)
        for node, position in walk(tree, state):
            if tree.child_count[node]:
                blocks[position.key].add(tree.first_child[node])
        assert (max(map(len, blocks.values())) == 1) == shares
        assert len(set().union(*blocks.values())) == sum(map(len, blocks.values()))


def test_shared_children_are_still_shared_after_a_move():
    state, player = TICTACTOE.start(), player_of(TICTACTOE, "sims=20000,transpositions=on")
    state.play(player.choose(state, new_stream(0)).move)
    player.search.move_to(state, new_stream(0))
    kept = int(player.search.tree.visits[block_of(player.search.tree, ROOT)].sum())
    player.search.run(100)
    tree, blocks = player.search.tree, defaultdict(set)
    assert tree.visits[block_of(tree, ROOT)].sum() == kept + 100 > 2000
    for node, position in walk(tree, state):
        if tree.child_count[node]:
            blocks[position.key].add(tree.first_child[node])
    assert max(map(len, blocks.values())) == 1


def test_a_cycle_in_alak_is_not_a_transposition():
    state = ALAK.position("xx__________oo")
    tree, plies = searched(state, "sims=4000,transpositions=on,c=0.2")[0].tree, defaultdict(set)
    for node, position in walk(tree, state):
        if tree.child_count[node]:
            plies[tree.first_child[node]].add(len(position.steps))
    assert max(map(len, plies.values())) == 1


@pytest.mark.slow
def test_no_simulation_breaks_superko_through_a_transposition():
    state = make_game("go", size=2, komi=0.5).start()
    search, _ = searched(state, "sims=20000,transpositions=on,rave=off")
    tree, longest = search.tree, 0
    for _ in range(1000):
        tree.path[1:] = ROOT
        search.run(1)
        replayed = state.copy()
        for node in tree.path[1 : np.count_nonzero(tree.path) + 1]:
            replayed.play(tree.move[node])  # raises if it is illegal
        longest = max(longest, len(replayed.steps))
    assert longest > 8


@pytest.mark.parametrize(
    "more", ["", ",transpositions=on", ",nodes=1500", ",uncertainty=on", ",threads=2"]
)
def test_every_proof_agrees_with_minimax(more):
    for seed in range(5):
        state = random_opening(TICTACTOE, 2, new_stream(seed))
        search, decision = searched(state, f"sims=20000,c=20,solver=on{more}", seed)
        proofs, tree = search.reader().proofs, search.tree
        assert search.is_solved
        assert (
            decision.value == minimax(tuple(state.steps)) == minimax((*state.steps, decision.move))
        )
        for node, position in walk(tree, state):
            if proofs[node] != OPEN:
                assert np.sign(proofs[node]) == minimax(tuple(position.steps)) * (
                    1 - 2 * tree.mover[node]
                )


def test_the_solver_takes_the_quickest_win_and_ends_a_timed_search():
    search, decision = searched(CONNECT4.position("4,1,4,1,4,2"), "time=1000,solver=on")
    assert (decision.move, decision.value) == (3, 1)
    assert search.tree.visits[ROOT] < 1000


@pytest.mark.parametrize(
    ("game", "options", "arrives"),
    [
        ("Chain", "sims=300,uncertainty=on", True),
        ("Chain", "sims=20000", False),
        ("LoopedChain", "sims=300,block_loops=on", True),
        ("LoopedChain", "sims=300,uncertainty=on", False),
    ],
)
def test_mcts_t_finds_the_end_of_the_chain(tmp_path, game, options, arrives):
    data = alakgo.generate(f"chain:{game}", 5, tmp_path / "games", player=f"mcts:{options}")
    assert data.games_table().result.tolist() == [int(arrives)] * 5


def test_mcts_t_values_what_would_be_played_and_not_what_it_explores():
    search, decision = searched(TICTACTOE.position("1,4,2,5"), "sims=2000,uncertainty=on")
    assert decision.move == 2
    assert search.tree.value[ROOT] > 0.9
    assert search._variants[0].unexplored[ROOT] < 0.05


def test_widening_admits_moves_with_the_root_of_the_visits():
    state = make_game("amazons").start()
    player, stream = player_of(state.game, "sims=2500,widen=1.5"), new_stream(0)
    for _ in range(3):
        move, tree = player.choose(state, stream).move, player.search.tree
        for node, _position in walk(tree, state):
            moves = tree.move[block_of(tree, node)]
            assert len(set(moves)) == len(moves) <= 1.5 * np.sqrt(tree.visits[node]) + 1
        assert tree.child_count[ROOT] >= 75
        state.play(move)


@pytest.mark.parametrize("more", ["", ",nodes=300", ",prior=uniform,rave=on"])
def test_threads_leave_no_virtual_loss_behind(more):
    state = CONNECT4.position("4,4,3")
    search, decision = searched(state, f"sims=30000,threads=3{more}")
    assert sum(each.visits for each in decision.candidates) == 30000 == search.tree.visits[ROOT]
    mean = sum(each.visits * each.value for each in decision.candidates) / 30000
    assert search.tree.value[ROOT] == pytest.approx(mean, abs=0.002)
    assert decision.move in (1, 4)
    assert "nodes" not in more or is_whole(search.tree, state)


def test_threads_share_a_search_on_a_network():
    (position,) = alakgo.analyze("alak", player="az:sims=500,threads=2")["positions"]
    assert 499 <= sum(each["visits"] for each in position["candidates"]) <= 500


def test_one_thread_is_reproducible():
    one, again = (searched(CONNECT4.start(), "sims=5000,threads=1")[1] for _ in range(2))
    assert one == again == searched(CONNECT4.start(), "sims=5000")[1]


@pytest.mark.parametrize(
    ("game", "options", "names"),
    [
        ("connect4", "nodes=500,transpositions=on", "nodes and transpositions"),
        ("connect4", "threads=2,block_loops=on", "threads and uncertainty"),
        ("connect4", "solver=on,widen=2", "solver and widen"),
        ("connect4", "uncertainty=on,prior=uniform", "prior and uncertainty"),
        ("connect4", "split=fixed", "have no parts"),
        ("connect4", "hidden=multi", "hides nothing"),
        ("connect4", "ponder=on", "only in play and gtp"),
        ("go", "solver=on,transpositions=on", "depend on the path"),
        slow("amazons", "rave=on", "rave and split"),
        slow("amazons", "rave=on,split=off", "rave is for games"),
        ("phantom", "solver=on", "solver and hidden"),
        ("phantom", "samples=5", "hidden=separate"),
        ("locks:Locks", "split=off", "widen=2"),
        ("plain_domineering:Domineering", "threads=2", "game in Python"),
    ],
)
def test_what_cannot_work_is_refused_by_name(cli, game, options, names):
    outcome = cli("analyze", game, "--player", f"mcts:{options}")
    assert (outcome.status, outcome.err.count("alakgo: ")) == (2, 1)
    assert names in outcome.err
