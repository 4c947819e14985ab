"""What machine code can do and Python has no word for: single instructions, and raw memory."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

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
def copy_all_but(typing: Any, target: Any, source: Any, skipped: Any) -> Any:
    """Copy a record, except for its last `skipped` bytes."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        length = builder.sub(_WORD(source.size), values[2])
        cgutils.raw_memcpy(builder, values[0], values[1], length, 1)
        return context.get_dummy_value()

    return (types.none(target, source, types.int64), build) if target == source else None


@intrinsic
def pick(typing: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """`if_true if condition else if_false`, but never as a branch that could be mispredicted."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        choice = builder.select(*values)
        choice.set_metadata("unpredictable", builder.module.add_metadata([]))
        return choice

    kind = types.unliteral(if_true)
    return kind(types.boolean, kind, kind), build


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
        address = cgutils.alloca_once(builder, ir.ArrayType(context.get_data_type(element), length))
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


@intrinsic
def call_out(typing: Any, address: Any, first: Any, second: Any, third: Any) -> Any:
    """Call the C function at `address` with pointers to three arrays."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arrays = zip((first, second, third), values[1:], strict=True)
        pointers = [data_of(context, builder, kind, array) for kind, array in arrays]
        kind = ir.FunctionType(ir.VoidType(), [pointer.type for pointer in pointers])
        builder.call(builder.inttoptr(values[0], kind.as_pointer()), pointers)
        return context.get_dummy_value()

    return types.none(types.uint64, first, second, third), build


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
