"""MCTS-Solver (Winands, Bjornsson and Saito, 2008): results that are proven travel up the tree.

A position is won if one move is proven to win, and else is proven once all its moves are. A proof
is the result for the node's mover, shrunk a little for every ply to the end. So the quickest win
ranks first, and a proven winner cannot go in circles.
"""

from typing import NamedTuple

import numpy as np

from mcts.compiled.jit import Array, inline
from mcts.contract import verbs
from mcts.search.hooks import OPEN, Outcome, Rule, Walk, hook_up
from mcts.search.tree import ROOT, Tree, children

_A_PLY_LATER = 0.999
_CERTAIN = np.float32(1e8)  # outweighs any score but that of an untried move


class Proofs(NamedTuple):
    proofs: Array  # by node, or OPEN

    def follow(self, tree: Tree, origins: np.ndarray, ply: int) -> None:
        """The root is proven again from its children, which name the move."""
        self.proofs[: len(origins)] = self.proofs[origins]
        self.proofs[ROOT] = OPEN


def new_proofs(capacity: int) -> Proofs:
    return Proofs(np.empty(capacity, np.float32))


def _restart(solver: Proofs, ply: int) -> None:
    solver.proofs[ROOT] = OPEN


def _arrive(solver: Proofs, tree: Tree, depth: int, walk: Walk) -> float:
    node = tree.path[depth]
    sign = 1.0 if tree.mover[node] == verbs.to_move(walk.state) else -1.0
    if not tree.child_count[node] and verbs.is_over(walk.state):
        solver.proofs[node] = sign * verbs.result(walk.state)
    if depth == 0 or solver.proofs[node] == OPEN:
        return OPEN
    return sign * np.sign(solver.proofs[node])


@inline
def _adjust_scores(solver: Proofs, tree: Tree, node: int) -> None:
    first = tree.first_child[node]
    for child in children(tree, node):
        proof = solver.proofs[child]
        if proof != OPEN and proof != 0:
            tree.scores[child - first] = _CERTAIN * proof


def _expanded(solver: Proofs, tree: Tree, depth: int) -> None:
    for child in children(tree, tree.path[depth]):
        solver.proofs[child] = OPEN


def _backed_up(solver: Proofs, tree: Tree, outcome: Outcome, rule: Rule) -> None:
    proofs = solver.proofs
    for level in range(outcome.depth, -1, -1):
        node = tree.path[level]
        if level < outcome.depth:
            best, is_open = -1.0, False
            for child in children(tree, node):
                is_open |= proofs[child] == OPEN
                best = best if proofs[child] == OPEN else max(best, proofs[child])
            if best > 0 or not is_open:
                sign = 1.0 if tree.mover[node] == tree.mover[tree.path[level + 1]] else -1.0
                proofs[node] = sign * best * _A_PLY_LATER
        if proofs[node] == OPEN:
            return
        tree.value[node] = np.sign(proofs[node])


def _conclude(solver: Proofs, tree: Tree, policy: Array) -> None:
    _adjust_scores(solver, tree, ROOT)


hook_up(Proofs, _restart, _arrive, _adjust_scores, _expanded, _backed_up, _conclude)
