"""Reads a tree: which moves it likes, and the play that it expects."""

from typing import NamedTuple

import numpy as np

from mcts.compiled.randomness import Stream, draw_fraction
from mcts.search.decision import Candidate, Decision
from mcts.search.hooks import OPEN
from mcts.search.root import sample_by_visits
from mcts.search.tree import ROOT, Tree

_BOUND_WIDTH, _LEAST_VISIT_SHARE = 0.5, 0.15


def block_of(tree: Tree, node: int) -> slice:
    count = int(tree.child_count[node])
    first = int(tree.first_child[node]) if count else 0
    return slice(first, first + count)


def lower_confidence_bounds(tree: Tree, exploration: float) -> np.ndarray:
    """Score the root's children by the least that each is likely to be worth.

    A move that has just turned out better than the favourite has not had time to overtake it in
    visits. Those with few visits come last, in the order of their visits. The exploration constant
    stands in for the spread of the values, which it was chosen to suit.
    """
    block = block_of(tree, ROOT)
    visits = np.maximum(tree.visits[block], 1)
    bounds = tree.value[block] - _BOUND_WIDTH * exploration / np.sqrt(visits)
    is_known = tree.visits[block] >= _LEAST_VISIT_SHARE * visits.max(initial=1)
    return np.where(is_known, bounds, visits - 2.0**32)


class Reader(NamedTuple):
    tree: Tree
    proofs: np.ndarray | None = None
    trusts_visits: bool = True  # or else they say only where there was most to explore
    root_scores: np.ndarray | None = None  # a variant's own ranking of the root's children

    def _certainties(self, nodes: slice | np.ndarray) -> np.ndarray:
        """Above 0 for a proven win, and below for a proven loss."""
        if self.proofs is None:
            return np.zeros_like(self.tree.value[nodes])
        return np.where(self.proofs[nodes] == OPEN, 0, self.proofs[nodes])

    def ranked(self, node: int) -> np.ndarray:
        """The visited children: by what is proven, then by visits, and then by value."""
        block = block_of(self.tree, node)
        visits = self.tree.visits[block]
        keys = [-self.tree.value[block], -visits][:: 1 if self.trusts_visits else -1]
        if self.proofs is not None or not self.trusts_visits:
            keys += [-self._certainties(block), visits == 0]
        if node == ROOT and self.root_scores is not None:
            keys += [-self.root_scores[: len(visits)], visits == 0]
        return block.start + np.lexsort(keys)[: np.count_nonzero(visits)]

    def _line(self, node: int) -> tuple[int, ...]:
        line = [int(self.tree.move[node])]
        while len(ranked := self.ranked(node)):
            node = int(ranked[0])
            line.append(int(self.tree.move[node]))
        return tuple(line)

    def decision(self, lines: int, temperature: float, stream: Stream) -> Decision:
        """The move to play, with the main line of the first `lines` candidates."""
        tree, ranked = self.tree, self.ranked(ROOT)
        fields = (tree.move, tree.visits, tree.value, tree.prior)
        candidates = list(map(Candidate, *(field[ranked].tolist() for field in fields)))
        for place, node in enumerate(ranked[:lines]):
            candidates[place] = candidates[place]._replace(line=self._line(int(node)))
        chosen = 0
        if temperature:
            certainties = self._certainties(ranked)
            visits = tree.visits[ranked] * (certainties == certainties[0])
            chosen = draw_by_visits(visits, temperature, stream)
        return Decision(candidates[chosen].move, candidates[0].value, candidates)


def draw_by_visits(visits: np.ndarray, temperature: float, stream: Stream) -> int:
    return sample_by_visits(visits.astype(np.int32), temperature, draw_fraction(stream))
