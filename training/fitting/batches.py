"""Cuts blocks of examples into batches: shuffled, augmented, and of one board each."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from training.models.tasks import Examples, Task

Block = dict[Task, Examples]  # rows that are in memory together, by the task on their board


def subset(examples: Examples, rows: np.ndarray | slice) -> Examples:
    return {name: values[rows] for name, values in examples.items()}


def joined(parts: list[Examples]) -> Examples:
    """Return parts as one. Each is let go once it is copied, so that no row is held twice."""
    if len(parts) == 1:
        return parts.pop()
    count, at = sum(len(part["inputs"]) for part in parts), 0
    whole = {
        name: np.empty((count, *each.shape[1:]), each.dtype) for name, each in parts[0].items()
    }
    parts.reverse()
    while parts:
        for name, values in (part := parts.pop()).items():
            whole[name][at : at + len(values)] = values
        at += len(part["inputs"])
    return whole


def batches(
    blocks: Iterable[Block],
    size: int,
    names: Sequence[str],
    shuffling: np.random.Generator | None,
    augmenting: np.random.Generator | None,
) -> Iterator[tuple[Task, Examples]]:
    """Yield every row once, in the arrays with these names.

    Each row is under a symmetry of its own. Only the last batch of each board may be short.
    """
    begun: dict[Task, list[Examples]] = defaultdict(list)

    def waiting(task: Task) -> int:
        return sum(len(part["inputs"]) for part in begun[task])

    for block in filter(None, blocks):
        cuts, turns = {}, list[Task]()
        for task, examples in block.items():
            count = len(examples["inputs"])
            order = shuffling.permutation(count) if shuffling else np.arange(count)
            own = np.split(order, range(size - waiting(task), count, size))
            cuts[task], turns = iter(own), turns + [task] * len(own)
        for place in shuffling.permutation(len(turns)) if shuffling else range(len(turns)):
            rows = next(cuts[task := turns[place]])
            symmetries = (
                augmenting.integers(task.symmetry_count, size=len(rows)) if augmenting else 0
            )
            begun[task].append(task.augmented(block[task], names, rows, symmetries))
            if waiting(task) == size:
                yield task, joined(begun[task])
        del block, examples  # or two would be in memory while the next is made
    yield from ((task, joined(parts)) for task, parts in begun.items() if waiting(task))
