"""Makes Ctrl-C, SIGTERM or SIGHUP end the program within a second, whatever it is doing.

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
from types import FrameType
from typing import NoReturn

from mcts.support.interrupts import STOP_SIGNALS

INTERRUPTED = 130
_GRACE_SECONDS = 0.5
_SHOW_CURSOR = "\x1b[?25h\n"  # a progress bar hides it

is_asked = threading.Event()
_received: list[int] = []  # signals


def _clear_up() -> None:
    """End our child processes, and delete the files that we are in the middle of writing."""
    import psutil

    from mcts.support.files import remove_temporaries

    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            child.kill()
    remove_temporaries()


def leave() -> NoReturn:
    """Exit with a shell's status for the signal, without the second that unloading would take."""
    try:
        _clear_up()
        if sys.stderr.isatty():
            sys.stderr.write(_SHOW_CURSOR)
        sys.stderr.flush()
    finally:
        os._exit(128 + _received[0] if _received else INTERRUPTED)


def _note(number: int) -> None:
    _received.append(number)
    sys.unraisablehook = lambda _: None  # it may strike inside a callback, which cannot pass it on


def _wait(signals: socket.socket, _kept_open: socket.socket) -> None:
    while (number := signals.recv(1)[0]) not in STOP_SIGNALS:
        pass
    _note(number)
    is_asked.set()
    time.sleep(_GRACE_SECONDS)
    leave()


def _interrupt(number: int, frame: FrameType | None) -> None:
    """Raise KeyboardInterrupt, but only once: a terminal that closes sends its signal twice."""
    for each in {*STOP_SIGNALS} - {signal.SIGINT}:
        signal.signal(each, signal.SIG_IGN)
    _note(number)  # the watching thread may not have had its turn yet
    raise KeyboardInterrupt


def watch() -> None:
    """Start a thread that hears of each signal at once, through Python's wake-up socket."""
    ours, theirs = socket.socketpair()
    theirs.setblocking(False)
    signal.set_wakeup_fd(theirs.fileno())
    for number in STOP_SIGNALS:
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, _interrupt)
    threading.Thread(target=_wait, args=(ours, theirs), daemon=True).start()
