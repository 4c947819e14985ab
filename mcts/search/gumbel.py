"""Gumbel search at the root (Danihelka et al., 2022), which improves a policy on few simulations.

Some moves are drawn from the prior without replacement, by adding Gumbel noise to their logits.
They share the simulations in rounds, and the worse half drops out after each. `noise` has one
number for each child of the root.
"""

import numpy as np

from mcts.compiled.jit import Array, inline, signed
from mcts.search.tree import ROOT, Tree, children

# The logits that a difference of 1 in value is worth are `scale * (_VISITS_AHEAD + the most
# visits)`. Values are not rescaled to their range: that would blow noise up where all are alike.
_VISITS_AHEAD = 50.0
_LEAST_PRIOR = 1e-30


@inline
def visits_due(done: int, simulations: int, width: int) -> int:
    """How many visits the child that is next has had, after `done` simulations."""
    rounds, visits = max(signed(np.ceil(np.log2(width))), 1), 0
    while True:
        each = max(simulations // (rounds * width), 1)
        if done < each * width:
            return visits + done // width
        done, visits, width = done - each * width, visits + each, max(width // 2, 2)


@inline
def most_visits(tree: Tree) -> int:
    most = 0
    for child in children(tree, ROOT):
        most = max(most, signed(tree.visits[child]))
    return most


@inline
def _improved_logit(tree: Tree, child: int, unvisited_value: float, gain: float) -> float:
    value = tree.value[child] if tree.visits[child] else unvisited_value
    return np.log(tree.prior[child] + _LEAST_PRIOR) + gain * value


@inline
def best_with(tree: Tree, visits: int, noise: Array, scale: float) -> int:
    """The best child among those that have had just this many visits."""
    first, gain = tree.first_child[ROOT], scale * (_VISITS_AHEAD + most_visits(tree))
    best, best_score = signed(first), -1e30
    for child in children(tree, ROOT):
        if tree.visits[child] == visits:
            score = noise[child - first] + _improved_logit(tree, child, 0.0, gain)
            if score > best_score:
                best, best_score = signed(child), score
    return best


@inline
def write_improved_policy(tree: Tree, network_value: float, policy: Array, scale: float) -> None:
    """One share for each child. An unvisited one is taken to be as good as the position."""
    first, gain = tree.first_child[ROOT], scale * (_VISITS_AHEAD + most_visits(tree))
    weight, total, visits = _LEAST_PRIOR, 0.0, tree.visits[ROOT] - 1
    for child in children(tree, ROOT):
        if tree.visits[child]:
            weight += tree.prior[child]
            total += tree.prior[child] * tree.value[child]
    position_value = (network_value + visits * total / weight) / (1 + visits)
    top, total = -1e30, 0.0
    for child in children(tree, ROOT):
        policy[child - first] = _improved_logit(tree, child, position_value, gain)
        top = max(top, policy[child - first])
    for index in range(tree.child_count[ROOT]):
        policy[index] = np.exp(policy[index] - top)
        total += policy[index]
    for index in range(tree.child_count[ROOT]):
        policy[index] /= total
