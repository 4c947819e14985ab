"""`selfplay`."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from alakgo._api.arguments import PathLike, as_list, command_line, path_of
from alakgo._api.learning.config import read_config
from alakgo._api.learning.evaluation import USUAL_OPPONENTS, Exam
from alakgo._games import as_learned, make_game, rule_names
from alakgo._pages import write_page
from alakgo._players.building import entrant
from alakgo._players.specs import Spec
from alakgo._ray import LOCAL, jobs_on
from mcts.contract.game import Game
from mcts.support.errors import InputError, check_choice, check_number, check_whole
from training.fitting import threads
from training.models.model import Model
from training.models.runtimes import AUTO, FLOAT32, INT8, KERAS
from training.selfplay.job import Course
from training.selfplay.run import RUN, Run, open_model
from training.selfplay.settings import (
    SETTING_NAMES,
    SelfPlaySettings,
    architecture_for,
    make_settings,
)
from training.supervised.recipe import DENSE
from training.support.folders import PAGE
from training.support.jobs import job_count
from training.support.progress import log

# The options that a resumed run is free to change, with their defaults.
_FREE = {
    "minutes": 15,
    "jobs": None,
    "runtime": AUTO,
    "disk": 1000,
    "opponents": USUAL_OPPONENTS,
    "exam_games": 20,
    "ray": None,
}


def _given(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _settings(
    game: Game, minutes: float, asked: Mapping[str, Any], initial: Model | None
) -> SelfPlaySettings:
    """A model to start from fixes the network's shape, except that a tower can get more blocks."""
    settings = make_settings(game, minutes, asked)
    if initial is None:
        return settings
    initial._check(game, "prior")
    own, layers = tuple(initial.card["layers"]), settings.layers
    is_deeper = len(layers) > len(own) and len({*layers, *own}) == 1
    if layers == own or (is_deeper and architecture_for(game) != DENSE):
        return settings
    if "layers" in asked:
        raise InputError(
            f"--init '{initial.path}' has --layers {own}, which cannot grow into {layers}; "
            "leave --layers out"
        )
    return make_settings(game, minutes, {**asked, "layers": own})


def _exam(game: Game, options: Mapping[str, Any]) -> Exam | None:
    opponents = [entrant(game, player) for player in as_list(options["opponents"])]
    games = check_whole("--exam-games", options["exam_games"], 0, 10**6)
    return Exam(game, opponents, games) if games else None


def _course(
    name: str, folder: Path, options: Mapping[str, Any], stored: Mapping[str, Any], stack: ExitStack
) -> Course:
    """`options` are those that were given, and `stored` the settings of the run that goes on."""
    rules = {rule: options[rule] for rule in options.keys() - {*SETTING_NAMES, *_FREE, "init"}}
    game, free = as_learned(make_game(name, **rules)), {**_FREE, **options}
    minutes = check_number("--minutes", free["minutes"], 0.01, 10**6)
    asked = {key: value for key, value in {**stored, **options}.items() if key in SETTING_NAMES}
    if "layers" in asked:
        asked["layers"] = as_list(asked["layers"])
    initial = open_model(path_of(str(options["init"]))) if "init" in options else None
    if initial and folder.resolve() in initial.path.resolve().parents:
        raise InputError(f"--init '{options['init']}' is this run itself; give -o a new folder")
    settings, jobs = _settings(game, minutes, asked, initial), job_count(free["jobs"])
    encoding = (initial and initial._encoding(game)) or game.selfplay_encoding()
    settings.check_memory(game, encoding, jobs)
    ray = None if free["ray"] is None else str(free["ray"])
    runtimes = AUTO, FLOAT32, *[INT8] * (architecture_for(game) != DENSE), *[KERAS] * (not ray)
    trainers = max(jobs // 2, 1) if ray in (None, LOCAL) else jobs
    shown = {**options, "init": initial and path_of(options["init"]).name}
    shown["opponent"] = shown.pop("opponents", None)
    return Course(
        *(game, settings, encoding, initial, folder),
        budget=60 * minutes,
        training_threads=trainers,
        players=stack.enter_context(jobs_on(ray, jobs - trainers)),
        runtime=check_choice("runtime", free["runtime"], runtimes),
        disk_bytes=check_number("--disk", free["disk"], 0.01, 10**9) * 10**6,
        examiner=_exam(game, free),
        command=command_line("selfplay", name, "-o", folder.name, **shown),
    )


def selfplay(
    game: str,
    output: PathLike,
    *,
    minutes: float | None = None,
    config: PathLike | None = None,
    init: PathLike | Model | Run | None = None,
    search: str | None = None,
    sims: int | None = None,
    layers: Sequence[int] | None = None,
    batch_size: int | None = None,
    learning_rate: float | None = None,
    reuse: float | None = None,
    window: int | None = None,
    openings: int | None = None,
    cutoff: int | None = None,
    parallel_games: int | None = None,
    runtime: str | None = None,
    disk: float | None = None,
    opponents: Sequence[str | Spec] | None = None,
    exam_games: int | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    overwrite: bool = False,
    ray: str | None = None,
    **rules: Any,
) -> Run:
    """Learn a game from its rules alone, until the run at `output` is `minutes` (15) old.

    The same call resumes, and one with more minutes goes on. Arguments override the TOML file
    `config`, whose keys are their names.
    """
    given, folder = dict(locals()), path_of(output)
    options = _given({name: given[name] for name in (*SETTING_NAMES, *_FREE)} | rules)
    if init is not None:
        options["init"] = path_of(init)
    if config is not None:
        names = *SETTING_NAMES, *_FREE, "init", *rule_names(game)
        options = read_config(path_of(config), names) | options
    goes_on = RUN.is_at(folder) and not overwrite
    stored = RUN.read(folder, complete=False)["job"] if goes_on else {}
    with ExitStack() as stack:
        course = _course(game, folder, options, stored, stack)
        if isinstance(course.examiner, Exam):
            course.examiner.warm_up()
        stack.enter_context(RUN.claim(folder, course.job, overwrite))
        label = RUN.read(folder, complete=False)
        if label.get("counts", {}).get("seconds", 0) >= course.budget and label["is_concluded"]:
            log.info(f"'{folder}' has had its time; give more --minutes to go on.")
        else:
            with threads.limited_to(course.training_threads):
                from training.selfplay.loop import Loop  # late, since it takes TensorFlow's seconds
            Loop(course).run()
        run = Run(folder, make_game)
        write_page(run, folder / PAGE)
    return run
