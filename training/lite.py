"""A convolutional network run by LiteRT, which imports in a fraction of TensorFlow's time."""

import math
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

_ONE_AT_A_TIME = threading.Lock()


@contextmanager
def muted_stderr() -> Iterator[None]:
    """Drops the banners that LiteRT and TensorFlow print from C++, past any logging setting."""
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


class LiteNetwork:
    """For one thread at a time. It takes one position a call: batches gain little on a CPU."""

    def __init__(self, content: bytes) -> None:
        with muted_stderr():
            from ai_edge_litert.interpreter import Interpreter

            self._interpreter = Interpreter(model_content=content, num_threads=1)
            self._interpreter.allocate_tensors()
        (source,) = self._interpreter.get_input_details()
        (target,) = self._interpreter.get_output_details()
        self._input = self._interpreter.tensor(source["index"])
        self._output = self._interpreter.tensor(target["index"])
        self.input_size, self.output_size = math.prod(source["shape"]), math.prod(target["shape"])

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        outputs = np.empty((len(inputs), self.output_size), np.float32)
        for row, planes in enumerate(inputs):
            self._input().reshape(planes.shape)[:] = planes
            self._interpreter.invoke()
            outputs[row] = self._output().ravel()
        return outputs
