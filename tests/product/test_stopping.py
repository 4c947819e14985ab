"""Ctrl-C at the worst moments. `test_crashes.py` sends it to whole commands at random ones."""

import itertools
import signal
import sys

import llvmlite.binding as llvm
import pytest

from mcts.compiled.jit import inline, kernel


def new_kernel():
    """It has no file, and so is compiled each time."""
    names = {"__name__": "typed_in_a_cell", "inline": inline, "kernel": kernel}
    exec("@inline\ndef half(n): return n // 2\n@kernel\ndef f(n): return half(n) + 1", names)
    return names["f"]


@pytest.fixture
def after_each_call_of_llvm():
    """llvmlite calls back just after LLVM has returned, and before it notes what LLVM took."""
    hooks = []
    callbacks = (lambda: None), (lambda: hooks and hooks[0]())
    llvm.ffi.register_lock_callback(*callbacks)
    yield hooks
    llvm.ffi.unregister_lock_callback(*callbacks)


def test_ctrl_c_anywhere_in_the_compiler_is_a_keyboard_interrupt(
    after_each_call_of_llvm, monkeypatch
):
    lost, calls = [], []
    monkeypatch.setattr(sys, "unraisablehook", lost.append)
    new_kernel()(4)
    after_each_call_of_llvm[:] = [lambda: calls.append(1)]
    new_kernel()(4)
    for moment in range(0, len(calls) * 3 // 4, len(calls) // 24):
        function, count, went_on = new_kernel(), itertools.count(), []

        def strike(moment=moment, count=count, went_on=went_on):
            if next(count) == moment:
                signal.raise_signal(signal.SIGINT)
                went_on.append(True)

        after_each_call_of_llvm[:] = [strike]
        with pytest.raises(KeyboardInterrupt):
            function(4)
        assert went_on and not lost
        assert function(4) == 3
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
