"""How a model is to be trained on a dataset."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from mcts.support.errors import InputError, check_choice
from training.fitting.batches import Block, batches
from training.models.architectures import Architecture
from training.models.tasks import Task
from training.models.tasks.task import Batch, side_by_side
from training.support.manifests import Manifest
from training.support.progress import log

# With a square root, a few hundred records already cost a long-trained network some strength.
_RATE_EXPONENT = 0.75
_SMALLEST_BATCH = 8
_FEWEST_STEPS_AN_EPOCH = 100


class TrainingRows(NamedTuple):
    """What a model is fitted to."""

    rows: int
    blocks: Callable[[np.random.Generator], Iterable[Block]]  # one pass, in a random order
    is_labelled: bool = False  # with a player's opinions, in a game that has ownership


class Fitted(NamedTuple):
    files: dict[str, bytes]
    losses: list[float]  # by epoch
    share_done: float = 1.0  # of the epochs, before the time ran out


@dataclass(frozen=True)
class Recipe:
    task: Task
    architecture: Architecture
    backend: str
    epochs: int
    batch_size: int
    learning_rate: float  # at the start
    uses_class_weights: bool = False
    seed: int = 0
    minutes: float | None = None  # at most, for the steps

    @classmethod
    def checked(cls, task: Task, architecture: Architecture, backend: str, **asked: Any) -> Self:
        """Return the architecture's own recipe for a task, but for the fields that are `asked`."""
        if backend not in task.backends:
            check_choice("backend", backend, ("keras", "sklearn"))
            raise InputError(f"`backend` '{backend}' cannot train a {task.title}; use keras")
        if backend != "keras" and "minutes" in asked:
            raise InputError(f"`minutes` does not apply to `backend` '{backend}'; give `epochs`")
        _, epochs, batch_size, learning_rate = architecture.recipes[type(task)]
        return replace(cls(task, architecture, backend, epochs, batch_size, learning_rate), **asked)

    def going_on_from(self, samples: int, rows: int) -> Self:
        """Return it with a rate for a trained model: lower, the less these rows add to its past."""
        new = self.epochs * rows
        share = new / (new + samples)
        return replace(self, learning_rate=self.learning_rate * share**_RATE_EXPONENT)

    @property
    def job(self) -> Manifest:
        shape = {"architecture": self.architecture.name, "layers": self.architecture.layers}
        given = {name: value for name, value in vars(self).items() if value is not None}
        return {**given, **shape, "task": self.task.name, "rules": self.task.game.rules}

    def batch_size_for(self, rows: int) -> int:
        """Return the rows of a step. Few rows get smaller batches, or they would teach nothing."""
        return min(
            self.batch_size, max(math.ceil(rows / _FEWEST_STEPS_AN_EPOCH), _SMALLEST_BATCH), rows
        )

    def steps_for(self, rows: int) -> int:
        """Return the steps of one epoch."""
        return rows // self.batch_size_for(rows)

    def batches(self, training: TrainingRows) -> Iterator[tuple[Task, Batch]]:
        """Yield every epoch's batches, shuffled and augmented, each with the task on its board."""
        generator, size = np.random.default_rng(self.seed), self.batch_size_for(training.rows)
        names = ["inputs", *(head.name for head in self.architecture.taught_heads(self.task))]
        blocks = itertools.chain.from_iterable(map(training.blocks, [generator] * self.epochs))
        for task, examples in batches(blocks, size, names, generator, generator):
            yield task, side_by_side(examples)

    def check_loss(self, epoch: int, loss: float) -> None:
        if not math.isfinite(loss):
            raise InputError(
                f"the loss is not finite at `learning_rate` {self.learning_rate:g}; lower it"
            )
        log.info(f"epoch {epoch + 1} of {self.epochs}: loss {loss:.5f}")
