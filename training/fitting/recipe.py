"""How a model is to be trained on a dataset."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from mcts.support.errors import InputError, check_choice, check_number, check_whole
from training.models.architectures import Architecture
from training.models.tasks import Examples, Task
from training.models.tasks.task import Batch
from training.support.progress import log

STEPS_AT_ONCE = 20  # a small network learns faster than Python can ask it to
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
    learning_rate: float  # at the start; it falls to 0 along half a cosine
    weight_decay: float
    uses_class_weights: bool
    seed: int

    @classmethod
    def checked(cls, task: Task, architecture: Architecture, backend: str, **asked: Any) -> Self:
        """Check what was asked for, and fill in the rest."""
        if backend not in task.backends:
            check_choice("backend", backend, ("keras", "sklearn"))
            raise InputError(f"--backend '{backend}' cannot train a {task.title}; use keras")
        chosen = architecture.recipes[type(task)]._asdict()
        chosen |= {name: value for name, value in asked.items() if value is not None}
        return cls(
            *(task, architecture, backend),
            check_whole("--epochs", chosen["epochs"], 1, 10_000),
            check_whole("--batch-size", chosen["batch_size"], 1, 65_536),
            check_number("--learning-rate", chosen["learning_rate"], 1e-7, 1e6),
            *(chosen["weight_decay"], chosen.get("class_weights", False), chosen["seed"]),
        )

    @property
    def job(self) -> dict[str, Any]:
        shape = {"architecture": self.architecture.name, "layers": self.architecture.layers}
        return {**vars(self), **shape, "task": self.task.name, "rules": self.task.game.rules}

    def batches_in(self, rows: int) -> int:
        """Return the steps of one epoch."""
        steps = STEPS_AT_ONCE * math.ceil(rows / self.batch_size / STEPS_AT_ONCE)
        return min(max(steps, _FEWEST_STEPS_AN_EPOCH), math.ceil(rows / _SMALLEST_BATCH))

    def batches(self, examples: Examples) -> Iterator[Batch]:
        """Yield every epoch's batches, shuffled, each under a random symmetry."""
        task, generator = self.task, np.random.default_rng(self.seed)
        count, symmetries = len(examples["inputs"]), task.game.symmetries()
        names = "inputs", *(head.name for head in task.heads)
        for _ in range(self.epochs):
            for rows in np.array_split(generator.permutation(count), self.batches_in(count)):
                symmetry = symmetries[generator.integers(len(symmetries))]
                yield task.batch(
                    {name: examples[name][rows] for name in names}, task.heads, symmetry
                )

    def check_loss(self, epoch: int, loss: float) -> None:
        if not math.isfinite(loss):
            raise InputError(
                f"the loss is not finite at --learning-rate {self.learning_rate:g}; lower it"
            )
        log.info(f"epoch {epoch + 1} of {self.epochs}: loss {loss:.5f}")
