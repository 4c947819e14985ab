"""The runtimes, and which of them is the fastest for a network on this machine."""

import contextlib
import time
from collections.abc import Callable, Collection, Mapping

import numpy as np

from mcts.support.files import cache_folder, write_bytes
from training.models.architectures import Architecture
from training.models.runtimes.dense import CompiledDense
from training.models.runtimes.in_keras import InKeras
from training.models.runtimes.litert import LiteRT, LiteRTInt8
from training.models.runtimes.runtime import AUTO, FLOAT32, Network, Runtime
from training.models.runtimes.table import TableLookup

__all__ = ["AUTO", "FLOAT32", "RUNTIMES", "Network", "Runtime"]
# In order of preference.
RUNTIMES: list[Runtime] = [CompiledDense(), TableLookup(), LiteRT(), LiteRTInt8(), InKeras()]
_GAIN_FOR_A_CHANGE = 1.15  # over the first
_TIMINGS, _SECONDS_A_TIMING = 3, 0.02


def by_name(architecture: Architecture, files: Collection[str] | None = None) -> dict[str, Runtime]:
    """Return the runtimes that suit a network, which has these `files` if it is a stored one.

    The first that is exact comes first, as FLOAT32.
    """
    usable = [each for each in RUNTIMES if each.suits(architecture)]
    usable = [each for each in usable if files is None or each.file in files]
    exact = dict(zip([FLOAT32], (each for each in usable if each.is_exact), strict=False))
    return exact | {each.name: each for each in usable if each.name != FLOAT32}


def _rate(network: Network, inputs: np.ndarray) -> float:
    began, calls = time.perf_counter(), 0
    while time.perf_counter() - began < _SECONDS_A_TIMING:
        network(inputs)
        calls += 1
    return calls / (time.perf_counter() - began)


def fastest(networks: Mapping[str, Network], inputs: np.ndarray) -> str:
    """They take turns, and each counts its best timing, so that other load cancels out."""
    timings = [[_rate(each, inputs) for each in networks.values()] for _ in range(_TIMINGS)]
    rates = np.max(timings, axis=0)
    rates[0] *= _GAIN_FOR_A_CHANGE
    return list(networks)[int(rates.argmax())]


def remembered(key: str, choices: Collection[str], choose: Callable[[], str]) -> str:
    """A choice is made once, or else the same seed could give other games on the same machine."""
    path = cache_folder() / "runtimes" / key
    with contextlib.suppress(OSError, UnicodeError):
        if (choice := path.read_text()) in choices:
            return choice
    choice = choose()
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_bytes(path, choice.encode())
    return choice
