"""The runtimes, and which of them is the fastest for a network on this machine."""

import contextlib
import hashlib
import time
from collections.abc import Callable, Collection, Mapping
from functools import partial, reduce

import numpy as np

from mcts.support.files import cache_folder, write_bytes
from training.models.architectures import Architecture
from training.models.runtimes.compiled_tower import CompiledInt16, CompiledTower
from training.models.runtimes.dense import CompiledDense
from training.models.runtimes.forest import CompiledForest
from training.models.runtimes.in_libraries import InKeras, InOnnx, InSklearn
from training.models.runtimes.litert import LiteRT, LiteRTInt8
from training.models.runtimes.runtime import AUTO, FLOAT32, Network, Runtime
from training.models.runtimes.table import TableLookup
from training.models.tasks import Task
from training.models.tower.keras_reader import UnsupportedLayerError

__all__ = ["AUTO", "FLOAT32", "RUNTIMES", "Network", "Runtime"]
# In order of preference: to be chosen, one must be clearly faster than those before it.
RUNTIMES: list[Runtime] = [
    *(CompiledDense(), TableLookup(), CompiledForest(), CompiledTower(), LiteRT()),
    *(CompiledInt16(), LiteRTInt8(), InKeras(), InSklearn(), InOnnx()),
]
_GAIN_FOR_A_CHANGE = 1.15
_TIMINGS, _SECONDS_A_TIMING = 3, 0.02


def by_name(architecture: Architecture, files: Collection[str] | None = None) -> dict[str, Runtime]:
    """Return the runtimes that suit a network, which has these `files` if it is a stored one."""
    usable = (each for each in RUNTIMES if files is None or each.file in files)
    return {each.name: each for each in usable if each.suits(architecture)}


def candidates(usable: Mapping[str, Runtime], asked: str) -> list[str]:
    """Return the names of the runtimes that a request may mean. FLOAT32 means the exact ones."""
    if asked not in (AUTO, FLOAT32):
        return [asked] if asked in usable else []
    allowed = {name: each for name, each in usable.items() if each.is_exact or asked == AUTO}
    return [name for name, each in allowed.items() if each.is_timed] or list(allowed)


def first_exact(files: Mapping[str, bytes], architecture: Architecture, task: Task) -> Network:
    """Return a network in the first exact runtime that can run it."""
    *preferred, last = (each for each in by_name(architecture, files).values() if each.is_exact)
    for runtime in preferred:
        with contextlib.suppress(UnsupportedLayerError):
            return runtime.load(files[runtime.file], architecture, task, 1)
    return last.load(files[last.file], architecture, task, 1)


def loaded(makers: Mapping[str, Callable[[], Network | None]]) -> dict[str, Network]:
    """Return the networks of those runtimes that know all of a network's layers."""
    networks = {}
    for name, make in makers.items():
        with contextlib.suppress(UnsupportedLayerError):
            networks[name] = make()
    return {name: network for name, network in networks.items() if network}


def _rate(network: Network, inputs: np.ndarray) -> float:
    began, calls = time.perf_counter(), 0
    while time.perf_counter() - began < _SECONDS_A_TIMING:
        network(inputs)
        calls += 1
    return calls / (time.perf_counter() - began)


def fastest(networks: Mapping[str, Network], inputs: np.ndarray) -> str:
    """Return the fastest network's name. They are timed in turn, so that other load cancels out."""
    if len(networks) == 1:
        return next(iter(networks))
    for network in networks.values():
        network(inputs)  # it may compile
    timings = [[_rate(each, inputs) for each in networks.values()] for _ in range(_TIMINGS)]
    rates = dict(zip(networks, np.max(timings, axis=0), strict=True))
    return reduce(
        lambda best, name: name if rates[name] > _GAIN_FOR_A_CHANGE * rates[best] else best, rates
    )


def remembered(key: str, choices: Collection[str], choose: Callable[[], str]) -> str:
    """Return the choice that is cached under a key, so that a seed gives the same games again."""
    path = cache_folder() / "runtimes" / key
    with contextlib.suppress(OSError, UnicodeError):
        if (choice := path.read_text()) in choices:
            return choice
    choice = choose()
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_bytes(path, choice.encode())
    return choice


def chosen(
    names: list[str], load: Callable[[str], Network], architecture: Architecture, task: Task
) -> str:
    """Return the one of `names` that is the fastest on this machine; Keras if none can run."""
    if len(names) == 1:
        return names[0]
    inputs = np.zeros((1, *task.input_shape), np.uint8)
    key = hashlib.sha256(repr((architecture, inputs.shape, names)).encode()).hexdigest()

    def timed() -> str:
        networks = loaded({name: partial(load, name) for name in names})
        return fastest(networks, inputs) if networks else InKeras.name

    return remembered(key[:16], [*names, InKeras.name], timed)
