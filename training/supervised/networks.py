"""Trains a kill classifier or a prior on datasets."""

from collections.abc import Sequence
from dataclasses import replace

from mcts.contract.game import Game
from mcts.support.errors import InputError
from mcts.support.memory import check_memory
from training.data.dataset import StoredGames
from training.data.source import size_of
from training.fitting.recipe import Fitted, Recipe, TrainingRows
from training.models.architectures import Architecture, usual_kind
from training.models.stored_model import StoredModel
from training.models.tasks import Task
from training.supervised.settings import PLANES, TrainSettings
from training.supervised.trainer import OWN_ROWS, Teaching, Training


def _new_network(
    kind: type[Task], game: Game, settings: TrainSettings, largest: Game
) -> tuple[Task, Architecture, str]:
    backend = settings.backend or "keras"
    usual = usual_kind(kind, game, backend)
    layers = usual.recipes[kind].layers if settings.layers is None else settings.layers
    board = largest if usual.fits_any_board else game  # whose planes serve the others too
    task = kind.for_network(board, usual.is_convolutional, **settings.given(*PLANES))
    return kind.described(game, task.description), usual.checked(layers), backend


def _stored_network(
    initial: StoredModel, settings: TrainSettings
) -> tuple[Task, Architecture, str]:
    """Return the network of a model to start from. It may grow, and any other change is refused."""
    architecture = initial.architecture
    if settings.layers and architecture.fits_any_board:
        larger = replace(architecture, layers=architecture.checked(settings.layers).layers)
        architecture = larger if architecture.can_grow_into(larger) else architecture
    fixed = {"backend": initial.card["backend"], "layers": architecture.layers}
    fixed |= initial.task.description["planes"] or {}
    for name, value in settings.given("backend", "layers", *PLANES).items():
        if value != fixed.get(name):
            flag = f"`{name}`"
            raise InputError(
                f"`init` '{initial.path}' has {flag} {fixed.get(name)}, not {value}; "
                f"leave {flag} out"
            )
    return initial.task, architecture, fixed["backend"]


def recipe_for(
    kind: type[Task],
    game: Game,
    settings: TrainSettings,
    initial: StoredModel | None = None,
    others: Sequence[Game] = (),
) -> Recipe:
    """Return how a new network, or else `initial`, is to learn a task, on `others` boards too."""
    largest = max([game, *others], key=lambda each: each.cell_count)
    task, architecture, backend = (
        _stored_network(initial, settings)
        if initial
        else _new_network(kind, game, settings, largest)
    )
    asked = settings.given("epochs", "batch_size", "learning_rate", "seed", "minutes")
    asked["uses_class_weights"] = settings.class_weights is not False
    return Recipe.checked(task, architecture.with_every_head(), backend, **asked)


def _fit(recipe: Recipe, training: TrainingRows, initial: StoredModel | None) -> Fitted:
    """Fit a network. Its library is imported only now, so that bad input is refused sooner."""
    if recipe.backend == "keras":
        from training.fitting.with_learner import fit
    else:
        from training.fitting.with_sklearn import fit
    return fit(recipe, training, initial)


def network_training(
    kind: type[Task],
    boards: Sequence[Game],
    data: StoredGames | None,
    settings: TrainSettings,
    initial: StoredModel | None,
    teaching: Teaching | None,
) -> Training:
    """Return the training of a network: on all the boards if it fits any, and else on the first."""
    recipe = recipe_for(kind, boards[0], settings, initial, boards[1:])
    task, others = recipe.task, boards[1:] if recipe.architecture.fits_any_board else ()
    tasks = [task, *(kind.described(game, task.description) for game in others)]
    available = (
        OWN_ROWS if data is None else sum(data._rows_by_size[size_of(t.game)] for t in tasks)
    )
    rows = max(min(settings.max_rows or available, available), 1)
    if initial and settings.learning_rate is None:
        recipe = recipe.going_on_from(initial.facts.samples, rows)
    needed = max(
        recipe.architecture.training_bytes(t.game, recipe.batch_size_for(rows)) for t in tasks
    )
    check_memory(needed, "this network", "lower `layers` or `batch_size`")
    encoding = {"encoding": task.description}
    return Training(recipe, _fit, tasks, data, initial, teaching, settings.max_rows, encoding)
