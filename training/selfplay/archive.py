"""A run's games, as an ordinary dataset that grows at one end and is trimmed at the other."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from mcts.contract.game import Game
from training.data.dataset import StoredGames
from training.data.dataset_writer import DatasetWriter
from training.data.manifest import DATASET, SELFPLAY
from training.data.shards import Shard

_ROWS_IN_A_SHARD = 100_000


class Archive:
    """It may be ahead of the run's last checkpoint, and is a whole dataset from its first shard."""

    def __init__(self, folder: Path, game: Game, seed: int, most_bytes: float) -> None:
        self._folder, self._game, self._seed, self._most_bytes = folder, game, seed, most_bytes
        folder.mkdir(exist_ok=True)
        self._writer = DatasetWriter(folder)
        self._waiting: list[Shard] = []
        self.games = 0  # the number after its last game's; those of other boards lie between
        if DATASET.is_at(folder):
            self._writer.adopt_listed()
            self.games = self._dataset().manifest["played"]
        self._writer.remove_strays()

    def _dataset(self) -> StoredGames:
        return StoredGames(self._folder, lambda *_, **__: self._game)

    def newest(self, searched_rows: int, before: int) -> Iterator[Shard]:
        """In order, the last shards of games `before` that number: as few as hold so many rows."""
        if not DATASET.is_at(self._folder):
            return
        dataset = self._dataset()
        skipped, count = len(dataset.manifest["shards"]), 0
        while skipped and searched_rows > 0:
            skipped -= 1
            shard = next(dataset._shards(["value"], skipped))
            if shard.games["game"][0].as_py() < before:
                searched_rows -= len(shard.rows) - shard.rows["value"].null_count
                count += 1
        yield from itertools.islice(dataset._shards(None, skipped), count)

    def add(self, shard: Shard) -> None:
        self._waiting.append(shard)
        self.games = shard.games["game"][-1].as_py() + 1
        if sum(len(each.rows) for each in self._waiting) >= _ROWS_IN_A_SHARD:
            self.flush()

    def flush(self) -> None:
        if not self._waiting:
            return
        games = pa.concat_tables(shard.games for shard in self._waiting)
        rows = pa.concat_tables(shard.rows for shard in self._waiting)
        self._writer.append(Shard(games.combine_chunks(), rows.combine_chunks()))
        self._waiting = []
        self._writer.forget_oldest(self._most_bytes)
        job = {"command": SELFPLAY}
        self._writer.finish(job, self._game, players=[SELFPLAY], seed=self._seed, played=self.games)
