"""The ways to compile a function. This module alone sets numba's options."""

import functools
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numba.core import types
from numba.extending import overload

from mcts.compiled.cache import KernelCache, note_implementation
from mcts.compiled.helpers import HelperCompiler
from mcts.support import interrupts

Record: TypeAlias = Any  # one element of a structured array, passed by reference
Array: TypeAlias = Any  # a NumPy array, as compiled code sees it
Function = TypeVar("Function", bound=Callable[..., Any])

# Casts to 64 bits. An unsigned index spares numba's check for counting from the end.
signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]
unsigned: Callable[[Any], int] = np.uint64  # type: ignore[assignment]

# Without numba's runtime (`_nrt`) arrays are not reference-counted, and compiled code that tries
# to allocate does not compile: Python owns all memory.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "fastmath": True, "no_cfunc_wrapper": True}
INLINE_OPTIONS = {
    **_OPTIONS,
    "forceinline": True,
    "no_cpython_wrapper": True,
    "pipeline_class": HelperCompiler,
}

_implementations: dict[Callable[..., Any], dict[Any, Callable[..., Any]]] = {}


def kernel(function: Function) -> Function:
    """An entry point that Python calls: compiled on first use, cached, and free of the GIL."""
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = KernelCache(function)
    dispatcher.compile = interrupts.held_back()(dispatcher.compile)
    return cast(Function, dispatcher)


def entry_of(compiled: Any, *arguments: Any) -> Callable[..., Any]:
    """A kernel's code for such arguments. Calling that skips numba's look at their types, which
    takes 10 microseconds for tuples of arrays; so later arguments must have just the same."""
    return compiled.compile(tuple(map(numba.typeof, arguments)))


def inline(function: Function) -> Function:
    """A helper that is compiled into whichever kernel calls it."""
    overload(function, jit_options=INLINE_OPTIONS, strict=False)(lambda *_: function)
    return function


def called(function: Function) -> Function:
    """A helper so large that a copy for each of its callers would only slow the compiler down."""
    options = {**INLINE_OPTIONS, "forceinline": False}
    overload(function, jit_options=options, strict=False)(lambda *_: function)
    return function


def generic(default: Function) -> Function:
    """A helper whose body is chosen at compile time by the type of its first argument.

    `implement` supplies the bodies; a type that has none gets the decorated one.
    """
    bodies = _implementations[default] = {}

    @overload(default, jit_options=INLINE_OPTIONS, strict=False)
    def choose(first: Any, *_: Any) -> Callable[..., Any]:
        kind = first.instance_class if isinstance(first, types.BaseNamedTuple) else first
        return bodies.get(kind, default)

    return default


@functools.cache  # numba takes a millisecond over a large record
def kind_of(first: np.dtype | type) -> Any:
    """Return the key under which a dtype or a tuple class has its implementations."""
    return numba.from_dtype(first) if isinstance(first, np.dtype) else first


def implement(verb: Callable[..., Any], first: np.dtype | type, body: Callable[..., Any]) -> None:
    """Make the generic `verb` run `body` for records of one dtype, or tuples of one class."""
    kind = kind_of(first)
    earlier = _implementations[verb].setdefault(kind, body)
    if earlier is not body:
        raise TypeError(
            f"{body.__module__} and {earlier.__module__} both implement {verb.__name__} for the "
            "same record layout; rename a field in one of them"
        )
    note_implementation(kind, verb.__name__, body)


def body_of(verb: Callable[..., Any], first: np.dtype | type) -> Callable[..., Any] | None:
    """What `implement` was given, if anything."""
    return _implementations[verb].get(kind_of(first))


def compile_alone(function: Callable[..., Any], *arguments: Any) -> Any:
    """Compile a helper for such arguments, and give the type it returns; or raise numba's error."""
    dispatcher = numba.njit(**INLINE_OPTIONS)(function)
    with interrupts.held_back():
        dispatcher.compile(tuple(map(numba.typeof, arguments)))
    return dispatcher.nopython_signatures[0].return_type
