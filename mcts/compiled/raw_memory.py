"""Raw memory in compiled code: stack arrays, a record's bytes, copies, atomic words and rows."""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from mcts.compiled.families import memory_of

_WORD = ir.IntType(64)


def array_at(context: Any, builder: Any, kind: Any, address: Any, length: Any) -> Any:
    array = context.make_array(kind)(context, builder)
    width = _WORD(kind.dtype.bitwidth // 8)
    data = builder.bitcast(address, array.data.type)
    shape = [_WORD(length) if isinstance(length, int) else length]
    populate_array(array, data, shape, strides=[width], itemsize=width, meminfo=None)
    return array._getvalue()


def _zeros_on_stack(context: Any, builder: Any, kind: Any, room: int, length: Any) -> Any:
    with builder.goto_entry_block():  # numba's `alloca_once` would store each element apart
        address = builder.alloca(ir.ArrayType(context.get_data_type(kind.dtype), room))
    address.align = 32  # so that no vector store straddles two cache lines
    cgutils.memset(builder, address, _WORD(room * kind.dtype.bitwidth // 8), 0)
    return array_at(context, builder, kind, address, length)


@intrinsic(prefer_literal=True)
def local_array(typing: Any, element: Any, length: Any) -> Any:
    """Zeros on the stack, which live until the function returns. The length must be a constant."""
    kind, room = types.Array(element.instance_type, 1, "C"), length.literal_value

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _zeros_on_stack(context, builder, kind, room, room)

    return kind(element, length), build


@intrinsic
def local_like(typing: Any, field: Any) -> Any:
    """A `local_array` with the type and length of a record's field."""
    kind = types.Array(field.dtype, 1, "C")

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        length = context.make_array(field)(context, builder, values[0]).nitems
        return _zeros_on_stack(context, builder, kind, field.nitems, length)

    return kind(field), build


def _memory_of(record: Any, element: Any) -> tuple[Any, Any]:
    kind = types.Array(element, 1, "C")

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return array_at(context, builder, kind, values[0], 8 * record.size // element.bitwidth)

    return kind(record), build


@intrinsic
def words_of(typing: Any, record: Any) -> Any:
    """A record's memory, as an array of uint64."""
    return _memory_of(record, types.uint64)


@intrinsic
def bytes_of(typing: Any, record: Any) -> Any:
    return _memory_of(record, types.uint8)


def data_of(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    return context.make_array(kind)(context, builder, array).data


@intrinsic
def copy_row(typing: Any, target: Any, source: Any) -> Any:
    """As `memcpy`, between rows of one length. A short loop over bytes would not be vectorised."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        row = context.make_array(source)(context, builder, values[1])
        place = data_of(context, builder, target, values[0])
        cgutils.raw_memcpy(builder, place, row.data, row.nitems, row.itemsize)
        return context.get_dummy_value()

    return (types.none(target, source), build) if target == source and source.is_c_contig else None


@intrinsic
def copy_all_but(typing: Any, target: Any, source: Any, skipped: Any) -> Any:
    """Copy a record, except for its last `skipped` bytes."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (place, _), (origin, size) = (memory_of(builder, source, each) for each in values[:2])
        cgutils.raw_memcpy(builder, place, origin, builder.sub(size, values[2]), 1)
        return context.get_dummy_value()

    return (types.none(target, source, types.int64), build) if target == source else None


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


def zeroed_rows(item: Any, count: int) -> Any:
    """Return room for `count` of a named tuple: a zeroed row for each in its every array."""
    if isinstance(item, tuple):
        return type(item)(*(zeroed_rows(part, count) for part in item))
    return np.zeros((count, *item.shape), item.dtype) if isinstance(item, np.ndarray) else item


def _row_type(kind: Any) -> Any:
    if isinstance(kind, types.BaseNamedTuple):
        return types.BaseTuple.from_types(list(map(_row_type, kind)), kind.instance_class)
    return kind.copy(ndim=kind.ndim - 1) if isinstance(kind, types.Array) else kind


@intrinsic
def row_of(typing: Any, rows: Any, index: Any) -> Any:
    """Return one of `zeroed_rows`, as views."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def row(kind: Any, value: Any) -> Any:
            if isinstance(kind, types.BaseNamedTuple):
                parts = [row(part, builder.extract_value(value, i)) for i, part in enumerate(kind)]
                return context.make_tuple(builder, _row_type(kind), parts)
            if isinstance(kind, types.Array):
                get = context.get_function(operator.getitem, _row_type(kind)(kind, types.intp))
                return get(builder, (value, values[1]))
            return value

        return row(rows, values[0])

    return _row_type(rows)(rows, types.intp), build
