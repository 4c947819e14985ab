"""Arithmetic on int16, two to a lane, which x86 multiplies twice as fast as float32.

The numbers travel in the vectors and arrays of `vectors.py`, as bits that only these functions
understand: a lane holds a pair of int16, or an int32 sum of their products.
"""

from typing import Any

from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

from mcts.compiled.vectors import (
    FEATURES,
    LANES,
    VECTOR,
    Group,
    grouped,
    members,
    pointers_to,
    spaced,
)

ARE_FAST = "sse2" in FEATURES  # other processors have no one instruction for a pair's products
_SHORT, _LONG = ir.IntType(16), ir.IntType(32)
_SUMS, _PAIRS = ir.VectorType(_LONG, LANES), ir.VectorType(_SHORT, 2 * LANES)
# A float32 of this size has no fraction, so adding it rounds a number into the lowest bits.
_ROUNDER = VECTOR([1.5 * 2**23] * LANES)


@intrinsic
def store_rounded(typing: Any, array: Any, start: Any, step: Any, group: Any) -> Any:
    """As `store_spaced`, but as int16, which must hold the numbers. They take half the room."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        places = spaced(builder, values[1], values[2], group.count)
        half = ir.VectorType(_LONG, LANES // 2)
        pointers = pointers_to(context, builder, array, values[0], places, half)
        for pointer, vector in zip(pointers, members(builder, values[3]), strict=True):
            bits = builder.bitcast(builder.fadd(vector, _ROUNDER, flags=["contract"]), _SUMS)
            shorts = builder.trunc(bits, ir.VectorType(_SHORT, LANES))
            builder.store(builder.bitcast(shorts, half), pointer, align=4)
        return context.get_dummy_value()

    return types.none(array, types.int64, types.int64, group), build


@intrinsic
def add_pair_products(typing: Any, sums: Any, group: Any, vector: Any) -> Any:
    """Return `sums + group * vector`, where each lane of a sum takes in both of its products."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def widened(pairs: Any) -> Any:
            return builder.sext(builder.bitcast(pairs, _PAIRS), ir.VectorType(_LONG, 2 * LANES))

        def added(total: Any, pairs: Any) -> Any:
            products = builder.mul(widened(pairs), widened(*members(builder, values[2])))
            even, odd = (
                builder.shuffle_vector(products, products, _SUMS([*range(first, 2 * LANES, 2)]))
                for first in (0, 1)
            )
            total = builder.add(builder.bitcast(total, _SUMS), builder.add(even, odd))
            return builder.bitcast(total, VECTOR)

        return grouped(builder, map(added, *(members(builder, each) for each in values[:2])))

    return sums(sums, sums, Group(1)), build


@intrinsic
def as_floats(typing: Any, sums: Any) -> Any:
    """Convert the int32 sums of `add_pair_products`."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        whole = (builder.bitcast(each, _SUMS) for each in members(builder, values[0]))
        return grouped(builder, (builder.sitofp(each, VECTOR) for each in whole))

    return sums(sums), build
