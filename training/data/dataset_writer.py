"""Writes a dataset, a shard at a time, and its manifest last."""

import io
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as parquet

from mcts.contract.game import Game
from mcts.support.files import write_bytes
from training.data.dataset import parse
from training.data.encoders import KILL_CLASSES
from training.data.manifest import (
    DATASET,
    GAMES_FOLDER,
    JOURNAL,
    listed_digests,
    noted_digests,
    read_shard,
    shard_paths,
    unnoted_shards,
)
from training.data.shards import Shard
from training.support import swapping
from training.support.folders import Damaged
from training.support.manifests import digest_of
from training.support.progress import log

# A dictionary for the boards would halve the files, but double the time to write them.
_PARQUET_OPTIONS = {
    "compression": "zstd",
    "use_dictionary": ["move"],
    "write_statistics": ["game"],
    "write_batch_size": 2**14,
}
_AS_DIFFERENCES = "game", "ply", "player", "action", "kills", "outcome"


class Encoded(NamedTuple):
    """A shard's two files, and its part of the manifest."""

    contents: list[bytes]
    tally: dict[str, Any]


def _tally(shard: Shard, contents: list[bytes]) -> dict[str, Any]:
    kills = np.minimum(shard.rows["kills"].to_numpy(), KILL_CLASSES - 1)
    results = shard.games["result"].fill_null(-2).to_numpy()
    return {
        "digest": digest_of(*contents),
        "bytes": sum(map(len, contents)),
        "kills": np.bincount(kills, minlength=KILL_CLASSES),
        "results": np.bincount(1 - results, minlength=4),
    }


def encode(shard: Shard) -> Encoded:
    """Alak's cells pack best as differences, and those of a square board as they are."""
    is_square = shard.games["size"].null_count == 0
    columns = *_AS_DIFFERENCES, *["board.list.element"] * (not is_square)
    contents, encodings = [], dict.fromkeys(columns, "DELTA_BINARY_PACKED")
    for table in (shard.games, shard.rows):
        buffer = io.BytesIO()
        parquet.write_table(table, buffer, column_encoding=encodings, **_PARQUET_OPTIONS)
        contents.append(buffer.getvalue())
    return Encoded(contents, _tally(shard, contents))


class DatasetWriter:
    """Writes shards, in any order and from any thread, and at last the manifest."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._lock = folder, threading.Lock()
        self._tallies: dict[int, dict[str, Any]] = {}
        manifest = DATASET.proof(folder) or {"journal": True}
        self._listed, self._noted = listed_digests(manifest), noted_digests(folder)
        (folder / GAMES_FOLDER).mkdir(exist_ok=True)
        if not manifest.get("complete") and not manifest.get("journal"):
            self._note_older(unnoted_shards(folder, manifest))

    def _note_older(self, indices: list[int]) -> None:
        if indices:
            log.warning(f"'{self.folder}' was begun with no digests, so its shards are trusted")
        for index in indices:
            paths = filter(Path.is_file, shard_paths(self.folder, index))
            self._note(index, digest_of(*(path.read_bytes() for path in paths)))
        DATASET.amend(self.folder, **DATASET.first_facts)

    def _note(self, index: int, digest: str) -> None:
        """A line begins with its break, so that one that was cut short spoils no other."""
        with self._lock, (self.folder / JOURNAL).open("ab") as journal:
            journal.write(f"\n{index} {digest}".encode())
        self._noted[index] = digest

    def write(self, index: int, shard: Encoded) -> None:
        paths = shard_paths(self.folder, index)
        if index not in self._listed and index not in self._noted:
            with self._lock:
                swapping.set_aside(self.folder, paths)
        self._note(index, shard.tally["digest"])
        for path, content in zip(paths, shard.contents, strict=True):
            write_bytes(path, content)
        self._tallies[index] = shard.tally

    def _count_in(self, index: int, digest: str) -> None:
        games, rows = contents = read_shard(self.folder, index, digest)
        self._tallies[index] = _tally(Shard(parse(games), parse(rows, ["kills"])), contents)

    def adopt(self, index: int) -> bool:
        """Count in a shard that an earlier run left; False if it is missing or damaged."""
        try:
            self._count_in(index, self._noted.get(index) or self._listed[index])
        except (KeyError, Damaged, OSError, pa.ArrowException):
            return False
        return True

    def adopt_listed(self) -> None:
        """Count in all the shards of the finished dataset in this folder."""
        for index, digest in self._listed.items():
            self._count_in(index, digest)

    def append(self, shard: Shard) -> None:
        self.write(max(self._tallies, default=-1) + 1, encode(shard))

    def forget_oldest(self, most_bytes: float) -> None:
        """Count out shards until the rest fit, or one is left."""
        while len(self._tallies) > 1 and self._total("bytes") > most_bytes:
            oldest = min(self._tallies)
            self._note(oldest, self._tallies.pop(oldest)["digest"])

    def remove_strays(self) -> None:
        """Delete the journal, and the shards in it that are not counted in."""
        for index in self._noted.keys() - self._tallies.keys():
            for path in shard_paths(self.folder, index):
                path.unlink(missing_ok=True)
        (self.folder / JOURNAL).unlink(missing_ok=True)
        self._noted = {}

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
        self.remove_strays()
