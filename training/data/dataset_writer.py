"""Writes a dataset, a shard at a time, and its manifest last."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as parquet

from mcts.contract.game import Game
from mcts.support.files import write_bytes
from training.data.dataset import DATASET, GAMES_FOLDER, StoredGames, digest_of, parse, shard_paths
from training.data.encoders import KILL_CLASSES
from training.data.shards import Shard

# A dictionary for the boards would halve the files, but double the time to write them.
_PARQUET_OPTIONS = {
    "compression": "zstd",
    "use_dictionary": ["move"],
    "column_encoding": dict.fromkeys(
        ("game", "ply", "player", "board.list.element", "action", "kills", "outcome"),
        "DELTA_BINARY_PACKED",
    ),
    "write_statistics": ["game"],
    "write_batch_size": 2**14,
}


class Encoded(NamedTuple):
    """A shard's two files, and its part of the manifest."""

    contents: list[bytes]
    tally: dict[str, Any]


def _tally(shard: Shard, contents: list[bytes]) -> dict[str, Any]:
    kills = np.minimum(shard.rows["kills"].to_numpy(), KILL_CLASSES - 1)
    results = shard.games["result"].fill_null(-2).to_numpy()
    return {
        "digest": digest_of(contents),
        "bytes": sum(map(len, contents)),
        "kills": np.bincount(kills, minlength=KILL_CLASSES),
        "results": np.bincount(1 - results, minlength=4),
    }


def encode(shard: Shard) -> Encoded:
    contents = []
    for table in (shard.games, shard.rows):
        buffer = io.BytesIO()
        parquet.write_table(table, buffer, **_PARQUET_OPTIONS)
        contents.append(buffer.getvalue())
    return Encoded(contents, _tally(shard, contents))


class DatasetWriter:
    """Writes shards, in any order and from any thread, and at last the manifest."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._tallies: dict[int, dict[str, Any]] = {}
        (folder / GAMES_FOLDER).mkdir(exist_ok=True)

    def write(self, index: int, shard: Encoded) -> None:
        for path, content in zip(shard_paths(self.folder, index), shard.contents, strict=True):
            write_bytes(path, content)
        self._tallies[index] = shard.tally

    def adopt(self, index: int) -> bool:
        """Count in a shard that an interrupted run left; False if it is missing or damaged."""
        try:
            games, rows = contents = [path.read_bytes() for path in shard_paths(self.folder, index)]
            self._tallies[index] = _tally(Shard(parse(games), parse(rows)), contents)
        except (OSError, pa.ArrowException):
            return False
        return True

    def continue_from(self, dataset: StoredGames) -> None:
        """Count in all the shards of the finished dataset in this folder."""
        for index, contents in enumerate(dataset._contents(), dataset._first_shard):
            shard = Shard(parse(contents[0]), parse(contents[1], ["kills"]))
            self._tallies[index] = _tally(shard, contents)

    def append(self, shard: Shard) -> None:
        self.write(max(self._tallies, default=-1) + 1, encode(shard))

    def forget_oldest(self, most_bytes: float) -> None:
        """Count out shards until the rest fit, or one is left."""
        while len(self._tallies) > 1 and self._total("bytes") > most_bytes:
            del self._tallies[min(self._tallies)]

    def remove_strays(self) -> None:
        """Delete the shards that are not counted in."""
        counted = {path for index in self._tallies for path in shard_paths(self.folder, index)}
        for path in set(self.folder.rglob("part-*.parquet")) - counted:
            path.unlink()

    def _total(self, key: str) -> Any:
        return sum(tally[key] for tally in self._tallies.values())

    def finish(self, job: Mapping[str, Any], game: Game, **facts: Any) -> None:
        first, kills, results = min(self._tallies), self._total("kills"), self._total("results")
        tallies = [self._tallies[first + index] for index in range(len(self._tallies))]
        DATASET.write(
            self.folder,
            job,
            complete=True,
            game=game.name,
            rules=game.rules,
            **facts,
            games=int(np.sum(results)),
            rows=int(np.sum(kills)),
            kills=np.array(kills).tolist(),
            results=dict(
                zip(("first", "draw", "second", "unknown"), np.array(results).tolist(), strict=True)
            ),
            first_shard=first,
            shards=[tally["digest"] for tally in tallies],
        )
