"""The games of one stored dataset, or a view: of several as one, or of some of their games."""

from __future__ import annotations

import functools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import msgspec
import numpy as np
import pyarrow as pa

from mcts.contract.game import Game
from mcts.contract.stepwise import Stepwise
from mcts.support.errors import InputError, check_whole
from training.arena.played_game import PlayedGame
from training.arena.referee import GameLog
from training.data import filters
from training.data.dataset_writer import Tally
from training.data.game_keys import game_keys
from training.data.manifest import Citation, DatasetFacts, DatasetSummary
from training.data.shards import Shard
from training.data.source import Columns, Source, size_of, sizes_in
from training.support.manifests import Manifest

if TYPE_CHECKING:
    import pandas as pd


def _facts_of(source: Source) -> DatasetFacts:
    """Return a source's counts, by board too. Those of a filtered one take a pass."""
    facts = source.facts
    by_size = facts.rows_by_size or {str(facts.rules.get("size") or 0): facts.rows}
    if source.kept is None:
        return msgspec.structs.replace(facts, rows_by_size=by_size)
    tally, rows = Tally.none(), Counter[int]()
    for shard in source.shards(["kills"]):
        tally += Tally.of(shard)
        sizes = sizes_in(shard.games)[shard.game_places(shard.rows)]
        rows.update(
            dict(zip(*map(np.ndarray.tolist, np.unique(sizes, return_counts=True)), strict=True))
        )
    by_size = {str(size): count for size, count in rows.items()}
    return msgspec.structs.replace(facts, **tally.facts, rows_by_size=by_size)


def _played(source: Source, row: Mapping[str, Any]) -> PlayedGame:
    own = {rule: row[rule] for rule in ("size", "komi") if row[rule] is not None}
    players = row["first_player"], row["second_player"]
    log = GameLog(row["steps"], row["result"], row["ending"] or "", players, row["margin"])
    return PlayedGame(source.game(**own), log)


class StoredGames:
    """The public `Dataset` adds the views of these games as arrays."""

    def __init__(
        self, sources: Sequence[Source], where: str | None = None, is_unique: bool = False
    ) -> None:
        """`where` and `is_unique` say how a view's games were chosen from its sources'."""
        self._sources, self._where, self._is_unique = sources, where, is_unique
        self._is_view = len(sources) > 1 or sources[0].kept is not None

    @classmethod
    def _joined(cls, parts: Sequence[Self]) -> Self:
        """Return several datasets as one, whose games are numbered on from each to the next."""
        if len(parts) == 1:
            return parts[0]
        if not parts:
            raise InputError("there is no data; name a dataset")
        sources, number, game = [], 0, parts[0]._sources[0].facts.game
        for source in (source for part in parts for source in part._sources):
            if source.facts.game != game:
                raise InputError(
                    f"'{source.path}' holds games of {source.facts.game}; give data for {game}"
                )
            sources.append(replace(source, first_number=number))
            number += source.facts.played or source.facts.games
        return cls(sources)

    @property
    def path(self) -> Path:
        """The dataset's folder. A view has none."""
        if self._is_view:
            raise AttributeError(f"the view '{self._name}' has no folder of its own")
        return self._sources[0].path

    @property
    def manifest(self) -> Manifest:
        """What the folder's manifest says. For a view, its game, its players and its counts."""
        return msgspec.to_builtins(self._facts) if self._is_view else self._sources[0].manifest

    @property
    def _folders(self) -> list[Path]:
        return [source.path for source in self._sources]

    @property
    def _name(self) -> str:
        chosen = [f"where {self._where}"] * bool(self._where) + [
            "without duplicates"
        ] * self._is_unique
        return " ".join([" + ".join(map(str, self._folders)), *chosen])

    @functools.cached_property
    def _parts(self) -> list[DatasetFacts]:
        return list(map(_facts_of, self._sources))

    @functools.cached_property
    def _rows_by_size(self) -> Counter[int]:
        counts = (
            Counter({int(k): n for k, n in each.rows_by_size.items()}) for each in self._parts
        )
        return sum(counts, Counter())

    @functools.cached_property
    def _facts(self) -> DatasetFacts:
        first, last, parts = self._sources[0].facts, self._sources[-1], self._parts
        if not self._is_view:
            return first
        seeds, labellers = (
            {getattr(each, key) for each in parts} for key in ("seed", "labelled_by")
        )
        return DatasetFacts(
            game=first.game,
            rules=first.rules | ({"size": self._usual_size} if self._usual_size else {}),
            players=list(dict.fromkeys(name for each in parts for name in each.players)),
            seed=first.seed if len(seeds) == 1 else None,
            labelled_by=first.labelled_by if len(labellers) == 1 else None,
            played=last.first_number + (last.facts.played or last.facts.games),
            rows_by_size={str(size): n for size, n in sorted(self._rows_by_size.items()) if size},
            **sum(map(Tally.stated_in, parts), Tally.none()).facts,
        )

    @property
    def _usual_size(self) -> int:
        """The board with the most rows, or 0 in a game that has only one."""
        stated = self._sources[0].facts.rules.get("size") or 0
        return max(self._rows_by_size, key=self._rows_by_size.__getitem__, default=stated)

    def _game(self, **changes: Any) -> Game:
        """Return the game on the usual board or on another `size`, with the rules there."""
        size = changes.get("size", self._usual_size)
        places = (at for at, each in enumerate(self._parts) if str(size) in each.rows_by_size)
        return self._sources[next(places, 0)].game(**({"size": size} if size else {}) | changes)

    def _boards(self) -> list[Game]:
        """Return the game as networks learn it on each board, that with the most rows first."""
        sizes = [size for size, _ in self._rows_by_size.most_common()] or [self._usual_size]
        games = (self._game(**{"size": size} if size else {}) for size in sizes)
        return [Stepwise(game) if game.has_parts else game for game in games]

    def _on(self, games: Sequence[Game]) -> list[tuple[Source, list[Game]]]:
        """Return the sources that have rows on the boards of some `games`, each with those."""
        if (own := self._sources[0].facts.game) != games[0].name:
            raise InputError(f"'{self._name}' holds games of {own}; give data for {games[0].name}")
        found = (
            (source, [game for game in games if part.rows_by_size.get(str(size_of(game)))])
            for source, part in zip(self._sources, self._parts, strict=True)
        )
        return [each for each in found if each[1]]

    def _citations(self) -> list[Citation]:
        return [
            Citation(
                source.path.name,
                source.fingerprint,
                own.games,
                own.rows,
                own.players,
                own.seed,
                own.labelled_by,
            )
            for source, own in zip(self._sources, self._parts, strict=True)
        ]

    def _shards(self, columns: Columns = None) -> Iterator[Shard]:
        return (shard for source in self._sources for shard in source.shards(columns))

    def _keeping(self, numbers: Sequence[np.ndarray], where: str | None, is_unique: bool) -> Self:
        pairs = zip(self._sources, numbers, strict=True)
        sources = [source.keeping(kept) for source, kept in pairs if len(kept)]
        return type(self)(sources, where, is_unique)

    def _filtered(self, condition: str) -> Self:
        numbers = [
            np.concatenate(
                [filters.matching(games, condition, source.path.name) for games in source.games()]
            )
            for source in self._sources
        ]
        if not any(map(len, numbers)):
            raise filters.no_match(self._name, condition)
        where = f"({self._where}) and ({condition})" if self._where else condition
        return self._keeping(numbers, where, self._is_unique)

    def unique(self) -> Self:
        """Return a view with only the first of games that are the same under a symmetry."""
        found = []
        for place, source in enumerate(self._sources):
            on_board = functools.cache(
                lambda size, own=source: own.game(**{"size": size} if size else {})
            )
            for games in source.games():
                for size in np.unique(sizes := sizes_in(games)).tolist():
                    own = games.filter(sizes == size)
                    keys = game_keys(on_board(size), own).view(np.int64)
                    found.append(np.column_stack([keys, own["game"], np.full(len(own), place)]))
        listed = np.concatenate(found)
        _, numbers, places = listed[np.unique(listed[:, 0], return_index=True)[1]].T
        kept = [np.sort(numbers[places == place]) for place in range(len(self._sources))]
        return self._keeping(kept, self._where, True)

    def _last_games(self, count: int) -> list[PlayedGame]:
        source, rows = self._sources[-1], list[Any]()
        for place in reversed(range(len(source.facts.shards))):
            games = source.shard(place, ()).games
            rows[:0] = games.slice(max(len(games) - count + len(rows), 0)).to_pylist()
            if len(rows) >= count:
                break
        return [_played(source, row) for row in rows]

    def game(self, number: int) -> PlayedGame:
        """The game with this number in the `game` column."""
        check_whole("a game's number", number, 0, 2**62)
        for source in self._sources:
            if row := source.stored_game(int(number)):
                return _played(source, row)
        raise InputError(f"'{self._name}' has no game {number}; games_table() lists those it has")

    def games_table(self) -> pd.DataFrame:
        """One row a game. In a view of several datasets, `dataset` names the game's own."""
        tables = [
            filters.with_dataset(games, source.path.name) if len(self._sources) > 1 else games
            for source in self._sources
            for games in source.games()
        ]
        return filters.as_frame(pa.concat_tables(tables, promote_options="default"))

    @functools.cached_property
    def _summary(self) -> DatasetSummary:
        return msgspec.convert(self.manifest | {"path": self._name}, DatasetSummary)

    def summary(self) -> Manifest:
        return msgspec.to_builtins(self._summary)

    def __len__(self) -> int:
        return self._facts.rows

    def __repr__(self) -> str:
        games, game = self._facts.games, self._facts.game
        return f"<Dataset '{self._name}': {games:,} games of {game}, {len(self):,} rows>"
