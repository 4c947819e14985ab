"""A dataset as users see it: as a DataFrame, as arrays, or as `tf.data` pipelines."""

from typing import TYPE_CHECKING, Any

import pyarrow as pa

from mcts.support.errors import check_number, check_whole
from training.data.dataset import StoredGames
from training.data.game_keys import HELD_OUT_SHARE
from training.supervised import arrays, splitting
from training.supervised.arrays import Arrays, ArraysWithValidation
from training.support.settings import checked

if TYPE_CHECKING:
    import pandas as pd


class Dataset(StoredGames):
    """A folder of games. `pandas.read_parquet(dataset.path)` opens it too."""

    @checked
    def to_pandas(self, *, split: bool = False) -> "pd.DataFrame":
        """One row a move. With `split`, a `held_out` column marks the games that `train` spares."""
        frame = pa.concat_tables(shard.rows for shard in self._shards()).to_pandas()
        if split:
            frame["held_out"] = frame["game"].isin(splitting.held_out_numbers(self))
        return frame

    @checked
    def to_numpy(
        self,
        task: str,
        *,
        flat: bool = False,
        symmetries: bool = False,
        validation: bool | float = False,
        max_rows: int | None = None,
        seed: int = 0,
    ) -> Arrays | ArraysWithValidation:
        """`x_train, y_train, x_test, y_test` for `"kills"` or `"prior"`, split by game.

        `flat` is for scikit-learn. `symmetries` gives the training rows in every orientation.
        `validation`, a share of the games or True for a tenth, puts `x_validation, y_validation`
        in the middle. The result's `unseen` marks the test rows that never occur in training.
        """
        share = HELD_OUT_SHARE if validation is True else validation
        share = check_number("validation", 0 if share is None else share, 0, 0.8)
        split = arrays.Sides(self, task, flat, max_rows, seed)
        return split.with_validation(share, symmetries) if share else split.to_numpy(symmetries)

    @checked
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
        """A training and a held-out `tf.data` pipeline. The first is shuffled and augmented."""
        size = check_whole("batch_size", batch_size, 1, 10**7)
        return arrays.Sides(self, task, flat, max_rows, seed).to_tensorflow(size, symmetries)
