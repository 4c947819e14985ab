"""Reads the games in SGF files for a command, which names whatever it leaves unread."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec import Struct

from alakgo._problems import Problems
from alakgo._results.tables import printable, table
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


class RecordFacts(Struct):
    """What `info` says of one game of an SGF file."""

    file: str
    number: int
    size: list[int]
    komi: float | None
    handicap: int
    moves: int
    to_play: str
    result: str | None
    black_player: str
    white_player: str
    black_rank: str
    white_rank: str
    playable: bool
    black: list[str]  # the stones at the end
    white: list[str]


def _describe(found: Found) -> RecordFacts:
    record, stones = found.record, final_stones(found.record)
    black, white = (
        sorted(_vertex(*point, record.rows) for point in stones[colour])
        for colour in (BLACK, WHITE)
    )
    place, board = (found.file, found.game or 1), [record.columns, record.rows]
    result = None if record.outcome.result is None else result_text(*record.outcome)
    course = record.move_count, "B" if record.colour_to_move == BLACK else "W", result
    facts = *place, board, record.komi, record.handicap, *course, *record.players, *record.ranks
    return RecordFacts(*facts, record.is_playable, black, white)


def describe_games(path: Path, encoding: str | None, problems: Problems) -> Iterator[RecordFacts]:
    for found in readable_games([path], encoding, problems):
        try:
            yield _describe(found)
        except InputError as error:
            problems.add(found.file, str(found.problem(error)))


def records_text(games: Sequence[RecordFacts]) -> str:
    rows = [
        [
            game.file + f" #{game.number}" * (game.number > 1),
            f"{game.black_player or '?'} {game.black_rank}",
            f"{game.white_player or '?'} {game.white_rank}",
            "{}x{}".format(*game.size) + "*" * (not game.playable),
            "?" if game.komi is None else f"{game.komi:g}",
            *(game.handicap, game.moves, game.result or "?"),
            f"{len(game.black)}+{len(game.white)}",
        ]
        for game in games
    ]
    header = ["file", "black", "white", "size", "komi", "handicap", "moves", "result", "stones"]
    note = "\n\n* Only square boards of 2 to 19 lines can be imported, played or analysed."
    return table(header, rows, 3) + note * (not all(game.playable for game in games))
