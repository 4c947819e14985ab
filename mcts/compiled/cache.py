"""Keeps compiled kernels on disk, under a digest of every source that went into them.

numba's own cache watches only the file that holds the kernel, so a cached search would go on
running a game's old rules. Its shared index file can also be torn by two first runs at once.
Here each compiled signature is one checksummed file, written atomically. While one process compiles
it, others wait for that file, so processes that need the same kernels share the work.
"""

import atexit
import contextlib
import functools
import hashlib
import logging
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core import compiler, serialize, types
from numba.core.runtime import rtsys

from mcts.compiled.families import Family
from mcts.compiled.helpers import link_environments
from mcts.compiled.sources import source_digest
from mcts.support import interrupts
from mcts.support.files import cache_folder, write_bytes

_CHECKSUM_BYTES = 32
_LONGEST_WAIT = 60  # seconds, for a process that may have been suspended
_bodies: dict[Any, set[tuple[str, str]]] = {}  # for each type: modules, and their functions
_side_jobs: dict[Callable[[], None], bool] = {}  # and whether each has been started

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
        elif isinstance(argument, Family):
            yield from _bodies.get(argument, ())
        elif isinstance(argument, types.Record):
            yield from _bodies.get(argument, ())
            yield from _bodies_in(kind for _, kind in argument.members)


@functools.cache
def _announce_compiling() -> None:
    logging.getLogger("alakgo").info("Compiling for this machine; later runs start at once.")


def compile_on_the_side(job: Callable[[], None]) -> None:
    """If this process comes to compile anything, have another call `job`, a module's function."""
    _side_jobs.setdefault(job, False)


def _start_side_jobs() -> None:
    for job in [job for job, has_started in _side_jobs.items() if not has_started]:
        _side_jobs[job], nowhere = True, subprocess.DEVNULL
        code = f"from {job.__module__} import {job.__name__} as job; job()"
        words, path = (
            [sys.executable, "-P", "-c", code],
            {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
        )
        with contextlib.suppress(OSError):
            process = subprocess.Popen(
                words, stdin=nowhere, stdout=nowhere, stderr=nowhere, env=os.environ | path
            )
            atexit.register(process.wait)
            atexit.register(process.kill)


def _read(path: Path | None, context: Any) -> Any:
    with contextlib.suppress(OSError):
        stored = path.read_bytes() if path else b""
        checksum, payload = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
        if hashlib.sha256(payload).digest() == checksum:
            rtsys.initialize(context)
            return compiler.CompileResult._rebuild(context, *pickle.loads(payload))
    return None


class KernelCache:
    """Stands in for numba's cache on one kernel. Any fault in it only means compiling again."""

    cache_path = None  # numba's statistics ask for it

    def __init__(self, function: Callable[..., Any]) -> None:
        self._module = function.__module__
        self._name = f"{function.__module__}.{function.__name__}"
        self.locks = contextlib.ExitStack()  # to be closed once the kernel is compiled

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

    def _lock(self, path: Path) -> None:
        import filelock

        lock, began = filelock.FileLock(path.with_name(f".{path.name}.lock")), time.monotonic()
        while time.monotonic() < began + _LONGEST_WAIT:
            with contextlib.suppress(filelock.Timeout):
                self.locks.enter_context(lock.acquire(timeout=0.1, poll_interval=0.02))
                return
            interrupts.check()

    def load_overload(self, signature: Any, context: Any) -> Any:
        if found := _read(path := self._path(signature, context), context):
            return found
        _announce_compiling()
        if path:
            with contextlib.suppress(OSError):
                self._lock(path)
                _start_side_jobs()
        return _read(path, context)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        link_environments(compiled)
        path = self._path(signature, compiled.target_context)
        if path is None or compiled.library.has_dynamic_globals:
            return
        payload = serialize.dumps(compiled._reduce())
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_bytes(path, hashlib.sha256(payload).digest() + payload)
