"""Many games of self-play in step: each searches on until it needs the network, and then waits."""

from typing import NamedTuple

import numpy as np

from mcts.compiled.jit import Array, Record, inline, kernel, signed
from mcts.compiled.randomness import Stream, below
from mcts.contract import verbs
from mcts.search import gumbel
from mcts.search.evaluator import UNKNOWN, Desk, ask, take_reply
from mcts.search.hooks import OPEN, Walk
from mcts.search.rule import Rule
from mcts.search.simulation import NO_LEAF, back_up, find_leaf, step_down
from mcts.search.tree import ROOT, Tree, children, clear, set_priors, tree_in
from training.selfplay.values import Worth, final_value

_SEARCHED_ONE_IN = 5  # of the moves of a decided game; the bare policy makes the others

PROGRESS = np.dtype(
    [
        ("ply", np.int64),
        ("last_ply", np.int64),  # at which the game is cut off
        ("is_playing", np.int64),
        ("leaf_depth", np.int64),  # of the position that waits for the network, or NO_LEAF
        ("budget", np.int64),  # simulations for this move
        ("network_value", np.float64),  # of the root
    ]
)


class Plan(NamedTuple):
    is_gumbel: bool  # or else AlphaZero's PUCT, with Dirichlet noise and a temperature
    simulations: int
    width: int  # Gumbel: the moves that are drawn
    value_scale: float  # Gumbel: how far values outweigh the prior
    noise_share: float  # PUCT
    hot_plies: int  # PUCT: before this ply a move is drawn by its visits
    rule: Rule
    early_rule: Rule  # holds before `early_plies`
    early_plies: int
    decided: float  # a value from which on most moves get no search
    worth: Worth


class Games(NamedTuple):
    """Every array has a row for each game."""

    progress: Array
    roots: Array
    leaves: Array
    streams: Array
    steps: Array  # by ply
    values: Array  # by ply: what the search found
    # By ply and child of the root. Without a search they stay zeros.
    moves: Array
    visits: Array
    policies: Array
    noise: Array  # drawn beforehand: Gumbel, or for PUCT gamma variates


@inline
def _value_at_end(state: Record, worth: Worth) -> float:
    lead = verbs.margin(state) * (1 - 2 * verbs.to_move(state))
    return final_value(worth, verbs.result(state), lead)


@inline
def _begin_search(tree: Tree, progress: Record, plan: Plan, noise: Array, stream: Stream) -> None:
    """The root has just been evaluated."""
    progress.network_value, count = tree.value[ROOT], tree.child_count[ROOT]
    is_skipped = abs(tree.value[ROOT]) > plan.decided and below(stream, _SEARCHED_ONE_IN) > 0
    progress.budget = 0 if is_skipped else plan.simulations
    if not plan.is_gumbel and not is_skipped:
        total = 1e-30
        for index in range(count):
            total += noise[index]
        for child in children(tree, ROOT):
            share = noise[child - tree.first_child[ROOT]] / total
            tree.prior[child] += plan.noise_share * (share - tree.prior[child])


@inline
def _favourite(tree: Tree, weights: Array) -> int:
    best = signed(tree.first_child[ROOT])
    for child in children(tree, ROOT):
        best = signed(child) if weights[child] > weights[best] else best
    return best


@inline
def _drawn_by_visits(tree: Tree, stream: Stream) -> int:
    child, ticket = signed(tree.first_child[ROOT]), below(stream, tree.visits[ROOT] - 1)
    while ticket >= tree.visits[child]:
        ticket -= tree.visits[child]
        child += 1
    return child


@inline
def _conclude_search(tree: Tree, games: Games, slot: int, plan: Plan) -> int:
    """Note what the search found, and return the child to play."""
    progress, first = games.progress[slot], tree.first_child[ROOT]
    ply = progress.ply
    for child in children(tree, ROOT):
        games.moves[slot, ply, child - first] = tree.move[child]
        games.visits[slot, ply, child - first] = tree.visits[child]
        games.policies[slot, ply, child - first] = tree.visits[child] / progress.budget
    if plan.is_gumbel:
        policy, noise = games.policies[slot, ply], games.noise[slot, ply]
        gumbel.write_improved_policy(tree, progress.network_value, policy, plan.value_scale)
        best = gumbel.best_with(tree, gumbel.most_visits(tree), noise, plan.value_scale)
    else:
        best = _favourite(tree, tree.visits)
    games.values[slot, ply] = tree.value[best]
    if not plan.is_gumbel and ply < plan.hot_plies:
        return _drawn_by_visits(tree, games.streams[slot])
    return best


@inline
def _make_move(tree: Tree, games: Games, slot: int, plan: Plan) -> None:
    progress, root = games.progress[slot], games.roots[slot]
    if progress.budget:
        child = _conclude_search(tree, games, slot, plan)
    else:
        child = _favourite(tree, tree.prior)
    games.steps[slot, progress.ply] = tree.move[child]
    verbs.play(root, signed(tree.move[child]))
    progress.ply += 1
    progress.is_playing = progress.ply < progress.last_ply and not verbs.is_over(root)
    clear(tree, verbs.to_move(root))


@inline
def _find_leaf(tree: Tree, games: Games, slot: int, plan: Plan, moves: Array) -> tuple[int, float]:
    progress, leaf, depth = games.progress[slot], games.leaves[slot], 0
    verbs.copy_state(leaf, games.roots[slot])
    if plan.is_gumbel and tree.visits[ROOT]:
        width = min(plan.width, signed(tree.child_count[ROOT]))
        due = gumbel.visits_due(tree.visits[ROOT] - 1, progress.budget, width)
        child = gumbel.best_with(tree, due, games.noise[slot, progress.ply], plan.value_scale)
        depth = step_down(tree, leaf, 0, child)
    rule = plan.early_rule if progress.ply < plan.early_plies else plan.rule
    return find_leaf(None, tree, depth, Walk(leaf, rule, games.streams[slot], moves), None, True)


@inline
def _advance(tree: Tree, games: Games, slot: int, plan: Plan, desk: Desk, moves: Array) -> None:
    progress, leaf, stream = games.progress[slot], games.leaves[slot], games.streams[slot]
    while progress.is_playing:
        depth, entry, value = progress.leaf_depth, UNKNOWN, 0.0
        if depth != NO_LEAF:
            entry, progress.leaf_depth = take_reply(desk, slot), NO_LEAF
        else:
            depth, value = _find_leaf(tree, games, slot, plan, moves)
            if value != OPEN:
                value = _value_at_end(leaf, plan.worth)
            else:
                entry = ask(desk, slot, leaf)
                if entry == UNKNOWN:
                    progress.leaf_depth = depth
                    return
        if entry != UNKNOWN:
            set_priors(tree, tree.path[depth], desk.answers[entry])
            value = desk.answers[entry, -1]
        back_up(tree, depth, verbs.to_move(leaf), value)
        if depth == 0:
            _begin_search(tree, progress, plan, games.noise[slot, progress.ply], stream)
        if tree.visits[ROOT] > progress.budget:
            _make_move(tree, games, slot, plan)


@kernel
def advance(forest: Tree, games: Games, plan: Plan, desk: Desk, moves: Array) -> int:
    """Take the desk's replies, and leave new questions. Return how many games have ended."""
    ended = 0
    for slot in range(len(games.progress)):
        _advance(tree_in(forest, slot), games, slot, plan, desk, moves)
        ended += not games.progress[slot].is_playing
    return ended
