"""The games in SGF files, folders and archives, and the reasons why others cannot be had."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from go.sgf import parsing
from go.sgf.archives import Unopened, Unrelated, contents_under, other_format
from go.sgf.decoding import check_encoding, decode_blocks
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
    """A game, with the name of the file or the archive's member that holds it."""

    file: str
    record: GameRecord
    game: int | None
    source: bytes  # its tree, in UTF-8

    @property
    def name(self) -> str:
        """The file's name, and in a collection the game's number."""
        return self.file + (f"#{self.game}" if self.game else "")

    def problem(self, error: InputError) -> Problem:
        return Problem(self.file, str(error), self.game)


def _trees(
    name: str, blocks: Iterator[bytes], encoding: str | None
) -> Iterator[parsing.GameTree | InputError]:
    """Yield at least one tree, or one reason."""
    try:
        head = next(blocks, b"")
        trees = parsing.find_games(decode_blocks(itertools.chain([head], blocks), encoding))
        remedy = "; if it is text, name its `encoding`, such as utf-16-le" * (b"\0" in head[:4])
        yield next(trees, other_format(name) or InputError(f"there is no SGF game in it{remedy}"))
        yield from trees
    except InputError as error:
        yield error


def games_in(
    name: str, blocks: Iterator[bytes], encoding: str | None = None
) -> Iterator[Found | Problem]:
    """Yield the games of one SGF file, which is read only as far as they are asked for."""
    pairs = itertools.pairwise(itertools.chain(_trees(name, blocks, encoding), [None]))
    for number, (tree, following) in enumerate(pairs, 1):
        game = number if following is not None or number > 1 else None
        try:
            if not isinstance(tree, parsing.GameTree):
                raise InputError(str(tree))
            yield Found(name, read_record(parsing.main_line(tree.source)), game, tree.source)
        except InputError as error:
            yield Problem(name, str(error), game)


def read_games(
    paths: Iterable[Path],
    encoding: str | None = None,
    pass_by: Callable[[str], object] = lambda name: None,
) -> Iterator[Found | Problem]:
    """Yield every game or its problem. `pass_by` hears of files whose names promise no game."""
    check_encoding(encoding)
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


def first_game(path: Path, encoding: str | None = None) -> Found:
    """Return the first game of a file or an archive, or raise an InputError that names it."""
    check_encoding(encoding)
    if path.is_dir():
        raise InputError(f"'{path}' is a folder; name one SGF file")
    problem = Problem(str(path), _NO_RECORD)
    for name, content in contents_under(path):
        if not isinstance(content, InputError):
            found = next(games_in(name, content, encoding))
            if isinstance(found, Problem):
                raise InputError(str(found))
            return found
        if not isinstance(content, Unrelated):
            problem = Problem(name, str(content))
            if not isinstance(content, Unopened):
                break
    raise InputError(str(problem))
