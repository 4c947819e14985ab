"""`train` and `evaluate`."""

import shlex
from collections.abc import Sequence
from typing import Any

from alakgo._api.arguments import PathLike, as_list, check_seed, path_of
from alakgo._api.datasets import open_dataset
from alakgo._games import flag, make_game
from alakgo._report import Report
from mcts.errors import InputError, check_choice, check_whole
from mcts.game import Game
from training import trainer
from training.dataset import Dataset
from training.model import TASK_NAMES, Model
from training.recipe import make_recipe


def _check_max_rows(max_rows: int | None) -> int | None:
    return None if max_rows is None else check_whole("--max-rows", max_rows, 100, 10**9)


def _command(task: str, datasets: Sequence[Dataset], output: str, **options: Any) -> str:
    """The command line that trains the same model, with folders by their last names."""
    words = ["alakgo", "train", task, *(dataset.path.name for dataset in datasets), "-o", output]
    for name, value in options.items():
        if isinstance(value, bool):
            words.append(flag(name if value else f"no_{name}"))
        elif value is not None:
            words += [flag(name), ",".join(map(str, as_list(value)))]
    return shlex.join(words)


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
    history: int | None = None,
    liberty_planes: bool | None = None,
    ko_plane: bool | None = None,
    legal_plane: bool | None = None,
    seed: int = 0,
    overwrite: bool = False,
) -> Model:
    """Fit a kill classifier (`task="kills"`) or a policy prior (`"prior"`), and store it.

    `size` picks the board, in Go data that has several. `history` and the three after it choose
    Go's planes.
    """
    check_choice("thing to train", task, TASK_NAMES)
    datasets, folder = [open_dataset(source) for source in as_list(data)], path_of(output)
    if not datasets:
        raise InputError("there is no data to train on; name a dataset")
    game = datasets[0]._game() if size is None else datasets[0]._game(size=size)
    initial = None if init is None else Model(path_of(init))
    asked: dict[str, Any] = {
        "backend": backend,
        "layers": None if layers is None else tuple(as_list(layers)),
    }
    asked |= {"history": history, "liberty_planes": liberty_planes}
    asked |= {"ko_plane": ko_plane, "legal_plane": legal_plane}
    shape = _inherit(initial, game, task, **asked) if initial else dict(asked)
    backend, widths = shape.pop("backend"), shape.pop("layers")
    recipe = make_recipe(
        *(game, task, "keras" if backend is None else backend, widths, epochs, batch_size),
        *(learning_rate, class_weights, check_seed(seed)),
    )
    command = _command(
        *(task, datasets, folder.name),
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
    model: PathLike | Model, data: PathLike | Dataset, *, max_rows: int | None = None
) -> Report:
    """Score a model on a dataset, with the metrics of `train`."""
    trained, dataset = Model(path_of(model)), open_dataset(data)
    game = make_game(trained.card["game"], **trained.card["rules"])
    scores = trainer.evaluate(trained, dataset, game, _check_max_rows(max_rows))
    return Report(kind="evaluation", model=str(trained.path), data=str(dataset.path), **scores)
