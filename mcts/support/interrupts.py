"""Work on other threads, and Ctrl-C: it stops them too, and is held back where it does harm."""

import signal
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

STOP_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]
_this_thread = threading.local()
Result = TypeVar("Result")


def listen_to(stop: threading.Event) -> None:
    """From now on `check` raises in this thread once `stop` is set."""
    _this_thread.stop = stop


def check() -> None:
    """Call this between slices of any long computation, where it is safe to be interrupted."""
    while held := getattr(_this_thread, "held", None):
        held.pop()()
    stop = getattr(_this_thread, "stop", None)
    if stop is not None and stop.is_set():
        raise KeyboardInterrupt


@contextmanager
def held_back() -> Iterator[None]:
    """Keep the handlers of signals from running until the next `check`, or the end of the block.

    An exception in the middle of the compiler is lost if it strikes in a callback from LLVM, and
    has an object freed twice if it strikes before llvmlite has noted that LLVM took it.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    held: list[Callable[[], object]] = vars(_this_thread).setdefault("held", [])
    handlers = {each: found for each in STOP_SIGNALS if callable(found := signal.getsignal(each))}

    def hold(number: int, _: object) -> None:
        held.append(partial(handlers[number], number, None))

    try:
        for number in handlers:
            signal.signal(number, hold)
        yield
    finally:
        for number, handler in handlers.items():
            if signal.getsignal(number) is hold:  # or else a handler has just put in another
                signal.signal(number, handler)
        for _ in range(len(held)):  # inside another such block, they are only held again
            held.pop(0)()


def in_background(work: Callable[..., Result], *arguments: Any) -> Future[Result]:
    """Run `work` on a new thread. At exit Python would wait for an executor's, and not stop it."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work(*arguments))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run).start()
    return future
