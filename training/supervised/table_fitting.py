"""Fits the weights of a playout table: to a policy, and then perhaps to values."""

from typing import NamedTuple

import numpy as np

from mcts.compiled.jit import Array, Record, inline, kernel, signed
from mcts.compiled.randomness import Stream, fraction, new_stream
from mcts.contract import verbs
from mcts.contract.features import ABSENT, Features, Table, logit_of, write_logits
from mcts.contract.game import Game
from mcts.support import interrupts
from training.supervised.examples import Examples
from training.supervised.recipe import Recipe
from training.support.progress import progress

_ROWS_IN_A_SLICE = 10_000
_BALANCING_PLAYOUTS, _BALANCING_RATE = 32, 0.3


class Fit(NamedTuple):
    weights: Array
    ceilings: Array
    squares: Array  # AdaGrad's sums, by feature: common ones take ever smaller steps
    chances: Array  # working space, by move


@inline
def _exponentiate(chances: Array, count: int) -> float:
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
        total = _exponentiate(fit.chances, len(policy))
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
            losses.append(loss / count if np.isfinite(weights).all() else np.nan)
            recipe.check_loss(epoch, losses[-1])
    return losses


@inline
def _traced_playout(
    table: Table, state: Record, stream: Stream, moves: Array, chances: Array, trace: Array
) -> float:
    """A playout by the table, the slow and plain way. `trace` gets its log-odds' gradient."""
    player = verbs.to_move(state)
    for feature in range(len(trace)):
        trace[feature] = 0
    while not verbs.is_over(state):
        count = verbs.casual_moves(state, moves)
        write_logits(table, state, moves, count)
        for index in range(count):
            chances[index] = table.logits[moves[index]]
        total = _exponentiate(chances, count)
        ticket, chosen = total * fraction(stream), 0
        while chosen < count - 1 and ticket >= chances[chosen]:
            ticket -= chances[chosen]
            chosen += 1
        for index in range(count):
            for feature in table.features[index]:
                trace[feature] += (index == chosen) - chances[index] / total
        verbs.play(state, signed(moves[chosen]))
    return verbs.value_for(state, player)


@kernel
def _balance(
    table: Table,
    fit: Fit,
    start: Record,
    state: Record,
    wanted: float,
    stream: Stream,
    moves: Array,
    traces: Array,
) -> float:
    """The error and the gradient come from separate playouts, or their product would be biased."""
    trace, gradient, mean = traces[0], traces[1], 0.0
    for feature in range(len(gradient)):
        gradient[feature] = 0
    for playout in range(2 * _BALANCING_PLAYOUTS):
        verbs.copy_state(state, start)
        value = _traced_playout(table, state, stream, moves, fit.chances, trace)
        if playout < _BALANCING_PLAYOUTS:
            mean += value / _BALANCING_PLAYOUTS
        else:
            for feature in range(len(gradient)):
                gradient[feature] += (value - mean) * trace[feature] / _BALANCING_PLAYOUTS
    for feature in range(ABSENT + 1, len(gradient)):
        step = _BALANCING_RATE * (wanted - mean) * gradient[feature]
        table.weights[feature] = min(table.weights[feature] + step, fit.ceilings[feature])
    return wanted - mean


def balance(
    game: Game,
    features: Features,
    weights: np.ndarray,
    states: np.ndarray,
    values: np.ndarray,
    seed: int,
) -> tuple[np.ndarray, list[float]]:
    """Simulation balancing (Silver and Tesauro, 2009): make the playouts' mean result each value.

    Return the new weights, and the mean squared error in the first and second half of the way.
    """
    table, stream = features.table(weights, game.move_count), new_stream(seed)
    fit = Fit(table.weights, features.ceilings, np.ones(0, np.float32), np.zeros(game.move_count))
    state, moves, traces = game.initial_record(), game.scratch().moves, np.zeros((2, len(weights)))
    errors = []
    with progress("balancing", len(states)) as advance:
        for start, wanted in zip(states, values.tolist(), strict=True):
            interrupts.check()
            errors.append(_balance(table, fit, start, state, wanted, stream, moves, traces))
            advance(1)
    return table.weights, [float(np.mean(half**2)) for half in np.array_split(np.array(errors), 2)]
