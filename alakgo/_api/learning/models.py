"""`train` and `evaluate`."""

from collections.abc import Mapping, Sequence
from typing import Any

from alakgo._api.arguments import PathLike, as_list, check_seed, command_line, path_of
from alakgo._api.data.datasets import open_dataset
from alakgo._api.learning.playout_tables import train_table
from alakgo._games import as_learned, flag, make_game
from alakgo._report import Report
from mcts.contract.game import Game
from mcts.support.errors import InputError, check_choice, check_whole
from training.data.dataset import SELFPLAY
from training.models.model import TASK_NAMES, Model
from training.selfplay.run import Run, open_model
from training.supervised import examples, trainer
from training.supervised.recipe import make_recipe
from training.supervised.views import Dataset
from training.support.progress import log


def _check_max_rows(max_rows: int | None) -> int | None:
    return None if max_rows is None else check_whole("--max-rows", max_rows, 100, 10**9)


def _refuse(options: Mapping[str, Any], what: str) -> None:
    for name, value in options.items():
        if value is not None:
            raise InputError(f"{flag(name)} does not apply to training {what}; leave it out")


def _inherit(initial: Model, game: Game, task: str, **asked: Any) -> dict[str, Any]:
    """A model to start from fixes the shape of the network, so refuse a request for another."""
    initial._check(game, task)
    card = initial.card
    fixed = {"backend": card["backend"], "layers": tuple(card["layers"])}
    fixed |= card["encoding"]["planes"] or {}
    for name, value in asked.items():
        if value is not None and value != fixed.get(name):
            raise InputError(
                f"--init '{initial.path}' has {flag(name)} {fixed.get(name)}, not {value}; "
                f"leave {flag(name)} out"
            )
    return fixed


def train(
    task: str,
    data: PathLike | Dataset | Sequence[PathLike | Dataset],
    output: PathLike,
    *,
    backend: str | None = None,
    epochs: int | None = None,
    layers: Sequence[int] | None = None,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    class_weights: bool = True,
    init: PathLike | Model | None = None,
    max_rows: int | None = None,
    size: int | None = None,
    teacher: PathLike | Model | Run | None = None,
    balance: int = 0,
    history: int | None = None,
    liberty_planes: bool | None = None,
    ko_plane: bool | None = None,
    legal_plane: bool | None = None,
    seed: int = 0,
    overwrite: bool = False,
) -> Model:
    """Fit a kill classifier (`task="kills"`), a prior (`"prior"`) or a table (`"playout"`).

    `size` picks the board, in Go data that has several. `history` and the three after it choose
    Go's planes. A table learns the data's moves, or with a `teacher` that network's; a network in
    place of the data is a teacher that plays its own games.
    """
    check_choice("thing to train", task, TASK_NAMES)
    folder, initial = path_of(output), None if init is None else open_model(path_of(init))
    asked: dict[str, Any] = {
        "backend": backend,
        "layers": None if layers is None else tuple(as_list(layers)),
    }
    asked |= {"history": history, "liberty_planes": liberty_planes}
    asked |= {"ko_plane": ko_plane, "legal_plane": legal_plane}
    shared: dict[str, Any] = {
        "epochs": epochs,
        "learning_rate": learning_rate,
        "seed": check_seed(seed),
    }
    if task == "playout":
        unfit = {
            **asked,
            "batch_size": batch_size,
            "class_weights": None if class_weights else False,
        }
        _refuse(unfit, "a table")
        table: dict[str, Any] = {
            "initial": initial,
            "max_rows": _check_max_rows(max_rows),
            "overwrite": overwrite,
        }
        train_table(as_list(data), folder, teacher, balance, size, **shared, **table)
        return Model(folder)
    _refuse({"teacher": teacher, "balance": balance or None}, "a network")
    datasets = [open_dataset(source) for source in as_list(data)]
    if not datasets:
        raise InputError("there is no data to train on; name a dataset")
    game = as_learned(datasets[0]._game() if size is None else datasets[0]._game(size=size))
    if (
        initial
        and "selfplay" in initial.card
        and any(each.manifest["players"] == [SELFPLAY] for each in datasets)
    ):
        log.warning("--init may have trained on these self-play games, the held-out ones included")
    shape = _inherit(initial, game, task, **asked) if initial else dict(asked)
    backend, widths = shape.pop("backend"), shape.pop("layers")
    recipe = make_recipe(
        *(game, task, "keras" if backend is None else backend, widths, epochs, batch_size),
        *(learning_rate, class_weights, seed),
    )
    command = command_line(
        *("train", task, *(dataset.path.name for dataset in datasets), "-o", folder.name),
        **asked,
        epochs=epochs,
        batch_size=batch_size,
        learning_rate=learning_rate,
        class_weights=None if class_weights else False,
        init=initial and initial.path.name,
        max_rows=max_rows,
        size=size,
        seed=seed,
    )
    planes = {name: value for name, value in shape.items() if value is not None}
    trainer.train(
        *(game, datasets, recipe, planes, folder),
        initial=initial,
        max_rows=_check_max_rows(max_rows),
        overwrite=overwrite,
        command=command,
    )
    return Model(folder)


def evaluate(
    model: PathLike | Model | Run, data: PathLike | Dataset, *, max_rows: int | None = None
) -> Report:
    """Score a model on a dataset, with the metrics of `train`."""
    trained, dataset = open_model(path_of(model)), open_dataset(data)
    game = make_game(trained.card["game"], **trained.card["rules"])
    if trained.card.get("any_size") and dataset.manifest["game"] == game.name:
        game = game if examples.rows_on_board(dataset, game) else dataset._game()
    scores = trainer.evaluate(trained, dataset, game, _check_max_rows(max_rows))
    return Report(kind="evaluation", model=str(trained.path), data=str(dataset.path), **scores)
