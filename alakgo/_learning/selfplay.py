"""Gives a self-play run its game, its opponents and its cluster, from their names."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, get_origin

from alakgo._arguments import PathLike, as_list, command_line, path_of
from alakgo._datasets import open_dataset
from alakgo._games import as_learned, make_game, rule_types, stored_game
from alakgo._named_models import model_path
from alakgo._pages import write_page
from alakgo._players.building import entrant, with_model
from alakgo._players.functions import Function
from alakgo._players.specs import parse
from alakgo._profile import profile_of
from alakgo._ray import LOCAL, jobs_on
from alakgo._user_code import told
from mcts.contract.game import Game
from mcts.support.errors import InputError
from training.arena.referee import Entrant, Roster
from training.models.architectures import Architecture, Own
from training.models.tasks import Prior
from training.selfplay import planning
from training.selfplay.evaluation import GRADED_PLAYER, Evaluation
from training.selfplay.job import SelfPlayJob
from training.selfplay.pacing import carry_out
from training.selfplay.run import Run
from training.selfplay.settings import SETTINGS, SelfPlaySettings
from training.support.claims import check_not_an_input
from training.support.folders import PAGE
from training.support.frameworks import load_keras
from training.support.jobs import job_count

_TYPES = SelfPlaySettings.__annotations__
_WANTED = "from an input's shape and the number of moves to a Keras model"


def _given(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that are set. One item stands for a list."""
    named = {name: each for name, each in options.items() if each is not None}
    return named | {name: as_list(named[name]) for name in named if get_origin(_TYPES.get(name))}


def _builder(given: Any) -> Function:
    load_keras()  # quietly, before their module does
    if isinstance(given, str):
        return Function(given, "`network`")
    if not callable(given) or hasattr(given, "layers"):
        raise InputError(f"`network` is a {type(given).__name__}; give a function {_WANTED}")
    return Function(given)


def _built_by(builder: Function, task: Prior) -> Architecture:
    call: Any = builder.call
    shape, moves = task.spatial_shape, task.game.move_count
    try:
        model = call(shape, moves)
    except (Exception, SystemExit) as error:  # a user's function can raise anything
        raise InputError(
            f"`network` '{builder.name}', called with ({shape}, {moves}), failed with "
            f"{told(error)}; mend that"
        ) from error
    return Own.wrap(model, task).architecture


def _models_of(players: Sequence[Any]) -> list[Path]:
    given = (parse(player).given.get(role) for player in players for role in ("model", "prior"))
    return [path_of(each) for each in given if isinstance(each, str) and path_of(each).exists()]


def _entrant(game: Game, player: str, model: Path) -> Entrant:
    return entrant(game, with_model(player, model))


def _evaluation(game: Game, settings: SelfPlaySettings) -> Evaluation | None:
    """Return how a run is measured. What that needs compiles now, and not on the run's clock."""
    opponents = [entrant(game, player) for player in settings.opponents]
    if not settings.evaluation_games:
        return None
    with Roster(game, opponents):
        grade = profile_of(game.name).quick_grader(game)
    if grade:
        usual = make_game(game.name)  # which has a shipped network, and shares its compiled code
        with Roster(usual, [entrant(usual, GRADED_PLAYER)]):
            pass
    return Evaluation(game, opponents, settings.evaluation_games, partial(_entrant, game), grade)


def selfplay(
    name: str, output: PathLike, config: PathLike | None, given: Mapping[str, Any], overwrite: bool
) -> Run:
    """Carry out a run. What is `given` are its settings, its game's rules and `init`."""
    folder, options, profile = path_of(output), _given(given), profile_of(name)
    if config is not None:
        from training.selfplay.config import read_config

        types = _TYPES | {"init": str} | rule_types(name)
        options = _given(read_config(path_of(config), types)) | options
    earlier = planning.Earlier() if overwrite else planning.earlier_run(folder)
    earlier = earlier._replace(job=_given(earlier.job))
    init = model_path(path_of(options.pop("init"))) if "init" in options else None
    rules = {rule: options[rule] for rule in options if rule not in SETTINGS}
    game = as_learned(make_game(name, **profile.selfplay_rules({**earlier.job, **options}) | rules))
    check_not_an_input(folder, _models_of(options.get("opponents", ())))
    builder = _builder(options["network"]) if "network" in options else None
    options |= {"network": builder.name} if builder else {}
    own_network = partial(_built_by, builder) if builder else None
    planned = planning.plan(game, folder, options, earlier, init, own_network)
    settings, curriculum = planned.settings, profile.curriculum(game, planned)
    threads, ray = job_count(settings.jobs), settings.ray and str(settings.ray)
    planning.check_feasible(game, planned, curriculum, threads)
    flags = {key: each.flags[-1][2:] for key, each in SETTINGS.items() if each.flags}
    shown = {flags.get(key, key): value for key, value in options.items()}
    command = command_line("selfplay", name, "-o", folder.name, **shown, init=planned.initial_name)
    evaluation = _evaluation(game, settings)
    with jobs_on(ray, threads - 1 if ray in (None, LOCAL) else 0) as players:
        job = SelfPlayJob(game, *planned, curriculum, folder, threads, players, evaluation, command)
        carry_out(job, overwrite)
    run = Run(folder, stored_game, open_dataset)
    write_page(run, folder / PAGE)
    return run
