"""Ctrl-C at the worst moment. `test_crashes.py` sends it to whole commands at random ones."""

import subprocess
import sys

# llvmlite calls `once` just after LLVM has destroyed the module that it linked in.
INTERRUPTED_LINKING = """
import signal
import llvmlite.binding as llvm
from alakgo._cli import stopping

signals = [signal.SIGINT]
def once():
    if signals:
        signal.raise_signal(signals.pop())

stopping.watch()
kept, destroyed = llvm.parse_assembly(""), llvm.parse_assembly("")
llvm.ffi.register_lock_callback(lambda: None, once)
try:
    kept.link_in(destroyed)
finally:
    destroyed.close()
    print("freed twice")
"""


def test_ctrl_c_inside_llvm_ends_the_program_before_anything_is_freed_twice():
    ended = subprocess.run([sys.executable, "-c", INTERRUPTED_LINKING], capture_output=True)
    assert (ended.returncode, ended.stdout, ended.stderr) == (130, b"", b"")
