"""A run's games, as an ordinary dataset that grows at one end and is trimmed at the other."""

from collections.abc import Iterator
from pathlib import Path

from mcts.contract.game import Game
from training.data.dataset_writer import DatasetWriter
from training.data.manifest import DATASET, SELFPLAY
from training.data.shards import Shard, joined
from training.data.source import Source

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
            self.games = self._source().facts.played or 0
        self._writer.remove_strays()

    def _source(self) -> Source:
        return Source.at(self._folder, lambda *_, **__: self._game)

    def newest(self, searched_rows: int, before: int) -> Iterator[Shard]:
        """Yield the last shards of games `before` that number: as few as hold so many rows."""
        if not DATASET.is_at(self._folder):
            return
        source, places = self._source(), list[int]()
        for place in reversed(range(len(source.facts.shards))):
            if searched_rows <= 0:
                break
            shard = source.shard(place, ["value"])
            if shard.games["game"][0].as_py() < before:
                searched_rows -= len(shard.rows) - shard.rows["value"].null_count
                places.append(place)
        yield from map(source.shard, reversed(places))

    def add(self, shard: Shard) -> None:
        self._waiting.append(shard)
        self.games = shard.games["game"][-1].as_py() + 1
        if sum(len(each.rows) for each in self._waiting) >= _ROWS_IN_A_SHARD:
            self.flush()

    def flush(self) -> None:
        if not self._waiting:
            return
        self._writer.append(joined(self._waiting))
        self._waiting = []
        self._writer.forget_oldest(self._most_bytes)
        job = {"command": SELFPLAY}
        self._writer.finish(job, self._game, players=[SELFPLAY], seed=self._seed, played=self.games)
