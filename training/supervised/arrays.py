"""A dataset as the inputs and targets of a user's own model."""

from typing import Any, NamedTuple

import numpy as np

from mcts.compiled.randomness import MAX_SEED
from mcts.contract.game import Game
from mcts.support.errors import check_choice, check_whole
from training.data.dataset import StoredGames
from training.models.own_inputs import encoding_for, spatial_shape, turns
from training.supervised import examples as data


class Arrays(NamedTuple):
    x_train: np.ndarray
    y_train: Any  # kills: the classes; prior: (policies, values)
    x_test: np.ndarray
    y_test: Any


class Rows(NamedTuple):
    """One side of the split."""

    inputs: np.ndarray  # (rows, cells, channels)
    targets: np.ndarray  # a class or a value for each row
    policies: np.ndarray | None


def _rows(examples: data.Examples) -> Rows:
    if "policy" not in examples:
        return Rows(examples["inputs"], examples["label"].astype(np.int32), None)
    policies = np.maximum(examples["policy"], 0).astype(np.float32)
    policies /= policies.sum(axis=1, keepdims=True)
    return Rows(examples["inputs"], np.nan_to_num(examples["value"]), policies)


def split_rows(
    dataset: StoredGames, game: Game, task: str, max_rows: int | None, seed: int
) -> tuple[Rows, Rows]:
    """The training side and the held-out side: the same as in `train`."""
    check_choice("task", task, ("kills", "prior"))
    check_whole("seed", seed, 0, MAX_SEED)
    if max_rows is not None:
        check_whole("max_rows", max_rows, 100, 10**9)
    examples = data.collect(task, [dataset], game, encoding_for(game, task), max_rows, seed)
    training, held_out, _ = data.split(examples)
    return _rows(training), _rows(held_out)


def _under_every_symmetry(game: Game, task: str, rows: Rows) -> Rows:
    cells, moves = turns(game, task)
    policies = rows.policies
    return Rows(
        np.concatenate([rows.inputs[:, order] for order in cells]),
        np.tile(rows.targets, len(cells)),
        None if policies is None else np.concatenate([policies[:, order] for order in moves]),
    )


def to_arrays(
    game: Game, task: str, sides: tuple[Rows, Rows], flat: bool, symmetries: bool
) -> Arrays:
    training, held_out = sides
    if symmetries:
        training = _under_every_symmetry(game, task, training)
    shape = (-1,) if flat else spatial_shape(game, task)
    arrays: list[Any] = []
    for inputs, targets, policies in (training, held_out):
        arrays.append(inputs.reshape(len(inputs), *shape))
        arrays.append(targets if policies is None else (policies, targets))
    return Arrays(*arrays)
