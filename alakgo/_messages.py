"""Where the `alakgo` logger's messages go: to stderr, or in a notebook under the cell."""

import functools
import logging
import sys
from collections.abc import Callable

from alakgo._results.tables import printable
from training.support.progress import bars, in_notebook, log

rewordings: list[Callable[[str], str]] = []  # such as the command line's, while it runs


def shown(message: object) -> str:
    """Return a message as its reader is to see it."""
    return printable(functools.reduce(lambda text, reword: reword(text), rewordings, str(message)))


class _Printer(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        is_warning = record.levelno >= logging.WARNING
        file = sys.stdout if in_notebook() and not is_warning else sys.stderr  # red in Jupyter
        with bars().external_write_mode(file):
            print("warning: " * is_warning + shown(record.getMessage()), file=file, flush=True)


def print_messages() -> None:
    """Print the logger's messages, unless the program has chosen what to do with them."""
    if not log.handlers:
        log.addHandler(_Printer())
        log.propagate = False
    if not log.level:
        log.setLevel(logging.INFO)
