"""Finds records in files, folders and archives. Nothing is ever unpacked to disk."""

import bz2
import gzip
import io
import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any

from mcts.support.errors import InputError
from mcts.support.files import readable

MIB = 2**20
_BLOCK_BYTES = 4 * MIB
# An archive may unpack to this much, and so many times its own size more.
_FREE_UNPACKING, _MOST_COMPRESSION = 64 * MIB, 300
_RECORD_ENDINGS = ".sgf", ".sgfs"
_ARCHIVE_ENDINGS = ".zip", ".tar", ".tgz", ".tbz2", ".txz", ".gz", ".bz2", ".xz"
_UNPACKERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
ZIP_MARKS = b"PK\x03\x04", b"PK\x05\x06"
_OTHER_FORMATS = {
    ".gib": "Tygem's GIB",
    ".ngf": "WBaduk's NGF",
    ".ugf": "PandaNet's UGF",
    ".ugi": "PandaNet's UGF",
    ".ishi": "the Ishi format",
}
_OTHER_ARCHIVES = ".7z", ".rar", ".lzh", ".zst"
DAMAGE = (
    *(OSError, EOFError, ValueError, RuntimeError, OverflowError),
    *(zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError),
)
_BOMB = (
    f"it unpacks to over {_FREE_UNPACKING // MIB} MiB plus {_MOST_COMPRESSION} times its size, "
    "which is the limit; unpack it yourself"
)


class Unopened(InputError):
    """A file that may hold games, and that we do not open."""


class Unrelated(InputError):
    """A file in a folder or an archive whose name does not promise a game."""


# Names, each with its bytes in blocks or why it is not read. The blocks last until the next name.
Contents = Iterator[tuple[str, Iterator[bytes] | InputError]]


def _is_litter(name: str) -> bool:
    """Return whether a file is one that a system leaves about, such as macOS's `._` twins."""
    last = name.rpartition("/")[2]
    return last.startswith("._") or last in ("", ".DS_Store", "Thumbs.db", "desktop.ini")


def _is_record(name: str) -> bool:
    return name.lower().endswith(_RECORD_ENDINGS)


def _is_tar(head: bytes) -> bool:
    return head[257:262] == b"ustar"


def is_packed(content: bytes) -> bool:
    """Return whether a file is a tar archive, or is compressed as a whole."""
    return _is_tar(content) or content.startswith(tuple(_UNPACKERS))


def other_format(name: str) -> Unopened | None:
    """Return why a file is not read, if its name shows another kind of record or archive."""
    ending = "." + name.rpartition(".")[2].lower()
    if ending in _OTHER_FORMATS:
        return Unopened(f"it is in {_OTHER_FORMATS[ending]}, not SGF; save it as SGF first")
    if ending in _OTHER_ARCHIVES:
        return Unopened(f"a {ending} archive is not opened; unpack it first")
    return None


def _why_unread(name: str) -> InputError:
    if name.lower().endswith(_ARCHIVE_ENDINGS):
        return Unopened("an archive inside an archive is not opened; unpack the outer one")
    return other_format(name) or Unrelated()


def files_under(path: Path) -> Iterator[tuple[Path, bool]]:
    """Yield a file itself, or all those in and below a folder; and whether each is to be read."""
    if not path.is_dir():
        yield path, True
        return
    unreadable: list[OSError] = []
    for folder, folders, names in os.walk(path, onerror=unreadable.append):
        folders.sort()
        parent = Path(folder)
        for name in sorted(names):
            if not _is_litter(name) and not (file := parent / name).is_fifo():
                yield file, name.lower().endswith(_RECORD_ENDINGS + _ARCHIVE_ENDINGS)
    yield from ((Path(error.filename), True) for error in unreadable)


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


def _unreadable(error: Exception) -> InputError:
    if isinstance(error, InputError):
        return error
    return InputError(f"it cannot be read ({getattr(error, 'strerror', None) or error})")


def _blocks(open_file: Callable[[], Any]) -> Iterator[bytes]:
    """Yield a file's bytes, and raise InputError where they turn out to be damaged."""
    try:
        with open_file() as file:
            yield from iter(partial(file.read, _BLOCK_BYTES), b"")
    except DAMAGE as error:
        raise _unreadable(error) from None


def _zip_contents(name: str, file: IO[bytes], size: int) -> Contents:
    with zipfile.ZipFile(file) as archive:
        members = [each for each in archive.infolist() if not _is_litter(each.filename)]
        unpacked = sum(member.file_size for member in members if _is_record(member.filename))
        if unpacked > _FREE_UNPACKING + _MOST_COMPRESSION * size:
            raise InputError(_BOMB)
        for member in members:
            inner, blocks = member.filename, _blocks(partial(archive.open, member))
            yield f"{name}/{inner}", blocks if _is_record(inner) else _why_unread(inner)


def _tar_contents(name: str, stream: IO[bytes]) -> Contents:
    with tarfile.open(fileobj=stream, mode="r|") as archive:
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # it would keep them all
            if not member.isfile() or _is_litter(member.name):
                continue
            inner, blocks = member.name, _blocks(partial(archive.extractfile, member))
            yield f"{name}/{inner}", blocks if _is_record(inner) else _why_unread(inner)


def _file_contents(path: Path) -> Contents:
    """Yield what a file holds. Its first bytes tell its format, and not its name."""
    name = str(path)
    try:
        with path.open("rb") as file:
            head, stream = file.peek(8), file
            if head.startswith(ZIP_MARKS):
                yield from _zip_contents(name, file, path.stat().st_size)
                return
            for mark, unpack in _UNPACKERS.items():
                if head.startswith(mark):
                    stream = io.BufferedReader(_Metered(unpack(file), file))
            if _is_tar(stream.peek(512)):
                yield from _tar_contents(name, stream)
            else:
                yield name, _blocks(lambda: stream)
    except FileNotFoundError:
        yield name, InputError("it does not exist; check the path")
    except DAMAGE as error:
        yield name, _unreadable(error)


def contents_under(path: Path) -> Contents:
    """Yield every file at or under `path`, with the members of an archive in its place."""
    for file, is_read in files_under(path):
        found = _file_contents(file) if is_read else [(str(file), _why_unread(file.name))]
        for name, content in found:
            yield readable(name), content
