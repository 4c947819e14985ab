"""A digest of all the source that some modules can reach, by following their imports."""

import ast
import functools
import hashlib
import importlib.util
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from mcts.support.parsing import syntax_tree

_OWN_PACKAGES = {"alakgo", "training", "alak", "go", "mcts"}
_RUNTIME_PACKAGES = {"numpy", "numba", "llvmlite", *sys.stdlib_module_names}  # known by version


class _Source(NamedTuple):
    digest: bytes
    imports: list[str]  # some are not modules, but names in one


def _package(name: str) -> str:
    return name.partition(".")[0]


def _imported_names(statements: Iterable[ast.AST], package: str | None) -> Iterator[str]:
    for statement in statements:
        if isinstance(statement, ast.Import):
            for alias in statement.names:
                yield from (_package(alias.name), alias.name)
        elif isinstance(statement, ast.ImportFrom):
            relative = "." * statement.level + (statement.module or "")
            yield (module := importlib.util.resolve_name(relative, package))
            yield from (f"{module}.{alias.name}" for alias in statement.names)


@functools.cache
def _source_of(module: ModuleType, _spec_id: int) -> _Source | None:
    """Read a module's file once for each import, since later edits are not what is running."""
    file = getattr(module, "__file__", None)
    if file is None or not Path(file).is_file():
        return _Source(b"", []) if hasattr(module, "__path__") else None
    content = Path(file).read_bytes()
    # Our own imports come before the first definition, or bring in no compiled helpers.
    is_ours = _package(module.__name__) in _OWN_PACKAGES
    code = content.partition(b"\n\n\n")[0] if is_ours else content
    tree = syntax_tree(code if file.endswith(".py") else b"")
    statements = tree.body if is_ours else ast.walk(tree)
    imports = list(_imported_names(statements, module.__package__))
    return _Source(hashlib.sha256(content).digest(), imports)


def _constant_bytes(value: Any) -> bytes:
    """Return a global's value, which numba freezes into code and a data file may have given."""
    if isinstance(value, tuple):
        return b"(%b)" % b",".join(map(_constant_bytes, value))
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return repr((value.dtype, value.shape)).encode() + value.tobytes()
    return repr(value).encode() if isinstance(value, int | float | np.number) else b""


def _installation_time(name: str) -> int | None:
    """When a library was installed, or None for a module that is not in one."""
    file = Path(getattr(sys.modules[_package(name)], "__file__", None) or "")
    return file.stat().st_mtime_ns if {"site-packages", "dist-packages"} & {*file.parts} else None


def source_digest(modules: Iterable[str], *extras: object) -> str | None:
    """Return a digest of `extras` and of all that `modules` import, or None if one has no file.

    Libraries that they merely import are not followed: each counts by when it was installed.
    """
    waiting, parts = list(modules), dict[str, bytes]()
    roots, followed = set(waiting), _OWN_PACKAGES | set(map(_package, waiting))
    while waiting:
        name = waiting.pop()
        module = sys.modules.get(name)
        if name in parts or _package(name) in _RUNTIME_PACKAGES - followed:
            continue
        if module and _package(name) not in followed and (installed := _installation_time(name)):
            parts[_package(name)] = str(installed).encode()
        elif source := module and _source_of(module, id(module.__spec__)):
            parts[name], waiting = source.digest, waiting + source.imports
            if _package(name) not in _OWN_PACKAGES:
                parts[name] += _constant_bytes(tuple(vars(module).values()))
        elif name in roots:
            return None
    digest = hashlib.sha256(repr(extras).encode())
    for name in sorted(parts):
        digest.update(name.encode() + parts[name])
    return digest.hexdigest()[:20]
