"""`train playout`."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from alakgo._api.arguments import command_line, path_of
from alakgo._api.data.datasets import open_dataset
from alakgo._games import make_game
from alakgo._players.building import entrant, with_model
from mcts.contract.game import Game
from mcts.support.errors import InputError, check_whole
from training.data import generator
from training.models.model import MODEL, Model, features_of
from training.selfplay.run import open_model
from training.supervised import distilling
from training.supervised.recipe import table_recipe
from training.supervised.views import Dataset
from training.support.jobs import Threads, job_count
from training.support.progress import log

_OWN_ROWS = 100_000
_OWN_PLAYERS = {"prior": "policy:temperature=1", "kills": "g2g:draw=on"}


def _own_games(game: Game, teacher: Model, rows: int, seed: int, folder: Path) -> Dataset:
    distilling.Teacher(game, teacher)  # refuses one that cannot teach
    plan = generator.Plan(max(rows // game.typical_plies, 10), seed)
    log.info(f"The teacher plays {plan.games:,} games.")
    player = entrant(game, with_model(_OWN_PLAYERS[teacher.card["task"]], teacher.path))
    generator.generate(game, [player], plan, folder, Threads(job_count(None)), overwrite=False)
    return open_dataset(folder)


def train_table(
    sources: Sequence[Any],
    folder: Path,
    teacher: Any,
    balance: int,
    size: int | None,
    epochs: int | None,
    learning_rate: float | None,
    seed: int,
    initial: Model | None,
    max_rows: int | None,
    overwrite: bool,
) -> None:
    paths, recipe = (
        [path_of(source) for source in sources],
        table_recipe(epochs, learning_rate, seed),
    )
    teachers = [path for path in paths if MODEL.is_at(path)]
    datasets = [open_dataset(path) for path in paths if path not in teachers]
    teachers += [] if teacher is None else [path_of(teacher)]
    if len(teachers) > 1 or not (teachers or datasets):
        raise InputError("a table learns from datasets, one network, or both; name those")
    network = open_model(teachers[0]) if teachers else None
    source = datasets[0].manifest if datasets or network is None else network.card
    game = make_game(source["game"], **source["rules"] | ({} if size is None else {"size": size}))
    features_of(game)
    command = command_line(
        *("train", "playout", *(path.name for path in paths), "-o", folder.name),
        teacher=teacher and path_of(teacher).name,
        balance=check_whole("--balance", balance, 100, 10**6) if balance else None,
        epochs=epochs,
        learning_rate=learning_rate,
        init=initial and initial.path.name,
        max_rows=max_rows,
        size=size,
        seed=seed,
    )
    with tempfile.TemporaryDirectory() as temporary:
        if network and not datasets:
            place = Path(temporary) / "own-games"
            datasets = [_own_games(game, network, max_rows or _OWN_ROWS, seed, place)]
        distilling.train(
            *(game, datasets, recipe, folder),
            teacher=network,
            balance=balance,
            initial=initial,
            max_rows=max_rows,
            overwrite=overwrite,
            command=command,
        )
