"""Groups of float32 vectors, each vector as wide as one of the processor's registers.

They exist only in compiled code, where they have `+`, `-`, `*` and `/`, lane by lane. A single
vector, or a number, combines with every vector of a group. A group's size is fixed at compile
time, so no loop runs over it and it can stay in registers. The vectors are LLVM's own, which it
lowers for any processor. `training/models/tower/winograd.py` shows their use.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.registry import cpu_target
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from mcts.compiled.raw_memory import data_of

Vectors: TypeAlias = Any

_TRIPLE, _, _FEATURE_LIST = cpu_target.target_context.codegen().magic_tuple()
FEATURES = {name[1:] for name in _FEATURE_LIST.split(",") if name.startswith("+")}
LANES = 16 if "avx512f" in FEATURES else 8 if "avx" in FEATURES else 4
REGISTERS = 32 if LANES == 16 or _TRIPLE.startswith(("aarch64", "arm64")) else 16

_INDEX, _WORD = ir.IntType(32), ir.IntType(64)
VECTOR = ir.VectorType(ir.FloatType(), LANES)
FUSED = ("contract", "nsz")  # a product and a sum may become one instruction
LINE = 16  # the numbers in a cache line


class Group(types.Type):
    """The type that numba gives to `count` vectors."""

    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(f"Vectors{count}x{LANES}")


@register_model(Group)
class _InRegisters(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Group) -> None:
        super().__init__(manager, kind, ir.ArrayType(VECTOR, kind.count))


def grouped(builder: Any, vectors: Iterable[Any]) -> Any:
    return cgutils.pack_array(builder, list(vectors))


def members(builder: Any, group: Any) -> list[Any]:
    return cgutils.unpack_tuple(builder, group)


def _repeated(builder: Any, number: Any) -> Any:
    first = builder.insert_element(VECTOR(None), number, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, LANES)(None))


def _define(function: Callable[..., Any], emit: Callable[..., Any]) -> None:
    """Teach numba a `function` of two operands, of which `emit` does one vector's worth."""

    @type_callable(function)
    def result_of(typing: Any) -> Any:
        def typer(one: Any, other: Any) -> Any:
            counts = [kind.count for kind in (one, other) if isinstance(kind, Group)]
            return Group(max(counts)) if counts and {*counts} <= {1, max(counts)} else None

        return typer

    @lower_builtin(function, Group, Group)
    @lower_builtin(function, Group, types.Number)
    @lower_builtin(function, types.Number, Group)
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def operand(kind: Any, value: Any) -> list[Any]:
            if isinstance(kind, Group):
                vectors = members(builder, value)
            else:
                vectors = [_repeated(builder, context.cast(builder, value, kind, types.float32))]
            return vectors * (signature.return_type.count // len(vectors))

        pairs = zip(*map(operand, signature.args, values), strict=True)
        return grouped(builder, (emit(builder, *pair) for pair in pairs))


def maximum(one: Vectors, other: Vectors) -> Vectors:
    raise NotImplementedError("vectors exist only in compiled code")


def minimum(one: Vectors, other: Vectors) -> Vectors:
    raise NotImplementedError("vectors exist only in compiled code")


def where_positive(signs: Vectors, numbers: Vectors) -> Vectors:
    """Return `numbers` in the lanes where `signs` are above 0, and 0 in the others."""
    raise NotImplementedError("vectors exist only in compiled code")


def _gated(builder: Any, signs: Any, numbers: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", signs, VECTOR(None)), numbers, VECTOR(None))


def _arithmetic(name: str) -> Callable[..., Any]:
    return lambda builder, one, other: getattr(builder, name)(one, other, flags=FUSED)


def _choice(test: str) -> Callable[..., Any]:
    """It keeps a first operand that is not a number, so that a broken network shows."""
    return lambda builder, one, other: builder.select(
        builder.fcmp_ordered(test, other, one), other, one
    )


_define(operator.add, _arithmetic("fadd"))
_define(operator.sub, _arithmetic("fsub"))
_define(operator.mul, _arithmetic("fmul"))
_define(operator.truediv, _arithmetic("fdiv"))
_define(maximum, _choice(">"))
_define(minimum, _choice("<"))
_define(where_positive, _gated)


def pointers_to(
    context: Any, builder: Any, kind: Any, array: Any, places: list[Any], element: Any = VECTOR
) -> list[Any]:
    """Return pointers into a float32 array, which are checked if numba checks bounds."""
    if context.enable_boundscheck:
        size = context.make_array(kind)(context, builder, array).nitems
        end, is_outside = builder.sub(size, _WORD(getattr(element, "count", 1))), cgutils.false_bit
        for place in places:
            is_outside = builder.or_(is_outside, builder.icmp_unsigned(">", place, end))
        with cgutils.if_unlikely(builder, is_outside):
            context.call_conv.return_user_exc(builder, IndexError, ("vector is out of bounds",))
    data = data_of(context, builder, kind, array)
    return [builder.bitcast(builder.gep(data, [place]), element.as_pointer()) for place in places]


def spaced(builder: Any, start: Any, step: Any, count: int) -> list[Any]:
    return [builder.add(start, builder.mul(step, _WORD(index))) for index in range(count)]


def _listed(context: Any, builder: Any, kind: Any, table: Any, shift: Any, count: int) -> list[Any]:
    data = data_of(context, builder, kind, table)
    entries = [builder.load(builder.gep(data, [_WORD(index)])) for index in range(count)]
    return [builder.add(shift, builder.zext(entry, _WORD)) for entry in entries]


def _read(builder: Any, pointers: list[Any]) -> Any:
    return grouped(builder, (builder.load(pointer, align=4) for pointer in pointers))


def _write(context: Any, builder: Any, pointers: list[Any], group: Any) -> Any:
    for pointer, vector in zip(pointers, members(builder, group), strict=True):
        builder.store(vector, pointer, align=4)
    return context.get_dummy_value()


@intrinsic(prefer_literal=True)
def zeros(typing: Any, count: Any) -> Any:
    return Group(count.literal_value)(count), lambda _, builder, *__: grouped(
        builder, [VECTOR(None)] * count.literal_value
    )


@intrinsic
def load(typing: Any, array: Any, start: Any) -> Any:
    """Return the one vector that begins at `array[start]`."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _read(builder, pointers_to(context, builder, array, values[0], [values[1]]))

    return Group(1)(array, types.int64), build


@intrinsic
def store(typing: Any, array: Any, start: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointers = pointers_to(context, builder, array, values[0], [values[1]])
        return _write(context, builder, pointers, values[2])

    return types.none(array, types.int64, Group(1)), build


@intrinsic(prefer_literal=True)
def load_spaced(typing: Any, array: Any, start: Any, step: Any, count: Any) -> Any:
    """Return the `count` vectors that begin at `start`, `start + step`, and so on."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        places = spaced(builder, values[1], values[2], count.literal_value)
        return _read(builder, pointers_to(context, builder, array, values[0], places))

    return Group(count.literal_value)(array, types.int64, types.int64, count), build


@intrinsic(prefer_literal=True)
def broadcast_spaced(typing: Any, array: Any, start: Any, step: Any, count: Any) -> Any:
    """As `load_spaced`, but each vector has one of the array's numbers in all its lanes."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        places = spaced(builder, values[1], values[2], count.literal_value)
        pointers = pointers_to(context, builder, array, values[0], places, VECTOR.element)
        return grouped(builder, (_repeated(builder, builder.load(each)) for each in pointers))

    return Group(count.literal_value)(array, types.int64, types.int64, count), build


@intrinsic
def store_spaced(typing: Any, array: Any, start: Any, step: Any, group: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        places = spaced(builder, values[1], values[2], group.count)
        pointers = pointers_to(context, builder, array, values[0], places)
        return _write(context, builder, pointers, values[3])

    return types.none(array, types.int64, types.int64, group), build


@intrinsic(prefer_literal=True)
def gather(typing: Any, array: Any, table: Any, shift: Any, count: Any) -> Any:
    """Return the `count` vectors that begin at `table[0] + shift`, `table[1] + shift`, ..."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        places = _listed(context, builder, table, values[1], values[2], count.literal_value)
        return _read(builder, pointers_to(context, builder, array, values[0], places))

    return Group(count.literal_value)(array, table, types.int64, count), build


@intrinsic
def scatter(typing: Any, array: Any, table: Any, shift: Any, group: Any) -> Any:
    """Store each vector where `gather` would find it."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        places = _listed(context, builder, table, values[1], values[2], group.count)
        pointers = pointers_to(context, builder, array, values[0], places)
        return _write(context, builder, pointers, values[3])

    return types.none(array, table, types.int64, group), build


def whole(count: int, unit: int = LANES) -> int:
    """Round up to whole vectors, or other units."""
    return count + -count % unit


def slot_size(numbers: int) -> int:
    """Round up to an odd number of lines, so that slots of that size fall in other cache sets."""
    return whole(numbers, LINE) | LINE


def aligned_zeros(size: int, dtype: type = np.float32) -> np.ndarray:
    """Return zeros that start on a cache line, so that no vector straddles two."""
    spare: np.ndarray = np.zeros(size + LINE, dtype)
    return spare[-spare.ctypes.data // spare.itemsize % LINE :][:size]


def padded(numbers: np.ndarray, unit: int = LANES) -> np.ndarray:
    """Return contiguous float32, with columns of zeros up to whole vectors, or other units."""
    if numbers.shape[-1] % unit == 0:
        return np.ascontiguousarray(numbers, np.float32)
    wider = np.zeros((*numbers.shape[:-1], whole(numbers.shape[-1], unit)), np.float32)
    wider[..., : numbers.shape[-1]] = numbers
    return wider
