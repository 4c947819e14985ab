"""Where cached things live, and how any file is written without ever being seen half-done."""

import os
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

TEMPORARY_PREFIX = ".writing-"
_temporaries: set[Path] = set()


def cache_folder() -> Path:
    """Holds compiled kernels, solved games and policy tables. Deleting it costs only time."""
    return Path(os.environ.get("ALAKGO_CACHE") or platformdirs.user_cache_dir("alakgo"))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary name to write to, and rename it to `path` if all goes well.

    A file that is there keeps its mode, and a link stays a link to the new content.
    """
    target = Path(os.path.realpath(path)) if path.is_symlink() else path
    temporary = target.with_name(f"{TEMPORARY_PREFIX}{uuid.uuid4().hex[:12]}{path.suffix}")
    _temporaries.add(temporary)
    try:
        mode = None
        with suppress(FileNotFoundError):
            mode = stat.S_IMODE(target.stat().st_mode)
            temporary.touch(mode | stat.S_IRUSR | stat.S_IWUSR)  # private from its first byte
        yield temporary
        if mode is not None and mode != stat.S_IMODE(temporary.stat().st_mode):
            temporary.chmod(mode)
        temporary.replace(target)
    except OSError as error:
        if error.errno and Path(os.fsdecode(error.filename or temporary)) == temporary:
            error.filename = str(path)
        raise
    finally:
        with suppress(OSError):
            temporary.unlink()
        _temporaries.discard(temporary)


def remove_temporaries() -> None:
    """Delete what this process is in the middle of writing, as it is about to be cut off."""
    for temporary in list(_temporaries):
        with suppress(OSError):
            temporary.unlink()


def readable(text: str) -> str:
    """A path or an argument as valid Unicode, which it need not be as the system hands it over."""
    try:
        return text.encode(errors="surrogateescape").decode(errors="replace")
    except UnicodeError:
        return text.encode(errors="replace").decode()


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(content)
