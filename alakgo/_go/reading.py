"""Reads the games in SGF files for a command, which names whatever it leaves unread."""

import functools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from alakgo._problems import Problems
from alakgo._text.tables import printable
from go.board.layout import BLACK, WHITE
from go.rules import notation
from go.sgf.final_position import final_stones
from go.sgf.sources import Found, Problem, read_games
from go.sgf.writing import result_text
from mcts.support.errors import InputError
from training.support.progress import log

_MOST_NAMED = 5
_vertex = functools.cache(notation.vertex)  # so that all the games share their strings


def readable_games(
    paths: Iterable[Path], encoding: str | None, problems: Problems
) -> Iterator[Found]:
    """Yield the games that can be read, add the rest to `problems`, and name unrelated files."""
    unrelated: list[str] = []
    count, has_games = 0, False

    def pass_by(name: str) -> None:
        nonlocal count
        count += 1
        if count <= _MOST_NAMED:
            unrelated.append(f"'{printable(name)}'")

    for found in read_games(paths, encoding, pass_by):
        if isinstance(found, Problem):
            problems.add(found.file, str(found))
        else:
            has_games = True
            yield found
    if count and has_games:
        more = f" and {count - _MOST_NAMED:,} more" if count > _MOST_NAMED else ""
        log.warning(f"not read, since only .sgf files are: {', '.join(unrelated)}{more}")


def _describe(found: Found) -> dict[str, Any]:
    record, stones = found.record, final_stones(found.record)
    black, white = (
        sorted(_vertex(*point, record.rows) for point in stones[colour])
        for colour in (BLACK, WHITE)
    )
    return {
        "file": found.file,
        "number": found.game or 1,
        "size": [record.columns, record.rows],
        "komi": record.komi,
        "handicap": record.handicap,
        "moves": record.move_count,
        "to_play": "B" if record.colour_to_move == BLACK else "W",
        "result": None if record.outcome.result is None else result_text(*record.outcome),
        **dict(zip(("black_player", "white_player"), record.players, strict=True)),
        **dict(zip(("black_rank", "white_rank"), record.ranks, strict=True)),
        "playable": record.is_playable,
        "black": black,
        "white": white,
    }


def describe_games(
    path: Path, encoding: str | None, problems: Problems
) -> Iterator[dict[str, Any]]:
    for found in readable_games([path], encoding, problems):
        try:
            yield _describe(found)
        except InputError as error:
            problems.add(found.file, str(found.problem(error)))
