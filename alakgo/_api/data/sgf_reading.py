"""Reads SGF games for a command, which names whatever it leaves unread."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from alakgo._api.problems import Problems
from alakgo._text.tables import printable
from go.sgf.sources import Found, Problem, read_games
from training.support.progress import log

_MOST_NAMED = 5


def readable_games(
    paths: Iterable[Path], encoding: str | None, problems: Problems
) -> Iterator[Found]:
    """The other games go to `problems`. Files that promise no game are named in one line."""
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
