"""Turns a Keras network into files: a model's, or one for the threads that play as it learns."""

from functools import partial
from typing import Any

import numpy as np

from training.models import runtimes
from training.models.architectures import Built
from training.models.runtimes import AUTO, FLOAT32, Network, Runtime
from training.models.runtimes.in_libraries import InKeras, KerasNetwork
from training.models.runtimes.litert_export import CALIBRATION_ROWS
from training.models.runtimes.runtime import NetworkMaker
from training.support.frameworks import gpus
from training.support.progress import log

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


def files_of(network: Built) -> dict[str, bytes]:
    """Return the files that need no conversion, with which a model can be stored and played."""
    usable = runtimes.by_name(network.architecture).values()
    exports = {each: each.export(network, np.zeros(0)) for each in usable if not each.is_converted}
    return {each.file: content for each, content in exports.items() if content}


def conversions(network: Built, planes: np.ndarray) -> tuple[dict[str, bytes], dict[str, Any]]:
    """Return the other files, and for the card how well each inexact one agrees.

    A model plays without them, so one that cannot be made is only mentioned.
    """
    shape, files, reports = (network.architecture, network.task), {}, {}
    for name, runtime in runtimes.by_name(network.architecture).items():
        try:
            content = runtime.export(network, planes) if runtime.is_converted else None
            if content:
                runtime.load(content, *shape, 1)(planes[:1])
        except Exception as error:  # as with another backend than TensorFlow, or with attention
            cause = str(error).strip().partition("\n")[0][:100]
            log.warning(f"the model has no {name} form ({cause}); it plays without one")
            continue
        if content and not runtime.is_exact:
            exact = KerasNetwork(network.model, *shape)
            reports[name] = agreement(exact, runtime.load(content, *shape, 1), planes)
        if content and (runtime.is_exact or reports[name]["kept"]):
            files[runtime.file] = content
    return files, reports


class Publisher:
    """Hands a learning network to the threads that play, in its fastest form."""

    def __init__(
        self, runtime: str, rows: int, is_for_others: bool = False, is_timed: bool = True
    ) -> None:
        """The threads ask about `rows` inputs at once. Other machines cannot share our GPU.

        Unless the runtimes are timed, the choice is the same on every machine.
        """
        self._is_timed = is_timed
        self._asked, self._rows, self._chosen = runtime, rows, dict[str, str]()
        self._may_use_gpu = runtime == AUTO and bool(gpus()) and is_timed and not is_for_others
        self.runtime, self.is_slow = FLOAT32, False  # of the latest export

    def _fastest(self, network: Built, planes: np.ndarray, asked: str) -> Runtime:
        """Unless it is named, one that is converted is a last resort: its weights would lag."""
        usable = runtimes.by_name(network.architecture)
        if asked not in self._chosen:
            names = runtimes.candidates(usable, asked)
            quick = [name for name in names if not usable[name].is_converted or name == asked]
            quick += [InKeras.name] * (self._may_use_gpu and asked == AUTO)

            def load(name: str) -> Network | None:
                maker = usable[name].maker(network, planes, self._rows)
                return maker() if maker else None

            networks = runtimes.loaded({name: partial(load, name) for name in quick})
            inputs = np.resize(planes, (self._rows, *planes.shape[1:]))
            slow = next((name for name in names if usable[name].is_converted), InKeras.name)
            if networks and self._is_timed:
                self._chosen[asked] = runtimes.fastest(networks, inputs)
            else:
                self._chosen[asked] = [slow, *networks][-1]
        return usable[self._chosen[asked]]

    def maker(self, network: Built, planes: np.ndarray) -> NetworkMaker:
        """`planes` are typical inputs."""
        chosen = self._fastest(network, planes, self._asked)
        maker = chosen.maker(network, planes, self._rows)
        if not (maker and (chosen.is_exact or self._asked != AUTO)):
            exact = self._fastest(network, planes, FLOAT32)
            exact_maker = exact.maker(network, planes, self._rows)
            assert exact_maker is not None
            if not (maker and agreement(exact_maker(), maker(), planes)["kept"]):
                chosen, maker = exact, exact_maker
        self.runtime = FLOAT32 if chosen.is_exact and chosen.is_timed else chosen.name
        self.is_slow = chosen.is_converted or not chosen.is_timed
        return maker
