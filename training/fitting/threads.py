"""How many threads TensorFlow starts. It reads that once, when it is first imported."""

import os
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def limited_to(threads: int) -> Iterator[None]:
    """For the import of `training.fitting.framework`. The user's own setting stands."""
    wanted = {"TF_NUM_INTRAOP_THREADS": str(threads), "TF_NUM_INTEROP_THREADS": "1"}
    added = {name: count for name, count in wanted.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            del os.environ[name]
