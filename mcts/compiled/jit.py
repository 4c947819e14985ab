"""The ways to compile a function. This module alone sets numba's options."""

import contextlib
import functools
import gc
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numba.core import types
from numba.core.compiler_lock import global_compiler_lock

from mcts.compiled.cache import KernelCache, note_implementation
from mcts.compiled.families import Family, generalised
from mcts.compiled.helpers import HelperCompiler, KernelCompiler, declare
from mcts.compiled.linking import LINKED, link_by_name
from mcts.support import interrupts

Record: TypeAlias = Any  # one element of a structured array, passed by reference
Array: TypeAlias = Any  # a NumPy array, as compiled code sees it
Kind: TypeAlias = np.dtype | type | Family  # what generic helpers are chosen by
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


@contextlib.contextmanager
def _compiling() -> Iterator[None]:
    """Hold back Ctrl-C, and the garbage collector, which would take a tenth of the time."""
    if was_collecting := gc.isenabled():
        gc.disable()
    try:
        with interrupts.held_back():
            yield
    finally:
        if was_collecting:
            gc.enable()


def _cached(function: Callable[..., Any], **options: bool) -> Any:
    dispatcher = numba.njit(**_OPTIONS, **options, pipeline_class=KernelCompiler)(function)
    dispatcher._cache = KernelCache(function)
    load_or_compile = dispatcher.compile

    def compile_for(parameters: tuple[Any, ...]) -> Callable[..., Any]:
        with _compiling(), global_compiler_lock, dispatcher._cache.locks:
            return load_or_compile(parameters)

    dispatcher.compile = compile_for
    return dispatcher


def kernel(function: Function) -> Function:
    """An entry point that Python calls: compiled on first use, cached, and free of the GIL."""
    return cast(Function, _cached(function, nogil=True))


def general_kernel(function: Function) -> Function:
    """A kernel that is compiled once for a whole family of records, such as Go's on any board."""
    dispatcher = _cached(function, nogil=True)
    compile_as_given = dispatcher.compile

    @global_compiler_lock
    @functools.cache
    def compile_for_family(parameters: tuple[Any, ...]) -> Callable[..., Any]:
        general = tuple(map(generalised, parameters))
        entry = compile_as_given(general)
        if general != parameters:
            dispatcher._insert([each._code for each in parameters], entry, False)
        return entry

    dispatcher.compile = compile_for_family
    return cast(Function, dispatcher)


def entry_of(compiled: Any, *arguments: Any) -> Callable[..., Any]:
    """A kernel's code for such arguments. Calling that skips numba's look at their types, which
    takes 10 microseconds for tuples of arrays; so later arguments must have just the same."""
    return compiled.compile(tuple(map(numba.typeof, arguments)))


def inline(function: Function) -> Function:
    """A helper that is compiled into whichever kernel calls it."""
    declare(function, lambda *_: function, INLINE_OPTIONS)
    return function


def called(function: Function) -> Function:
    """A large helper, which is compiled and cached once for all the kernels that call it."""
    link_by_name(function, _cached(function, no_cpython_wrapper=True, forceinline=False))
    return function


def generic(default: Function) -> Function:
    """A helper whose body is chosen at compile time by the type of its first argument.

    `implement` supplies the bodies; a type that has none gets the decorated one.
    """
    bodies = _implementations[default] = {}

    def choose(first: Any, *_: Any) -> Callable[..., Any]:
        kind = first.instance_class if isinstance(first, types.BaseNamedTuple) else first
        body = bodies.get(kind, default)
        return (lambda *arguments: body(*arguments)) if body in LINKED else body

    declare(default, choose, INLINE_OPTIONS)
    return default


@functools.cache  # numba takes a millisecond over a large record
def kind_of(first: Kind) -> Any:
    """Return the key under which a dtype or a tuple class has its implementations."""
    return numba.from_dtype(first) if isinstance(first, np.dtype) else first


def implement(verb: Callable[..., Any], first: Kind, body: Callable[..., Any]) -> None:
    """Make the generic `verb` run `body` for records of one dtype or family, or a tuple class."""
    kind = kind_of(first)
    earlier = _implementations[verb].setdefault(kind, body)
    if earlier is not body:
        raise TypeError(
            f"{body.__module__} and {earlier.__module__} both implement {verb.__name__} for the "
            "same record layout; rename a field in one of them"
        )
    note_implementation(kind, verb.__name__, body)


def body_of(verb: Callable[..., Any], first: Kind) -> Callable[..., Any] | None:
    """Return the body that `implement` has given a verb for a dtype or a tuple class, if any."""
    return _implementations[verb].get(kind_of(first))


def compile_alone(function: Callable[..., Any], *arguments: Any) -> Any:
    """Compile a helper for such arguments, and give the type it returns; or raise numba's error."""
    dispatcher = numba.njit(**INLINE_OPTIONS)(function)
    with _compiling():
        dispatcher.compile(tuple(map(numba.typeof, arguments)))
    return dispatcher.nopython_signatures[0].return_type
