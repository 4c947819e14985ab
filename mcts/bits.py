"""Single machine instructions that Python has no word for."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from mcts.jit import inline

_WORD = ir.IntType(64)


@intrinsic
def count_bits(typing: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, values: builder.ctpop(values[0])


@intrinsic
def lowest_bit(typing: Any, word: Any) -> Any:
    """The index of the lowest set bit; 64 if there is none."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.false_bit)

    return types.int64(types.uint64), build


@intrinsic
def bit_length(typing: Any, word: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.sub(_WORD(64), builder.ctlz(values[0], cgutils.false_bit))

    return types.int64(types.uint64), build


@intrinsic
def copy_record(typing: Any, target: Any, source: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        cgutils.raw_memcpy(builder, values[0], values[1], _WORD(source.size), 1)
        return context.get_dummy_value()

    return (types.none(target, source), build) if target == source else None


@inline
def nth_bit(word: int, skipped: int) -> int:
    """The index of the set bit that has `skipped` set bits below it."""
    for _ in range(skipped):
        word &= word - 1
    return lowest_bit(word)
