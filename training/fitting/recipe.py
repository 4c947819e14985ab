"""How a model is to be trained on a dataset."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from mcts.support.errors import InputError, check_choice
from training.models.architectures import Architecture
from training.models.tasks import Examples, Task
from training.models.tasks.task import Batch
from training.support.progress import log

# With a square root, a few hundred records already cost a long-trained network some strength.
_RATE_EXPONENT = 0.75
_SMALLEST_BATCH = 8
_FEWEST_STEPS_AN_EPOCH = 100  # small datasets get smaller batches, or they would learn nothing


class Fitted(NamedTuple):
    files: dict[str, bytes]
    facts: dict[str, Any]  # for the card
    convert: Callable[[], "Fitted"] | None = None  # gives more of both, once these are stored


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

    @classmethod
    def checked(cls, task: Task, architecture: Architecture, backend: str, **asked: Any) -> Self:
        """Return the architecture's own recipe for a task, but for the fields that are `asked`."""
        if backend not in task.backends:
            check_choice("backend", backend, ("keras", "sklearn"))
            raise InputError(f"`backend` '{backend}' cannot train a {task.title}; use keras")
        _, epochs, batch_size, learning_rate = architecture.recipes[type(task)]
        return replace(cls(task, architecture, backend, epochs, batch_size, learning_rate), **asked)

    def going_on_from(self, samples: int, rows: int) -> Self:
        """Return it with a rate for a trained model: lower, the less these rows add to its past."""
        new = self.epochs * rows
        share = new / (new + samples)
        return replace(self, learning_rate=self.learning_rate * share**_RATE_EXPONENT)

    @property
    def job(self) -> dict[str, Any]:
        shape = {"architecture": self.architecture.name, "layers": self.architecture.layers}
        return {**vars(self), **shape, "task": self.task.name, "rules": self.task.game.rules}

    def batches_in(self, rows: int) -> int:
        """Return the steps of one epoch."""
        steps = math.ceil(rows / self.batch_size)
        return min(max(steps, _FEWEST_STEPS_AN_EPOCH), math.ceil(rows / _SMALLEST_BATCH))

    def batches(self, examples: Examples) -> Iterator[Batch]:
        """Yield every epoch's batches, shuffled, each under a random symmetry."""
        task, generator = self.task, np.random.default_rng(self.seed)
        count, symmetries = len(examples["inputs"]), task.game.symmetries()
        heads = self.architecture.taught_heads(task)
        names = "inputs", *(head.name for head in heads)
        for _ in range(self.epochs):
            for rows in np.array_split(generator.permutation(count), self.batches_in(count)):
                symmetry = symmetries[generator.integers(len(symmetries))]
                yield task.batch({name: examples[name][rows] for name in names}, heads, symmetry)

    def check_loss(self, epoch: int, loss: float) -> None:
        if not math.isfinite(loss):
            raise InputError(
                f"the loss is not finite at `learning_rate` {self.learning_rate:g}; lower it"
            )
        log.info(f"epoch {epoch + 1} of {self.epochs}: loss {loss:.5f}")
