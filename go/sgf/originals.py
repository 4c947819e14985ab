"""The file that a record came from, and how the record is written back into it."""

import copy
import io
import itertools
import zipfile
from pathlib import Path

from go.sgf import archives, decoding, parsing
from go.sgf.editing import Draft
from go.sgf.sources import Found, first_game
from mcts.support.errors import InputError
from mcts.support.files import readable, write_bytes

_LARGEST_ARCHIVE = 64 * archives.MIB  # unpacked; it is packed again at every move
_HAS_UTF_8_NAME = 0x800
_CHANGED = "another program has changed it"


class Original:
    """A game of a file or an archive: the one that is `found` there, or else its first."""

    def __init__(self, path: Path, encoding: str | None = None, found: Found | None = None) -> None:
        self.path, self._encoding = path, encoding
        self._found = found or first_game(path, encoding)
        self.record, self.name = self._found.record, self._found.name
        self._on_disk: bytes | None = None

    def draft(self) -> Draft:
        return Draft(self._found.source, self.record.columns, self.record.rows)

    def is_at(self, path: Path) -> bool:
        return path.exists() and self.path.exists() and path.samefile(self.path)

    def refusal(self, reason: str) -> InputError:
        return InputError(f"cannot add to '{self.path}', since {reason}; name a new file")

    def _content_with(self, source: bytes) -> bytes:
        """Return the SGF file with this game in its place."""
        before, after = self._text[: self._place.start], self._text[self._place.stop :]
        text = (before + source.removeprefix(parsing.OPENING) + after).decode()
        return self._decoded.byte_order_mark + text.encode(self._decoded.encoding, "replace")

    def _member_of(self, archive: zipfile.ZipFile) -> zipfile.ZipInfo:
        """Return the member that holds the game, if the archive can be written back."""
        members = archive.infolist()
        if sum(member.file_size for member in members) > _LARGEST_ARCHIVE:
            raise self.refusal(f"it unpacks to over {_LARGEST_ARCHIVE // archives.MIB} MiB")
        if not all(each.filename.isascii() or each.flag_bits & _HAS_UTF_8_NAME for each in members):
            raise self.refusal("the names in it are in an unknown encoding")
        for member in members:
            if readable(f"{self.path}/{member.filename}") == self._found.file:
                return member
        raise self.refusal(_CHANGED)

    def _file_with(self, on_disk: bytes, source: bytes) -> bytes:
        content, buffer = self._content_with(source), io.BytesIO()
        if not on_disk.startswith(archives.ZIP_MARKS):
            return content
        with zipfile.ZipFile(io.BytesIO(on_disk)) as old, zipfile.ZipFile(buffer, "w") as new:
            ours, new.comment = self._member_of(old), old.comment
            for member in old.infolist():
                new.writestr(copy.copy(member), content if member is ours else old.read(member))
        return buffer.getvalue()

    def _sgf_in(self, on_disk: bytes) -> bytes:
        """Return the whole SGF file that holds the game."""
        if on_disk.startswith(archives.ZIP_MARKS):
            with zipfile.ZipFile(io.BytesIO(on_disk)) as archive:
                return archive.read(self._member_of(archive))
        if archives.is_packed(on_disk):
            raise self.refusal("only SGF files and zip archives are written back")
        return on_disk

    def _find_place(self, content: bytes) -> None:
        self._decoded = decoding.decode(content, self._encoding)
        self._text = self._decoded.text.encode(errors="replace")
        trees = parsing.find_games([self._decoded.text])
        tree = next(itertools.islice(trees, (self._found.game or 1) - 1, None), None)
        if not isinstance(tree, parsing.GameTree) or tree.source != self._found.source:
            raise self.refusal(_CHANGED)
        self._place = tree.place
        if self._content_with(self._saved) != content:
            raise self.refusal(f"its text would change if written as {self._decoded.encoding}")

    def check_rewritable(self) -> None:
        """Refuse a file of which anything would be lost by `rewrite`."""
        if self._on_disk is not None:
            return
        if not self.path.is_file() or self.path.stat().st_size > _LARGEST_ARCHIVE:
            raise self.refusal(f"it is not a file of up to {_LARGEST_ARCHIVE // archives.MIB} MiB")
        on_disk, self._saved = self.path.read_bytes(), self.draft().result()
        try:
            self._find_place(self._sgf_in(on_disk))
            self._file_with(on_disk, self._saved)
        except InputError:
            raise
        except archives.DAMAGE as error:
            raise self.refusal(f"not all of it can be unpacked ({error})") from None
        self._on_disk = on_disk

    def rewrite(self, source: bytes) -> None:
        """Put a changed draft of the game in its place."""
        self.check_rewritable()
        on_disk = self.path.read_bytes()
        if on_disk != self._on_disk:
            raise self.refusal(_CHANGED)
        if source != self._saved:
            changed = self._file_with(on_disk, source)
            write_bytes(self.path, changed)
            self._on_disk, self._saved = changed, source
