"""Bitboards: sets of up to 128 cells, each in one vector register.

They exist only in compiled code, where they have `&`, `|`, `-` (set difference), `<<` and `>>`.
This file teaches numba those; `go/playouts/bitboard_playout.py` shows their use.
"""

import operator
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, overload, register_model

from mcts.compiled.bits import count_bits, nth_bit, pick
from mcts.compiled.jit import INLINE_OPTIONS, inline, signed, unsigned
from mcts.compiled.raw_memory import data_of

Bitboard: TypeAlias = Any
CELLS = 128
_BYTE, _LANE, _WORD = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_HALVES = ir.VectorType(_WORD, 2)
_NOTHING = _HALVES(None)


class _BitboardType(types.Type):
    pass


@register_model(_BitboardType)
class _InRegister(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _BitboardType) -> None:
        super().__init__(manager, kind, _HALVES)


_BITBOARD = _BitboardType("Bitboard")


def _lanes(builder: Any, one: Any, other: Any, order: Iterable[int]) -> Any:
    """A vector of the lanes of two, which are counted on from one into the other."""
    order = list(order)
    return builder.shuffle_vector(one, other, ir.VectorType(_LANE, len(order))(order))


def _repeated(builder: Any, value: Any, count: int) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, count)(None), value, _LANE(0))
    return _lanes(builder, first, first, [0] * count)


def _difference(builder: Any, one: Any, other: Any) -> Any:
    return builder.and_(one, builder.xor(other, _HALVES([-1, -1])))


def _shifted(builder: Any, board: Any, by: Any, is_up: bool) -> Any:
    """By 1 to 63: each half shifts, and takes in what falls out of the other."""
    along, back = (builder.shl, builder.lshr) if is_up else (builder.lshr, builder.shl)
    by, other = (
        _repeated(builder, by, 2),
        _lanes(builder, board, _NOTHING, [2, 0] if is_up else [1, 2]),
    )
    return builder.or_(along(board, by), back(other, builder.sub(_HALVES([64, 64]), by)))


def _define(emit: Callable[..., Any], second: Any, *operations: Any) -> None:
    @intrinsic
    def apply(typing: Any, one: Any, other: Any) -> Any:
        return _BITBOARD(one, second), lambda _, builder, __, values: emit(builder, *values)

    for operation in operations:
        overload(operation, jit_options=INLINE_OPTIONS, strict=False)(
            lambda one, other: (lambda one, other: apply(one, other)) if one == _BITBOARD else None
        )


_define(ir.IRBuilder.and_, _BITBOARD, operator.and_, operator.iand)
_define(ir.IRBuilder.or_, _BITBOARD, operator.or_, operator.ior)
_define(_difference, _BITBOARD, operator.sub, operator.isub)
_define(partial(_shifted, is_up=True), types.int64, operator.lshift)
_define(partial(_shifted, is_up=False), types.int64, operator.rshift)


def table_of(sets: Iterable[Iterable[int]]) -> np.ndarray:
    """Rows for `load`, made in Python. Cells that are out of range are left out."""
    numbers = (sum(1 << cell for cell in cells if 0 <= cell < CELLS) for cells in sets)
    return np.array([(number % 2**64, number >> 64) for number in numbers], np.uint64)


@intrinsic
def load(typing: Any, words: Any) -> Any:
    """From an array of two uint64."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place = builder.bitcast(data_of(context, builder, words, values[0]), _HALVES.as_pointer())
        return builder.load(place, align=8)

    return _BITBOARD(words), build


@intrinsic
def nothing(typing: Any) -> Any:
    return _BITBOARD(), lambda *_: _NOTHING


@intrinsic
def local_bitboards(typing: Any) -> Any:
    """Room on the stack for one for each cell. They start as garbage."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return cgutils.alloca_once(builder, _HALVES, CELLS)

    return types.CPointer(_BITBOARD)(), build


@intrinsic
def is_empty(typing: Any, board: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        whole = ir.IntType(CELLS)
        return builder.icmp_unsigned("==", builder.bitcast(values[0], whole), whole(0))

    return types.boolean(_BITBOARD), build


@intrinsic
def if_single(typing: Any, board: Any) -> Any:
    """The set itself if it has one member, and else nothing. Clearing a half's lowest bit must
    leave that half empty, like the other."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (halves,) = values
        rest = builder.and_(halves, builder.sub(halves, _HALVES([1, 1])))
        rest = builder.or_(rest, _lanes(builder, halves, halves, [1, 0]))
        return builder.select(builder.icmp_unsigned("==", rest, _NOTHING), halves, _NOTHING)

    return _BITBOARD(_BITBOARD), build


@intrinsic
def fill(typing: Any, cells: Any, board: Any, value: Any) -> Any:
    """`cells[member] = value` for every member, in an array of 128 uint8, 32 at a time."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        piece = ir.VectorType(_BYTE, 32)
        first = builder.bitcast(data_of(context, builder, cells, values[0]), piece.as_pointer())
        eights = builder.bitcast(values[1], ir.VectorType(_BYTE, CELLS // 8))
        bits = piece([1 << lane % 8 for lane in range(32)])
        filling = _repeated(builder, builder.trunc(values[2], _BYTE), 32)
        for index in range(CELLS // 32):
            spread = _lanes(builder, eights, eights, (4 * index + lane // 8 for lane in range(32)))
            is_member = builder.icmp_unsigned("==", builder.and_(spread, bits), bits)
            place = builder.gep(first, [_WORD(index)])
            filled = builder.select(is_member, filling, builder.load(place, align=1))
            builder.store(filled, place, align=1)
        return context.get_dummy_value()

    return types.none(cells, _BITBOARD, types.int64), build


@intrinsic
def _half(typing: Any, board: Any, index: Any) -> Any:
    kind = types.uint64(_BITBOARD, types.int64)
    return kind, lambda _, builder, __, values: builder.extract_element(*values)


@inline
def size(board: Bitboard) -> int:
    return count_bits(_half(board, 0)) + count_bits(_half(board, 1))


@inline
def nth(board: Bitboard, skipped: int) -> int:
    """The member that has `skipped` members before it."""
    low, high = _half(board, 0), _half(board, 1)
    is_high = count_bits(low) <= skipped
    skipped = pick(is_high, skipped - count_bits(low), signed(skipped))
    return unsigned(64 * is_high + nth_bit(signed(pick(is_high, high, low)), skipped))
