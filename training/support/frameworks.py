"""Loads Keras, which takes seconds, when it is first needed: quietly, and on so many threads."""

import functools
import os
import platform
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

Tensor: TypeAlias = Any
Layer: TypeAlias = Any
_ONE_AT_A_TIME = threading.Lock()


@contextmanager
def _muted_stderr() -> Iterator[None]:
    """Drop the banners that TensorFlow prints from C++, past any logging setting."""
    with _ONE_AT_A_TIME, open(os.devnull, "w") as nowhere:  # noqa: PTH123
        sys.stderr.flush()
        saved = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            sys.stderr.flush()
            os.dup2(saved, 2)
            os.close(saved)


@functools.cache
def load_keras() -> Any:
    if platform.machine().lower() in ("x86_64", "amd64"):
        # TensorFlow turns oneDNN on only for recent processors, but it halves the time on older.
        os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    with _muted_stderr():
        import keras

        keras.ops.zeros(1)  # the search for a GPU is just as talkative
    return keras


def load_keras_on(threads: int) -> None:
    """Load Keras on so many threads, unless the user has chosen. They are read only at loading."""
    wanted = {"TF_NUM_INTRAOP_THREADS": str(threads), "TF_NUM_INTEROP_THREADS": "1"}
    added = {name: count for name, count in wanted.items() if name not in os.environ}
    os.environ.update(added)
    try:
        load_keras()
    finally:
        for name in added:
            del os.environ[name]


def gpus() -> list[str]:
    devices = load_keras().distribution.list_devices()
    return [name for name in devices if name.lower().startswith("gpu")]
