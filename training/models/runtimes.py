"""Which of a network's forms is the fastest on this machine."""

import contextlib
import time
from collections.abc import Callable, Mapping

import numpy as np

from mcts.search.evaluator import Predictor
from mcts.support.files import cache_folder, write_bytes

AUTO, FLOAT32, INT8, KERAS = "auto", "float32", "int8", "keras"
_WORTH_A_CHANGE = 1.15  # over the first form, which is the exact one
_TIMINGS, _SECONDS_A_TIMING = 3, 0.02


def _rate(network: Predictor, inputs: np.ndarray) -> float:
    began, calls = time.perf_counter(), 0
    while time.perf_counter() - began < _SECONDS_A_TIMING:
        network(inputs)
        calls += 1
    return calls / (time.perf_counter() - began)


def fastest(forms: Mapping[str, Predictor], inputs: np.ndarray) -> str:
    """The forms take turns, and each counts its best timing, so that other load cancels out."""
    timings = [[_rate(form, inputs) for form in forms.values()] for _ in range(_TIMINGS)]
    rates = np.max(timings, axis=0)
    rates[0] *= _WORTH_A_CHANGE
    return list(forms)[int(rates.argmax())]


def remembered(name: str, choose: Callable[[], str]) -> str:
    """A choice is made once, or else the same seed could give other games on the same machine."""
    path = cache_folder() / "runtimes" / name
    with contextlib.suppress(OSError, UnicodeError):
        if (choice := path.read_text()) in (FLOAT32, INT8):
            return choice
    choice = choose()
    with contextlib.suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        write_bytes(path, choice.encode())
    return choice
