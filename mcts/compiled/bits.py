"""Single machine instructions that Python has no word for: bit counts, and a branch-free choice."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from mcts.compiled.jit import inline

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
def pick(typing: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """`if_true if condition else if_false`, but never as a branch that could be mispredicted."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        choice = builder.select(*values)
        choice.set_metadata("unpredictable", builder.module.add_metadata([]))
        return choice

    kind = types.unliteral(if_true)
    return kind(types.boolean, kind, kind), build


@intrinsic
def rarely(typing: Any, condition: Any) -> Any:
    """The condition itself, and a hint to keep the registers for the code that runs without it."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bit = values[0].type
        expect = builder.module.declare_intrinsic(
            "llvm.expect", [bit], ir.FunctionType(bit, [bit] * 2)
        )
        return builder.call(expect, [values[0], bit(0)])

    return types.boolean(types.boolean), build


def _is_deposit_fast(context: Any) -> bool:
    """x86's PDEP, which AMD's first two Zen designs have only in slow microcode."""
    _, processor, features = context.codegen().magic_tuple()
    return "+bmi2" in features and processor not in ("znver1", "znver2")


@intrinsic
def _can_deposit(typing: Any) -> Any:
    return types.boolean(), lambda context, *_: ir.IntType(1)(_is_deposit_fast(context))


@intrinsic
def _deposit(typing: Any, bits: Any, places: Any) -> Any:
    """Spread `bits` over the set bits of `places`, if `_can_deposit`."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if not _is_deposit_fast(context):
            return _WORD(0)
        kind = ir.FunctionType(_WORD, [_WORD, _WORD])
        name = "llvm.x86.bmi.pdep.64"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)

    return types.uint64(types.uint64, types.uint64), build


@inline
def nth_bit(word: int, skipped: int) -> int:
    """The index of the set bit that has `skipped` set bits below it."""
    if _can_deposit():
        return lowest_bit(_deposit(1 << skipped, word))
    place = 0
    for width in (32, 16, 8, 4, 2, 1):  # by halves
        place += width * (count_bits(word & (1 << place + width) - 1) <= skipped)
    return place
