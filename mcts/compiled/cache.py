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
import numpy as np
from numba.core import compiler, serialize, types
from numba.core.runtime import rtsys

from mcts.compiled.helpers import link_environments
from mcts.compiled.sources import source_digest
from mcts.support.files import cache_folder, write_bytes

_CHECKSUM_BYTES = 32
_bodies: dict[Any, set[tuple[str, str]]] = {}  # for each type: modules, and their functions

# numba names machine code after a record type's serial number, which differs between processes:
# two cached kernels for different games could share a symbol, and one would run as the other.
types.Record.mangling_args = property(
    lambda record: ("Record", (hashlib.sha256(record.name.encode()).hexdigest()[:16],))
)


def note_implementation(kind: Any, verb: str, function: Callable[..., Any]) -> None:
    """Record that kernels given a `kind` (a record type or a tuple class) run `function`."""
    module, bodies = function.__module__, _bodies.setdefault(kind, set())
    if module not in dict(bodies):
        source_digest([module])  # reads the files now, before they can be edited
    bodies.add((module, f"{verb}={function.__qualname__}"))


def _bodies_in(signature: Iterable[Any]) -> Iterator[tuple[str, str]]:
    for argument in signature:
        if isinstance(argument, types.Array):
            yield from _bodies_in([argument.dtype])
        elif isinstance(argument, types.BaseNamedTuple):
            yield argument.instance_class.__module__, argument.instance_class.__name__
            yield from _bodies.get(argument.instance_class, ())
            yield from _bodies_in(argument)
        elif isinstance(argument, types.Record):
            yield from _bodies.get(argument, ())
            yield from _bodies_in(kind for _, kind in argument.members)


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
        bodies = sorted(set(_bodies_in(signature)))
        digest = source_digest(
            [self._module, *dict(bodies)],
            bodies,
            numba.__version__,
            np.__version__,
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
        link_environments(compiled)
        path = self._path(signature, compiled.target_context)
        if path is None or compiled.library.has_dynamic_globals:
            return
        payload = serialize.dumps(compiled._reduce())
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_bytes(path, hashlib.sha256(payload).digest() + payload)
