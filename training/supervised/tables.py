"""Fits the weights of a playout table to a policy: the data's, or a teacher's."""

import io
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, cast

import numpy as np

from mcts.compiled.jit import Array, inline, kernel
from mcts.contract.features import ABSENT, logit_of
from mcts.contract.game import Game
from mcts.support.errors import InputError, check_number
from training.data import encoders
from training.data.dataset import StoredGames
from training.fitting.recipe import Fitted, Recipe, TrainingRows
from training.models.architectures.architecture import Table
from training.models.own_model import OwnModel
from training.models.runtimes import Network
from training.models.runtimes.table import TableLookup, TableNetwork
from training.models.stored_model import StoredModel
from training.models.tasks import Kills, PlayoutTable, Task
from training.models.tasks.task import log_softmax
from training.policies.g2g import shortlists
from training.supervised.settings import TrainSettings
from training.supervised.trainer import Teaching, Training
from training.support.progress import progress

DEFENDING_ROWS = 10_000  # by default: for each, the classifier is asked about every move's replies
_ROWS_IN_A_SLICE = 10_000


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


def _fit(recipe: Recipe, training: TrainingRows, initial: StoredModel | None) -> Fitted:
    assert isinstance(recipe.task, PlayoutTable)
    features, generator = recipe.task.features, np.random.default_rng(recipe.seed)
    weights = np.zeros(features.count, np.float32)
    if initial:
        weights = cast(TableNetwork, initial.network()).weights
    squares, losses = np.ones(len(weights), np.float32), []
    with progress("training rows", training.rows * recipe.epochs) as advance:
        for epoch in range(recipe.epochs):
            rate, loss = recipe.learning_rate * (1 - epoch / recipe.epochs), 0.0
            for examples in (
                each for block in training.blocks(generator) for each in block.values()
            ):
                count, moves = examples["policy"].shape
                fit = Fit(weights, features.ceilings, squares, np.zeros(moves))
                for rows in np.array_split(
                    generator.permutation(count), -(-count // _ROWS_IN_A_SLICE)
                ):
                    loss += _descend(fit, examples["inputs"], examples["policy"], rows, rate)
                    advance(len(rows))
            losses.append(loss / training.rows if np.isfinite(weights).all() else np.nan)
            recipe.check_loss(epoch, losses[-1])
    np.savez_compressed(stored := io.BytesIO(), weights=weights)
    return Fitted({TableLookup.file: stored.getvalue()}, losses)


def _g2g_shares(
    task: Task, network: Network, defends: bool, states: np.ndarray, is_candidate: np.ndarray
) -> np.ndarray:
    """Return G2G's draw from its shortlist."""
    shares = np.zeros(is_candidate.shape)
    for row, moves in enumerate(shortlists(task, network, states, defends=defends)):
        shares[row, moves] = 1 / len(moves)
    return shares


def _prior_shares(
    task: Task, network: Network, states: np.ndarray, is_candidate: np.ndarray
) -> np.ndarray:
    assert task.encoding is not None
    logits = network(encoders.planes(task.game, task.encoding, states))[:, :-1]
    return np.exp(log_softmax(np.where(is_candidate, logits, -1e9)))


def table_training(
    boards: Sequence[Game],
    data: StoredGames | None,
    settings: TrainSettings,
    initial: StoredModel | None,
    teaching: Teaching | None,
    teacher: StoredModel | OwnModel | None,
) -> Training:
    """Return the training of a table: on all the boards, or with a teacher on the first."""
    tasks, defends = (
        list(map(PlayoutTable, boards[:1] if teacher else boards)),
        bool(settings.defend),
    )
    if teacher and isinstance(teacher.task, Kills):
        tasks[0].teacher = partial(_g2g_shares, teacher.task, teacher.network(), defends)
    elif defends:
        raise InputError("`defend` is a rule of G2G; give a kill classifier as `teacher`")
    elif teacher:
        tasks[0].teacher = partial(_prior_shares, teacher.task, teacher.network())
    asked = settings.given("epochs", "learning_rate", "seed")
    recipe = Recipe.checked(tasks[0], Table(()), "numba", **asked)
    check_number("`learning_rate`", recipe.learning_rate, 1e-7, 100)
    rows = settings.max_rows or (DEFENDING_ROWS if defends else None)
    return Training(
        recipe, _fit, tasks, data, initial, teaching, rows, {"defend": True} if defends else {}
    )
