"""Lets Ctrl-C, which only the main thread hears, stop the work of other threads too."""

import threading

_this_thread = threading.local()


def listen_to(stop: threading.Event) -> None:
    """From now on `check` raises in this thread once `stop` is set."""
    _this_thread.stop = stop


def check() -> None:
    """Call this between slices of any long computation."""
    stop = getattr(_this_thread, "stop", None)
    if stop is not None and stop.is_set():
        raise KeyboardInterrupt
