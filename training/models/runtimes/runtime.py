"""The interface of a runtime: how a network is exported, and then run on batches of planes."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Protocol

import numpy as np

from training.models.architectures import Architecture, Built
from training.models.tasks import Task

AUTO, FLOAT32 = "auto", "float32"


class Network(Protocol):
    """Maps inputs (rows, cells, channels) to the float32 logits of a task's heads, side by side.

    One that has a `compiled` form, for `mcts.search.evaluator.forward`, runs inside the search.
    """

    input_size: int
    output_size: int

    def __call__(self, inputs: np.ndarray, /) -> np.ndarray: ...


NetworkMaker = Callable[[], Network]  # each call gives one for another thread


class Runtime(ABC):
    name: str  # as in `runtime=`
    file: str  # that it reads in a model's folder; runtimes may share one
    bits = 32  # of the numbers that it multiplies; with fewer it rounds them
    is_compiled = True  # or else a library runs it
    is_for_own_models = False  # only they have its file

    @abstractmethod
    def suits(self, architecture: Architecture) -> bool: ...

    def export(self, network: Built) -> bytes | None:
        """Return its file, or None if it reads one that another runtime exports."""
        return None

    @abstractmethod
    def load(self, content: bytes, architecture: Architecture, task: Task) -> Network:
        """Return a network for one thread."""

    def load_every_head(
        self, content: bytes, architecture: Architecture, task: Task
    ) -> Network | None:
        """Return a network that gives all the architecture's heads, if its file has them."""
        return None

    def maker(self, network: Built) -> NetworkMaker:
        """Return what loads a network that is still learning, as it is now."""
        return partial(self.load, self.export(network) or b"", network.architecture, network.task)
