"""Progress: a bar on a terminal or in a notebook, and else a line now and then."""

import html
import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

log = logging.getLogger("alakgo")
_SECONDS_BETWEEN_LINES, _SECONDS_BETWEEN_REDRAWS = 20, 1
_this_thread = threading.local()


def in_notebook() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")


@contextmanager
def quiet() -> Iterator[None]:
    """Hides the progress of work that is only a part of something with a bar of its own."""
    _this_thread.is_quiet = True
    try:
        yield
    finally:
        _this_thread.is_quiet = False


@contextmanager
def progress(what: str, total: int | None, done: int = 0) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with each amount of work done."""
    if getattr(_this_thread, "is_quiet", False):
        yield lambda amount: None
        return
    if in_notebook() or sys.stderr.isatty():
        with (_notebook_bar if in_notebook() else _bar)(what, total, done) as advance:
            yield advance
        return
    last_line = time.monotonic()

    def report(amount: int) -> None:
        nonlocal done, last_line
        done += amount
        if time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
            last_line = time.monotonic()
            log.info(f"{what}: {done:,}" + (f" of {total:,}" if total else ""))

    yield report


@contextmanager
def _bar(what: str, total: int | None, done: int) -> Iterator[Callable[[int], None]]:
    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        *(bars.BarColumn(), bars.MofNCompleteColumn(), bars.TimeRemainingColumn()),
    )
    console = Console(stderr=True)
    with bars.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(what, total=total, completed=done)
        yield lambda amount: bar.advance(task, amount)


@contextmanager
def _notebook_bar(what: str, total: int | None, done: int) -> Iterator[Callable[[int], None]]:
    """It appears only for work that lasts, and leaves nothing in the saved notebook."""
    from IPython.display import DisplayHandle

    handle, is_shown, drawn = DisplayHandle(), False, time.monotonic()

    def advance(amount: int) -> None:
        nonlocal done, is_shown, drawn
        done += amount
        if time.monotonic() > drawn + _SECONDS_BETWEEN_REDRAWS:
            extent = f' value="{done}" max="{total}"' if total else ""
            bar = f"<progress{extent}></progress> {html.escape(what)}: {done:,}"
            (handle.update if is_shown else handle.display)({"text/html": bar}, raw=True)
            is_shown, drawn = True, time.monotonic()

    try:
        yield advance
    finally:
        if is_shown:
            handle.update({"text/plain": ""}, raw=True)
