"""The games in SGF files, folders and archives, and the reasons why others cannot be had."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from go.sgf import decoding, parsing
from go.sgf.archives import Unopened, Unrelated, contents_under, other_format
from go.sgf.record import GameRecord, read_record
from mcts.support.errors import InputError

_NO_RECORD = "there is no .sgf file in it; name a record that has another ending by itself"


class Problem(NamedTuple):
    """A file, or a game in one, that cannot be used."""

    file: str
    reason: str
    game: int | None = None  # from 1, in a file of several

    def __str__(self) -> str:
        return f"'{self.file}'{f', game {self.game}' if self.game else ''}: {self.reason}"


class Found(NamedTuple):
    file: str
    record: GameRecord
    game: int | None

    def problem(self, error: InputError) -> Problem:
        return Problem(self.file, str(error), self.game)


class FirstGame(NamedTuple):
    """The first game of a file, and the bytes of the file or the archive's member that holds it."""

    record: GameRecord
    content: bytes


def _no_game(name: str, content: bytes) -> InputError:
    if reason := other_format(name):
        return reason
    remedy = "; if it is text, name its --encoding, such as utf-16-le" * (b"\0" in content[:4])
    return InputError(f"there is no SGF game in it{remedy}")


def games_in(name: str, content: bytes, encoding: str | None = None) -> Iterator[Found | Problem]:
    try:
        sources = parsing.split_games(decoding.decode(content, encoding).text)
    except InputError as error:
        sources = iter([error])
    number, source = 0, next(sources, None) or _no_game(name, content)
    while source is not None:
        number, following = number + 1, next(sources, None)
        game = number if following is not None or number > 1 else None
        try:
            if isinstance(source, InputError):
                raise source
            yield Found(name, read_record(parsing.main_line(source)), game)
        except InputError as error:
            yield Problem(name, str(error), game)
        source = following  # type: ignore[assignment]


def read_games(
    paths: Iterable[Path],
    encoding: str | None = None,
    pass_by: Callable[[str], object] = lambda name: None,
) -> Iterator[Found | Problem]:
    """`pass_by` is told of each file in a folder or an archive whose name promises no game."""
    decoding.check_encoding(encoding)
    for path in paths:
        is_empty = True
        for name, content in contents_under(path):
            if isinstance(content, Unrelated):
                pass_by(name)
                continue
            is_empty = False
            if isinstance(content, InputError):
                yield Problem(name, str(content))
            else:
                yield from games_in(name, content, encoding)
        if is_empty:
            yield Problem(str(path), _NO_RECORD)


def first_game(path: Path, encoding: str | None = None) -> FirstGame:
    """Raises an InputError that names the file."""
    decoding.check_encoding(encoding)
    if path.is_dir():
        raise InputError(f"'{path}' is a folder; name one SGF file")
    problem = Problem(str(path), _NO_RECORD)
    for name, content in contents_under(path):
        if isinstance(content, bytes):
            found = next(games_in(name, content, encoding))
            if isinstance(found, Problem):
                raise InputError(str(found))
            return FirstGame(found.record, content)
        if not isinstance(content, Unrelated):
            problem = Problem(name, str(content))
            if not isinstance(content, Unopened):
                break
    raise InputError(str(problem))
