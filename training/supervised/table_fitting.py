"""Fits the weights of a playout table to a policy."""

from typing import NamedTuple

import numpy as np

from mcts.compiled.jit import Array, inline, kernel
from mcts.contract.features import ABSENT, Features, logit_of
from training.fitting.recipe import Recipe
from training.models.tasks import Examples
from training.support.progress import progress

_ROWS_IN_A_SLICE = 10_000


class Fit(NamedTuple):
    weights: Array
    ceilings: Array
    squares: Array  # AdaGrad's sums, by feature: common ones take ever smaller steps
    chances: Array  # working space, by move


@inline
def exponentiate(chances: Array, count: int) -> float:
    """Turn logits into weights, and return their sum."""
    top, total = -1e30, 0.0
    for index in range(count):
        top = max(top, chances[index])
    for index in range(count):
        chances[index] = np.exp(chances[index] - top)
        total += chances[index]
    return total


@kernel
def _descend(fit: Fit, features: Array, policies: Array, rows: Array, rate: float) -> float:
    """One step down the cross-entropy for each of `rows`. Return its sum."""
    loss = 0.0
    for row in rows:
        policy = policies[row]
        for move in range(len(policy)):
            is_legal = policy[move] >= 0
            fit.chances[move] = logit_of(fit.weights, features[row, move]) if is_legal else -1e4
        total = exponentiate(fit.chances, len(policy))
        for move in range(len(policy)):
            if policy[move] >= 0:
                chance = fit.chances[move] / total
                loss -= policy[move] * np.log(chance + 1e-30)
                for feature in features[row, move]:
                    fit.squares[feature] += (policy[move] - chance) ** 2
                    step = rate * (policy[move] - chance) / np.sqrt(fit.squares[feature])
                    fit.weights[feature] = min(fit.weights[feature] + step, fit.ceilings[feature])
        fit.weights[ABSENT] = 0
    return loss


def fit_policy(
    features: Features, recipe: Recipe, examples: Examples, weights: np.ndarray
) -> list[float]:
    """Change `weights` in place, and return each epoch's loss."""
    policies, generator = examples["policy"], np.random.default_rng(recipe.seed)
    count, moves = policies.shape
    fit = Fit(weights, features.ceilings, np.ones(len(weights), np.float32), np.zeros(moves))
    losses = []
    with progress("training rows", count * recipe.epochs) as advance:
        for epoch in range(recipe.epochs):
            rate, loss = recipe.learning_rate * (1 - epoch / recipe.epochs), 0.0
            for rows in np.array_split(generator.permutation(count), -(-count // _ROWS_IN_A_SLICE)):
                loss += _descend(fit, examples["inputs"], policies, rows, rate)
                advance(len(rows))
            losses.append(float(loss / count) if np.isfinite(weights).all() else np.nan)
            recipe.check_loss(epoch, losses[-1])
    return losses
