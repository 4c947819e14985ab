"""Whatever needs Python's own parser, for any thread.

Before Python 3.11.8 and 3.12.2 the parser counts its depth in one place for all threads, and raises
SystemError if a finaliser lets another thread parse meanwhile. NumPy reads array headers with it.
"""

import ast
import io
import threading

import numpy as np

_PARSER = threading.RLock()


def syntax_tree(source: bytes) -> ast.Module:
    with _PARSER:
        return ast.parse(source)


def arrays_in(content: bytes) -> dict[str, np.ndarray]:
    """Return all the arrays of an `.npz` file, by name. Nothing is unpickled."""
    with _PARSER:
        return dict(np.load(io.BytesIO(content), allow_pickle=False))
