"""A convolutional network run by LiteRT, which imports in a fraction of TensorFlow's time."""

import math
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from mcts.contract.game import Game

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
    """For one thread at a time. It runs `rows` positions a step: more gain little on a CPU.

    A prior's file takes boards of any size, and gives its heads apart: the logits of the cells,
    those of the other moves, and the value. Other files have fixed shapes and one output.
    """

    def __init__(self, content: bytes, game: Game, rows: int = 1) -> None:
        with muted_stderr():
            from ai_edge_litert.interpreter import Interpreter

            interpreter = Interpreter(model_content=content, num_threads=1)
            (source,) = interpreter.get_input_details()
            if len(source["shape"]) == 4:
                shape = rows, *game.board_shape, source["shape"][-1]
                interpreter.resize_tensor_input(source["index"], shape)
            interpreter.allocate_tensors()
        self._interpreter, self._input = interpreter, interpreter.tensor(source["index"])
        self._rows, self.input_size = len(self._input()), self._input()[0].size
        targets = sorted(interpreter.get_output_details(), key=lambda target: target["name"])
        if len(targets) > 1 and game.move_count == game.cell_count:
            del targets[1]
        ends = np.cumsum([math.prod(target["shape"][1:]) for target in targets]).tolist()
        self.output_size, self._outputs = ends[-1], np.empty((self._rows, ends[-1]), np.float32)
        self._heads = [  # each with a view of its columns, in its own shape
            (interpreter.tensor(target["index"]), columns.reshape(target["shape"], copy=False))
            for target, columns in zip(targets, np.hsplit(self._outputs, ends[:-1]), strict=True)
        ]

    def invoke(self) -> None:
        """One step on whatever it was last given."""
        self._interpreter.invoke()

    def _step(self, planes: np.ndarray) -> np.ndarray:
        """Up to `rows` positions in, and `rows` out. The next step overwrites those."""
        self._input().ravel()[: planes.size] = planes.ravel()
        self._interpreter.invoke()
        for head, place in self._heads:
            place[...] = head()
        return self._outputs

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        if len(inputs) == self._rows:
            return self._step(inputs).copy()
        outputs = np.empty((len(inputs), self.output_size), np.float32)
        for first in range(0, len(inputs), self._rows):
            planes = inputs[first : first + self._rows]
            outputs[first : first + self._rows] = self._step(planes)[: len(planes)]
        return outputs
