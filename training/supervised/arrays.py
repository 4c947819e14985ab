"""A dataset as the inputs and targets of a user's own model: NumPy arrays, or `tf.data`."""

import math
from typing import Any, NamedTuple

import numpy as np

from mcts.compiled.randomness import MAX_SEED
from mcts.support.errors import InputError, check_choice, check_whole
from training.data.dataset import StoredGames
from training.data.game_keys import HELD_OUT_SHARE, held_out_keys
from training.models.tasks import TASKS, Examples
from training.supervised import examples as data
from training.supervised import splitting
from training.support.frameworks import load_keras


class _TwoSides(NamedTuple):
    x_train: np.ndarray
    y_train: Any  # kills: the classes; prior: (policies, values)
    x_test: np.ndarray
    y_test: Any


class _ThreeSides(NamedTuple):
    x_train: np.ndarray
    y_train: Any
    x_validation: np.ndarray
    y_validation: Any
    x_test: np.ndarray
    y_test: Any


class Arrays(_TwoSides):
    unseen: np.ndarray  # for each test row, whether no training row is the same in any orientation


class ArraysWithValidation(_ThreeSides):
    unseen: np.ndarray


def _pair(inputs: Any, *targets: Any) -> tuple[Any, Any]:
    return inputs, targets if len(targets) > 1 else targets[0]


class Sides:
    """The training side and the held-out side: the same as in `train`."""

    def __init__(
        self, dataset: StoredGames, task: str, flat: bool, max_rows: int | None, seed: int
    ) -> None:
        check_choice("task", task, (name for name, kind in TASKS.items() if kind.is_network))
        self._seed = check_whole("seed", seed, 0, MAX_SEED)
        if max_rows is not None:
            check_whole("max_rows", max_rows, 100, 10**9)
        self._task = bound = TASKS[task].for_network(dataset._game(stepwise=True))
        self._shape = (-1, math.prod(bound.input_shape)) if flat else (-1, *bound.spatial_shape)
        split = splitting.for_training(bound.game, [dataset])
        sides = data.collect(bound, [dataset], split, max_rows, seed)
        self._training, self._held_out = map(bound.for_users, sides)
        self._dataset, self._max_rows = dataset, max_rows

    def _arrays(self, examples: Examples, turned: bool) -> tuple[Any, Any]:
        task, symmetries = self._task, self._task.game.symmetries()[: None if turned else 1]
        versions = (task.augmented(examples, task.heads, symmetry) for symmetry in symmetries)
        inputs, *targets = map(np.concatenate, zip(*versions, strict=True))
        return _pair(inputs.reshape(self._shape), *targets)

    def to_numpy(self, symmetries: bool) -> Arrays:
        arrays = Arrays(
            *self._arrays(self._training, symmetries), *self._arrays(self._held_out, False)
        )
        arrays.unseen = data.unseen_rows(self._training, self._held_out)
        return arrays

    def with_validation(self, share: float, symmetries: bool) -> ArraysWithValidation:
        """Validation gets the games whose keys follow the held-out ones, scored as those are."""
        task, datasets = self._task, [self._dataset]
        if len(keys := np.unique(self._training["game_key"])) < 2:
            raise InputError("a validation split needs at least 3 different games; add games")
        chosen = held_out_keys(keys, share=HELD_OUT_SHARE + share)
        is_chosen = np.isin(self._training["game_key"], chosen)
        training, validation = (data.subset(self._training, m) for m in (~is_chosen, is_chosen))
        if data.kept_share(self._dataset) < 1:
            moves = len(chosen) * task.game.typical_plies
            share = min(share * data.rows_to_use(task, self._max_rows) / moves, 1)
            split = splitting.Split(keys, chosen, moves)
            parts = data.stream(task, datasets, split, True, share, self._seed, task.examples)
            validation = task.for_users(data.joined(parts) or data.subset(training, slice(0)))
        arrays = ArraysWithValidation(
            *self._arrays(training, symmetries),
            *self._arrays(validation, False),
            *self._arrays(self._held_out, False),
        )
        arrays.unseen = data.unseen_rows(training, self._held_out)
        return arrays

    def _pipeline(self, examples: Examples, size: int, is_shuffled: bool, turned: bool) -> Any:
        load_keras()  # so that TensorFlow loads quietly
        import tensorflow as tf

        task, symmetries = self._task, self._task.game.symmetries()[: None if turned else 1]
        orders = {"inputs": task.input_order, **{head.name: head.order for head in task.heads}}
        columns = [
            (
                tf.constant(examples[name]),
                order and tf.constant(np.array([*map(order, symmetries)])),
            )
            for name, order in orders.items()
        ]

        def batch(rows: Any, draw: Any) -> tuple[Any, Any]:
            turn, drawn = draw % len(symmetries), [(tf.gather(c, rows), o) for c, o in columns]
            inputs, *targets = (c if o is None else tf.gather(c, o[turn], axis=1) for c, o in drawn)
            return _pair(tf.cast(tf.reshape(inputs, self._shape), "float32"), *targets)

        # Not tf.data's own shuffle, whose order also depends on TensorFlow's global seed.
        count, generator = len(examples["inputs"]), tf.random.Generator.from_seed(self._seed)
        steps = -(-count // size)

        def epoch(_: Any) -> Any:
            keys = generator.uniform_full_int([count + steps], tf.int64)
            order = tf.argsort(keys[:count]) if is_shuffled else tf.range(count)
            rows, draws = map(tf.data.Dataset.from_tensor_slices, (order, keys[count:]))
            return tf.data.Dataset.zip(rows.batch(size), draws)

        batches = tf.data.Dataset.range(1).flat_map(tf.autograph.experimental.do_not_convert(epoch))
        batches = batches.apply(tf.data.experimental.assert_cardinality(steps))
        return batches.map(tf.autograph.experimental.do_not_convert(batch)).prefetch(2)

    def to_tensorflow(self, batch_size: int, symmetries: bool) -> tuple[Any, Any]:
        """The training side is shuffled anew in each epoch, and each of its batches is turned."""
        training = self._pipeline(self._training, batch_size, True, symmetries)
        return training, self._pipeline(self._held_out, batch_size, False, False)
