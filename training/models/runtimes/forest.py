"""Decision trees and forests, compiled. A forest's prediction is the mean of its trees' leaves."""

import io
import math
import zipfile
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from mcts.compiled.jit import Array, implement, inline, unsigned
from mcts.search import evaluator
from mcts.support.errors import InputError
from mcts.support.parsing import arrays_in
from training.models.architectures import Architecture, Own
from training.models.runtimes.runtime import Network, Runtime
from training.models.tasks import Task
from training.models.tasks.task import IMPOSSIBLE
from training.models.tower.network import InKernels

# A branch goes on to its `next` node, or to the one after that if its input is over `most`.
# A leaf's `next` is itself, and no input is over its `most`.
NODE = np.dtype([("next", np.uint32), ("feature", np.uint16), ("most", np.uint8), ("pad", "u1")])
ALWAYS, MOST_FEATURES = 255, 2**16
_LEAST_CHANCE = math.exp(IMPOSSIBLE)
_WALKS_IN_A_SLICE = 2**18


class Trees(NamedTuple):
    """A forest as it is stored. Each leaf has a span of `classes` and `shares`."""

    roots: np.ndarray  # uint32
    nodes: np.ndarray  # NODE
    spans: np.ndarray  # uint32 (nodes + 1,): where each node's begins
    classes: np.ndarray  # uint32
    shares: np.ndarray  # float64: a probability, divided by the number of trees


class Forest(NamedTuple):
    roots: Array
    nodes: Array
    spans: Array
    classes: Array
    shares: Array
    features: Array  # working space: the inputs in one row
    places: Array  # the nodes that the unfinished walks have reached
    leaves: Array  # and those at which the others have ended
    totals: Array  # by class


@inline
def _walk(forest: Forest) -> None:
    """Take all the trees to their leaves, a step of each in turn.

    No walk then waits for another's memory, and no jump depends on an input. Each place is written
    to both lists, and only the right one grows.
    """
    places, leaves, nodes, features = forest.places, forest.leaves, forest.nodes, forest.features
    for tree in range(len(places)):
        places[tree] = forest.roots[tree]
    walking = unsigned(len(places))
    while walking:
        kept, ended = unsigned(0), unsigned(len(places)) - walking
        for index in range(walking):
            place = places[index]
            node = nodes[place]
            following, is_higher = node.next, features[node.feature] > node.most
            places[kept], leaves[ended + index - kept] = following + np.uint32(is_higher), place
            kept += unsigned(following != place)
        walking = kept


@inline
def forward(forest: Forest, inputs: Array, outputs: Array) -> None:
    """Write the logarithm of each class's probability, and a value of 0 if there is room."""
    channels, totals = unsigned(inputs.shape[1]), forest.totals
    for cell in range(inputs.shape[0]):
        for channel in range(channels):
            forest.features[unsigned(cell) * channels + channel] = inputs[cell, channel]
    totals.fill(0)
    _walk(forest)
    for leaf in forest.leaves:
        for entry in range(forest.spans[leaf], forest.spans[unsigned(leaf + 1)]):
            totals[forest.classes[entry]] += forest.shares[entry]
    outputs.fill(0)
    for each in range(len(totals)):
        outputs[each] = np.log(totals[each]) if totals[each] > _LEAST_CHANCE else IMPOSSIBLE


implement(evaluator.forward, Forest, forward)


def _is_whole(trees: Trees, features: int, classes: int) -> bool:
    """Return whether every index is in range and every walk ends, which no kernel checks."""
    types = np.uint32, NODE, np.uint32, np.uint32, np.float64
    if any(part.ndim != 1 or part.dtype != kind for part, kind in zip(trees, types, strict=True)):
        return False
    nodes, count = trees.nodes, len(trees.nodes)
    places, following = np.arange(count), nodes["next"].astype(np.int64)
    stays = (following == places) & (nodes["most"] == ALWAYS)
    return bool(
        (stays | ((following > places) & (following + 1 < count))).all()
        and (nodes["feature"] < features).all()
        and (trees.roots < count).all()
        and len(trees.spans) == count + 1
        and trees.spans.max() <= len(trees.classes) == len(trees.shares)
        and (trees.classes < classes).all()
        and np.isfinite(trees.shares).all()
    )


def to_bytes(trees: Trees) -> bytes:
    np.savez_compressed(buffer := io.BytesIO(), **trees._asdict())
    return buffer.getvalue()


class ForestNetwork(InKernels):
    """Runs a forest. Those of several threads may share their `trees`."""

    def __init__(self, trees: Trees, task: Task) -> None:
        self.input_size, self.output_size = math.prod(task.input_shape), task.output_size
        features, places = np.zeros(self.input_size, np.uint8), np.zeros_like(trees.roots)
        self.compiled = Forest(
            *trees, features, places, places.copy(), np.zeros(task.heads[0].size)
        )
        self._slice = 1 + _WALKS_IN_A_SLICE // (1 + len(trees.roots))


class CompiledForest(Runtime):
    name, file, is_for_own_models = "compiled", "forest.npz", True

    def suits(self, architecture: Architecture) -> bool:
        return isinstance(architecture, Own) and architecture.facts.compiled == "forest"

    def load(self, content: bytes, architecture: Architecture, task: Task) -> Network:
        try:
            trees = Trees(*itemgetter(*Trees._fields)(arrays_in(content)))
            if _is_whole(trees, math.prod(task.input_shape), task.heads[0].size):
                return ForestNetwork(trees, task)
        except (ValueError, KeyError, zipfile.BadZipFile):
            pass
        raise InputError("its trees are damaged; save the model again")
