"""Arithmetic on bfloat16, the upper half of a float32. It needs no scale, so it suits gradients.

The numbers travel in the vectors and arrays of `vectors.py`, two to a lane. Their sums are float32.
"""

from collections.abc import Iterable
from typing import Any

from llvmlite import ir
from numba.core import types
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
    pointers_to,
    x86,
)

# AMD's processors, which alone have SSE4a, multiply them twice as fast as float32. Intel's do not.
ARE_FAST = {"avx512bf16", "sse4a"} <= FEATURES


def _rounded(builder: Any, vector: Any) -> Any:
    return x86(builder, "vcvtneps2bf16", vector, result=HALF_VECTOR)


store_bfloats = halving_store(_rounded)


@outer_adder
def add_bfloat_products(builder: Any, total: Any, one: Any, other: Any) -> Any:
    """Each lane of the total takes in its two products."""
    return x86(builder, "vdpbf16ps", one, other, total=total)


def _interleaved(builder: Any, halves: Iterable[Any]) -> Any:
    numbers = (builder.bitcast(each, ir.VectorType(ir.IntType(16), LANES)) for each in halves)
    order = [first + lane for lane in range(LANES) for first in (0, LANES)]
    pairs = builder.shuffle_vector(*numbers, ir.VectorType(ir.IntType(32), 2 * LANES)(order))
    return builder.bitcast(pairs, VECTOR)


@intrinsic
def paired(typing: Any, one: Any, other: Any) -> Any:
    """Round two groups of float32 into one, whose lanes each have a number from both."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(*(members(builder, each) for each in values), strict=True)
        halves = ([_rounded(builder, each) for each in pair] for pair in pairs)
        return grouped(builder, (_interleaved(builder, each) for each in halves))

    return one(one, one), build


@intrinsic
def load_paired(typing: Any, array: Any, one: Any, other: Any) -> Any:
    """Return a vector whose lanes each have a number from `array[one:]` and one from `[other:]`."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointers = pointers_to(context, builder, array, values[0], values[1:], HALF_VECTOR)
        halves = (builder.load(each, align=4) for each in pointers)
        return grouped(builder, [_interleaved(builder, halves)])

    return Group(1)(array, types.int64, types.int64), build
