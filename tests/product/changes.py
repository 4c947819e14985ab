"""Lets a test act just before each change that a command makes on disk."""

import contextlib
import os
import sys
import threading
from pathlib import Path

_listeners = []


def _on_event(event, arguments):
    is_write = event == "open" and isinstance(arguments[2], int) and arguments[2] & os.O_ACCMODE
    if _listeners and (is_write or event in ("os.rename", "os.remove", "os.mkdir", "os.rmdir")):
        _listeners[0](event, str(arguments[0]))


sys.addaudithook(_on_event)


@contextlib.contextmanager
def before_each_change(folder, listen):
    """Calls `listen(event)` just before this process changes anything in `folder`."""
    lock, inside = threading.RLock(), []

    def sift(event, path):
        with lock:
            if not inside and Path(path).parts[:1] == (folder,):
                inside.append(True)
                try:
                    listen(event)
                finally:
                    inside.clear()

    _listeners.append(sift)
    try:
        yield
    finally:
        _listeners.clear()
