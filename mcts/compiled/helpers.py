"""Compiles a kernel's helpers to LLVM's code and no further.

numba optimises each function together with all that it calls, and makes machine code of it, so a
helper ten calls deep goes through that ten times. Ours never run alone, and once is enough.
"""

from types import SimpleNamespace
from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

from mcts.support import interrupts


class _ForLinking(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    @property
    def codegen(self) -> Any:
        """Once it is finished, numba only asks where its code keeps its Python objects."""
        return SimpleNamespace(set_env=lambda *_: None) if self._finalized else self._codegen


class HelperCompiler(Compiler):
    def __init__(self, typing: Any, target: Any, library: Any, *rest: Any) -> None:
        interrupts.check()
        super().__init__(typing, target, _ForLinking(target.codegen(), "helper"), *rest)


def link_environments(compiled: Any) -> None:
    """Give a new kernel the Python objects of its helpers, as numba does for a cached one."""
    for environment in compiled._find_referenced_environments():
        compiled.library.codegen.set_env(environment.env_name, environment)
