"""Turns a learner's network into a model's files, or hands it to the threads that play."""

import numpy as np

from training.models import runtimes
from training.models.architectures import Built
from training.models.runtimes import AUTO, FLOAT32
from training.models.runtimes.compiled_tower import COMPILED
from training.models.runtimes.in_libraries import InKeras
from training.models.runtimes.runtime import NetworkMaker
from training.support.frameworks import gpus

_LEAST_SAME_MOVE, _MOST_VALUE_ERROR = 0.9, 0.03
_FEWEST_WEIGHTS_FOR_A_GPU = 10**6  # a smaller network takes a core less time than Keras's call


def _agree(one: np.ndarray, other: np.ndarray) -> bool:
    """Return whether a rounded prior's outputs are near enough to the exact ones to play with."""
    same_move = np.mean(one[:, :-1].argmax(axis=1) == other[:, :-1].argmax(axis=1))
    error = np.abs(np.tanh(one[:, -1]) - np.tanh(other[:, -1])).mean()
    return bool(same_move >= _LEAST_SAME_MOVE and error <= _MOST_VALUE_ERROR)


def files_of(network: Built) -> dict[str, bytes]:
    """Return the files with which a model is stored and played."""
    exports = {
        each: each.export(network) for each in runtimes.by_name(network.architecture).values()
    }
    return {each.file: content for each, content in exports.items() if content}


class Publisher:
    """Hands a learning network to the threads that play, in its fastest form."""

    def __init__(self, runtime: str, may_use_gpu: bool) -> None:
        self._asked, self._uses_gpu = runtime, runtime == AUTO and may_use_gpu and bool(gpus())
        self.runtime, self.is_slow = FLOAT32, False  # of the latest export

    def maker(self, network: Built, planes: np.ndarray) -> NetworkMaker:
        """Return what loads the network. Any rounding that AUTO chooses is checked on `planes`."""
        is_for_gpu = self._uses_gpu and network.layout.count_params() >= _FEWEST_WEIGHTS_FOR_A_GPU
        asked = InKeras.name if is_for_gpu else self._asked
        wanted = [*runtimes.candidates(runtimes.by_name(network.architecture), asked), InKeras()]
        chosen, maker = runtimes.first_to_load(wanted, lambda each: (each, each.maker(network)))
        if asked == AUTO and chosen.bits < 32:
            exact = COMPILED.maker(network)()(planes)
            while chosen.bits < 32 and not _agree(exact, maker()(planes)):
                chosen = wanted[wanted.index(chosen) + 1]
                maker = chosen.maker(network)
        self.runtime = FLOAT32 if chosen.bits == 32 and chosen.is_compiled else chosen.name
        self.is_slow = not chosen.is_compiled
        return maker
