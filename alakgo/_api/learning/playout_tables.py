"""`train playout`."""

import io
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from alakgo._api.data.datasets import open_dataset
from alakgo._games import stored_game
from alakgo._players.building import entrant, table_weights, with_model
from mcts.support.errors import InputError, check_number, check_whole
from training.data import generator
from training.fitting.recipe import Fitted, Recipe
from training.models.architectures.architecture import Table
from training.models.model import MODEL, Model
from training.models.runtimes.table import TableLookup
from training.models.stored_model import StoredModel
from training.models.tasks import Examples, PlayoutTable
from training.selfplay.run import open_model
from training.supervised import balancing, trainer
from training.supervised.distilling import TEACHERS, PriorTeacher
from training.supervised.table_fitting import fit_policy
from training.supervised.views import Dataset
from training.support.jobs import Threads, job_count
from training.support.progress import log

_OWN_ROWS = 100_000


def _own_games(teacher: StoredModel, rows: int, seed: int, folder: Path) -> Dataset:
    game = teacher.task.game
    plan = generator.Plan(max(rows // game.typical_plies, 10), seed)
    log.info(f"The teacher plays {plan.games:,} games.")
    player = entrant(game, with_model(TEACHERS[type(teacher.task)].player, teacher.path))
    generator.generate(game, [player], plan, folder, Threads(job_count(None)), overwrite=False)
    return open_dataset(folder)


def train_table(
    sources: Sequence[Path],
    size: int | None,
    start: Model | None,
    asked: Mapping[str, Any],
    teacher: Path | None = None,
    balance: int = 0,
    **storing: Any,
) -> None:
    teachers = [path for path in sources if MODEL.is_at(path)] + [teacher] * (teacher is not None)
    datasets = [open_dataset(path) for path in sources if not MODEL.is_at(path)]
    if len(teachers) > 1 or not (teachers or datasets):
        raise InputError("a table learns from datasets, one network, or both; name those")
    opened = open_model(teachers[0]) if teachers and teachers[0] else None
    source = datasets[0].manifest if datasets or opened is None else opened.card
    game = stored_game(source["game"], **source["rules"] | ({} if size is None else {"size": size}))
    task, network = PlayoutTable(game), StoredModel(opened, game) if opened else None
    if network and not network.task.is_network:
        raise InputError(f"'{network.path}' is a table itself; give a network as the teacher")
    task.teacher = taught = TEACHERS[type(network.task)](network) if network else None
    if (
        balance
        and check_whole("--balance", balance, 100, 10**6)
        and not isinstance(taught, PriorTeacher)
    ):
        raise InputError("--balance needs values to aim at; give a prior as --teacher")
    recipe = Recipe.checked(task, Table(()), "numba", **asked)
    check_number("--learning-rate", recipe.learning_rate, 1e-7, 100)

    def fit(recipe: Recipe, training: Examples, initial: StoredModel | None) -> Fitted:
        weights = table_weights(initial) if initial else np.zeros(task.features.count, np.float32)
        losses, errors = fit_policy(task.features, recipe, training, weights), None
        if balance and isinstance(taught, PriorTeacher):
            valued = balancing.valued_positions(task, datasets, taught, balance, recipe.seed)
            weights, errors = balancing.balance(game, task.features, weights, *valued, recipe.seed)
        np.savez_compressed(stored := io.BytesIO(), weights=weights)
        cited = network and {"name": network.path.name, "command": network.card["command"]}
        facts = {"teacher": cited, "losses": losses, "balancing_errors": errors}
        return Fitted({TableLookup.file: stored.getvalue()}, facts)

    particulars = {"balance": balance, "teacher": network and network.fingerprint}
    initial = StoredModel(start, game, PlayoutTable) if start else None
    with tempfile.TemporaryDirectory() as temporary:
        if network and not datasets:
            rows, place = storing["max_rows"] or _OWN_ROWS, Path(temporary, "own-games")
            datasets.append(_own_games(network, rows, recipe.seed, place))
        trainer.train(recipe, fit, particulars, datasets, initial=initial, **storing)
