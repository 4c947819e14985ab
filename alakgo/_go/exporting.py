"""A Go dataset as SGF: one collection, or a zip archive with a file for each game."""

import functools
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from alakgo._go.records import sgf_of
from mcts.search.decision import Candidate, Decision
from mcts.support.errors import InputError
from training.arena.referee import GameLog
from training.data.dataset import StoredGames
from training.data.shards import SEARCH_COLUMNS, Shard

ENDINGS = ".sgf", ".zip"
_FACTS = {"BR": "first_rank", "WR": "second_rank", "DT": "date"}


def _decisions(shard: Shard) -> dict[int, dict[int, Decision]]:
    """What the searches thought, by game and ply."""
    found: dict[int, dict[int, Decision]] = defaultdict(dict)
    if "visits" in shard.rows.column_names:
        for row in shard.rows.select(["game", "ply", "action", *SEARCH_COLUMNS.names]).to_pylist():
            candidates = list(map(Candidate, row["candidates"] or (), row["visits"] or ()))
            found[row["game"]][row["ply"]] = Decision(row["action"], row["value"], candidates)
    return found


def _records(dataset: StoredGames, only: int | None, comments: bool) -> Iterator[tuple[int, bytes]]:
    for source in dataset._sources:
        board = functools.cache(lambda size, own=source: own.game(size=size))
        for shard in source.shards(None if comments else ()):
            decisions = _decisions(shard)
            for row in (row for row in shard.games.to_pylist() if only in (None, row["game"])):
                players = row["first_player"], row["second_player"]
                log = GameLog(row["steps"], row["result"], row["ending"], players, row["margin"])
                log.decisions, knows_rules = decisions[row["game"]], not source.is_imported
                more = {name: row.get(column) for name, column in _FACTS.items()}
                yield (
                    row["game"],
                    sgf_of(board(row["size"]), log, row["komi"], comments, knows_rules, more),
                )


def write_records(dataset: StoredGames, path: Path, only: int | None, comments: bool) -> int:
    """Return the number of games written."""
    count = 0
    with path.open("wb") as file:
        archive = (
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED)
            if path.suffix.lower() == ".zip"
            else None
        )
        try:
            for number, content in _records(dataset, only, comments):
                archive.writestr(f"game-{number:06d}.sgf", content) if archive else file.write(
                    content
                )
                count += 1
        finally:
            if archive:
                archive.close()
    if only is not None and not count:
        raise InputError(f"'{dataset._name}' has no game '{only}'; see its games_table()")
    return count
