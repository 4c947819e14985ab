"""A dataset on disk: Parquet shards of moves, as many of games, and a manifest."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np
import pyarrow as pa
import pyarrow.parquet as parquet

from mcts.contract.game import Game, GameMaker
from mcts.support.errors import InputError, check_whole
from training.arena.played_game import PlayedGame
from training.arena.referee import GameLog
from training.data.manifest import (
    DATASET,
    Citation,
    DatasetManifest,
    DatasetSummary,
    lengths,
    listed_digests,
    read_shard,
)
from training.data.shards import Shard, without_false_outcomes
from training.support.folders import Damaged
from training.support.manifests import digest_of

if TYPE_CHECKING:
    import pandas as pd


def parse(content: bytes, columns: list[str] | None = None) -> pa.Table:
    return parquet.ParquetFile(pa.BufferReader(content)).read(columns, use_threads=False)


class StoredGames:
    """Reads a dataset's folder. The public `Dataset` adds the views of it as arrays."""

    def __init__(self, path: Path, make_game: GameMaker) -> None:
        self.path = path
        self.manifest = DATASET.read(path)
        self._facts, self._make_game = msgspec.convert(self.manifest, DatasetManifest), make_game

    def _game(self, **changes: Any) -> Game:
        return self._make_game(self.manifest["game"], **{**self.manifest["rules"], **changes})

    @property
    def _fingerprint(self) -> str:
        return digest_of(" ".join(self.manifest["shards"]).encode())

    def _citation(self) -> Citation:
        own = self._facts
        return Citation(
            self.path.name, self._fingerprint, own.games, own.rows, own.players, own.seed
        )

    def _contents(self, skipped: int = 0) -> Iterator[list[bytes]]:
        """Yield the two files of each shard, and at the end hold the manifest's counts to them."""
        found = []
        for index, digest in list(listed_digests(self.manifest).items())[skipped:]:
            yield (contents := read_shard(self.path, index, digest))
            found.append(lengths(contents))
        if not skipped and (fault := DATASET.miscount(self.path, self.manifest, found)):
            raise Damaged(fault)

    def _shards(self, columns: list[str] | None = None, skipped: int = 0) -> Iterator[Shard]:
        for games, rows in self._contents(skipped):
            if columns and "outcome" not in columns:
                yield Shard(parse(games), parse(rows, columns))
                continue
            shard = Shard(parse(games), parse(rows, columns and list({"game", *columns})))
            whole = without_false_outcomes(shard)  # which older datasets have
            yield Shard(shard.games, whole.select(columns or whole.column_names))

    def _played(self, row: Mapping[str, Any]) -> PlayedGame:
        """An imported game has a board of its own."""
        own = {rule: row[rule] for rule in ("size", "komi") if row[rule] is not None}
        players = row["first_player"], row["second_player"]
        log = GameLog(row["steps"], row["result"], row["ending"] or "", players, row["margin"])
        return PlayedGame(self._game(**own), log)

    def _last_games(self, count: int) -> list[PlayedGame]:
        shards = self._contents(max(len(self.manifest["shards"]) - 2, 0))
        games = pa.concat_tables(parse(games) for games, _ in shards)
        return list(map(self._played, games.slice(max(len(games) - count, 0)).to_pylist()))

    def game(self, number: int) -> PlayedGame:
        """The game with this number in the `game` column."""
        check_whole("a game's number", number, 0, 2**62)
        for content, _ in self._contents():
            games = parse(content)
            for place in np.flatnonzero(games["game"].to_numpy() == number):
                return self._played(games.slice(place, 1).to_pylist()[0])
        raise InputError(f"'{self.path}' has no game {number}; games_table() lists those it has")

    def games_table(self) -> pd.DataFrame:
        """One row a game."""
        return pa.concat_tables(parse(games) for games, _ in self._contents()).to_pandas()

    def summary(self) -> dict[str, Any]:
        return msgspec.to_builtins(
            msgspec.convert(self.manifest | {"path": str(self.path)}, DatasetSummary)
        )

    def __len__(self) -> int:
        return int(self.manifest["rows"])

    def __repr__(self) -> str:
        games, game = self.manifest["games"], self.manifest["game"]
        return f"<Dataset '{self.path}': {games:,} games of {game}, {len(self):,} rows>"
