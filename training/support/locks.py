"""One writer to a folder. The lock is a file in it, so every machine that can write there sees it.

The system releases the lock however its holder dies.
"""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from mcts.support.errors import InputError

LOCK = ".alakgo.lock"  # Parquet readers skip names that start with a dot
_held: ContextVar[tuple[Path, ...]] = ContextVar("held", default=())


def real(path: Path) -> Path:
    """Return a path with its links followed, even if they form a loop."""
    return Path(os.path.realpath(path))


def is_held(folder: Path) -> bool:
    """Return whether the caller is working under the lock of this folder, or of one around it."""
    return any(real(folder).is_relative_to(held) for held in _held.get())


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    import filelock

    path, busy = folder / LOCK, f"another command is writing to '{folder}'; wait for it to end"
    with ExitStack() as stack:
        try:
            opened = stack.enter_context(path.open("ab"))
            stack.enter_context(filelock.FileLock(path).acquire(blocking=False))
            if not os.path.samestat(os.fstat(opened.fileno()), path.stat()):
                raise InputError(busy)  # its last holder has removed the file that we opened
        except (filelock.Timeout, FileNotFoundError):
            raise InputError(busy) from None
        except OSError as error:
            error.filename = str(folder)
            raise
        before = _held.set((*_held.get(), real(folder)))
        try:
            yield
        finally:
            _held.reset(before)
            with suppress(OSError):  # while it is held, so that nobody else's lock is removed
                path.unlink()
