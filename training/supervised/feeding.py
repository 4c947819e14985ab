"""A dataset as `tf.data` pipelines."""

import math
from typing import Any

from mcts.contract.game import Game
from training.fitting import framework  # noqa: F401 (so that TensorFlow loads quietly)
from training.models.own_inputs import spatial_shape, turns
from training.supervised.arrays import Rows


def pipeline_of(
    game: Game, task: str, rows: Rows, batch_size: int, flat: bool, seed: int | None, turned: bool
) -> Any:
    """With a `seed`, shuffled anew in each epoch. `turned` gives each batch a random symmetry."""
    import tensorflow as tf

    shape = spatial_shape(game, task)
    shape = (math.prod(shape),) if flat else shape
    cells, moves = (tf.constant(each if turned else each[:1]) for each in turns(game, task))
    inputs, targets, policies = (None if each is None else tf.constant(each) for each in rows)

    def batch(indices: Any, draw: Any) -> tuple[Any, Any]:
        turn = draw % cells.shape[0]
        seen = tf.gather(tf.gather(inputs, indices), cells[turn], axis=1)
        seen, wanted = (
            tf.cast(tf.reshape(seen, (-1, *shape)), "float32"),
            tf.gather(targets, indices),
        )
        if policies is None:
            return seen, wanted
        return seen, (tf.gather(tf.gather(policies, indices), moves[turn], axis=1), wanted)

    order = tf.data.StoredGames.range(len(rows.inputs))
    if seed is not None:
        order = order.shuffle(len(rows.inputs), seed % 2**31)
    draws = tf.data.StoredGames.random((seed or 0) % 2**31, rerandomize_each_iteration=True)
    batches = tf.data.StoredGames.zip(order.batch(batch_size), draws)
    return batches.map(tf.autograph.experimental.do_not_convert(batch)).prefetch(2)
