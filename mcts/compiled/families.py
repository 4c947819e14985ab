"""One compiled type for several record layouts that differ only in the lengths of their arrays.

Code for a family finds each field's place as it runs. That is a little slower than code for one
layout, but it is compiled once for all of them. The records themselves are the same either way.
"""

import hashlib
from collections.abc import Callable, Mapping
from operator import attrgetter
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import boxing, pythonapi, types  # noqa: F401 (one of its unboxers is replaced)
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import NativeValue, models, register_model, unbox
from numba.np.arrayobj import populate_array

_BYTE, _WORD = ir.IntType(8), ir.IntType(64)
_ADDRESS_OFFSET = object.__basicsize__ + 8  # of `obval`, in NumPy's PyVoidScalarObject
_families: dict[Any, "Family"] = {}  # by member


class Family(types.Type):
    """Its layouts are listed by capacity. Each begins with an int64, the record's size, and a
    record has the first layout with room for that."""

    def __init__(self, layouts: Mapping[int, np.dtype]) -> None:
        self.members = {room: numba.from_dtype(layouts[room]) for room in sorted(layouts)}
        self.largest = self.members[max(layouts)]
        described = [(room, member.name) for room, member in self.members.items()]
        super().__init__(f"Family{hashlib.sha256(str(described).encode()).hexdigest()[:16]}")

    def measure(self, builder: Any, record: Any, of_layout: Callable[[Any], int]) -> Any:
        """Emit the number that `of_layout` gives for the layout that a record has."""
        found, size = _WORD(of_layout(self.largest)), builder.extract_value(record, 1)
        if len(set(map(of_layout, self.members.values()))) > 1:
            for room, member in list(self.members.items())[-2::-1]:
                fits = builder.icmp_signed("<=", size, _WORD(room))
                found = builder.select(fits, _WORD(of_layout(member)), found)
        return found


def new_family(layouts: Mapping[int, np.dtype]) -> Family:
    """Make a family, which general kernels take in place of any of its layouts from now on."""
    family = Family(layouts)
    _families.update(dict.fromkeys(family.members.values(), family))
    return family


def generalised(kind: Any) -> Any:
    """Return a numba type, with its family in place of a record or of an array's records."""
    if isinstance(kind, types.Array) and kind.dtype in _families:
        return kind.copy(dtype=_families[kind.dtype], layout="A")  # so that strides are read
    return _families.get(kind, kind)


def memory_of(builder: Any, kind: Any, record: Any) -> tuple[Any, Any]:
    """Emit the address and the number of bytes of a record, whether or not it is a family's."""
    if not isinstance(kind, Family):
        return record, _WORD(kind.size)
    return builder.extract_value(record, 0), kind.measure(builder, record, attrgetter("size"))


@register_model(Family)
class _AddressAndSize(models.StructModel):
    """The size is read once, since for all that LLVM knows any write to the record could change it.

    So a record must have its size before it is passed in, even if it is only to be copied to.
    """

    def __init__(self, manager: Any, kind: Family) -> None:
        super().__init__(manager, kind, [("address", types.voidptr), ("size", types.int64)])

    def get_data_type(self) -> Any:
        return _BYTE

    def load_from_data_pointer(self, builder: Any, address: Any, align: Any = None) -> Any:
        size = builder.load(builder.bitcast(address, _WORD.as_pointer()))
        record = builder.insert_value(self.get_value_type()(None), address, 0)
        return builder.insert_value(record, size, 1)


@unbox(Family)
def _from_python(kind: Any, record: Any, unboxing: Any) -> NativeValue:
    """Read where a NumPy record lies from its object. numba would ask for its buffer, for which
    NumPy describes every field: that takes several times as long as most calls."""
    builder = unboxing.builder
    field = builder.gep(builder.bitcast(record, _BYTE.as_pointer()), [_WORD(_ADDRESS_OFFSET)])
    element = unboxing.context.get_data_type(kind)
    address = builder.load(builder.bitcast(field, element.as_pointer().as_pointer()))
    return NativeValue(unboxing.context.unpack_value(builder, kind, address))


pythonapi._unboxers.functions[types.Record] = _from_python


@infer_getattr
class _Fields(AttributeTemplate):
    """An array has the type that it has in the largest layout, and the shape that it really has."""

    key = Family

    def generic_resolve(self, family: Family, name: str) -> Any:
        return family.largest.typeof(name)


def _place(context: Any, builder: Any, family: Family, record: Any, name: str) -> Any:
    field = family.largest.typeof(name)
    element = context.get_data_type(getattr(field, "dtype", field))
    offset = family.measure(builder, record, lambda layout: layout.offset(name))
    address = builder.gep(builder.extract_value(record, 0), [offset], inbounds=True)
    return builder.bitcast(address, element.as_pointer())


@lower_getattr_generic(Family)
def _read(context: Any, builder: Any, family: Family, record: Any, name: str) -> Any:
    field, place = family.largest.typeof(name), _place(context, builder, family, record, name)
    if not isinstance(field, types.Array):
        return context.unpack_value(builder, field, place)

    def along(axis: int, fact: str) -> Any:
        return family.measure(builder, record, lambda each: getattr(each.typeof(name), fact)[axis])

    shape, strides = ([along(i, fact) for i in range(field.ndim)] for fact in ("shape", "strides"))
    array = context.make_array(field)(context, builder)
    return populate_array(array, place, shape, strides, field.size, meminfo=None)._getvalue()


@lower_setattr_generic(Family)
def _write(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    family, given = signature.args
    field, place = family.largest.typeof(name), _place(context, builder, family, values[0], name)
    context.pack_value(builder, field, context.cast(builder, values[1], given, field), place)
