"""Makes a network's operations into its steps: fused where they can run as one, and in order."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from training.models.tower.operation import Operation
from training.models.tower.operations.affine import Affine
from training.models.tower.operations.rearranging import rearranged

Node = TypeVar("Node")


def in_order(last: Iterable[Node], before: Callable[[Node], Iterable[Node]]) -> list[Node]:
    """List all the nodes that `last` depend on, each after its own sources.

    It uses no recursion, for which a network may be too deep.
    """
    ordered: dict[Node, None] = {}
    waiting = list(last)
    while waiting:
        if missing := [node for node in before(waiting[-1]) if node not in ordered]:
            waiting += missing
        else:
            ordered[waiting.pop()] = None
    return list(ordered)


def steps_of(outputs: list[Operation]) -> list[Operation]:
    """Return the steps of a network: first its input, and last its `outputs`, flat and joined.

    Each `Affine` is folded into the operation before it, where nothing else reads that one.
    """
    last = rearranged(outputs, lambda parts: np.concat(parts, None))
    steps = in_order([last], lambda step: step.sources)
    readers = Counter(source for step in steps for source in step.sources)
    fused: dict[Operation, Operation] = {}
    for step in steps:
        fused[step] = then = replace(step, sources=[fused[each] for each in step.sources])
        for place, first in enumerate(step.sources):
            if type(then) is Affine and readers[first] == 1 and (both := then.folded_into(place)):
                fused[step] = both
                break
    return in_order([fused[last]], lambda step: step.sources)
