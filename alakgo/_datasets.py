"""A dataset as users see it: as views, DataFrames, batches, arrays or a library's pipeline."""

import copy
import importlib.util
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import pyarrow as pa

from alakgo._arguments import as_list, model_source, path_of
from alakgo._games import GAMES, as_learned, stored_game
from alakgo._named_models import on_boards
from alakgo._profile import profile_of
from mcts.compiled.randomness import MAX_SEED
from mcts.contract.game import Game
from mcts.contract.stepwise import Stepwise
from mcts.support.errors import InputError, check_choice, check_number
from training.data import filters
from training.data.dataset import StoredGames
from training.data.game_keys import HELD_OUT_SHARE
from training.data.settling import Judge
from training.data.source import Source
from training.models.tasks import TASKS, Task
from training.selfplay.run import RUN, own_games
from training.supervised import arrays, splitting
from training.supervised.arrays import Arrays, ArraysWithValidation, Passes
from training.supervised.contents import with_contents
from training.supervised.settings import SETTINGS
from training.support.settings import Setting, checked, whole

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

_BatchSize = Annotated[int, Setting("", check=whole(1, 10**7))]
_Seed = Annotated[int, Setting("", check=whole(0, MAX_SEED))]
_MaxRows = Annotated[int | None, SETTINGS["max_rows"]]
_Targets = str | Sequence[str] | None


def network_task(name: str) -> type[Task]:
    return TASKS[check_choice("task", name, (each for each in TASKS if TASKS[each].is_network))]


def learned_boards(data: StoredGames) -> list[Game]:
    """Return a dataset's game on each of its boards, unless no network can learn it."""
    return [game if isinstance(game, Stepwise) else as_learned(game) for game in data._boards()]


def _listed(targets: _Targets) -> list[str] | None:
    return None if targets is None else as_list(targets)


class Dataset(StoredGames):
    """A folder of games, which `pandas.read_parquet(dataset.path)` opens too; or a view of some."""

    def _with_contents(self) -> "Dataset":
        """Return it with a summary that has its targets too, if our own code knows its game."""
        if self._facts.game not in GAMES or self._game().hides:
            return self
        described = copy.copy(self)
        described._summary = with_contents(self)
        return described

    def _tasks(self, name: str, model: Any) -> list[Task]:
        """Return the task on each board that the model fits, or with no model on every board."""
        kind, boards = network_task(name), learned_boards(self)
        if model is None:
            return list(map(kind.for_network, boards))
        return [each.task for each in on_boards(model_source(model), boards, kind)]

    @checked
    def filter(self, condition: str | None = None, **columns: Any) -> "Dataset":
        """Return a view of the games that match, such as `filter("komi > 6", size=9)`.

        The condition is a pandas expression over the columns of `games_table`, and `moves` and
        `rank`, the weaker player's. A keyword is a column with a value or a list of them, or one of
        `players` (on either side), `min_rank` and `max_rank`. `date` may be a year or a month, and
        `result` also "black", "white", "draw", "decisive" or "known".
        """
        return self._filtered(filters.condition_of(condition, columns))

    @checked
    def to_pandas(self, *, split: bool = False) -> "pd.DataFrame":
        """One row a move. With `split`, a `held_out` column marks the games that `train` spares."""
        tables = (shard.rows for shard in self._shards())
        frame = pa.concat_tables(tables, promote_options="default").to_pandas()
        if split:
            listed = splitting.listing(self, self._boards())
            is_held_out = splitting.among(splitting.for_training(listed).held_out)(listed.keys)
            frame["held_out"] = frame["game"].isin(listed.numbers[is_held_out])
        return frame

    def _passes(
        self,
        task: str,
        size: int,
        targets: _Targets,
        model: Any,
        split: str,
        seed: int,
        shuffle: bool | None,
        symmetries: bool | None,
    ) -> Passes:
        tasks = self._tasks(task, model)
        stream, varies = arrays.side_of(self, tasks, split, seed), split != "held_out"
        shuffles, augments = (varies if each is None else each for each in (shuffle, symmetries))
        names = arrays.checked_targets(self, tasks, _listed(targets))
        return Passes(stream, names, size, shuffles, augments)

    @checked
    def batches(
        self,
        task: str,
        batch_size: _BatchSize = 256,
        targets: _Targets = None,
        model: Any = None,
        split: str = "train",
        seed: _Seed = 0,
        *,
        shuffle: bool | None = None,
        symmetries: bool | None = None,
    ) -> Iterator[dict[str, "np.ndarray"]]:
        """One pass in bounded memory, as dicts of arrays: `inputs` and each target.

        `targets` are among "policy", "value", "score", "ownership", "outcome" and "kills"; by
        default, all that the task has in this game. They are NaN where unknown. With a `model` the
        inputs are its planes. `split` is "train", "held_out" or "all". Except for "held_out", rows
        are shuffled and each is under a random symmetry. Every batch is of one board size.
        """
        return self._passes(
            task, batch_size, targets, model, split, seed, shuffle, symmetries
        ).batches()

    @checked
    def to_torch(
        self,
        task: str,
        batch_size: _BatchSize = 256,
        targets: _Targets = None,
        model: Any = None,
        split: str = "train",
        seed: _Seed = 0,
        *,
        shuffle: bool | None = None,
        symmetries: bool | None = None,
    ) -> Any:
        """The `batches` as an `IterableDataset`, for a `DataLoader` with `batch_size=None`.

        It divides itself among the loader's workers, and each epoch has an order of its own.
        """
        if importlib.util.find_spec("torch") is None:
            raise InputError("to_torch needs PyTorch; install torch, or use batches")
        from training.supervised.in_torch import TorchBatches

        return TorchBatches(
            self._passes(task, batch_size, targets, model, split, seed, shuffle, symmetries)
        )

    @checked
    def to_numpy(
        self,
        task: str,
        *,
        targets: _Targets = None,
        model: Any = None,
        flat: bool = False,
        symmetries: bool = False,
        validation: bool | float = False,
        max_rows: _MaxRows = None,
        seed: _Seed = 0,
    ) -> Arrays | ArraysWithValidation:
        """`x_train, y_train, x_test, y_test` for `"kills"` or `"prior"`, split by game.

        With `targets`, as in `batches`, each `y` is a dict. `flat` is for scikit-learn.
        `symmetries` gives the training rows in every orientation. `validation`, a share of the
        games or True for a tenth, puts `x_validation, y_validation` in the middle. The result's
        `unseen` marks the test rows that never occur in training. Arrays hold one board size.
        """
        share = HELD_OUT_SHARE if validation is True else validation
        share = check_number("validation", 0 if share is None else share, 0, 0.8)
        sides = arrays.Whole(
            self, self._tasks(task, model)[:1], _listed(targets), flat, max_rows, seed
        )
        return sides.to_numpy(symmetries, share)

    @checked
    def to_tensorflow(
        self,
        task: str,
        batch_size: _BatchSize = 128,
        *,
        targets: _Targets = None,
        model: Any = None,
        flat: bool = False,
        symmetries: bool = True,
        max_rows: _MaxRows = None,
        seed: _Seed = 0,
    ) -> tuple[Any, Any]:
        """A training and a held-out `tf.data` pipeline. The first is shuffled and augmented.

        With `targets`, as in `batches`, each `y` is a dict, and all board sizes are mixed.
        """
        tasks = self._tasks(task, model)[: 1 if targets is None else None]
        sides = arrays.Whole(self, tasks, _listed(targets), flat, max_rows, seed)
        return sides.to_tensorflow(batch_size, symmetries)


def _judge(game: str) -> Judge | None:
    return profile_of(game).judge_of_ends()


def _opened(source: Any) -> Dataset:
    if isinstance(source, Dataset):
        return source
    folder = path_of(source)
    return Dataset(
        [Source.at(own_games(folder) if RUN.is_at(folder) else folder, stored_game, _judge)]
    )


def open_dataset(sources: Any, where: str | None = None, unique: bool = False) -> Dataset:
    """Open one or more datasets, views or runs' games as one, perhaps only some of their games."""
    data = Dataset._joined(list(map(_opened, as_list(sources))))
    data = data if where is None else data.filter(where)
    return data.unique() if unique else data
