"""The runtimes, and which of them runs a network on this machine."""

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from typing import TypeVar

from mcts.compiled.integers import FEWEST_BITS
from training.models.architectures import Architecture
from training.models.runtimes.compiled_tower import TOWER_RUNTIMES
from training.models.runtimes.dense import CompiledDense
from training.models.runtimes.forest import CompiledForest
from training.models.runtimes.in_libraries import InKeras, InOnnx, InSklearn
from training.models.runtimes.runtime import AUTO, FLOAT32, Network, Runtime
from training.models.runtimes.table import TableLookup
from training.models.tasks import Task
from training.models.tower.keras_reader import UnsupportedLayerError

__all__ = ["AUTO", "FLOAT32", "RUNTIMES", "Network", "Runtime"]
Loaded = TypeVar("Loaded")
# The fastest come first.
RUNTIMES: list[Runtime] = [
    *(CompiledDense(), TableLookup(), CompiledForest(), *TOWER_RUNTIMES),
    *(InKeras(), InSklearn(), InOnnx()),
]


def by_name(architecture: Architecture, files: Collection[str] | None = None) -> dict[str, Runtime]:
    """Return the runtimes that suit a network, which has these `files` if it is a stored one."""
    usable = (each for each in RUNTIMES if files is None or each.file in files)
    return {each.name: each for each in usable if each.suits(architecture)}


def candidates(usable: Mapping[str, Runtime], asked: str, is_shown: bool = False) -> list[Runtime]:
    """Return the runtimes that a request may mean. AUTO rounds only where that is faster.

    A search averages the errors of bytes out, but a figure that `is_shown` or stored would not.
    """
    if asked not in (AUTO, FLOAT32):
        return [usable[asked]] if asked in usable else []
    fewest = max(FEWEST_BITS, 16 * is_shown) if asked == AUTO else 32
    return [each for each in usable.values() if each.bits >= fewest]


def first_to_load(runtimes: Sequence[Runtime], load: Callable[[Runtime], Loaded]) -> Loaded:
    """Return what `load` gives for the first runtime that knows all of a network's layers."""
    for runtime in runtimes[:-1]:
        with suppress(UnsupportedLayerError):
            return load(runtime)
    return load(runtimes[-1])


def loaded(
    files: Mapping[str, bytes], architecture: Architecture, task: Task, asked: str = FLOAT32
) -> Network:
    """Return a network in the first runtime that a request may mean, and that can run it."""
    wanted = candidates(by_name(architecture, files), asked)
    return first_to_load(wanted, lambda each: each.load(files[each.file], architecture, task))
