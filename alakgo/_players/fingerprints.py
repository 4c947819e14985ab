"""Digests of a user's code and programs, by which stored games are known to be theirs."""

import builtins
import dis
import hashlib
import inspect
import random
import re
import secrets
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from mcts.compiled.jit import body_of
from mcts.contract import verbs
from mcts.contract.game import Game
from training.support.folders import kinds
from training.support.manifests import digest_of, file_digest

_OURS = {"alakgo", "training", "alak", "go", "mcts"}
# Libraries that read nothing from outside the process, except by the names that follow.
_SELF_CONTAINED = {
    *("abc", "bisect", "builtins", "cmath", "collections", "copy", "copyreg", "dataclasses"),
    *("decimal", "enum", "fractions", "functools", "hashlib", "heapq", "itertools", "math"),
    *("numba", "numpy", "operator", "random", "re", "scipy", "sklearn", "statistics", "string"),
    *("time", "typing", *_OURS),
}
_READS_FROM_OUTSIDE = {
    *("open", "input", "eval", "exec", "__import__", "globals"),
    *("load", "loadtxt", "genfromtxt", "fromfile", "memmap", "loadmat"),
}
_PLAIN = str, bytes, bool, int, float, complex, range, type(None), type(...)


class _Unknown(Exception):
    """Something cannot be shown to stay the same."""


def _library_of(module: str | None) -> str | None:
    """Return the library that a module is a part of, or None if it is the user's."""
    package = (module or "builtins").partition(".")[0]
    folders = Path(getattr(sys.modules.get(package), "__file__", None) or "").parts
    is_installed = {"site-packages", "dist-packages"} & {*folders}
    if module == "alakgo":  # whose functions open models by their paths
        raise _Unknown
    if package.lstrip("_") in _SELF_CONTAINED:
        return package
    if is_installed or package in sys.stdlib_module_names:
        raise _Unknown
    return None


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        yield from _instructions(inner) if isinstance(inner, CodeType) else ()


def _reached_by(function: FunctionType) -> list[Any]:
    """Return a function's code, and each value that it can come to without its arguments."""
    found: list[Any] = [function.__code__, function.__defaults__, function.__kwdefaults__]
    found += [vars(function), *(cell.cell_contents for cell in function.__closure__ or ())]
    for step in _instructions(function.__code__):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            found.append(function.__globals__.get(step.argval, vars(builtins).get(step.argval)))
        elif step.opname == "IMPORT_NAME":
            found += [] if _library_of(step.argval) else [sys.modules[step.argval]]
        elif (
            step.opname in ("LOAD_ATTR", "LOAD_METHOD", "IMPORT_FROM")
            and step.argval in _READS_FROM_OUTSIDE
        ):
            raise _Unknown
    return found


def _members(holder: Any) -> dict[str, Any]:
    """Return what a class or a module defines, without the interpreter's notes on it."""
    return {
        name: each
        for name, each in vars(holder).items()
        if isinstance(each, FunctionType) or not (name.startswith("__") or name == "_abc_impl")
    }


def _parts(value: Any) -> Any:
    """Return the bytes that stand for a value, or the values that it is made of."""
    if type(value) in _PLAIN:
        return repr(value).encode()
    if type(value) in (list, tuple, dict):
        return [*value.items()] if isinstance(value, dict) else [*value]
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return repr((value.dtype, value.shape)).encode() + value.tobytes()
    if isinstance(value, CodeType):
        return [value.co_code, value.co_names, value.co_consts, value.co_exceptiontable]
    if isinstance(value, ModuleType):
        return [value.__name__, _library_of(value.__name__) or _members(value)]
    if isinstance(value, property | cached_property):
        return [value.fget if isinstance(value, property) else value.func]
    if inspect.isclass(value):
        return [
            value.__qualname__,
            _library_of(value.__module__) or [value.__bases__, _members(value)],
        ]
    if isinstance(value, FunctionType) and not _library_of(value.__globals__.get("__name__", "?")):
        return _reached_by(value)
    if wrapped := getattr(value, "__wrapped__", None):  # as by functools.cache, or by numba
        return [wrapped]
    return _object_parts(value)


def _object_parts(value: Any) -> list[Any]:
    if inspect.isroutine(value) and (name := getattr(value, "__name__", None)):
        owner = getattr(value, "__self__", None)
        if name in _READS_FROM_OUTSIDE:
            raise _Unknown
        if any(getattr(module, name, None) is value for module in (random, np.random)):
            return [name]  # whose generator has another state in each process
        cells = [cell.cell_contents for cell in getattr(value, "__closure__", None) or ()]
        function = getattr(value, "__func__", None) or _library_of(
            getattr(value, "__module__", None)
        )
        return [name, owner, function, cells]
    if _library_of(type(value).__module__) in _OURS:  # a model or a player, whose files may change
        raise _Unknown
    reduced = value.__reduce_ex__(4)  # all that a copy would be made from
    return [list(each) if isinstance(each, Iterator) else each for each in reduced]


def _digest(value: Any, met: dict[int, tuple[Any, bytes]]) -> bytes:
    if id(value) not in met:
        met[id(value)] = value, b"itself"
        if isinstance(value, set | frozenset):  # whose order differs between processes
            parts = b"".join(sorted(_digest(each, met) for each in value))
        elif not isinstance(parts := _parts(value), bytes):
            parts = b"".join(_digest(each, met) for each in parts)
        met[id(value)] = value, hashlib.sha256(type(value).__name__.encode() + parts).digest()
    return met[id(value)][1]


def code_fingerprint(code: object) -> str:
    """Return a digest of some code and of every value that it can reach.

    Code that may read a file, or that holds what cannot be looked into, gets a new one each time.
    """
    try:
        return _digest(code, {}).hex()[:16]
    except Exception:  # `_Unknown`, or whatever a user's object raises when it is taken apart
        return f"unknown-{secrets.token_hex(8)}"


def rules_fingerprint(game: Game) -> str:
    """Return a digest of the code of a user's game."""
    return code_fingerprint([type(game), *(body_of(verb, game.dtype) for verb in verbs.ALL)])


def command_fingerprint(words: Sequence[str]) -> str:
    """Return a digest of a program, and of the files, models and runs that its arguments name."""
    digests = set()
    for word in {*words, *re.split("[=,:]", ",".join(words))} - {""}:
        for file in (Path(word), *(Path(word, kind.manifest_name) for kind in kinds())):
            with suppress(OSError):  # as for a word that is too long to be a path
                digests.add(str(file_digest(file)).encode())
    return digest_of(*sorted(digests))
