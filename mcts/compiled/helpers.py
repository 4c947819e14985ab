"""Compiles a kernel's helpers once each, to LLVM's code and no further.

numba optimises each function together with all that it calls, and makes machine code of it, so a
helper ten calls deep goes through that ten times. Ours never run alone, and once is enough.
"""

from collections.abc import Callable
from types import CodeType, SimpleNamespace
from typing import Any

from numba.core import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler, Flags
from numba.core.targetconfig import ConfigStack
from numba.core.typed_passes import NopythonRewrites
from numba.core.typing.templates import infer, infer_global, make_overload_template
from numba.core.untyped_passes import InlineClosureLikes

from mcts.support import interrupts


class _Library(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:  # numba would set up all its passes for those too
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)


class _ForLinking(_Library):
    """Holds one helper's code. What it calls is joined to it only if a kernel asks."""

    def finalize(self) -> None:
        self._reload_init.update(*(callee._reload_init for callee in self._linking_libraries))
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        modules: dict[Any, Any] = {}
        _gather(self, modules)
        whole = modules.pop(self).clone()
        for module in reversed(modules.values()):  # LLVM leaves out what has no caller yet
            whole.link_in(module, preserve=True)
        return whole

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    @property
    def codegen(self) -> Any:
        """Once it is finished, numba only asks where its code keeps its Python objects."""
        return SimpleNamespace(set_env=lambda *_: None) if self._finalized else self._codegen


def _gather(library: Any, modules: dict[Any, Any]) -> None:
    """Add the LLVM modules of a library and of all that it calls, each after its callees'."""
    if library not in modules:
        for callee in library._linking_libraries if isinstance(library, _ForLinking) else ():
            _gather(callee, modules)
        modules[library] = JITCodeLibrary._get_module_for_linking(library)


class KernelCompiler(Compiler):
    library_class = _Library

    def __init__(self, typing: Any, target: Any, _: Any, *rest: Any) -> None:
        interrupts.check()
        library = self.library_class(target.codegen(), "compiled")
        library.enable_object_caching()
        super().__init__(typing, target, library, *rest)

    def define_pipelines(self) -> list[Any]:
        """Leave out the fusing of array expressions, which allocate, and the hunt for closures."""
        (pipeline,), constants = super().define_pipelines(), self.state.func_id.code.co_consts
        has_closures = any(isinstance(each, CodeType) for each in constants)
        idle = [NopythonRewrites] + [InlineClosureLikes] * (not has_closures)
        pipeline.passes = [each for each in pipeline.passes if each[0] not in idle]
        return [pipeline]


class HelperCompiler(KernelCompiler):
    library_class = _ForLinking


def declare(helper: Callable[..., Any], choose: Callable[..., Any], options: Any) -> None:
    """Make compiled calls of `helper` run the function that `choose` gives for their types."""
    template = make_overload_template(helper, choose, options, False, "never", target="generic")
    find = template._get_impl

    def find_for_any_caller(*arguments: Any) -> Any:
        with ConfigStack().enter(Flags()):  # numba compiles again for each set of callers' options
            return find(*arguments)

    template._get_impl = find_for_any_caller
    infer_global(helper, types.Function(infer(template)))


def link_environments(compiled: Any) -> None:
    """Give a new kernel the Python objects of its helpers, as numba does for a cached one."""
    for environment in compiled._find_referenced_environments():
        compiled.library.codegen.set_env(environment.env_name, environment)
