"""Where cached things live, and how any file is written without ever being seen half-done."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

TEMPORARY_PREFIX = ".writing-"


def cache_folder() -> Path:
    """Holds compiled kernels and solved games. Deleting it costs only time."""
    return Path(os.environ.get("ALAKGO_CACHE") or platformdirs.user_cache_dir("alakgo"))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary name to write to, and rename it to `path` if all goes well."""
    temporary = path.with_name(f"{TEMPORARY_PREFIX}{uuid.uuid4().hex[:12]}{path.suffix}")
    try:
        yield temporary
        temporary.replace(path)
    except OSError as error:
        if error.errno and Path(os.fsdecode(error.filename or temporary)) == temporary:
            error.filename = str(path)
        raise
    finally:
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
