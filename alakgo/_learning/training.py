"""Opens the data and the models that `train` and `evaluate` are given."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from alakgo._arguments import PathLike, as_list, command_line, model_source, path_of
from alakgo._datasets import Dataset, learned_boards, open_dataset
from alakgo._games import as_learned, stored_game
from alakgo._learning.making_data import play_into
from alakgo._named_models import is_model_file, model_path, named_model, on_boards
from alakgo._players.building import with_model
from alakgo._report import Report
from alakgo._results.stored import EvaluationResult
from mcts.contract.game import Game
from mcts.support.errors import InputError, check_choice
from training.data import generator
from training.models.bare_file import BareFile
from training.models.card import Teacher
from training.models.katago.model import KataGoFile
from training.models.model import MODEL, Model
from training.models.own_model import OwnModel
from training.models.runtimes import AUTO
from training.models.stored_model import StoredModel
from training.models.tasks import TASKS, Kills, Prior, Task
from training.supervised import labelling, scoring, trainer
from training.supervised.networks import network_training
from training.supervised.settings import PLANES, TrainSettings
from training.supervised.tables import DEFENDING_ROWS, table_training
from training.support.claims import check_not_an_input
from training.support.jobs import Threads, job_count
from training.support.locks import real
from training.support.progress import log

Ready = StoredModel | OwnModel


def _refuse(settings: Iterable[str], what: str) -> None:
    for name in settings:
        raise InputError(f"`{name}` does not apply to training {what}; leave it out")


def _name_of(source: Any) -> str:
    return source.name if isinstance(source, Path) else type(source).__name__


def _initial(init: Any) -> Model:
    start = named_model(path_of(init))
    if isinstance(start, KataGoFile):
        raise InputError(f"`init` '{start.path}' is a KataGo network; give it as `teacher`")
    if isinstance(start, BareFile) or "own" in start.card:
        raise InputError(f"`init` '{start.path}' is a model of your own; train it in its library")
    return start


def _is_model(source: Any) -> bool:
    """Whether a source stands for a teacher. A self-play run stands for its games."""
    if isinstance(source, Path):
        return MODEL.is_at(model_path(source)) or is_model_file(source)
    return not isinstance(source, Dataset)


def _teachers_game(teacher: Any, settings: TrainSettings) -> Game:
    card = named_model(teacher).card if isinstance(teacher, Path) else {}
    rules = (card.get("rules") or {}) | settings.given("size")
    return as_learned(stored_game(card.get("game") or "go", **rules | {"stepwise": False}))


def _own_games(source: Any, teacher: Ready, settings: TrainSettings, folder: Path) -> Dataset:
    rows = settings.max_rows or (DEFENDING_ROWS if settings.defend else trainer.OWN_ROWS)
    game = teacher.task.game
    plan = generator.Plan(max(rows // game.typical_plies, 10), settings.seed)
    log.info(f"The teacher plays {plan.games:,} games.")
    g2g = "g2g:draw=on" + ",defend=on" * bool(settings.defend)
    player = with_model(g2g if isinstance(teacher.task, Kills) else "policy:temperature=1", source)
    return play_into(folder / "games", game, [player], plan)


def _taught_data(
    kind: type[Task],
    data: Dataset | None,
    source: Any,
    teachers: list[Ready],
    settings: TrainSettings,
    folder: Path,
) -> Dataset:
    """Return what a student learns from. A table asks its teacher as it goes."""
    data = _own_games(source, teachers[0], settings, folder) if data is None else data
    if kind is not Prior:
        return data
    log.info("The teacher labels the games.")
    labellers = {each.task.game: labelling.ByNetwork(each, AUTO) for each in teachers}
    place, jobs = folder / "labels", Threads(job_count(None))
    sample = settings.max_rows, settings.seed
    labelling.label(data, labellers, "the teacher", [], place, jobs, False, *sample)
    return open_dataset(place)


def _teaching(
    kind: type[Task],
    data: Dataset | None,
    source: Any,
    teachers: list[Ready],
    settings: TrainSettings,
) -> trainer.Teaching:
    teacher = teachers[0]
    if not teacher.task.is_network:
        raise InputError(f"'{source}' is a table itself; give a network as the teacher")
    if isinstance(teacher, StoredModel):
        cited = Teacher(teacher.path.name, teacher.facts.command)
    else:
        cited = Teacher(_name_of(source) if isinstance(source, Path) else teacher.name)
    made = partial(_taught_data, kind, data, source, teachers, settings)
    return trainer.Teaching(cited, teacher.fingerprint, teacher.seen, made)


def _training(
    kind: type[Task],
    data: Dataset | None,
    settings: TrainSettings,
    start: Model | None,
    source: Any,
) -> trainer.Training:
    """Return what is to be done. `source` is the teacher as it was given, if there is one."""
    boards = [_teachers_game(source, settings)] if data is None else learned_boards(data)
    teachers = [] if source is None else on_boards(source, boards, *[Prior] * (kind is Prior))
    if teachers and data is not None and len(teachers) < len(boards):
        data = data.filter(size=[each.task.game.rules["size"] for each in teachers])
        log.warning(
            f"the teacher fits only some of the boards, so just {len(data):,} rows are used"
        )
    boards = [each.task.game for each in teachers] or boards
    teaching = _teaching(kind, data, source, teachers, settings) if teachers else None
    initial = StoredModel(start, boards[0], kind) if start else None
    if kind.is_network:
        _refuse(["defend"] * bool(settings.defend), "a network")
        return network_training(kind, boards, data, settings, initial, teaching)
    _refuse(settings.given("backend", "layers", "batch_size", "minutes", *PLANES), "a table")
    _refuse(["class_weights"] * (settings.class_weights is False), "a table")
    return table_training(boards, data, settings, initial, teaching, next(iter(teachers), None))


def train(
    task: str,
    given: Any,
    output: PathLike,
    settings: TrainSettings,
    init: Any,
    teacher: Any,
    overwrite: bool,
) -> Model:
    kind, folder = TASKS[check_choice("thing to train", task, TASKS)], path_of(output)
    start, opened = (
        None if init is None else _initial(init),
        model_source if kind is not Kills else path_of,
    )
    sources = [each if isinstance(each, Dataset) else opened(each) for each in as_list(given)]
    models = [each for each in sources if kind is not Kills and _is_model(each)]
    sources = [each for each in sources if not any(each is model for model in models)]
    teachers = [*models, *([] if teacher is None else [model_source(teacher)])]
    _refuse(
        ["teacher"] * (kind is Kills and bool(teachers)),
        "a kill classifier, whose labels are exact",
    )
    if len(teachers) > 1 or not (teachers or sources):
        raise InputError("a model learns from datasets, one network, or both; name those")
    # A model may be trained further in place: it stays whole until its successor is.
    kept = [start.path] if start and real(start.path) != real(folder) else []
    paths = [each for each in (*sources, *kept, *teachers) if isinstance(each, Path)]
    check_not_an_input(folder, map(model_path, paths))
    data = open_dataset(sources, settings.where, bool(settings.unique)) if sources else None
    names, options = list(map(_name_of, models)), vars(settings).copy()
    if data is not None:
        check_not_an_input(folder, data._folders)
        folders = ([each] if isinstance(each, Path) else each._folders for each in sources)
        names += [path.name for own in folders for path in own]
        options |= {"where": data._where, "unique": data._is_unique or None}
        if settings.size is not None and data._rows_by_size.keys() != {settings.size}:
            data = data.filter(size=settings.size)
    options |= {
        "init": start and start.path.name,
        "teacher": None if teacher is None else _name_of(teachers[-1]),
    }
    command = command_line("train", task, *names, "-o", folder.name, **options)
    trainer.train(
        _training(kind, data, settings, start, next(iter(teachers), None)),
        folder,
        overwrite,
        command,
    )
    return Model(folder, stored_game)


def evaluate(
    model: Any,
    given: Any,
    where: str | None,
    unique: bool,
    max_rows: int | None,
    *thresholds: float,
) -> Report:
    source = model_source(model)
    name = str(named_model(source).path) if isinstance(source, Path) else _name_of(source)
    data = open_dataset(given, where, unique)
    evaluation, metrics = scoring.evaluate(
        on_boards(source, learned_boards(data)), data, max_rows, name, thresholds
    )
    return Report(EvaluationResult(evaluation, metrics))
