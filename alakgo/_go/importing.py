"""Makes a dataset of the games in SGF files."""

import codecs
import functools
import hashlib
import itertools
import os
import re
import stat
from collections import Counter
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import pyarrow as pa

from alakgo._go.reading import readable_games
from alakgo._problems import Problems
from go.game import MOST_KOMI, Go
from go.sgf.archives import files_under
from go.sgf.decoding import check_encoding
from go.sgf.properties import read_rank
from go.sgf.record import GameRecord
from go.sgf.replay import checked_steps
from mcts.support.errors import InputError, check_choice
from training.arena.referee import GameLog
from training.data import shards
from training.data.dataset_writer import DatasetWriter, encode
from training.data.filters import RESULTS
from training.data.manifest import DATASET
from training.data.shards import RANKS
from training.support.claims import claim
from training.support.jobs import ordered_map
from training.support.progress import progress

_CELLS_IN_A_SHARD = 2_000_000
_GAMES_IN_A_SHARD = 2000
_DATE = re.compile(
    r"(?<!\d)(\d{4})(?!\d)(?:\D{1,2}(0?[1-9]|1[0-2])(?!\d)(?:\D{1,2}([0-3]?\d)(?!\d))?)?"
)
_empty_board = functools.cache(Go)


@dataclass(frozen=True)
class Filter:
    size: int | None
    lowest_rank: int | None
    highest_rank: int | None
    result: str | None

    @classmethod
    def checked(
        cls, size: int | None, low: str | None, high: str | None, result: str | None
    ) -> Self:
        return cls(
            None if size is None else Go(size).size,
            _rank("`min_rank`", low),
            _rank("`max_rank`", high),
            None if result is None else check_choice("result", result, RESULTS),
        )

    def passes(self, record: GameRecord) -> bool:
        if self.size is not None and (record.columns, record.rows) != (self.size, self.size):
            return False
        if self.result is not None and record.outcome.result not in RESULTS[self.result]:
            return False
        if self.lowest_rank is None and self.highest_rank is None:
            return True
        low = -99 if self.lowest_rank is None else self.lowest_rank
        high = 199 if self.highest_rank is None else self.highest_rank
        return all(
            rank is not None and low <= rank <= high for rank in map(read_rank, record.ranks)
        )


def _rank(option: str, text: str | None) -> int | None:
    rank = None if text is None else read_rank(text)
    if text is not None and rank is None:
        raise InputError(f"{option} takes a rank from 30k to 9p, like 5k, 3d or 1p, not '{text}'")
    return rank


def _rank_name(text: str) -> str | None:
    """Return a rank in its usual spelling. `read_rank` counts from 0 at 1k."""
    place = -1 if (rank := read_rank(text)) is None else rank + RANKS.index("1k")
    return RANKS[place] if 0 <= place < len(RANKS) else None


def _iso_date(text: str) -> str | None:
    """Return as much as a text says of its first day, as in 1846-09-11 or 1846."""
    found = _DATE.search(text)
    return "-".join(each.zfill(2) for each in found.groups() if each) if found else None


class _Imported(NamedTuple):
    size: int
    number: int
    log: GameLog
    record: GameRecord
    source: str


class _Reading:
    """Reads the games, and counts what is left out."""

    def __init__(self, paths: Sequence[Path], encoding: str | None, wanted: Filter) -> None:
        self._paths, self._encoding, self._wanted = paths, encoding, wanted
        self.problems, self.filtered = Problems(), 0
        self.rows_by_size: Counter[int] = Counter()
        self.games_by_komi: Counter[float | None] = Counter()

    def _games(self) -> Iterator[_Imported]:
        numbers = itertools.count()
        for found in readable_games(self._paths, self._encoding, self.problems):
            record = found.record
            if not self._wanted.passes(record):
                self.filtered += 1
                continue
            try:
                record.check_playable()
                steps = checked_steps(record, _empty_board(record.rows))
            except InputError as error:
                self.problems.add(found.file, str(found.problem(error)))
                continue
            self.problems.release()
            self.rows_by_size[record.rows] += record.move_count
            self.games_by_komi[record.komi] += 1
            result, margin, ending = record.outcome
            log = GameLog(steps, result, ending, record.players, margin)
            yield _Imported(record.rows, next(numbers), log, record, found.name)

    def batches(self) -> Generator[list[_Imported], None, None]:
        batch, cells = [], 0
        with progress("games", None) as advance:
            for game in self._games():
                batch.append(game)
                cells += len(game.log.steps) * game.size * game.size
                advance(1)
                if cells >= _CELLS_IN_A_SHARD or len(batch) >= _GAMES_IN_A_SHARD:
                    yield batch
                    batch, cells = [], 0
        if batch:
            yield batch


def _shard(batch: list[_Imported]) -> shards.Shard:
    games, rows = [], []
    for size, run in itertools.groupby(batch, key=lambda game: game.size):
        _, numbers, logs, records, sources = zip(*run, strict=True)
        first, second = zip(*(map(_rank_name, record.ranks) for record in records), strict=True)
        columns = {"first_rank": first, "second_rank": second, "source": sources}
        columns |= {
            "komi": tuple(each.komi for each in records),
            "date": tuple(_iso_date(each.date) for each in records),
        }
        games.append(shards.logged_games(_empty_board(size), numbers, logs, **columns))
        rows.append(shards.rows_table(_empty_board(size), games[-1]))
    return shards.Shard(pa.concat_tables(games), pa.concat_tables(rows))


def _fingerprint(paths: Sequence[Path]) -> str:
    """Return a digest that changes when any of the files does, however their paths are spelled."""
    digest, real_folder = hashlib.sha256(), functools.cache(os.path.realpath)
    for file, is_read in itertools.chain.from_iterable(map(files_under, paths)):
        if not is_read:
            continue
        try:
            name, status = str(file), file.lstat()
            if stat.S_ISLNK(status.st_mode):
                name, status = os.path.realpath(name), file.stat()
            else:
                name = real_folder(name.removesuffix(file.name)) + os.sep + file.name
        except OSError:  # reading it will say why
            continue
        digest.update(repr((name, status.st_size, status.st_mtime_ns)).encode())
    return digest.hexdigest()[:16]


def _write(folder: Path, job: Mapping[str, Any], reading: _Reading, jobs: int) -> None:
    with closing(reading.batches()) as batches:
        first = next(batches, None)
        if first is None:
            reading.problems.refuse(reading.filtered)
        writer = DatasetWriter(folder)
        numbered = enumerate(itertools.chain([first], batches))
        for _ in ordered_map(
            lambda each: writer.write(each[0], encode(_shard(each[1]))), numbered, jobs, ahead=1
        ):
            pass
    komis = reading.games_by_komi.most_common()
    usual_komi = next(
        (komi for komi, _ in komis if komi is not None and abs(komi) <= MOST_KOMI), None
    )
    writer.finish(
        job,
        Go(reading.rows_by_size.most_common(1)[0][0], usual_komi),
        players=[],
        seed=None,
        rows_by_size=dict(sorted(reading.rows_by_size.items())),
        games_by_komi={"unknown" if komi is None else f"{komi:g}": count for komi, count in komis},
        filtered=reading.filtered,
        **reading.problems.summary(),
    )


def import_games(
    paths: Sequence[Path],
    folder: Path,
    wanted: Filter,
    encoding: str | None,
    jobs: int,
    overwrite: bool,
) -> None:
    check_encoding(encoding)
    job = {"command": "import", "sources": _fingerprint(paths), **asdict(wanted)}
    job |= {"encoding": codecs.lookup(encoding).name} if encoding else {}
    with claim(DATASET, folder, job, overwrite, mends=False) as (place, is_done):
        if not is_done:
            _write(place, job, _Reading(paths, encoding, wanted), jobs)
