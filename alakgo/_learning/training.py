"""Opens the data and the models that `train` and `evaluate` are given."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from alakgo._arguments import PathLike, as_list, command_line, model_source, path_of
from alakgo._datasets import open_dataset
from alakgo._games import as_learned, stored_game
from alakgo._learning.playout_tables import train_table
from alakgo._named_models import in_game, model_path, named_model
from alakgo._report import Report
from alakgo._results.stored import EvaluationResult
from mcts.support.errors import InputError, check_choice
from training.models.architectures import architecture_of
from training.models.bare_file import BareFile
from training.models.model import Model
from training.models.stored_model import StoredModel
from training.models.tasks import TASKS
from training.supervised import scoring, splitting
from training.supervised.networks import train_network
from training.supervised.settings import PLANES, TrainSettings
from training.supervised.trainer import Output
from training.support.claims import check_not_an_input
from training.support.locks import real


def _refuse(settings: Iterable[str], what: str) -> None:
    for name in settings:
        raise InputError(f"`{name}` does not apply to training {what}; leave it out")


def _name_of(source: Any) -> str:
    return source.name if isinstance(source, Path) else type(source).__name__


def _initial(init: PathLike | Model) -> Model:
    start = named_model(path_of(init))
    if isinstance(start, BareFile) or "own" in start.card:
        raise InputError(f"`init` '{start.path}' is a model of your own; train it in its library")
    return start


def train(
    task: str,
    data: Any,
    output: PathLike,
    chosen: TrainSettings,
    init: Any,
    teacher: Any,
    overwrite: bool,
) -> Model:
    kind, folder = TASKS[check_choice("thing to train", task, TASKS)], path_of(output)
    sources = list(map(path_of if kind.is_network else model_source, as_list(data)))
    start = None if init is None else _initial(init)
    teacher = None if teacher is None else model_source(teacher)
    # A model may be trained further in place: it stays whole until its successor is.
    kept = [start.path] if start and real(start.path) != real(folder) else []
    inputs = [each for each in (*sources, *kept, teacher) if isinstance(each, Path)]
    check_not_an_input(folder, map(model_path, inputs))
    models = {
        "init": start and start.path.name,
        "teacher": None if teacher is None else _name_of(teacher),
    }
    words = "train", task, *map(_name_of, sources), "-o", folder.name
    storing = Output(folder, overwrite, command_line(*words, **models, **vars(chosen)))
    if not kind.is_network:
        _refuse(chosen.given("backend", "layers", "batch_size", *PLANES), "a table")
        _refuse(["class_weights"] * (chosen.class_weights is False), "a table")
        train_table(sources, chosen, start, teacher, storing)
        return Model(folder)
    teaching = {"teacher": models["teacher"], **chosen.given("balance", "defend")}
    _refuse(filter(teaching.get, teaching), "a network")
    if not (datasets := list(map(open_dataset, sources))):
        raise InputError("there is no data to train on; name a dataset")
    game = as_learned(datasets[0]._game(**chosen.given("size")))
    initial = StoredModel(start, game, kind) if start else None
    train_network(kind, game, datasets, chosen, initial, storing)
    return Model(folder)


def evaluate(model: Any, data: Any, max_rows: int | None) -> Report:
    source = model_source(model)
    trained = named_model(source) if isinstance(source, Path) else source
    dataset = open_dataset(data)
    if not isinstance(trained, Model) or isinstance(trained, BareFile):
        game = as_learned(dataset._game())
    else:
        game = stored_game(trained.card["game"], **trained.card["rules"])
        if architecture_of(trained.card).fits_any_board and dataset.manifest["game"] == game.name:
            game = game if splitting.rows_on_board(dataset, game) else dataset._game()
    name = str(trained.path) if isinstance(trained, Model) else _name_of(trained)
    evaluation, metrics = scoring.evaluate(in_game(trained, game), dataset, max_rows, name)
    return Report(EvaluationResult(evaluation, metrics))
