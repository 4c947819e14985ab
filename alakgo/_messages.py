"""Where the `alakgo` logger's messages go: to stderr, or in a notebook under the cell."""

import logging
import sys

from alakgo._text.tables import printable
from training.support.progress import in_notebook, log


class _Printer(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        text = printable(record.getMessage())
        if record.levelno >= logging.WARNING:
            print(f"warning: {text}", file=sys.stderr)
        else:  # Jupyter paints stderr red
            print(text, file=sys.stdout if in_notebook() else sys.stderr, flush=True)


def print_messages() -> None:
    """Unless the program has already chosen what to do with them."""
    if not log.handlers:
        log.addHandler(_Printer())
        log.propagate = False
    if not log.level:
        log.setLevel(logging.INFO)
