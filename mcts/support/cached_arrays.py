"""Arrays that take long to work out, kept in the cache folder. Any fault only costs that time."""

import contextlib
import zipfile
import zlib
from pathlib import Path

import numpy as np

from mcts.support.files import replacing
from mcts.support.parsing import arrays_in

_DAMAGE = OSError, TypeError, ValueError, EOFError, KeyError, zipfile.BadZipFile, zlib.error


def read_arrays(path: Path, *names: str) -> list[np.ndarray] | None:
    """Return the named arrays, or None if the file is missing or fails its checksums."""
    with contextlib.suppress(*_DAMAGE):
        arrays = arrays_in(path.read_bytes())
        return [arrays[name] for name in names]
    return None


def write_arrays(path: Path, **arrays: np.ndarray) -> None:
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as temporary:
            np.savez_compressed(temporary, allow_pickle=False, **arrays)
