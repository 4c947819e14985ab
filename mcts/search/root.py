"""What happens only at the root: Dirichlet noise before a search, and the choice of move after."""

import numpy as np

from mcts.compiled.jit import Array, inline, kernel
from mcts.contract.game import Game
from mcts.search import hooks
from mcts.search.hooks import Variants
from mcts.search.tree import ROOT, Tree, children

_DIRICHLET_TOTAL = 10.0  # spread over the typical number of moves, as in AlphaZero


def draw_noise(game: Game, generator: np.random.Generator, rows: int, moves: int) -> np.ndarray:
    """Return Dirichlet noise for the roots of `rows` searches, each with up to so many `moves`."""
    return generator.dirichlet(np.full(moves, _DIRICHLET_TOTAL / game.typical_legal_moves), rows)


@kernel
def add_noise(tree: Tree, noise: Array, share: float) -> None:
    """Mix noise into the root's priors. Any part of a Dirichlet draw, rescaled, is one too."""
    first, total = tree.first_child[ROOT], 1e-300
    for child in children(tree, ROOT):
        total += noise[child - first]
    for child in children(tree, ROOT):
        tree.prior[child] += share * (noise[child - first] / total - tree.prior[child])


@inline
def conclude(variants: Variants, tree: Tree, policy: Array) -> None:
    """Rank the root's children in `tree.scores`, and write the search's `policy` over them."""
    first = tree.first_child[ROOT]
    for child in children(tree, ROOT):
        tree.scores[child - first] = tree.visits[child]
        policy[child - first] = tree.visits[child] / (tree.visits[ROOT] - 1)
    hooks.conclude(variants, tree, policy)


@kernel
def rank_moves(variants: Variants, tree: Tree, policy: Array) -> None:
    conclude(variants, tree, policy)


@kernel
def sample_by_visits(visits: Array, temperature: float, fraction: float) -> int:
    """Return an index, drawn by `visits ** (1 / temperature)` with a uniform `fraction`."""
    most, total, last = 1, 0.0, 0
    for count in visits:
        most = max(most, count)
    for count in visits:
        total += (count / most) ** (1 / temperature)
    left = fraction * total
    for index in range(len(visits)):
        if visits[index] and left >= 0:
            last, left = index, left - (visits[index] / most) ** (1 / temperature)
    return last
