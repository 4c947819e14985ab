"""Selection: which child a simulation goes down next."""

import numpy as np

from mcts.compiled.jit import inline, unsigned
from mcts.search.hooks import Rule, Variants, adjust_scores
from mcts.search.tree import Tree, children

_ZERO, _ONE = np.float32(0), np.float32(1)  # bare literals would widen the loops to float64
_UNTRIED = np.float32(1e9)


@inline
def _blended_value(tree: Tree, child: int, bias: np.float32) -> np.float32:
    """RAVE's value at first, the real one later: Gelly and Silver's minimum-error schedule."""
    visits, rave_visits = np.float32(tree.visits[child]), tree.rave_visits[child]
    share = rave_visits / (rave_visits + visits + rave_visits * visits * bias)
    return tree.value[child] + share * (tree.rave_value[child] - tree.value[child])


@inline
def _score_by_ucb1(tree: Tree, node: int, rule: Rule) -> None:
    first = tree.first_child[node]
    width = np.float32(rule.exploration * np.sqrt(np.log(tree.visits[node] + 1.0)))
    if rule.rave_equivalence:
        # RAVE has an opinion of untried moves, so they need not all be tried.
        bias = np.float32(1 / rule.rave_equivalence)
        for child in children(tree, node):
            bonus = width / np.sqrt(np.float32(tree.visits[child]) + _ONE)
            tree.scores[child - first] = _blended_value(tree, child, bias) + bonus
    else:
        for child in children(tree, node):
            visits = np.float32(tree.visits[child])
            score = tree.value[child] + width / np.sqrt(max(visits, _ONE))
            tree.scores[child - first] = score if visits > _ZERO else _UNTRIED


@inline
def _score_by_puct(tree: Tree, node: int, rule: Rule, node_value: np.float32) -> None:
    first = tree.first_child[node]
    width = np.float32(rule.exploration * np.sqrt(max(tree.visits[node], 1)))
    if rule.rave_equivalence:
        bias = np.float32(1 / rule.rave_equivalence)
        for child in children(tree, node):
            bonus = width * tree.prior[child] / (np.float32(tree.visits[child]) + _ONE)
            tree.scores[child - first] = _blended_value(tree, child, bias) + bonus
    else:
        untried_value = node_value - np.float32(rule.fpu_reduction)
        for child in children(tree, node):
            visits, mean = np.float32(tree.visits[child]), tree.value[child]
            bonus = width * tree.prior[child] / (visits + _ONE)
            tree.scores[child - first] = (mean if visits > _ZERO else untried_value) + bonus


@inline
def _rank(score: np.float32) -> np.int32:
    """An integer in the same order. LLVM vectorises the maximum of those, but not of floats."""
    bits = np.float32(score).view(np.int32)
    return np.int32(bits ^ (bits >> 31 & 0x7FFFFFFF))


@inline
def select_child(tree: Tree, node: int, player: int, rule: Rule, variants: Variants) -> int:
    """The best-scoring child of `node`, where `player` is to move; the first of equals."""
    if rule.uses_priors:
        value = tree.value[node]
        _score_by_puct(tree, node, rule, value if tree.mover[node] == player else -value)
    else:
        _score_by_ucb1(tree, node, rule)
    adjust_scores(variants, tree, node)
    # Finding the best score and then its place is two plain loops; together they would be a
    # chain of branches that the processor cannot predict.
    count, best = unsigned(tree.child_count[node]), np.int32(-(2**31))
    for index in range(count):
        best = max(best, _rank(tree.scores[index]))
    place = np.uint32(tree.child_count[node] - 1)
    for index in range(count):
        is_best = _rank(tree.scores[index]) == best
        place = min(place, np.uint32(index) if is_best else np.uint32(1 << 30))
    return tree.first_child[node] + place
