"""`train` and `evaluate`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from alakgo._api.arguments import PathLike, as_list, check_seed, command_line, model_source, path_of
from alakgo._api.data.datasets import open_dataset
from alakgo._api.learning.playout_tables import train_table
from alakgo._games import as_learned, flag, stored_game
from alakgo._named_models import in_game, model_path, named_model
from alakgo._report import Report
from mcts.contract.game import Game
from mcts.support.errors import InputError, check_choice, check_whole
from mcts.support.memory import check_memory
from training.fitting.recipe import Recipe
from training.models.architectures import architecture_of, usual_kind
from training.models.bare_file import BareFile
from training.models.model import Model
from training.models.stored_model import StoredModel
from training.models.tasks import TASKS, Task
from training.selfplay.run import Run
from training.supervised import examples, scoring, splitting, trainer
from training.supervised.views import Dataset
from training.support.claims import check_not_an_input
from training.support.locks import real


def _check_max_rows(max_rows: int | None) -> int | None:
    return None if max_rows is None else check_whole("--max-rows", max_rows, 100, 10**9)


def _check_balance(balance: int | None) -> int | None:
    return None if balance is None else check_whole("--balance", balance, 0, 10**6) or None


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _refuse(options: Mapping[str, Any], what: str) -> None:
    for name in _given(**options):
        raise InputError(f"{flag(name)} does not apply to training {what}; leave it out")


def _name_of(source: Any) -> str:
    return source.name if isinstance(source, Path) else type(source).__name__


def _initial(init: PathLike | Model) -> Model:
    start = named_model(path_of(init))
    if isinstance(start, BareFile) or "own" in start.card:
        raise InputError(f"--init '{start.path}' is a model of your own; train it in its library")
    return start


def _recipe(
    game: Game, kind: type[Task], initial: StoredModel | None, shape: dict[str, Any], **asked: Any
) -> Recipe:
    """A model to start from fixes the `shape` of the network, so refuse a request for another."""
    if initial is None:
        backend, layers = shape.pop("backend", "keras"), shape.pop("layers", None)
        usual = usual_kind(kind, game, backend)
        architecture = usual.checked(usual.recipes[kind].layers if layers is None else layers)
        task = kind.for_network(game, usual.is_convolutional, **shape)
        return Recipe.checked(task, architecture, backend, **asked)
    fixed = {"backend": initial.card["backend"], "layers": initial.architecture.layers}
    fixed |= initial.task.description["planes"] or {}
    for name, value in shape.items():
        if value != fixed.get(name):
            raise InputError(
                f"--init '{initial.path}' has {flag(name)} {fixed.get(name)}, not {value}; "
                f"leave {flag(name)} out"
            )
    return Recipe.checked(initial.task, initial.architecture, fixed["backend"], **asked)


def _train_network(
    kind: type[Task],
    sources: list[Path],
    size: int | None,
    start: Model | None,
    shape: dict[str, Any],
    asked: dict[str, Any],
    **storing: Any,
) -> None:
    if not (datasets := list(map(open_dataset, sources))):
        raise InputError("there is no data to train on; name a dataset")
    game = as_learned(datasets[0]._game(**_given(size=size)))
    initial = StoredModel(start, game, kind) if start else None
    recipe = _recipe(game, kind, initial, shape, **asked)
    rows = max(
        min(examples.rows_to_use(recipe.task, storing["max_rows"]), sum(map(len, datasets))), 1
    )
    needed = recipe.architecture.training_bytes(game, rows // recipe.batches_in(rows))
    check_memory(needed, "this network", "lower --layers or --batch-size")
    inputs = {"encoding": recipe.task.description}
    trainer.train(recipe, trainer.fit_network, inputs, datasets, initial=initial, **storing)


def train(
    task: str,
    data: PathLike | Dataset | Sequence[PathLike | Dataset] | Any,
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
    teacher: PathLike | Model | Run | Any = None,
    balance: int = 0,
    defend: bool = False,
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
    place of the data is a teacher that plays its own games. A teacher may be a model of your own.
    With `defend`, a kill classifier teaches G2G that also asks what the opponent would kill next.
    """
    kind, folder = TASKS[check_choice("thing to train", task, TASKS)], path_of(output)
    sources = list(map(path_of if kind.is_network else model_source, as_list(data)))
    start = None if init is None else _initial(init)
    teacher = None if teacher is None else model_source(teacher)
    # A model may be trained further in place: it stays whole until its successor is.
    kept = [start.path] if start and real(start.path) != real(folder) else []
    inputs = [each for each in (*sources, *kept, teacher) if isinstance(each, Path)]
    check_not_an_input(folder, map(model_path, inputs))
    shape = _given(backend=backend, layers=None if layers is None else tuple(as_list(layers)))
    shape |= _given(history=history, liberty_planes=liberty_planes)
    shape |= _given(ko_plane=ko_plane, legal_plane=legal_plane)
    teaching = _given(teacher=teacher, balance=_check_balance(balance), defend=defend or None)
    asked = _given(epochs=epochs, batch_size=batch_size, learning_rate=learning_rate)
    asked |= _given(class_weights=None if class_weights else False)
    shown = (
        shape | teaching | _given(teacher=None if teacher is None else _name_of(teacher)) | asked
    )
    shown |= {"init": start and start.path.name, "max_rows": max_rows, "size": size, "seed": seed}
    command = command_line("train", task, *map(_name_of, sources), "-o", folder.name, **shown)
    storing: dict[str, Any] = {"folder": folder, "overwrite": overwrite, "command": command}
    storing["max_rows"], asked["seed"] = _check_max_rows(max_rows), check_seed(seed)
    if kind.is_network:
        _refuse(teaching, "a network")
        _train_network(
            kind, sources, size, start, shape, {"class_weights": True, **asked}, **storing
        )
    else:
        _refuse(
            shape | {name: asked.get(name) for name in ("batch_size", "class_weights")}, "a table"
        )
        train_table(sources, size, start, asked, **teaching, **storing)
    return Model(folder)


def evaluate(
    model: PathLike | Model | Run | Any, data: PathLike | Dataset, *, max_rows: int | None = None
) -> Report:
    """Score a model on a dataset, with the metrics of `train`. It may be one of your own.

    A kill classifier is also scored by how often G2G takes the largest kill with it.
    """
    source = model_source(model)
    trained = named_model(source) if isinstance(source, Path) else source
    dataset = open_dataset(data)
    if not isinstance(trained, Model) or isinstance(trained, BareFile):
        game = as_learned(dataset._game())
    else:
        game = stored_game(trained.card["game"], **trained.card["rules"])
        if architecture_of(trained.card).fits_any_board and dataset.manifest["game"] == game.name:
            game = game if splitting.rows_on_board(dataset, game) else dataset._game()
    scores = scoring.evaluate(in_game(trained, game), dataset, _check_max_rows(max_rows))
    name = str(trained.path) if isinstance(trained, Model) else _name_of(trained)
    return Report(kind="evaluation", model=name, data=str(dataset.path), **scores)
