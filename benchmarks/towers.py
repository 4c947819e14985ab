"""The residual networks that `runtimes.py` and `learners.py` time, and how they take turns."""

import argparse
import statistics
import time
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import numpy as np

import alakgo
from training.models.architectures import Built
from training.models.architectures.towers import Tower
from training.models.stored_model import StoredModel

Key = TypeVar("Key")
SHIPPED = {"6x32": "go9-selfplay", "8x48": "go-selfplay"}


def cases(description: str | None, *usual: str) -> list[tuple[str, int]]:
    """Return the towers and boards that the command line names."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--towers", nargs="+", default=usual, metavar="BLOCKSxFILTERS")
    parser.add_argument("--sizes", nargs="+", default=[9, 19], type=int)
    asked = parser.parse_args()
    return [(tower, size) for tower in asked.towers for size in asked.sizes]


def built(tower: str, size: int) -> Built:
    """Return the shipped network of this shape, or else one with random weights."""
    game = alakgo.position("go", size=size).game
    stored = StoredModel(alakgo.load(SHIPPED.get(tower, SHIPPED["6x32"])), game)
    if tower in SHIPPED:
        stored.copy_weights_to(network := stored.architecture.build(stored.task))
        return network
    blocks, filters = map(int, tower.split("x"))
    network, generator = Tower((filters,) * blocks).build(stored.task), np.random.default_rng(0)
    for weights in network.model.trainable_weights:
        if weights.ndim > 1 and not np.any(weights):
            weights.assign(generator.normal(0, (blocks * 9 * filters) ** -0.5, weights.shape))
    return network


def planes_for(network: Built, rows: int) -> np.ndarray:
    shape = rows, *network.task.spatial_shape
    return (np.random.default_rng(0).random(shape) < 0.2).astype(np.uint8)


def _calls_a_second(run: Callable[[], Any], seconds: float) -> float:
    run()  # brings its weights back into the cache
    start, calls = time.process_time(), 0
    while (spent := time.process_time() - start) < seconds:
        run()
        calls += 1
    return calls / spent


def in_turns(
    runs: Mapping[Key, Callable[[], Any]], seconds: float, rounds: int = 7
) -> dict[Key, float]:
    """Time each in turn, round after round, and return its median calls a CPU second."""
    found = [{key: _calls_a_second(runs[key], seconds) for key in runs} for _ in range(rounds)]
    return {key: statistics.median(each[key] for each in found) for key in runs}
