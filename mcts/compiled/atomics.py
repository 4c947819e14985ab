"""Atomic reads and writes of a word that threads share."""

from typing import Any

from numba.core import types
from numba.extending import intrinsic

from mcts.compiled.raw_memory import data_of


@intrinsic
def exchange(typing: Any, words: Any, value: Any) -> Any:
    """Put `value` into `words[0]` and return what was there, in one step that all threads see."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place = data_of(context, builder, words, values[0])
        return builder.atomic_rmw("xchg", place, values[1], "acq_rel")

    return types.int64(words, types.int64), build


@intrinsic
def peek(typing: Any, words: Any) -> Any:
    """`words[0]`, read anew each time, since another thread may change it."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load_atomic(data_of(context, builder, words, values[0]), "monotonic", 8)

    return types.int64(words), build
