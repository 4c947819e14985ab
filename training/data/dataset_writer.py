"""Writes a dataset, a shard at a time, and its manifest last."""

import io
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.parquet as parquet

from mcts.contract.game import Game
from mcts.support.files import write_bytes
from training.data.encoders import KILL_CLASSES, kill_classes
from training.data.manifest import (
    DATASET,
    GAMES_FOLDER,
    JOURNAL,
    DatasetFacts,
    listed_digests,
    noted_digests,
    read_shard,
    shard_paths,
    unnoted_shards,
)
from training.data.shards import Shard, joined
from training.data.source import parse
from training.support import swapping
from training.support.folders import Damaged
from training.support.jobs import Jobs, Task
from training.support.manifests import Manifest, digest_of
from training.support.progress import log

# A dictionary for the boards would halve the files, but double the time to write them.
_PARQUET_OPTIONS = {
    "compression": "zstd",
    "use_dictionary": ["move"],
    "write_statistics": ["game"],
    "write_batch_size": 2**14,
}
_AS_DIFFERENCES = "game", "ply", "player", "action", "kills", "outcome"
_RESULTS = "first", "draw", "second", "unknown"


@dataclass(frozen=True)
class Tally:
    """Counts rows by their kills, and games by their results."""

    kills: np.ndarray
    results: np.ndarray

    @classmethod
    def none(cls) -> Self:
        return cls(np.zeros(KILL_CLASSES, int), np.zeros(len(_RESULTS), int))

    @classmethod
    def of(cls, shard: Shard) -> Self:
        kills = kill_classes(shard.rows["kills"].to_numpy())
        results = 1 - shard.games["result"].fill_null(-2).to_numpy()
        return cls(
            np.bincount(kills, minlength=KILL_CLASSES),
            np.bincount(results, minlength=len(_RESULTS)),
        )

    @classmethod
    def stated_in(cls, facts: DatasetFacts) -> Self:
        return cls(np.array(facts.kills), np.array([facts.results.get(key, 0) for key in _RESULTS]))

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.kills + other.kills, self.results + other.results)

    @property
    def facts(self) -> Manifest:
        """The counts as a manifest states them."""
        results = dict(zip(_RESULTS, self.results.tolist(), strict=True))
        totals = {"games": int(self.results.sum()), "rows": int(self.kills.sum())}
        return {**totals, "kills": self.kills.tolist(), "results": results}


class Encoded(NamedTuple):
    """A shard's two files, and its part of the manifest."""

    contents: list[bytes]
    digest: str
    tally: Tally


class _Written(NamedTuple):
    digest: str
    size: int  # in bytes
    tally: Tally


def encode(shard: Shard) -> Encoded:
    """Return a shard as files. A line's cells pack best as differences, a square's as they are."""
    is_square = shard.games["size"].null_count == 0
    columns = *_AS_DIFFERENCES, *["board.list.element"] * (not is_square)
    contents, encodings = [], dict.fromkeys(columns, "DELTA_BINARY_PACKED")
    for table in (shard.games, shard.rows):
        buffer = io.BytesIO()
        parquet.write_table(table, buffer, column_encoding=encodings, **_PARQUET_OPTIONS)
        contents.append(buffer.getvalue())
    return Encoded(contents, digest_of(*contents), Tally.of(shard))


class DatasetWriter:
    """Writes shards, in any order and from any thread, and at last the manifest."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._lock = folder, threading.Lock()
        self._written: dict[int, _Written] = {}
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
        self._note(index, shard.digest)
        for path, content in zip(paths, shard.contents, strict=True):
            write_bytes(path, content)
        self._written[index] = _Written(shard.digest, sum(map(len, shard.contents)), shard.tally)

    def _count_in(self, index: int, digest: str) -> None:
        games, rows = contents = read_shard(self.folder, index, digest)
        tally = Tally.of(Shard(parse(games), parse(rows, ["kills"])))
        self._written[index] = _Written(digest, sum(map(len, contents)), tally)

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
        self.write(max(self._written, default=-1) + 1, encode(shard))

    def forget_oldest(self, most_bytes: float) -> None:
        """Count out shards until the rest fit, or one is left."""
        while (
            len(self._written) > 1
            and sum(each.size for each in self._written.values()) > most_bytes
        ):
            oldest = min(self._written)
            self._note(oldest, self._written.pop(oldest).digest)

    def remove_strays(self) -> None:
        """Delete the journal, and the shards in it that are not counted in."""
        for index in self._noted.keys() - self._written.keys():
            for path in shard_paths(self.folder, index):
                path.unlink(missing_ok=True)
        (self.folder / JOURNAL).unlink(missing_ok=True)
        self._noted = {}

    def fill(
        self,
        shards: Iterable[tuple[int, Sequence[Task]]],
        work: Callable[[Task], Shard | Encoded],
        jobs: Jobs,
    ) -> Generator[Shard | Encoded, None, None]:
        """Write numbered shards, each from the results of its tasks, and yield those as they come.

        A shard's only task may encode it too, which spreads that work over the jobs.
        """
        ends: deque[int | None] = deque()  # for each task that is out: its shard, if it is the last

        def tasks() -> Iterator[Task]:
            for index, own in shards:
                ends.extend([*[None] * (len(own) - 1), index])
                yield from own

        pieces: list[Any] = []
        with closing(jobs.map(work, tasks())) as results:
            for piece in results:
                pieces.append(piece)
                if (index := ends.popleft()) is not None:
                    self.write(
                        index, piece if isinstance(piece, Encoded) else encode(joined(pieces))
                    )
                    pieces = []
                yield piece

    def finish(self, job: Mapping[str, Any], game: Game, **facts: Any) -> None:
        first = min(self._written)
        written = [self._written[first + index] for index in range(len(self._written))]
        facts |= sum((each.tally for each in written), Tally.none()).facts
        facts |= {"first_shard": first, "shards": [each.digest for each in written]}
        DATASET.write(self.folder, job, complete=True, game=game.name, rules=game.rules, **facts)
        self.remove_strays()
