"""What `info` says of the games in SGF files."""

import functools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from alakgo._api.data.sgf_reading import readable_games
from alakgo._api.problems import Problems
from go.board.layout import BLACK, WHITE
from go.rules import notation
from go.sgf.final_position import final_stones
from go.sgf.sources import Found
from go.sgf.writing import result_text
from mcts.support.errors import InputError

_vertex = functools.cache(notation.vertex)  # so that all the games share their strings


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
