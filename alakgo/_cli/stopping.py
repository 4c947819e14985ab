"""Makes Ctrl-C end the program within a second, whatever it is doing.

Python hears of it only between bytecodes, and the compiler or TensorFlow may not return for many
seconds. Every stored folder survives `kill -9`, so what does not stop by itself can be cut off.
"""

import contextlib
import os
import signal
import socket
import sys
import threading
import time
from typing import NoReturn

INTERRUPTED = 130
_GRACE_SECONDS = 0.5
_SHOW_CURSOR = "\x1b[?25h\n"  # a progress bar hides it

is_asked = threading.Event()


def leave() -> NoReturn:
    """At once, and with every process that we started. Unloading TensorFlow would take a second."""
    try:
        import psutil

        for child in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error):
                child.kill()
        if sys.stderr.isatty():
            sys.stderr.write(_SHOW_CURSOR)
        sys.stderr.flush()
    finally:
        os._exit(INTERRUPTED)


def _wait(signals: socket.socket, _kept_open: socket.socket) -> None:
    while signals.recv(1) != bytes([signal.SIGINT]):
        pass
    is_asked.set()
    sys.unraisablehook = lambda _: None  # it may strike inside a callback, which cannot pass it on
    time.sleep(_GRACE_SECONDS)
    leave()


def watch() -> None:
    """The interpreter writes each signal's number to the socket the moment that it arrives."""
    ours, theirs = socket.socketpair()
    theirs.setblocking(False)
    signal.set_wakeup_fd(theirs.fileno())
    threading.Thread(target=_wait, args=(ours, theirs), daemon=True).start()
