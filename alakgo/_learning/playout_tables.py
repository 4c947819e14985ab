"""`train playout`."""

import io
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from alakgo._datasets import open_dataset
from alakgo._games import stored_game
from alakgo._named_models import in_game, is_model_file, model_path, named_model
from alakgo._players.building import entrant, with_model
from alakgo._players.playouts import table_weights
from mcts.support.errors import InputError, check_number, check_whole
from training.data import generator
from training.fitting.recipe import Fitted, Recipe
from training.models.architectures.architecture import Table
from training.models.card import Teacher
from training.models.model import MODEL, Model
from training.models.own_model import OwnModel
from training.models.runtimes.table import TableLookup
from training.models.stored_model import StoredModel
from training.models.tasks import Examples, PlayoutTable
from training.supervised import balancing, trainer
from training.supervised.distilling import KillTeacher, PriorTeacher, teacher_of
from training.supervised.settings import TrainSettings
from training.supervised.table_fitting import fit_policy
from training.supervised.views import Dataset
from training.support.jobs import Threads, job_count
from training.support.progress import log

_OWN_ROWS = 100_000
_DEFENDING_ROWS = 10_000  # by default: for each, the classifier is asked about every move's replies


def _is_model(source: Any) -> bool:
    """A self-play run in place of the data stands for its games."""
    return not isinstance(source, Path) or MODEL.is_at(model_path(source)) or is_model_file(source)


def _cited(network: StoredModel | OwnModel, source: Any) -> Teacher:
    if isinstance(network, StoredModel):
        return Teacher(network.path.name, network.facts.command)
    return Teacher(source.path.name if isinstance(source, Model) else network.name)


def _own_games(
    teacher: StoredModel | OwnModel, player: str, rows: int, seed: int, folder: Path
) -> Dataset:
    game = teacher.task.game
    plan = generator.Plan(max(rows // game.typical_plies, 10), seed)
    log.info(f"The teacher plays {plan.games:,} games.")
    source = teacher.path if isinstance(teacher, StoredModel) else teacher.estimator
    players = [entrant(game, with_model(player, source))]
    generator.generate(game, players, plan, folder, Threads(job_count(None)), overwrite=False)
    return open_dataset(folder)


def train_table(
    sources: Sequence[Any],
    settings: TrainSettings,
    start: Model | None,
    teacher: Any,
    output: trainer.Output,
) -> None:
    """Sources and the teacher are paths, or a user's estimators."""
    balance, defend = settings.balance or 0, bool(settings.defend)
    teachers = [*filter(_is_model, sources), *[teacher] * (teacher is not None)]
    datasets = [open_dataset(each) for each in sources if not _is_model(each)]
    if len(teachers) > 1 or not (teachers or datasets):
        raise InputError("a table learns from datasets, one network, or both; name those")
    opened = next(
        (named_model(each) if isinstance(each, Path) else each for each in teachers), None
    )
    source = datasets[0].manifest if datasets else getattr(opened, "card", {})
    rules = (source.get("rules") or {}) | settings.given("size")
    game = stored_game(source.get("game") or "go", **rules)  # the one game that has patterns
    task, network = PlayoutTable(game), in_game(opened, game) if teachers else None
    if isinstance(network, StoredModel) and not network.task.is_network:
        raise InputError(f"'{network.path}' is a table itself; give a network as the teacher")
    task.teacher = taught = teacher_of(network, defend) if network else None
    if defend and not isinstance(taught, KillTeacher):
        raise InputError("`defend` is a rule of G2G; give a kill classifier as `teacher`")
    max_rows = settings.max_rows or (_DEFENDING_ROWS if defend else None)
    if (
        balance
        and check_whole("`balance`", balance, 100, 10**6)
        and not isinstance(taught, PriorTeacher)
    ):
        raise InputError("`balance` needs values to aim at; give a prior as `teacher`")
    recipe = Recipe.checked(
        task, Table(()), "numba", **settings.given("epochs", "learning_rate", "seed")
    )
    check_number("`learning_rate`", recipe.learning_rate, 1e-7, 100)

    def fit(recipe: Recipe, training: Examples, initial: StoredModel | None) -> Fitted:
        weights = table_weights(initial) if initial else np.zeros(task.features.count, np.float32)
        losses, errors = fit_policy(task.features, recipe, training, weights), None
        if balance and isinstance(taught, PriorTeacher):
            valued = balancing.valued_positions(
                task, datasets, training, taught, balance, recipe.seed
            )
            weights, errors = balancing.balance(game, task.features, weights, *valued, recipe.seed)
        np.savez_compressed(stored := io.BytesIO(), weights=weights)
        cited = network and _cited(network, opened)
        facts = {"teacher": cited, "losses": losses, "balancing_errors": errors}
        return Fitted({TableLookup.file: stored.getvalue()}, facts)

    particulars = {"balance": balance, "teacher": network and network.fingerprint}
    particulars |= {"defend": True} if defend else {}
    initial = StoredModel(start, game, PlayoutTable) if start else None
    with tempfile.TemporaryDirectory() as temporary:
        if network and taught and not datasets:
            rows, place = max_rows or _OWN_ROWS, Path(temporary, "own-games")
            datasets.append(_own_games(network, taught.player, rows, recipe.seed, place))
        trainer.train(
            recipe,
            fit,
            particulars,
            datasets,
            output,
            initial=initial,
            teacher=network,
            max_rows=max_rows,
        )
