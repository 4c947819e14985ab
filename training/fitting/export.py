"""Turns a Keras network into files: a model's, or one for the threads that play as it learns."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from training.models import runtimes
from training.models.architectures import Built
from training.models.runtimes import AUTO, FLOAT32, RUNTIMES, Network
from training.models.runtimes.litert_export import CALIBRATION_ROWS
from training.support.frameworks import gpus

NetworkMaker = Callable[[], Network]  # each call gives one for another thread
# An inexact form is kept only if it is this near to the exact one.
_LEAST_SAME_MOVE, _MOST_VALUE_ERROR = 0.9, 0.03


def agreement(exact: Network, inexact: Network, planes: np.ndarray) -> dict[str, Any]:
    """Compare two priors on the rows of `planes` that no calibration saw, if there are any."""
    planes = planes[CALIBRATION_ROWS:] if len(planes) > CALIBRATION_ROWS else planes
    one, other = exact(planes), inexact(planes)
    same_move = float(np.mean(one[:, :-1].argmax(axis=1) == other[:, :-1].argmax(axis=1)))
    error = float(np.abs(np.tanh(one[:, -1]) - np.tanh(other[:, -1])).mean())
    is_kept = same_move >= _LEAST_SAME_MOVE and error <= _MOST_VALUE_ERROR
    return {"rows": len(planes), "same_move": same_move, "value_error": error, "kept": is_kept}


def files_of(
    network: Built, planes: np.ndarray, exact_only: bool = False
) -> tuple[dict[str, bytes], dict[str, Any]]:
    """Return a file for each runtime, and for the card how well each inexact one agrees."""
    architecture, task = network.architecture, network.task
    files, reports = dict[str, bytes](), dict[str, Any]()
    for runtime in sorted(RUNTIMES, key=lambda runtime: not runtime.is_exact):
        if not runtime.is_exact:
            reports[runtime.name] = None
        is_wanted = runtime.is_exact or not exact_only
        if not (is_wanted and runtime.suits(architecture)) or runtime.file in files:
            continue
        content = runtime.export(network, planes)
        if content and not runtime.is_exact:
            exact = runtimes.by_name(architecture, files)[FLOAT32]
            pair = exact.load(files[exact.file], architecture, task, 1)
            found = agreement(pair, runtime.load(content, architecture, task, 1), planes)
            reports[runtime.name], content = found, content if found["kept"] else None
        if content:
            files[runtime.file] = content
    return files, reports


class Publisher:
    """Hands a learning network to the threads that play, in its fastest form."""

    def __init__(self, runtime: str, rows: int, is_for_others: bool = False) -> None:
        """The threads ask about `rows` inputs at once. Other machines cannot share our GPU."""
        self._asked, self._chosen, self._rows = runtime, runtime, rows
        self._has_gpu = bool(gpus()) and not is_for_others
        self.runtime, self.is_slow = FLOAT32, False  # of the latest export

    def maker(self, network: Built, planes: np.ndarray) -> NetworkMaker:
        """`planes` are typical inputs."""
        known, shape = runtimes.by_name(network.architecture), (network.architecture, network.task)

        def exported(name: str) -> NetworkMaker | None:
            content = known[name].export(network, planes)
            return partial(known[name].load, content, *shape, self._rows) if content else None

        if self._chosen == AUTO:
            timed = (name for name in known if known[name].is_timed or self._has_gpu)
            networks = {name: make() for name in timed if (make := exported(name))}
            inputs = np.resize(planes, (self._rows, *planes.shape[1:]))
            self._chosen = runtimes.fastest(networks, inputs)
        self.runtime, maker = self._chosen, exported(self._chosen)
        if not (maker and (known[self._chosen].is_exact or self._asked != AUTO)):
            exact = exported(FLOAT32)
            assert exact is not None
            if not (maker and agreement(exact(), maker(), planes)["kept"]):
                self.runtime, maker = FLOAT32, exact
        self.is_slow = known[self.runtime].is_slow_to_export
        return maker
