"""Progress: a bar on a terminal or in a notebook, and else a line now and then."""

import html
import logging
import os
import shutil
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from types import SimpleNamespace
from typing import Any

from mcts.support import interrupts

log = logging.getLogger("alakgo")
_LINE_SECONDS, _REDRAW_SECONDS = 20, 1
_this_thread = threading.local()


def in_notebook() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")


@contextmanager
def quiet() -> Iterator[None]:
    """Hide the progress of work that is only a part of something with a bar of its own."""
    _this_thread.is_quiet = True
    try:
        yield
    finally:
        _this_thread.is_quiet = False


def is_quiet() -> bool:
    return getattr(_this_thread, "is_quiet", False)


@cache
def bars() -> Any:
    """Return tqdm's class. Not `tqdm.auto`'s, whose widgets stay behind in a saved notebook."""
    from tqdm import tqdm

    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which a killed process can leak
    return tqdm


def _notebook_output() -> Callable[[str], None]:
    """Return a function that shows HTML in one output, which blank text empties."""
    from IPython.display import DisplayHandle

    handle = DisplayHandle()
    draw = handle.display

    def show(text: str) -> None:
        nonlocal draw
        draw({"text/html": text.strip()} if text.strip() else {"text/plain": ""}, raw=True)
        draw = handle.update

    return show


def _log_line(text: str) -> None:
    if text.strip():
        log.info(text.strip())


def _sent_to(write: Callable[[str], Any], form: str, every: float) -> dict[str, Any]:
    """Return tqdm's options for handing `form` to `write`, at intervals of `every` seconds."""
    file = SimpleNamespace(write=lambda text: text and write(text))
    return {"file": file, "bar_format": form, "delay": every, "mininterval": every, "position": 0}


@contextmanager
def progress(what: str, total: int | None, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with each amount of work done. It may raise as at Ctrl-C."""
    if in_notebook():
        bar = f'<progress value="{{n}}" max="{total}">' if total else "<progress>"
        form = bar + "</progress> {desc}: {n:,}"
        what, style = html.escape(what), _sent_to(_notebook_output(), form, _REDRAW_SECONDS)
    elif sys.stderr.isatty():
        columns, lines = shutil.get_terminal_size()  # tqdm draws nothing where a size reads 0
        colour = None if os.environ.get("NO_COLOR") else "green"
        style = {"unit": "", "ncols": columns - 1, "nrows": lines, "colour": colour}
    else:
        form = "{desc}: {n:,}" + (f" of {total:,}" if total else "")
        style = _sent_to(_log_line, form, _LINE_SECONDS)
    style |= {"disable": is_quiet(), "leave": False, "miniters": 0}
    with bars()(desc=what, total=total, initial=done, **style) as meter:

        def advance(amount: int) -> None:
            interrupts.check()
            meter.update(amount)

        yield advance


@contextmanager
def stage(what: str) -> Iterator[None]:
    """Show that work of no known length is going on, and for how long it has been."""
    done = threading.Event()

    def count_seconds() -> None:
        with progress(f"{what}, seconds", None) as advance:
            while not done.wait(1):
                advance(1)

    counting = interrupts.in_background(count_seconds)
    try:
        yield
    finally:
        done.set()
        counting.result()
