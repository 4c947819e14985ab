"""A dataset as users see it: as a DataFrame, as arrays, or as `tf.data` pipelines."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from mcts.support.errors import check_whole
from training.data.dataset import StoredGames
from training.supervised import arrays, examples
from training.supervised.arrays import Arrays

if TYPE_CHECKING:
    import pandas as pd


class Dataset(StoredGames):
    """A folder of games. `pandas.read_parquet(dataset.path)` opens it too."""

    def to_pandas(self, *, split: bool = False) -> pd.DataFrame:
        """One row a move. With `split`, a `held_out` column marks the games that `train` spares."""
        shards = list(self._shards())
        frame = pa.concat_tables(shard.rows for shard in shards).to_pandas()
        if split:
            lots = np.concatenate([examples.lots_of_rows(shard) for shard in shards])
            frame["held_out"] = examples.held_out_rows({"lot": lots})
        return frame

    def to_numpy(
        self,
        task: str,
        *,
        flat: bool = False,
        symmetries: bool = False,
        max_rows: int | None = None,
        seed: int = 0,
    ) -> Arrays:
        """`x_train, y_train, x_test, y_test` for `"kills"` or `"prior"`, split by game.

        `flat` is for scikit-learn. `symmetries` gives the training rows in every orientation.
        """
        game = self._game(stepwise=True)
        sides = arrays.split_rows(self, game, task, max_rows, seed)
        return arrays.to_arrays(game, task, sides, flat, symmetries)

    def to_tensorflow(
        self,
        task: str,
        batch_size: int = 128,
        *,
        flat: bool = False,
        symmetries: bool = True,
        max_rows: int | None = None,
        seed: int = 0,
    ) -> tuple[Any, Any]:
        """The same as two `tf.data` pipelines. The training one is shuffled and turned."""
        game, size = self._game(stepwise=True), check_whole("batch_size", batch_size, 1, 10**7)
        training, held_out = arrays.split_rows(self, game, task, max_rows, seed)
        from training.supervised.feeding import pipeline_of

        return (
            pipeline_of(game, task, training, size, flat, seed, turned=symmetries),
            pipeline_of(game, task, held_out, size, flat, None, turned=False),
        )
