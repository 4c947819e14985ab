"""Keeps compiled kernels on disk, under a digest of every source that went into them.

numba's own cache watches only the file that holds the kernel, so a cached search would go on
running a game's old rules. Its shared index file can also be torn by two first runs at once.
Here each compiled signature is one checksummed file, written atomically.
"""

import contextlib
import functools
import hashlib
import logging
import os
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numba
from numba.core import compiler, serialize, types
from numba.core.runtime import rtsys

from mcts.files import cache_folder, write_bytes

_CHECKSUM_BYTES = 32
_OWN_PACKAGES = "mcts", "alak", "go", "training"  # in a user's package, every file is watched
_modules_behind: dict[Any, set[str]] = {}

# numba names machine code after a record type's serial number, which differs between processes:
# two cached kernels for different games could share a symbol, and one would run as the other.
types.Record.mangling_args = property(
    lambda record: ("Record", (hashlib.sha256(record.name.encode()).hexdigest()[:16],))
)


def note_implementation(kind: Any, function: Callable[..., Any]) -> None:
    """Record that kernels given a `kind` (a record type or a tuple class) run `function`."""
    _modules_behind.setdefault(kind, set()).add(function.__module__)


@functools.cache
def _package_digest(name: str) -> bytes | None:
    """A digest of a package's compiled sources, or None if it has no file (a notebook cell)."""
    file = getattr(sys.modules.get(name), "__file__", None)
    if file is None or not Path(file).is_file():
        return None
    path = Path(file)
    if path.name != "__init__.py":
        return hashlib.sha256(path.read_bytes()).digest()
    sources = [source.read_bytes() for source in sorted(path.parent.rglob("*.py"))]
    if name in _OWN_PACKAGES:
        sources = [text for text in sources if b"mcts.jit" in text]
    return hashlib.sha256(b"".join(sources)).digest()


def source_digest(modules: Iterable[str], *extras: object) -> str | None:
    """Changes whenever compiled code in the packages of `modules`, or an extra, does."""
    packages = {"mcts", *(module.partition(".")[0] for module in modules)}
    digest = hashlib.sha256(repr(extras).encode())
    for package in sorted(packages):
        part = _package_digest(package)
        if part is None:
            return None
        digest.update(part)
    return digest.hexdigest()[:20]


def _modules_in(signature: Iterable[Any]) -> Iterator[str]:
    for argument in signature:
        if isinstance(argument, types.Array):
            yield from _modules_in([argument.dtype])
        elif isinstance(argument, types.BaseNamedTuple):
            yield argument.instance_class.__module__
            yield from _modules_in(argument)
        elif isinstance(argument, types.Record):
            yield from _modules_behind.get(argument, ())
            yield from _modules_in(kind for _, kind in argument.members)


@functools.cache
def _announce_compiling() -> None:
    logging.getLogger("alakgo").info("Compiling for this machine; later runs start at once.")


class KernelCache:
    """Stands in for numba's cache on one kernel. Any fault in it only means compiling again."""

    cache_path = None  # numba's statistics ask for it

    def __init__(self, function: Callable[..., Any]) -> None:
        self._module = function.__module__
        self._name = f"{function.__module__}.{function.__name__}"

    def _path(self, signature: Any, context: Any) -> Path | None:
        digest = source_digest(
            [self._module, *_modules_in(signature)],
            numba.__version__,
            sys.version,
            context.codegen().magic_tuple(),
            os.environ.get("NUMBA_BOUNDSCHECK"),
        )
        if digest is None:
            return None
        arguments = hashlib.sha256(str(signature).encode()).hexdigest()[:20]
        return cache_folder() / "kernels" / digest / f"{self._name}-{arguments}"

    def load_overload(self, signature: Any, context: Any) -> Any:
        path = self._path(signature, context)
        with contextlib.suppress(OSError):
            stored = path.read_bytes() if path else b""
            checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
            if hashlib.sha256(payload).digest() == checksum:
                rtsys.initialize(context)
                return compiler.CompileResult._rebuild(context, *pickle.loads(payload))
        _announce_compiling()
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        path = self._path(signature, compiled.target_context)
        if path is None or compiled.library.has_dynamic_globals:
            return
        payload = serialize.dumps(compiled._reduce())
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_bytes(path, hashlib.sha256(payload).digest() + payload)
