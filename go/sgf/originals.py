"""The file that a record came from, and how the record is written back into it."""

import copy
import io
import zipfile
from pathlib import Path

from go.sgf import archives, decoding, parsing
from go.sgf.editing import Draft
from go.sgf.sources import first_game
from mcts.support.errors import InputError
from mcts.support.files import write_bytes

_LARGEST_ARCHIVE = 64 * archives.MIB  # unpacked; it is packed again at every move
_HAS_UTF_8_NAME = 0x800


class Original:
    """The first game of a file or an archive."""

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path = path
        self.record, self._content = first_game(path, encoding)
        self._decoded = decoding.decode(self._content, encoding)
        self._text = self._decoded.text.encode(errors="replace")
        place = next(parsing.find_games(self._text))
        assert isinstance(place, slice)
        self._place = place
        self._on_disk: bytes | None = None
        self._saved = self.draft().result()

    def draft(self) -> Draft:
        source = parsing.OPENING + self._text[self._place]
        return Draft(source, self.record.columns, self.record.rows)

    def is_at(self, path: Path) -> bool:
        return path.exists() and self.path.exists() and path.samefile(self.path)

    def refusal(self, reason: str) -> InputError:
        return InputError(f"cannot add to '{self.path}', since {reason}; name a new file")

    def _content_with(self, source: bytes) -> bytes:
        """The SGF file with this game in place of its first."""
        before, after = self._text[: self._place.start], self._text[self._place.stop :]
        text = (before + source.removeprefix(parsing.OPENING) + after).decode()
        return self._decoded.byte_order_mark + text.encode(self._decoded.encoding, "replace")

    def _zip_with(self, packed: bytes, content: bytes) -> bytes:
        buffer = io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(packed)) as old, zipfile.ZipFile(buffer, "w") as new:
            members, new.comment = old.infolist(), old.comment
            if sum(member.file_size for member in members) > _LARGEST_ARCHIVE:
                raise self.refusal(f"it unpacks to over {_LARGEST_ARCHIVE // archives.MIB} MiB")
            ours = next(filter(archives.is_record_member, members))
            for member in members:
                if not (member.filename.isascii() or member.flag_bits & _HAS_UTF_8_NAME):
                    raise self.refusal("the names in it are in an unknown encoding")
                new.writestr(copy.copy(member), content if member is ours else old.read(member))
        return buffer.getvalue()

    def _file_with(self, on_disk: bytes, source: bytes) -> bytes:
        content = self._content_with(source)
        if not on_disk.startswith(archives.ZIP_MARKS):
            return content
        try:
            return self._zip_with(on_disk, content)
        except InputError:
            raise
        except archives.DAMAGE as error:
            raise self.refusal(f"not all of it can be unpacked ({error})") from None

    def check_rewritable(self) -> None:
        """Refuse a file of which anything would be lost by `rewrite`."""
        if self._on_disk is not None:
            return
        if not self.path.is_file() or self.path.stat().st_size > _LARGEST_ARCHIVE:
            raise self.refusal(f"it is not a file of up to {_LARGEST_ARCHIVE // archives.MIB} MiB")
        on_disk = self.path.read_bytes()
        if first_game(self.path, self._decoded.encoding).content != self._content:
            raise self.refusal("another program has changed it")
        if on_disk != self._content and not on_disk.startswith(archives.ZIP_MARKS):
            raise self.refusal("only SGF files and zip archives are written back")
        if self._content_with(self._saved) != self._content:
            raise self.refusal(f"its text would change if written as {self._decoded.encoding}")
        self._file_with(on_disk, self._saved)
        self._on_disk = on_disk

    def rewrite(self, source: bytes) -> None:
        """Put a changed draft of the game in its place."""
        self.check_rewritable()
        on_disk = self.path.read_bytes()
        if on_disk != self._on_disk:
            raise self.refusal("another program has changed it")
        if source != self._saved:
            changed = self._file_with(on_disk, source)
            write_bytes(self.path, changed)
            self._on_disk, self._saved = changed, source
