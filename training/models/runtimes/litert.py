"""A convolutional network run by LiteRT, which imports in a fraction of TensorFlow's time."""

import math

import numpy as np

from training.models.architectures import Architecture, Built, Own
from training.models.runtimes import litert_export
from training.models.runtimes.runtime import Network, Runtime
from training.models.tasks import Task
from training.support.frameworks import muted_stderr

_MOST_ROWS_A_STEP = 16  # more gain little, and they outgrow the processor's cache


class LiteNetwork:
    """Runs a LiteRT file, for one thread. Only one for any board can take several `rows` a step."""

    def __init__(self, content: bytes, architecture: Architecture, task: Task, rows: int) -> None:
        with muted_stderr():
            from ai_edge_litert.interpreter import Interpreter

            interpreter = Interpreter(model_content=content, num_threads=1)
            (source,) = interpreter.get_input_details()
            if architecture.fits_any_board:
                shape = min(rows, _MOST_ROWS_A_STEP), *task.game.board_shape, source["shape"][-1]
                interpreter.resize_tensor_input(source["index"], shape)
            interpreter.allocate_tensors()
        self._interpreter, self._input = interpreter, interpreter.tensor(source["index"])
        self._rows, self.input_size = len(self._input()), self._input()[0].size
        targets = interpreter.get_output_details()
        if len(targets) > 1:  # the converter shuffles them, and names each by its first place
            by_place = {int(each["name"].partition("_")[2] or 0): each for each in targets}
            targets = [by_place[place] for place in architecture.played_outputs(task)]
        ends = np.cumsum([math.prod(target["shape"][1:]) for target in targets]).tolist()
        self.output_size, self._outputs = ends[-1], np.empty((self._rows, ends[-1]), np.float32)
        self._heads = [  # each with a view of its columns, in its own shape
            (interpreter.tensor(target["index"]), columns.reshape(target["shape"], copy=False))
            for target, columns in zip(targets, np.hsplit(self._outputs, ends[:-1]), strict=True)
        ]

    def invoke(self) -> None:
        """Run one step on the last inputs, for timing LiteRT alone."""
        self._interpreter.invoke()

    def _step(self, planes: np.ndarray) -> np.ndarray:
        """Return `rows` outputs for up to as many positions. The next step overwrites them."""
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


class LiteRT(Runtime):
    name, file, is_converted = "litert", "model.tflite", True

    def suits(self, architecture: Architecture) -> bool:
        return architecture.is_convolutional and not isinstance(architecture, Own)

    def export(self, network: Built, planes: np.ndarray) -> bytes | None:
        return litert_export.to_float32(network)

    def load(self, content: bytes, architecture: Architecture, task: Task, rows: int) -> Network:
        return LiteNetwork(content, architecture, task, rows)


class LiteRTInt8(LiteRT):
    name, file, is_exact = "int8", "model-int8.tflite", False

    def suits(self, architecture: Architecture) -> bool:
        return super().suits(architecture) and architecture.fits_any_board

    def export(self, network: Built, planes: np.ndarray) -> bytes | None:
        """Return the file, or None if LiteRT cannot run it, as when the stem is dead."""
        content = litert_export.to_int8(network, planes)
        try:
            self.load(content, network.architecture, network.task, 1)
        except RuntimeError:
            return None
        return content
