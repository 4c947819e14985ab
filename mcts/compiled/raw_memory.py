"""Raw memory in compiled code: arrays on the stack, a record's bytes, and block copies."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

_WORD = ir.IntType(64)


def array_at(context: Any, builder: Any, kind: Any, address: Any, length: int) -> Any:
    array = context.make_array(kind)(context, builder)
    width = _WORD(kind.dtype.bitwidth // 8)
    data = builder.bitcast(address, array.data.type)
    populate_array(
        array, data, shape=[_WORD(length)], strides=[width], itemsize=width, meminfo=None
    )
    return array._getvalue()


def _zeros_on_stack(element: Any, length: int) -> tuple[Any, Any]:
    kind = types.Array(element, 1, "C")

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        with builder.goto_entry_block():  # numba's `alloca_once` would store each element apart
            address = builder.alloca(ir.ArrayType(context.get_data_type(element), length))
        address.align = 32  # so that no vector store straddles two cache lines
        cgutils.memset(builder, address, _WORD(length * element.bitwidth // 8), 0)
        return array_at(context, builder, kind, address, length)

    return kind, build


@intrinsic(prefer_literal=True)
def local_array(typing: Any, element: Any, length: Any) -> Any:
    """Zeros on the stack, which live until the function returns. The length must be a constant."""
    kind, build = _zeros_on_stack(element.instance_type, length.literal_value)
    return kind(element, length), build


@intrinsic
def local_like(typing: Any, field: Any) -> Any:
    """A `local_array` with the type and length of a record's field."""
    kind, build = _zeros_on_stack(field.dtype, field.nitems)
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
        length = builder.sub(_WORD(source.size), values[2])
        cgutils.raw_memcpy(builder, values[0], values[1], length, 1)
        return context.get_dummy_value()

    return (types.none(target, source, types.int64), build) if target == source else None
