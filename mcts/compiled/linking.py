"""Calls from one kernel to another by its address, so that the caller compiles none of it."""

from collections.abc import Callable
from typing import Any

from numba.core import cgutils, types
from numba.extending import intrinsic


def address_of(compiled: Any, parameters: tuple[Any, ...]) -> int:
    """Return where a kernel's code for these numba types lies, in this process only."""
    compiled.compile(parameters)
    code = compiled.overloads[parameters]
    return code.library.get_pointer_to_function(code.fndesc.llvm_func_name)


def caller_of(parameters: tuple[Any, ...]) -> Callable[..., None]:
    """Make `call(address, arguments)`, for kernels that take these types and return nothing."""

    @intrinsic
    def call(typing: Any, address: Any, arguments: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            convention = context.call_conv
            kind = convention.get_function_type(types.none, parameters)
            function = builder.inttoptr(values[0], kind.as_pointer())
            given = cgutils.unpack_tuple(builder, values[1])
            status, _ = convention.call_function(builder, function, types.none, parameters, given)
            with cgutils.if_unlikely(builder, status.is_error):
                convention.return_status_propagate(builder, status)
            return context.get_dummy_value()

        return types.none(types.int64, types.Tuple(parameters)), build

    return call
