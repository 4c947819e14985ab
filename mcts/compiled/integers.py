"""Arithmetic on int16 and on bytes, which x86 multiplies two and four times as fast as float32.

The numbers travel in the vectors and arrays of `vectors.py`, as bits that only these functions
understand: a lane holds two int16, or four bytes, or an int32 sum of their products.
"""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from mcts.compiled.vectors import (
    FEATURES,
    HALF_VECTOR,
    LANES,
    VECTOR,
    Group,
    grouped,
    halving_store,
    members,
    outer_adder,
    repeated,
    x86,
)

# VNNI's instructions multiply and add up a lane's numbers. They are written out, since LLVM would
# split each in two, and then run out of registers.
_HAS_VNNI = bool(FEATURES & {"avx512vnni", "avxvnni"})
_PREFIX = "" if "avx512vnni" in FEATURES else "$(vex$) "
FEWEST_BITS = 8 if _HAS_VNNI else 16 if "sse2" in FEATURES else 32  # of the fastest products
BYTE_ZERO, LARGEST_BYTE = 128, 127  # an unsigned byte stands for so much less than it holds

_SHORT, _LONG = ir.IntType(16), ir.IntType(32)
_SUMS, _PAIRS = ir.VectorType(_LONG, LANES), ir.VectorType(_SHORT, 2 * LANES)
# A float32 of this size has no fraction, so adding it rounds a number into the lowest bits.
_ROUNDER = VECTOR([1.5 * 2**23] * LANES)


@halving_store
def store_rounded(builder: Any, vector: Any) -> Any:
    """Round to int16, which must hold the numbers."""
    bits = builder.bitcast(builder.fadd(vector, _ROUNDER, flags=["contract"]), _SUMS)
    return builder.bitcast(builder.trunc(bits, ir.VectorType(_SHORT, LANES)), HALF_VECTOR)


@outer_adder
def add_pair_products(builder: Any, total: Any, one: Any, other: Any) -> Any:
    """Each lane of the total takes in its two products of int16."""
    if _HAS_VNNI:
        return x86(builder, f"{_PREFIX}vpdpwssd", one, other, total=total)
    wide = ir.VectorType(_LONG, 2 * LANES)
    products = builder.mul(*(builder.sext(builder.bitcast(e, _PAIRS), wide) for e in (one, other)))
    even, odd = (
        builder.shuffle_vector(products, products, _SUMS([*range(first, 2 * LANES, 2)]))
        for first in (0, 1)
    )
    total = builder.add(builder.bitcast(total, _SUMS), builder.add(even, odd))
    return builder.bitcast(total, VECTOR)


@outer_adder
def add_byte_products(builder: Any, total: Any, unsigned: Any, signed: Any) -> Any:
    """Each lane of the total takes in its four products of bytes. It needs VNNI."""
    return x86(builder, f"{_PREFIX}vpdpbusd", unsigned, signed, total=total)


@intrinsic
def as_floats(typing: Any, sums: Any) -> Any:
    """Convert the int32 sums of products."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        whole = (builder.bitcast(each, _SUMS) for each in members(builder, values[0]))
        return grouped(builder, (builder.sitofp(each, VECTOR) for each in whole))

    return sums(sums), build


def _llvm(builder: Any, name: str, result: Any, *operands: Any) -> Any:
    kind = ir.FunctionType(result, [each.type for each in operands])
    name = f"llvm.{name}.v{_PAIRS.count}i16"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), operands)


@intrinsic
def larger_sizes(typing: Any, sizes: Any, pairs: Any) -> Any:
    """Return for each int16 of `sizes` the largest of it and its like in a group, by size."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        largest = builder.bitcast(*members(builder, values[0]), _PAIRS)
        for vector in members(builder, values[1]):
            size = _llvm(builder, "abs", _PAIRS, builder.bitcast(vector, _PAIRS), cgutils.false_bit)
            largest = _llvm(builder, "smax", _PAIRS, largest, size)
        return grouped(builder, [builder.bitcast(largest, VECTOR)])

    return Group(1)(Group(1), pairs), build


@intrinsic
def largest_of(typing: Any, pairs: Any) -> Any:
    """Return the largest int16 of one vector."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        numbers = builder.bitcast(*members(builder, values[0]), _PAIRS)
        return _llvm(builder, "vector.reduce.smax", _SHORT, numbers)

    return types.int16(Group(1)), build


@intrinsic
def as_bytes(typing: Any, pairs: Any, factor: Any) -> Any:
    """On x86, round two vectors of int16 to one of bytes: `number * factor / 2**15 + 128`."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        factors = repeated(builder, values[1], _PAIRS.count)
        halves = (x86(builder, "vpmulhrsw", each, factors) for each in members(builder, values[0]))
        # Packing takes eight numbers from each vector in turn.
        words = ir.VectorType(ir.IntType(64), LANES // 2)
        packed = builder.bitcast(x86(builder, "vpacksswb", *halves), words)
        order = [*range(0, words.count, 2), *range(1, words.count, 2)]
        packed = builder.shuffle_vector(packed, packed, ir.VectorType(_LONG, words.count)(order))
        packed = builder.xor(packed, words(int.from_bytes([BYTE_ZERO] * 8, signed=True)))
        return grouped(builder, [builder.bitcast(packed, VECTOR)])

    return Group(1)(Group(2), types.int16), build
