"""Calls from compiled code to a C function, which may be a Python one behind ctypes."""

from typing import Any

from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

from mcts.compiled.raw_memory import data_of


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
