"""Many games of self-play in step: each searches on until it needs the network, and then waits."""

from typing import Any, NamedTuple

import numpy as np

from mcts.compiled.jit import Array, Record, inline, kernel, signed
from mcts.compiled.randomness import below, fraction
from mcts.compiled.raw_memory import row_of
from mcts.contract import verbs
from mcts.contract.verbs import Scratch
from mcts.search import hooks, network_search, root
from mcts.search.evaluator import Batch, is_waiting, run_compiled
from mcts.search.hooks import Rule, Variants, Walk
from mcts.search.network_search import Valuation
from mcts.search.tree import ROOT, Tree, children, clear

_SEARCHED_ONE_IN = 5  # of the moves of a decided game; the bare policy makes the others
_TIE_BREAK = 0.01  # of a value, so that it decides between moves with equally many visits

# A game is cut off at `last_ply`, and `due` simulations of its search are still to be begun.
PROGRESS = np.dtype([(name, np.int64) for name in ("ply", "last_ply", "stage", "due")])
VACANT, PLAYING, ENDED = range(3)  # a row's stages


class Plan(NamedTuple):
    simulations: int  # with none, the bare policy plays
    noise_share: float  # of Dirichlet noise in the root's priors
    sampled_plies: int  # before this ply a move is drawn by its visits
    temperature: float  # of those draws
    rule: Rule
    early_rule: Rule  # holds before `early_plies`
    early_plies: int
    decided: float  # a value from which on most moves get no search
    valuation: Valuation


class GameInPlay(NamedTuple):
    progress: Array  # (1,)
    states: Array  # (2,): the position, and the leaf of its simulation
    stream: Array
    tree: Tree
    variants: Variants
    steps: Array  # by ply
    values: Array  # by ply: what the search found
    # By ply and child of the root. Without a search the first three stay zeros.
    moves: Array
    visits: Array
    policies: Array
    noise: Array


@inline
def _best_child(tree: Tree, scores: Array) -> int:
    best = 0
    for index in range(signed(tree.child_count[ROOT])):
        best = index if scores[index] > scores[best] else best
    return signed(tree.first_child[ROOT]) + best


@inline
def _searched_move(game: GameInPlay, ply: int, plan: Plan) -> int:
    """Note what the search found, and return the child to play."""
    tree, first = game.tree, game.tree.first_child[ROOT]
    for child in children(tree, ROOT):
        game.moves[ply, child - first] = tree.move[child]
        game.visits[ply, child - first] = tree.visits[child]
    root.conclude(game.variants, tree, game.policies[ply])
    for child in children(tree, ROOT):
        tree.scores[child - first] += _TIE_BREAK * tree.value[child]
    best = _best_child(tree, tree.scores)
    game.values[ply] = tree.value[best]
    if ply < plan.sampled_plies:
        return signed(first) + root.sample_by_visits(
            game.visits[ply], plan.temperature, fraction(game.stream)
        )
    return best


@inline
def _drawn_move(game: GameInPlay, ply: int, plan: Plan) -> int:
    """Note the network's own policy and value, and return a child drawn by the Gumbel-max trick."""
    tree, first = game.tree, game.tree.first_child[ROOT]
    for child in children(tree, ROOT):
        game.moves[ply, child - first] = tree.move[child]
        game.policies[ply, child - first] = tree.prior[child]
        noise = -np.log(-np.log(max(fraction(game.stream), 1e-10)))
        tree.scores[child - first] = np.log(tree.prior[child] + 1e-30) + plan.temperature * noise
    game.values[ply] = tree.value[ROOT]
    return _best_child(tree, tree.scores)


@inline
def _go_on(game: GameInPlay, progress: Record, plan: Plan) -> None:
    """Begin the search of a root that has just been evaluated, or else make the move."""
    tree, state = game.tree, game.states[0]
    if tree.visits[ROOT] > 1:
        child = _searched_move(game, progress.ply, plan)
    elif not plan.simulations:
        child = _drawn_move(game, progress.ply, plan)
    elif abs(tree.value[ROOT]) > plan.decided and below(game.stream, _SEARCHED_ONE_IN):
        child = _best_child(tree, tree.prior[tree.first_child[ROOT] :])
    else:
        progress.due = plan.simulations
        if plan.noise_share:
            root.add_noise(tree, game.noise[progress.ply], plan.noise_share)
        return
    game.steps[progress.ply] = tree.move[child]
    verbs.play(state, signed(tree.move[child]))
    progress.ply, progress.due = progress.ply + 1, 1
    if progress.ply >= progress.last_ply or verbs.is_over(state):
        progress.stage = ENDED
    tree.visits[ROOT] = 0


@inline
def _search_on(game: GameInPlay, plan: Plan, batch: Batch, slot: int, scratch: Scratch) -> bool:
    """Go on until the game waits in its slot. Return whether it has ended instead."""
    progress, state, tree, variants = game.progress[0], game.states[0], game.tree, game.variants
    while progress.stage == PLAYING:
        if not (tree.visits[ROOT] or is_waiting(batch, slot)):
            clear(tree, verbs.to_move(state))
            hooks.restart(variants, progress.ply)
        rule = plan.early_rule if progress.ply < plan.early_plies else plan.rule
        walk = Walk(game.states[1], rule, game.stream, scratch.moves)
        progress.due -= network_search.advance(
            variants, tree, state, walk, plan.valuation, scratch, batch, slot, progress.due
        )
        if is_waiting(batch, slot):
            break
        _go_on(game, progress, plan)
    return progress.stage == ENDED


@kernel
def advance(
    games: GameInPlay, plan: Plan, batch: Batch, scratch: Scratch, network: Any, batches: int
) -> int:
    """Search on in each row of `games`, and return how many have ended.

    A compiled `network` runs from here, on up to so many `batches`; any other is then due.
    """
    ended = 0
    for _ in range(batches):
        for slot in range(len(games.progress)):
            ended += _search_on(row_of(games, slot), plan, batch, slot, scratch)
        if not run_compiled(network, batch) or ended:
            break
    return ended
