"""Where the `alakgo` logger's messages go: to stderr, or in a notebook under the cell."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from alakgo._results.tables import printable
from training.support.progress import bars, in_notebook, log


class _Printer(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        is_warning = record.levelno >= logging.WARNING
        file = sys.stdout if in_notebook() and not is_warning else sys.stderr  # red in Jupyter
        with bars().external_write_mode(file):
            print("warning: " * is_warning + printable(record.getMessage()), file=file, flush=True)


def print_messages() -> None:
    """Print the logger's messages, unless the program has chosen what to do with them."""
    if not log.handlers:
        log.addHandler(_Printer())
        log.propagate = False
    if not log.level:
        log.setLevel(logging.INFO)


@contextmanager
def reworded(reword: Callable[[str], str]) -> Iterator[None]:
    """Pass each message through `reword`, for as long as the block lasts."""

    def change(record: logging.LogRecord) -> bool:
        record.msg, record.args = reword(record.getMessage()), None
        return True

    log.addFilter(change)
    try:
        yield
    finally:
        log.removeFilter(change)
