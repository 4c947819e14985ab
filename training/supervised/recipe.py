"""How a model is to be trained, and the stream of batches that it is trained on."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mcts.contract.game import Game
from mcts.support.errors import InputError, check_choice, check_number, check_whole
from training.supervised.examples import Examples
from training.support.progress import log

Batch = tuple[np.ndarray, np.ndarray]  # inputs and targets
DENSE, CONVOLUTIONAL = "dense", "convolutional"
_MOST_PARAMETERS = 50_000_000
STEPS_AT_ONCE = 20  # a small network learns faster than Python can ask it to
_SMALLEST_BATCH = 8
_FEWEST_STEPS_AN_EPOCH = 100  # small datasets get smaller batches, or they would learn nothing

# By task and architecture: layers, epochs, batch size, learning rate, weight decay.
_DEFAULTS = {
    ("kills", DENSE): ((64, 32), 8, 256, 0.01, 0.1),
    ("prior", DENSE): ((256, 128), 12, 256, 0.005, 0.05),
    ("kills", CONVOLUTIONAL): ((24, 24, 24), 1, 64, 0.005, 0.01),
    ("prior", CONVOLUTIONAL): ((32, 32, 32), 4, 64, 0.003, 0.01),
}


@dataclass(frozen=True)
class Recipe:
    task: str
    backend: str
    architecture: str
    layers: tuple[int, ...]  # dense: hidden widths; convolutional: each residual block's filters
    epochs: int
    batch_size: int
    learning_rate: float  # at the start; it falls to 0 along half a cosine
    weight_decay: float
    uses_class_weights: bool
    seed: int

    def batches_in(self, rows: int) -> int:
        """The steps of one epoch."""
        steps = STEPS_AT_ONCE * math.ceil(rows / self.batch_size / STEPS_AT_ONCE)
        return min(max(steps, _FEWEST_STEPS_AN_EPOCH), math.ceil(rows / _SMALLEST_BATCH))

    def card(self, game: Game, command: str) -> dict[str, Any]:
        """The head of a model's card."""
        names = "backend", "architecture", "layers", "epochs", "seed"
        head = {"task": self.task, "game": game.name, "rules": game.rules, "command": command}
        return head | {name: getattr(self, name) for name in names}

    def check_loss(self, epoch: int, loss: float) -> None:
        if not math.isfinite(loss):
            raise InputError(
                f"the loss is not finite at --learning-rate {self.learning_rate:g}; lower it"
            )
        log.info(f"epoch {epoch + 1} of {self.epochs}: loss {loss:.5f}")


def _parameters(architecture: str, layers: Sequence[int]) -> int:
    return (18 if architecture == CONVOLUTIONAL else 1) * sum(width * width for width in layers)


def training_bytes(game: Game, architecture: str, layers: Sequence[int], batch_size: int) -> int:
    """Roughly: the weights with their optimiser and copies, and a batch's signals and slopes."""
    signals = sum(layers) * (4 * game.cell_count if architecture == CONVOLUTIONAL else 1)
    return 32 * _parameters(architecture, layers) + 8 * batch_size * signals


def check_layers(architecture: str, layers: Sequence[int]) -> tuple[int, ...]:
    check_whole("the number of --layers", len(layers), 1, 64)
    layers = tuple(check_whole("each of --layers", width, 1, 4096) for width in layers)
    if _parameters(architecture, layers) > _MOST_PARAMETERS:
        raise InputError(f"--layers '{layers}' has over {_MOST_PARAMETERS:,} weights; use fewer")
    return layers


def make_recipe(
    game: Game,
    task: str,
    backend: str,
    layers: tuple[int, ...] | None,
    epochs: int | None,
    batch_size: int | None,
    learning_rate: float | None,
    uses_class_weights: bool,
    seed: int,
) -> Recipe:
    """Check what was asked for, and fill in the rest."""
    check_choice("backend", backend, ("keras", "sklearn"))
    if task == "prior" and backend != "keras":
        raise InputError(f"--backend '{backend}' cannot train a prior's two heads; use keras")
    if task == "kills" and not game.has_kills:
        raise InputError(f"nothing is ever killed in {game.name}; use train prior")
    architecture = CONVOLUTIONAL if game.moves_are_cells and backend == "keras" else DENSE
    usual_layers, usual_epochs, usual_batch, usual_rate, decay = _DEFAULTS[task, architecture]
    return Recipe(
        task,
        backend,
        architecture,
        check_layers(architecture, usual_layers if layers is None else layers),
        check_whole("--epochs", usual_epochs if epochs is None else epochs, 1, 10_000),
        check_whole("--batch-size", usual_batch if batch_size is None else batch_size, 1, 65_536),
        check_number(
            "--learning-rate", usual_rate if learning_rate is None else learning_rate, 1e-7, 1e6
        ),
        decay,
        uses_class_weights,
        seed,
    )


def table_recipe(epochs: int | None, learning_rate: float | None, seed: int) -> Recipe:
    epochs = check_whole("--epochs", 4 if epochs is None else epochs, 1, 10_000)
    rate = check_number(
        "--learning-rate", 0.2 if learning_rate is None else learning_rate, 1e-7, 100
    )
    return Recipe("playout", "numba", "table", (), epochs, 1, rate, 0.0, False, seed)


def batches(game: Game, recipe: Recipe, examples: Examples) -> Iterator[Batch]:
    """Every epoch's batches, shuffled, each under a random symmetry.

    A prior's targets are its policy with the value appended.
    """
    generator, symmetries = np.random.default_rng(recipe.seed), game.symmetries()
    count = len(examples["inputs"])
    for _ in range(recipe.epochs):
        for rows in np.array_split(generator.permutation(count), recipe.batches_in(count)):
            turn = symmetries[generator.integers(len(symmetries))]
            cells = turn.cells
            if "policy" in examples:
                policy = examples["policy"][rows][:, turn.moves]
                targets = np.column_stack([policy, examples["value"][rows]])
            elif "labels" in examples:
                targets = examples["labels"][rows][:, cells]
            else:
                assert turn.view_cells is not None
                cells, targets = turn.view_cells, examples["label"][rows, None]
            inputs = examples["inputs"][rows].take(cells, axis=1)
            yield inputs.astype(np.float32), targets.astype(np.float32)
