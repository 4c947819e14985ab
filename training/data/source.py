"""Reads the shards of one stored dataset: all its games, or those that a view keeps."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.compute as compute
import pyarrow.parquet as parquet

from mcts.contract.game import Game, GameMaker
from mcts.contract.stepwise import Stepwise
from training.data import shards
from training.data.manifest import DATASET, DatasetManifest, lengths, read_shard
from training.data.settling import JudgeMaker, with_owners
from training.data.shards import Shard
from training.support.folders import Damaged
from training.support.manifests import Manifest, digest_of

Columns = Sequence[str] | None  # of the rows; None for all


def parse(content: bytes, columns: Columns = None) -> pa.Table:
    """Return those of the columns that a Parquet file has."""
    file = parquet.ParquetFile(pa.BufferReader(content))
    names = [name for name in file.schema_arrow.names if columns is None or name in columns]
    return file.read(names, use_threads=False)


def size_of(game: Game) -> int:
    """Return what sets a game's boards apart, or 0 if it has only one."""
    return game.rules.get("size") or 0


def sizes_in(games: pa.Table) -> np.ndarray:
    return games["size"].fill_null(0).to_numpy()


@dataclass(frozen=True, eq=False)
class Source:
    path: Path
    manifest: Manifest
    facts: DatasetManifest
    make_game: GameMaker
    make_judge: JudgeMaker | None
    first_number: int = 0  # is added to its games' numbers, so that a view has each only once
    kept: np.ndarray | None = None  # the stored numbers of the games that a view keeps, in order

    @classmethod
    def at(cls, path: Path, make_game: GameMaker, make_judge: JudgeMaker | None = None) -> Self:
        manifest = DATASET.read(path)
        return cls(
            path, manifest, msgspec.convert(manifest, DatasetManifest), make_game, make_judge
        )

    def keeping(self, numbers: np.ndarray) -> Self:
        """Return it with only these games, which are numbered as it gives them."""
        return replace(self, kept=numbers - self.first_number)

    def game(self, **changes: Any) -> Game:
        return self.make_game(self.facts.game, **{**self.facts.rules, **changes})

    @functools.lru_cache(maxsize=64)  # noqa: B019 (a source holds no rows)
    def own_game(self, game: Game) -> Game:
        """Return the game that it was played in, on the board of a model for `game`."""
        shared = *game.model_rules, "size", "stepwise"
        return self.game(**{name: game.rules[name] for name in shared if name in game.rules})

    @property
    def stored_fingerprint(self) -> str:
        return digest_of(" ".join(self.facts.shards).encode())

    @property
    def fingerprint(self) -> str:
        own = self.stored_fingerprint
        return own if self.kept is None else digest_of(own.encode(), self.kept.tobytes())

    @property
    def quiet_share(self) -> float:
        """The share of its moves without a kill that have a row."""
        share = self.facts.job.get("keep_quiet")
        return share if isinstance(share, int | float) else 1.0

    @property
    def sampled_share(self) -> float:
        """The share of its rows that `label` drew at random, after any were thinned."""
        share = self.facts.job.get("sampled")
        return share if isinstance(share, float) else 1.0

    @property
    def is_imported(self) -> bool:
        """Whether its games come from records, whose rules it does not keep."""
        return self.facts.job.get("command") == "import" or bool(self.facts.job.get("imported"))

    def _files(self, place: int) -> list[bytes]:
        return read_shard(self.path, self.facts.first_shard + place, self.facts.shards[place])

    def _parsed(self, files: list[bytes], columns: Columns) -> Shard:
        games = parse(files[0])
        no_rows = shards.ROWS.empty_table().select(["game"])
        shard = Shard(
            games, no_rows if columns == () else parse(files[1], columns and ["game", *columns])
        )
        if "outcome" in shard.rows.column_names:
            shard.rows = shards.without_false_outcomes(shard)  # which older datasets have
        if self.kept is not None:
            shard = shard.only(is_among(self.kept, games["game"].to_numpy()))
        if not self.first_number:
            return shard
        tables = shard.games, shard.rows
        return Shard(
            *(t.set_column(0, "game", compute.add(t["game"], self.first_number)) for t in tables)
        )

    def shard(self, place: int, columns: Columns = None) -> Shard:
        """Return one shard by its place in the manifest. Its rows always have their `game`."""
        return self._parsed(self._files(place), columns)

    def shards(self, columns: Columns = None) -> Iterator[Shard]:
        """Yield every shard, and at the end hold the manifest's counts to them."""
        found = []
        for files in map(self._files, range(len(self.facts.shards))):
            yield self._parsed(files, columns)
            found.append(lengths(files))
        if fault := DATASET.miscount(self.path, self.manifest, found):
            raise Damaged(fault)

    def games(self) -> Iterator[pa.Table]:
        """Yield each shard's table of games."""
        return (shard.games for shard in self.shards(()))

    @functools.lru_cache(maxsize=1)  # noqa: B019 (for the games of one shard, asked for in turn)
    def _games_at(self, place: int) -> pa.Table:
        return self.shard(place, ()).games

    @functools.cached_property
    def _spans(self) -> dict[int, range]:
        """The numbers of the games in each shard that `stored_game` has looked into."""
        return {}

    def stored_game(self, number: int) -> dict[str, Any] | None:
        """Return the row of the table of games that has this number, if there is one."""
        for place in range(len(self.facts.shards)):
            if number in self._spans.get(place, [number]):
                numbers = (games := self._games_at(place))["game"].to_numpy()
                self._spans[place] = range(
                    numbers.min(initial=2**31 - 1), numbers.max(initial=0) + 1
                )
                for row in np.flatnonzero(numbers == number):
                    return games.slice(row, 1).to_pylist()[0]
        return None

    def with_owners(self, game: Game, place: int, shard: Shard) -> Shard:
        """Return part of the shard at `place` with its dead stones settled, if it needs that."""
        rows = shard.rows
        is_labelled = "ownership" in rows.column_names and not rows["ownership"].null_count
        if is_labelled or not (self.make_judge and game.has_ownership):
            return shard
        judge = functools.partial(self.make_judge, game.name)
        return Shard(with_owners(game, shard.games, judge, self.facts.shards[place]), rows)

    def is_spelled_for(self, game: Game) -> bool:
        """Whether `game` takes a step for each part of a move, where this stores whole moves."""
        return isinstance(game, Stepwise) and not self.facts.rules.get("stepwise")

    def on_board(self, game: Game, shard: Shard) -> Shard:
        """Return the games of a shard that are on `game`'s board, in the steps that it takes."""
        shard = shard.only(sizes_in(shard.games) == size_of(game))
        if not (isinstance(game, Stepwise) and self.is_spelled_for(game)):
            return shard
        games = shards.in_steps(game, shard.games)
        return Shard(games, shards.rows_table(self.own_game(game), games))


def is_among(ordered: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return `np.isin(values, ordered)`, in a time that does not grow with the sorted array."""
    return np.searchsorted(ordered, values) < np.searchsorted(ordered, values, "right")
