"""Trains a kill classifier or a prior on datasets."""

from collections.abc import Sequence

import numpy as np

from mcts.contract.game import Game
from mcts.support.errors import InputError
from mcts.support.memory import check_memory
from training.data.dataset import StoredGames
from training.fitting.recipe import Fitted, Recipe
from training.models.architectures import Architecture, usual_kind
from training.models.stored_model import StoredModel
from training.models.tasks import Examples, Task
from training.supervised import examples, splitting, trainer
from training.supervised.settings import PLANES, TrainSettings


def _new_network(
    kind: type[Task], game: Game, settings: TrainSettings
) -> tuple[Task, Architecture, str]:
    backend = settings.backend or "keras"
    usual = usual_kind(kind, game, backend)
    layers = usual.recipes[kind].layers if settings.layers is None else settings.layers
    task = kind.for_network(game, usual.is_convolutional, **settings.given(*PLANES))
    return task, usual.checked(layers), backend


def _stored_network(
    initial: StoredModel, settings: TrainSettings
) -> tuple[Task, Architecture, str]:
    """A model to start from fixes the network's shape, so refuse a request for another."""
    fixed = {"backend": initial.card["backend"], "layers": initial.architecture.layers}
    fixed |= initial.task.description["planes"] or {}
    for name, value in settings.given("backend", "layers", *PLANES).items():
        if value != fixed.get(name):
            flag = f"`{name}`"
            raise InputError(
                f"`init` '{initial.path}' has {flag} {fixed.get(name)}, not {value}; "
                f"leave {flag} out"
            )
    return initial.task, initial.architecture, fixed["backend"]


def recipe_for(
    kind: type[Task], game: Game, settings: TrainSettings, initial: StoredModel | None = None
) -> Recipe:
    """Return how a new network, or else `initial`, is to learn a task."""
    task, architecture, backend = (
        _stored_network(initial, settings) if initial else _new_network(kind, game, settings)
    )
    asked = settings.given("epochs", "batch_size", "learning_rate", "seed")
    asked["uses_class_weights"] = settings.class_weights is not False
    return Recipe.checked(task, architecture.with_every_head(), backend, **asked)


def _fit(recipe: Recipe, training: Examples, initial: StoredModel | None) -> Fitted:
    """Fit a network. Its library is imported only now, so that bad input is refused sooner."""
    recipe.task.weigh_classes(training, recipe.uses_class_weights)
    if recipe.backend == "keras":
        from training.fitting.with_learner import fit
    else:
        from training.fitting.with_sklearn import fit
    fitted, weights = fit(recipe, training, initial), recipe.task.class_weights
    fitted.facts["class_weights"] = None if weights is None else weights.tolist()
    # Targets that are unknown are NaN, or as shares all zero.
    fitted.facts["taught"] = [
        name
        for name, *_ in recipe.architecture.taught_heads(recipe.task)
        if np.nan_to_num(training[name]).any() or (initial and name in initial.facts.taught)
    ]
    return fitted


def train_network(
    kind: type[Task],
    game: Game,
    datasets: Sequence[StoredGames],
    settings: TrainSettings,
    initial: StoredModel | None,
    output: trainer.Output,
) -> None:
    recipe = recipe_for(kind, game, settings, initial)
    available = sum(splitting.rows_on_board(each, game) for each in datasets)
    rows = max(min(examples.rows_to_use(recipe.task, settings.max_rows), available), 1)
    if initial and settings.learning_rate is None:
        recipe = recipe.going_on_from(initial.facts.samples, rows)
    needed = recipe.architecture.training_bytes(game, rows // recipe.batches_in(rows))
    check_memory(needed, "this network", "lower `layers` or `batch_size`")
    inputs = {"encoding": recipe.task.description}
    trainer.train(
        recipe, _fit, inputs, datasets, output, initial=initial, max_rows=settings.max_rows
    )
