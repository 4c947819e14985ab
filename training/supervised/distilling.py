"""Distils a network, or the moves of a dataset, into a playout table."""

import io
import time
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from mcts.compiled.jit import Array, kernel
from mcts.contract import verbs
from mcts.contract.game import Game, State
from mcts.support.errors import InputError
from mcts.support.memory import check_memory
from training.data import encoders
from training.data.dataset import StoredGames
from training.data.encoders import ILLEGAL
from training.models import metrics, model
from training.models.model import MODEL, TABLE_FILE, Model, features_of
from training.policies.g2g import DEFAULT_THRESHOLD
from training.policies.learned_players import G2GPlayer
from training.supervised import examples as data
from training.supervised import table_fitting
from training.supervised.recipe import Recipe
from training.support.progress import log

_USUAL_ROWS_BYTES = 300 * 2**20


@kernel
def _write_features(
    states: Array, lexicon: Array, policies: Array, moves: Array, listed: Array, features: Array
) -> None:
    for row in range(len(states)):
        count = 0
        for move in range(policies.shape[1]):
            moves[count] = move
            count += policies[row, move] >= 0
        verbs.write_move_features(states[row], lexicon, moves, count, listed)
        for index in range(count):
            for column in range(listed.shape[1]):
                features[row, moves[index], column] = listed[index, column]


def features_by_move(game: Game, states: np.ndarray, policies: np.ndarray) -> np.ndarray:
    """(states, moves, features of a move), for the moves that are not ILLEGAL in `policies`."""
    features = features_of(game)
    found = np.zeros((*policies.shape, features.of_a_move), np.uint16)
    moves = np.zeros(game.move_count + 1, np.int32)
    _write_features(states, features.lexicon, policies, moves, np.zeros_like(found[0]), found)
    return found


class Teacher:
    """A prior teaches its policy. A kill classifier teaches G2G's draw from its shortlist."""

    def __init__(self, game: Game, trained: Model) -> None:
        self.task = trained.card["task"]
        if self.task == "playout":
            raise InputError(f"'{trained.path}' is a table itself; give a network as the teacher")
        self._game, self._encoding = game, trained._encoding(game)
        self._network = trained._network(game, self.task)

    def outputs(self, states: np.ndarray) -> np.ndarray:
        assert self._encoding is not None
        return self._network(encoders.planes(self._game, self._encoding, states))

    def policies(self, states: np.ndarray, is_candidate: np.ndarray) -> np.ndarray:
        if self.task == "prior":
            logits = np.where(is_candidate, self.outputs(states)[:, :-1], -1e9)
            return np.exp(metrics.log_softmax(logits))
        shares = np.zeros(is_candidate.shape)
        player = G2GPlayer(self._game, self._network, self._encoding, DEFAULT_THRESHOLD, draws=True)
        for row, record in enumerate(states):
            moves = player.shortlist(State(self._game, record))
            shares[row, moves] = 1 / len(moves)
        return shares


def collect(
    datasets: Sequence[StoredGames],
    game: Game,
    teacher: Teacher | None,
    max_rows: int | None,
    seed: int,
) -> data.Examples:
    def encode(states: np.ndarray, rows: pa.Table) -> data.Examples:
        is_candidate = encoders.legal_masks(game, states, verbs.CANDIDATE)
        if teacher:
            shares = teacher.policies(states, is_candidate)
        else:
            shares = data.policy_targets(game, states, rows)
        policy = np.where(is_candidate | (shares > 0), shares, ILLEGAL).astype(np.float32)
        identity = data.identities(game, rows, with_move=False)
        return {
            "inputs": features_by_move(game, states, policy),
            "policy": policy,
            "identity": identity,
        }

    row_bytes = game.move_count * (4 + 2 * features_of(game).of_a_move)
    max_rows = max_rows or _USUAL_ROWS_BYTES // row_bytes
    rows = min(max_rows, sum(map(len, datasets)))
    check_memory(2 * rows * row_bytes, f"{rows:,} rows", "lower --max-rows")
    return data.gather(data.ANY_ROW if teacher else "prior", datasets, game, encode, max_rows, seed)


def score(
    weights: np.ndarray, examples: data.Examples, is_unseen: np.ndarray | None = None
) -> dict[str, Any]:
    """Agreement with whatever gave the examples their policies."""
    logits, policy = weights[examples["inputs"]].sum(axis=2), examples["policy"]
    unseen = (
        None if is_unseen is None else metrics.policy_metrics(policy[is_unseen], logits[is_unseen])
    )
    return {**metrics.policy_metrics(policy, logits), "unseen": unseen}


def _valued_positions(
    datasets: Sequence[StoredGames], game: Game, teacher: Teacher, count: int, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """From the training games, shuffled."""

    def encode(states: np.ndarray, rows: pa.Table) -> data.Examples:
        whole = states.view(np.uint8).reshape(len(states), -1)  # joining records would repack them
        return {"state": whole, "value": np.tanh(teacher.outputs(states)[:, -1])}

    found = data.gather(data.ANY_ROW, datasets, game, encode, count, seed)
    rows = np.random.default_rng(seed).permutation(np.flatnonzero(~data.held_out_rows(found)))
    return found["state"][rows].view(game.dtype).ravel(), found["value"][rows]


def train(
    game: Game,
    datasets: Sequence[StoredGames],
    recipe: Recipe,
    folder: Path,
    *,
    teacher: Model | None,
    balance: int,
    initial: Model | None,
    max_rows: int | None,
    overwrite: bool,
    command: str,
) -> None:
    features, began = features_of(game), time.perf_counter()
    source = Teacher(game, teacher) if teacher else None
    if balance and not (source and source.task == "prior"):
        raise InputError("--balance needs values to aim at; give a prior as --teacher")
    weights = initial._weights(game) if initial else np.zeros(features.count, np.float32)
    job = {**asdict(recipe), "data": [dataset._fingerprint for dataset in datasets]}
    job |= {"rules": game.rules, "max_rows": max_rows, "balance": balance}
    job |= {"teacher": teacher and teacher._fingerprint, "init": initial and initial._fingerprint}
    with MODEL.claim(folder, job, overwrite, keep_old=True) as is_done:
        if is_done:
            log.info(f"'{folder}' already holds this model.")
            return
        training, held_out, is_unseen = data.split(
            collect(datasets, game, source, max_rows, recipe.seed)
        )
        losses, errors = table_fitting.fit_policy(features, recipe, training, weights), None
        if source and balance:
            valued = _valued_positions(datasets, game, source, balance, recipe.seed)
            weights, errors = table_fitting.balance(game, features, weights, *valued, recipe.seed)
        stored = io.BytesIO()
        np.savez_compressed(stored, weights=weights)
        model.save(
            *(folder, job, {TABLE_FILE: stored.getvalue()}),
            **recipe.card(game, command),
            any_size=True,
            encoding={"features": features.name, "shape": [features.count]},
            teacher=teacher and {"name": teacher.path.name, "command": teacher.card["command"]},
            data=[
                *(initial.card["data"] if initial else []),
                *map(StoredGames._citation, datasets),
            ],
            training_rows=len(training["inputs"]),
            losses=losses,
            balancing_errors=errors,
            metrics=score(weights, held_out, is_unseen),
            seconds=round(time.perf_counter() - began, 1),
        )
