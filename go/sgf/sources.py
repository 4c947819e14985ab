"""Finds SGF games in files, folders and archives. Nothing is ever unpacked to disk."""

import bz2
import gzip
import io
import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

from go.sgf import decoding, parsing
from go.sgf.record import GameRecord, read_record
from mcts.support.errors import InputError

MIB = 2**20
LARGEST_FILE = 16 * MIB
# An archive may unpack to this much, and so many times its own size more.
_FREE_UNPACKING, _MOST_COMPRESSION = 64 * MIB, 300
_RECORD_ENDINGS = ".sgf", ".sgfs"
_ARCHIVE_ENDINGS = ".zip", ".tar", ".tgz", ".tbz2", ".txz", ".gz", ".bz2", ".xz"
_UNPACKERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_DAMAGE = (
    *(OSError, EOFError, ValueError, RuntimeError, OverflowError),
    *(zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError),
)
_TOO_LARGE = f"it is over the limit of {LARGEST_FILE // MIB} MiB for one SGF file; split it"
_BOMB = (
    f"it unpacks to over {_FREE_UNPACKING // MIB} MiB plus {_MOST_COMPRESSION} times its size, "
    "which is the limit; unpack it yourself"
)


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


def _is_named(name: str, endings: tuple[str, ...]) -> bool:
    """macOS leaves a `._` twin of each file in archives, which is no record."""
    return name.lower().endswith(endings) and not name.rpartition("/")[2].startswith("._")


def files_under(path: Path) -> Iterator[Path]:
    """A file itself, whatever its name, or the records and archives in a folder and below it."""
    if not path.is_dir():
        yield path
        return
    unreadable: list[OSError] = []
    for folder, folders, names in os.walk(path, onerror=unreadable.append):
        folders.sort()
        for name in sorted(names):
            if (
                _is_named(name, _RECORD_ENDINGS + _ARCHIVE_ENDINGS)
                and not Path(folder, name).is_fifo()
            ):
                yield Path(folder, name)
    yield from (Path(error.filename) for error in unreadable)


class _Metered(io.RawIOBase):
    """Reads an unpacking stream, and stops once it has grown out of all proportion."""

    def __init__(self, unpacked: IO[bytes], packed: IO[bytes]) -> None:
        self._unpacked, self._packed, self._total = unpacked, packed, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._unpacked.read(min(len(buffer), MIB))
        self._total += len(chunk)
        if self._total > _FREE_UNPACKING + _MOST_COMPRESSION * self._packed.tell():
            raise InputError(_BOMB)
        buffer[: len(chunk)] = chunk
        return len(chunk)


def _bounded(file: IO[bytes], size: int | None = None) -> bytes | InputError:
    if size is not None and size > LARGEST_FILE:
        return InputError(_TOO_LARGE)
    content = b""
    while len(content) <= LARGEST_FILE and (chunk := file.read(max(len(content), 2**16))):
        content += chunk
    return InputError(_TOO_LARGE) if len(content) > LARGEST_FILE else content


Contents = Iterator[tuple[str, bytes | InputError]]  # names, with the bytes or why not
_NESTED = InputError("an archive inside an archive is not opened; unpack the outer one")


def _zip_contents(name: str, file: IO[bytes], size: int) -> Contents:
    with zipfile.ZipFile(file) as archive:
        members = [each for each in archive.infolist() if _is_named(each.filename, _RECORD_ENDINGS)]
        if sum(member.file_size for member in members) > _FREE_UNPACKING + _MOST_COMPRESSION * size:
            raise InputError(_BOMB)
        for nested in archive.namelist():
            if _is_named(nested, _ARCHIVE_ENDINGS):
                yield f"{name}/{nested}", _NESTED
        for member in members:
            try:
                with archive.open(member) as packed:
                    content = _bounded(packed, member.file_size)
            except _DAMAGE as error:
                content = InputError(f"it cannot be unpacked ({error})")
            yield f"{name}/{member.filename}", content


def _tar_contents(name: str, stream: IO[bytes]) -> Contents:
    with tarfile.open(fileobj=stream, mode="r|") as archive:
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # it would keep them all
            if member.isfile() and _is_named(member.name, _RECORD_ENDINGS):
                packed = archive.extractfile(member)
                assert packed is not None
                yield f"{name}/{member.name}", _bounded(packed, member.size)
            elif member.isfile() and _is_named(member.name, _ARCHIVE_ENDINGS):
                yield f"{name}/{member.name}", _NESTED


def _contents(path: Path) -> Contents:
    """What a file is, its first bytes tell, and not its name."""
    name = os.fsencode(path).decode(errors="replace")
    try:
        with path.open("rb") as file:
            head, stream = file.peek(8), file
            if head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
                yield from _zip_contents(name, file, path.stat().st_size)
                return
            for mark, unpack in _UNPACKERS.items():
                if head.startswith(mark):
                    stream = io.BufferedReader(_Metered(unpack(file), file))
            if stream.peek(512)[257:262] == b"ustar":
                yield from _tar_contents(name, stream)
            else:
                yield name, _bounded(stream)
    except InputError as error:
        yield name, error
    except FileNotFoundError:
        yield name, InputError("it does not exist; check the path")
    except _DAMAGE as error:
        yield name, InputError(f"it cannot be read ({getattr(error, 'strerror', None) or error})")


def games_in(name: str, content: bytes, encoding: str | None = None) -> Iterator[Found | Problem]:
    sources = parsing.split_games(decoding.decode(content, encoding))
    number, source = 0, next(sources, InputError("there is no SGF game in it"))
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


def read_games(paths: Iterable[Path], encoding: str | None = None) -> Iterator[Found | Problem]:
    for path in paths:
        is_empty = True
        for file in files_under(path):
            for name, content in _contents(file):
                is_empty, name = False, name.encode(errors="replace").decode()
                if isinstance(content, InputError):
                    yield Problem(name, str(content))
                else:
                    yield from games_in(name, content, encoding)
        if is_empty:
            yield Problem(str(path), "there is no .sgf file in it")


def first_game(path: Path, encoding: str | None = None) -> GameRecord:
    """The first game of a file, or an InputError that names it."""
    if path.is_dir():
        raise InputError(f"'{path}' is a folder; name one SGF file")
    found = next(read_games([path], encoding))
    if isinstance(found, Problem):
        raise InputError(str(found))
    return found.record
