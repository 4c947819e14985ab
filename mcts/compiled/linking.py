"""Calls from compiled code by address or by name, so that the caller compiles no callee."""

import functools
import hashlib
from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba.core import cgutils, types
from numba.core.imputils import lower_builtin
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic

from mcts.compiled.raw_memory import data_of

LINKED: dict[Callable[..., Any], Any] = {}  # each function that is called by name, and its compiler


def address_of(compiled: Any, parameters: tuple[Any, ...]) -> int:
    """Return where a kernel's code for these numba types lies, in this process only."""
    compiled.compile(parameters)
    code = compiled.overloads[parameters]
    return code.library.get_pointer_to_function(code.fndesc.llvm_func_name)


def _call(context: Any, builder: Any, function: Any, signature: Any, values: Any) -> Any:
    convention = context.call_conv
    status, result = convention.call_function(
        builder, function, signature.return_type, signature.args, values
    )
    with cgutils.if_unlikely(builder, status.is_error):
        convention.return_status_propagate(builder, status)
    return result


def caller_of(parameters: tuple[Any, ...]) -> Callable[..., None]:
    """Make `call(address, arguments)`, for kernels that take these types and return nothing."""

    @intrinsic
    def call(typing: Any, address: Any, arguments: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            kind = context.call_conv.get_function_type(types.none, parameters)
            function = builder.inttoptr(values[0], kind.as_pointer())
            given = cgutils.unpack_tuple(builder, values[1])
            return _call(context, builder, function, types.none(*parameters), given)

        return types.none(types.int64, types.Tuple(parameters)), build

    return call


def _symbol_of(function: Callable[..., Any], parameters: tuple[Any, ...]) -> str:
    """Load or compile a function, and name its code as every other process would."""
    digest = hashlib.sha256(str(parameters).encode()).hexdigest()[:20]
    name = f"linked.{function.__module__}.{function.__qualname__}.{digest}"
    binding.add_symbol(name, address_of(LINKED[function], parameters))
    return name


def link_by_name(function: Callable[..., Any], compiled: Any) -> None:
    """Make compiled calls of `function` go to the code of `compiled`, which is cached apart."""
    LINKED[function] = compiled

    class Template(AbstractTemplate):
        key = function

        def generic(self, parameters: tuple[Any, ...], keywords: Any) -> Any:
            compiled.compile(parameters)
            return compiled.overloads[parameters].signature

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        symbol = functools.partial(_symbol_of, function, signature.args)
        context.active_code_library._reload_init.add(symbol)  # run before a cached caller loads
        kind = context.call_conv.get_function_type(signature.return_type, signature.args)
        callee = cgutils.get_or_insert_function(builder.module, kind, symbol())
        return _call(context, builder, callee, signature, values)

    infer_global(function, types.Function(Template))
    lower_builtin(function, types.VarArg(types.Any))(build)


@intrinsic
def call_out(typing: Any, address: Any, first: Any, second: Any, third: Any) -> Any:
    """Call the C function at `address`, perhaps one of ctypes, with pointers to three arrays."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arrays = zip((first, second, third), values[1:], strict=True)
        pointers = [data_of(context, builder, kind, array) for kind, array in arrays]
        kind = ir.FunctionType(ir.VoidType(), [pointer.type for pointer in pointers])
        builder.call(builder.inttoptr(values[0], kind.as_pointer()), pointers)
        return context.get_dummy_value()

    return types.none(types.uint64, first, second, third), build
