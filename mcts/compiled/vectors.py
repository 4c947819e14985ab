"""Groups of float32 vectors, each vector as wide as one of the processor's registers.

They exist only in compiled code, where they have `+`, `-`, `*` and `/`, lane by lane. A number or
a smaller group is repeated to match the larger. A group's size is fixed at compile time, so no loop
runs over it and it can stay in registers. The vectors are LLVM's own, which it lowers for any
processor. `training/models/tower/winograd.py` shows their use.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import binding, ir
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
_NO_SHIFT = _WORD(0)
VECTOR = ir.VectorType(ir.FloatType(), LANES)
HALF_VECTOR = ir.VectorType(_INDEX, LANES // 2)  # as many numbers of 16 bits
FUSED = ("contract", "nsz")  # a product and a sum may become one instruction
LINE = 16  # the numbers in a cache line
binding.initialize_native_asmparser()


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


def repeated(builder: Any, number: Any, lanes: int = LANES) -> Any:
    first = builder.insert_element(ir.VectorType(number.type, lanes)(None), number, _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, lanes)(None))


def x86(builder: Any, name: str, *operands: Any, total: Any = None, result: Any = VECTOR) -> Any:
    """Emit one instruction as it is written. It adds to the `total`, if there is one."""
    given = operands if total is None else (total, *operands)
    registers = ", ".join(f"${len(given) - place}" for place in range(len(operands)))
    constraints = "=v" + ",0" * (total is not None) + ",v" * len(operands)
    kind = ir.FunctionType(result, [each.type for each in given])
    return builder.asm(kind, f"{name} {registers}, $0", constraints, given, False)


def _define(function: Callable[..., Any], emit: Callable[..., Any]) -> None:
    """Teach numba a `function` of two operands, of which `emit` does one vector's worth."""

    @type_callable(function)
    def result_of(typing: Any) -> Any:
        def typer(one: Any, other: Any) -> Any:
            counts = [kind.count for kind in (one, other) if isinstance(kind, Group)]
            return Group(max(counts)) if counts and max(counts) % min(counts) == 0 else None

        return typer

    @lower_builtin(function, Group, Group)
    @lower_builtin(function, Group, types.Number)
    @lower_builtin(function, types.Number, Group)
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def operand(kind: Any, value: Any) -> list[Any]:
            if isinstance(kind, Group):
                vectors = members(builder, value)
            else:
                vectors = [repeated(builder, context.cast(builder, value, kind, types.float32))]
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


def _reduction(emit: Callable[..., Any]) -> Callable[[Vectors], Vectors]:
    """Make the function that combines a group into one vector, in pairs, so that few steps wait."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vectors = members(builder, values[0])
        while len(vectors) > 1:
            vectors = [*vectors[2:], emit(builder, *vectors[:2])]
        return grouped(builder, vectors)

    return intrinsic(lambda typing, group: (Group(1)(group), build))


highest, total = _reduction(_choice(">")), _reduction(_arithmetic("fadd"))


def pointers_to(
    context: Any,
    builder: Any,
    kind: Any,
    array: Any,
    places: list[Any],
    element: Any = VECTOR,
    shift: Any = _NO_SHIFT,
) -> list[Any]:
    """Return pointers into a float32 array, which are checked if numba checks bounds."""
    if context.enable_boundscheck:
        size = context.make_array(kind)(context, builder, array).nitems
        end, is_outside = builder.sub(size, _WORD(getattr(element, "count", 1))), cgutils.false_bit
        for place in places:
            is_outside = builder.or_(
                is_outside, builder.icmp_unsigned(">", builder.add(place, shift), end)
            )
        with cgutils.if_unlikely(builder, is_outside):
            context.call_conv.return_user_exc(builder, IndexError, ("vector is out of bounds",))
    data = data_of(context, builder, kind, array)
    if shift is not _NO_SHIFT:  # as a number, or LLVM would add it to each place apart
        address = builder.add(builder.ptrtoint(data, _WORD), builder.mul(shift, _WORD(4)))
        data = builder.inttoptr(address, data.type)
    return [builder.bitcast(builder.gep(data, [place]), element.as_pointer()) for place in places]


def spaced(builder: Any, start: Any, step: Any, count: int) -> list[Any]:
    return [builder.add(start, builder.mul(step, _WORD(index))) for index in range(count)]


def _listed(context: Any, builder: Any, signature: Any, values: Any, count: int) -> list[Any]:
    """Return pointers to the places that the values (array, table, shift) name."""
    (array, table, *_), shift = signature.args, values[2]
    entries = data_of(context, builder, table, values[1])
    places = [
        builder.zext(builder.load(builder.gep(entries, [_WORD(i)])), _WORD) for i in range(count)
    ]
    return pointers_to(context, builder, array, values[0], places, shift=shift)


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


@intrinsic
def store_spaced(typing: Any, array: Any, start: Any, step: Any, group: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        places = spaced(builder, values[1], values[2], group.count)
        pointers = pointers_to(context, builder, array, values[0], places)
        return _write(context, builder, pointers, values[3])

    return types.none(array, types.int64, types.int64, group), build


def halving_store(halved: Callable[..., Any]) -> Callable[..., None]:
    """Make a function like `store_spaced`, that stores each vector as `halved` converts it."""

    @intrinsic
    def store_halved(typing: Any, array: Any, start: Any, step: Any, group: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            places = spaced(builder, values[1], values[2], group.count)
            pointers = pointers_to(context, builder, array, values[0], places, HALF_VECTOR)
            for pointer, vector in zip(pointers, members(builder, values[3]), strict=True):
                builder.store(halved(builder, vector), pointer, align=4)
            return context.get_dummy_value()

        return types.none(array, types.int64, types.int64, group), build

    return store_halved


def _block(builder: Any, start: Any, stride: Any, height: int, across: int) -> list[Any]:
    rows = spaced(builder, start, stride, height)
    return [place for row in rows for place in spaced(builder, row, _WORD(LANES), across)]


@intrinsic(prefer_literal=True)
def load_block(typing: Any, array: Any, start: Any, stride: Any, height: Any, across: Any) -> Any:
    """Return `height` rows, each of so many vectors `across`, whose starts are `stride` apart."""
    shape = height.literal_value, across.literal_value

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        places = _block(builder, values[1], values[2], *shape)
        return _read(builder, pointers_to(context, builder, array, values[0], places))

    return Group(shape[0] * shape[1])(array, types.int64, types.int64, height, across), build


def outer_adder(add_product: Callable[..., Any]) -> Callable[..., Vectors]:
    """Make `add(sums, array, start, stride, factors)`. To each row of a block of `sums` it adds
    `factors` times a number, one of `array[start::stride]`. `add_product` does one vector."""

    @intrinsic
    def add(typing: Any, sums: Any, array: Any, start: Any, stride: Any, factors: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            places = spaced(builder, values[2], values[3], sums.count // factors.count)
            totals, results = iter(members(builder, values[0])), []
            # Each number is read just before its use, so that all share one register.
            for pointer in pointers_to(context, builder, array, values[1], places, VECTOR.element):
                number = repeated(builder, builder.load(pointer))
                for factor in members(builder, values[4]):
                    results.append(add_product(builder, next(totals), number, factor))
            return grouped(builder, results)

        return sums(sums, array, types.int64, types.int64, factors), build

    return add


@outer_adder
def add_outer_product(builder: Any, total: Any, one: Any, other: Any) -> Any:
    return builder.fadd(total, builder.fmul(one, other, flags=FUSED), flags=FUSED)


@intrinsic(prefer_literal=True)
def store_block(typing: Any, array: Any, start: Any, stride: Any, height: Any, group: Any) -> Any:
    """Store each vector where `load_block` would find it."""
    shape = height.literal_value, group.count // height.literal_value

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        places = _block(builder, values[1], values[2], *shape)
        pointers = pointers_to(context, builder, array, values[0], places)
        return _write(context, builder, pointers, values[4])

    return types.none(array, types.int64, types.int64, height, group), build


@intrinsic(prefer_literal=True)
def gather(typing: Any, array: Any, table: Any, shift: Any, count: Any) -> Any:
    """Return the `count` vectors that begin at `table[0] + shift`, `table[1] + shift`, ..."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _read(builder, _listed(context, builder, signature, values, count.literal_value))

    return Group(count.literal_value)(array, table, types.int64, count), build


@intrinsic
def scatter(typing: Any, array: Any, table: Any, shift: Any, group: Any) -> Any:
    """Store each vector where `gather` would find it."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointers = _listed(context, builder, signature, values, group.count)
        return _write(context, builder, pointers, values[3])

    return types.none(array, table, types.int64, group), build


def _ask_for(context: Any, builder: Any, pointers: Iterable[Any], cache_level: int) -> Any:
    to_read, locality, as_data = map(_INDEX, (0, 4 - cache_level, 1))
    kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INDEX, _INDEX, _INDEX])
    function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
    for pointer in pointers:
        address = builder.bitcast(pointer, cgutils.voidptr_t)
        builder.call(function, [address, to_read, locality, as_data])
    return context.get_dummy_value()


@intrinsic(prefer_literal=True)
def prefetch(typing: Any, array: Any, start: Any, lines: Any) -> Any:
    """Ask for so many cache lines from `array[start]` on, even past its end, without waiting."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = data_of(context, builder, array, values[0])
        places = spaced(builder, values[1], _WORD(LINE), lines.literal_value)
        return _ask_for(context, builder, (builder.gep(data, [place]) for place in places), 1)

    return types.none(array, types.int64, lines), build


@intrinsic(prefer_literal=True)
def prefetch_listed(typing: Any, array: Any, table: Any, shift: Any, count: Any) -> Any:
    """Ask for what `gather` would read, without waiting."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointers = _listed(context, builder, signature, values, count.literal_value)
        return _ask_for(context, builder, pointers, 2)

    return types.none(array, table, types.int64, count), build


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
