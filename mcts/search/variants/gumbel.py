"""Gumbel search at the root (Danihelka et al., 2022), which improves a policy on few simulations.

Some moves are drawn from the prior without replacement, by adding Gumbel noise to their logits.
They share the simulations by sequential halving: in rounds, after which the worse half drops out.
"""

from typing import NamedTuple

import numpy as np

from mcts.compiled.jit import Array, inline, signed
from mcts.compiled.randomness import fraction
from mcts.contract.game import Game
from mcts.search.evaluator import softmax
from mcts.search.hooks import OPEN, Outcome, Rule, Walk, hook_up
from mcts.search.tree import ROOT, Tree, children

# The logits that a difference of 1 in value is worth are `value_scale * (_VISITS_AHEAD + the most
# visits)`. Values are not rescaled to their range: that would blow noise up where all are alike.
VALUE_SCALE, _VISITS_AHEAD = 1.2, 50.0
_MOST_DRAWN_MOVES = 16
_LEAST_PRIOR = 1e-30
_OUT_OF_TURN = 1e6  # taken off a score: more than any logit, and less than a proof
_NOT_BEGUN = -1
_HALVING = np.dtype(
    [("planned", np.int64), ("done", np.int64), ("value_scale", float), ("network_value", float)]
)


class Gumbel(NamedTuple):
    halving: Array  # (1,)
    noise: Array  # by child of the root, like the next
    visits: Array  # this move's alone, with the simulations that are still out
    noise_scale: float  # 0 considers the prior's favourites, and 1 a sample of the prior

    def plan(self, simulations: int, value_scale: float = VALUE_SCALE) -> None:
        self.halving["planned"], self.halving["value_scale"] = simulations, value_scale

    def follow(self, tree: Tree, origins: np.ndarray, ply: int) -> None:
        self.halving["done"] = _NOT_BEGUN


def new_gumbel(game: Game, noise_scale: float) -> Gumbel:
    by_child = np.zeros(game.most_legal_moves), np.zeros(game.most_legal_moves, np.int64)
    return Gumbel(np.zeros(1, _HALVING), *by_child, float(noise_scale))


@inline
def visits_due(done: int, simulations: int, width: int) -> int:
    """Return how many visits the child that is next has had, after `done` simulations."""
    rounds, visits = max(signed(np.ceil(np.log2(width))), 1), 0
    while width > 1:
        each = max(simulations // (rounds * width), 1)
        if done < each * width:
            break
        done, visits, width = done - each * width, visits + each, max(width // 2, 2)
    return visits + done // width


@inline
def _most_visits(gumbel: Gumbel, tree: Tree) -> int:
    most = 0
    for index in range(tree.child_count[ROOT]):
        most = max(most, gumbel.visits[index])
    return most


@inline
def _improved_logit(tree: Tree, child: int, unvisited_value: float, gain: float) -> float:
    value = tree.value[child] if tree.visits[child] else unvisited_value
    return np.log(tree.prior[child] + _LEAST_PRIOR) + gain * value


@inline
def _score_those_with(gumbel: Gumbel, tree: Tree, visits: int) -> float:
    """Put first the children that have had just this many visits; return the gain of values."""
    first = tree.first_child[ROOT]
    gain = gumbel.halving[0].value_scale * (_VISITS_AHEAD + _most_visits(gumbel, tree))
    for child in children(tree, ROOT):
        score = gumbel.noise[child - first] + _improved_logit(tree, child, 0.0, gain)
        tree.scores[child - first] = score - _OUT_OF_TURN * (gumbel.visits[child - first] != visits)
    return gain


def _restart(gumbel: Gumbel, ply: int) -> None:
    gumbel.halving[0].done = _NOT_BEGUN


def _arrive(gumbel: Gumbel, tree: Tree, depth: int, walk: Walk) -> float:
    if gumbel.halving[0].done == _NOT_BEGUN and tree.child_count[ROOT]:
        gumbel.halving[0].done = 0
        for index in range(tree.child_count[ROOT]):
            exponential = -np.log(max(fraction(walk.stream), 1e-10))
            gumbel.noise[index] = -gumbel.noise_scale * np.log(exponential)
            gumbel.visits[index] = 0
    return OPEN


def _adjust_scores(gumbel: Gumbel, tree: Tree, node: int) -> None:
    if node == ROOT:
        planned, done = gumbel.halving[0].planned, gumbel.halving[0].done
        width = min(max(planned // 2, 2), _MOST_DRAWN_MOVES, signed(tree.child_count[ROOT]))
        _score_those_with(gumbel, tree, visits_due(done, planned, width))


def _depart(gumbel: Gumbel, tree: Tree, depth: int) -> None:
    if depth:
        gumbel.visits[tree.path[1] - tree.first_child[ROOT]] += 1
        gumbel.halving[0].done += 1


def _backed_up(gumbel: Gumbel, tree: Tree, outcome: Outcome, rule: Rule) -> None:
    if outcome.depth == 0:
        gumbel.halving[0].network_value = outcome.value


def _conclude(gumbel: Gumbel, tree: Tree, policy: Array) -> None:
    """The policy is the improved one, in which an unvisited move is as good as the position."""
    gain = _score_those_with(gumbel, tree, _most_visits(gumbel, tree))
    weight, total, visits = _LEAST_PRIOR, 0.0, tree.visits[ROOT] - 1
    for child in children(tree, ROOT):
        if tree.visits[child]:
            weight += tree.prior[child]
            total += tree.prior[child] * tree.value[child]
    position_value = (gumbel.halving[0].network_value + visits * total / weight) / (1 + visits)
    for child in children(tree, ROOT):
        policy[child - tree.first_child[ROOT]] = _improved_logit(tree, child, position_value, gain)
    softmax(policy, tree.child_count[ROOT])


hook_up(Gumbel, _restart, _arrive, _adjust_scores, _depart, _backed_up, _conclude)
