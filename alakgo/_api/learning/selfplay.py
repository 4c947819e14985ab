"""`selfplay`."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, get_origin

from alakgo._api.arguments import PathLike, as_list, command_line, path_of
from alakgo._api.learning.boards import curriculum_of
from alakgo._api.learning.config import read_config
from alakgo._api.learning.evaluation import Evaluation
from alakgo._games import as_learned, make_game, rule_names, stored_game
from alakgo._named_models import model_path
from alakgo._pages import write_page
from alakgo._players.building import entrant
from alakgo._players.specs import parse
from alakgo._ray import LOCAL, jobs_on
from mcts.contract.game import Game
from mcts.support.errors import InputError, check_choice
from mcts.support.memory import check_memory
from training.fitting.tensorboard import EventLog
from training.models import runtimes
from training.models.architectures import Architecture, usual_kind
from training.models.card import initial_name
from training.models.model import Model
from training.models.model_files import ModelFiles
from training.models.stored_model import StoredModel
from training.models.tasks import Prior
from training.selfplay import run as stored_run
from training.selfplay.actor import actor_bytes
from training.selfplay.job import SelfPlayJob
from training.selfplay.replay_buffer import row_type
from training.selfplay.run import RUN, Run, open_model
from training.selfplay.run_log import Counts
from training.selfplay.settings import (
    SETTINGS,
    SelfPlaySettings,
    checked_sizes,
    make_settings,
)
from training.support import swapping
from training.support.claims import OtherSettings, check_not_an_input, claim
from training.support.folders import PAGE, Damaged, Label
from training.support.frameworks import load_keras_on
from training.support.jobs import job_count
from training.support.locks import real
from training.support.progress import log
from training.support.settings import name_keywords

_TYPES = SelfPlaySettings.__annotations__


def _given(options: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that are set. One item stands for a list."""
    named = {name: each for name, each in options.items() if each is not None}
    return named | {name: as_list(named[name]) for name in named if get_origin(_TYPES.get(name))}


def _hours_behind(initial: StoredModel | None) -> float:
    return initial.card.get("selfplay", {}).get("core_hours", 0.0) if initial else 0.0


def _shape(
    game: Game, asked: Mapping[str, Any], initial: StoredModel | None
) -> tuple[SelfPlaySettings, Architecture]:
    """A model to start from fixes the network's shape, except that a tower can get more blocks.

    It gets more filters only if they are asked for.
    """
    kind = type(initial.architecture) if initial else usual_kind(Prior, game)
    settings = make_settings(game, kind.is_convolutional, asked, _hours_behind(initial))
    block, layers = asked.get("block", initial and initial.card.get("block")), settings.layers
    if initial and "layers" not in asked and layers[0] != initial.architecture.layers[0]:
        layers = initial.architecture.layers
    architecture = kind.checked(layers, block)
    if initial and not initial.architecture.can_grow_into(architecture):
        if asked.keys() & {"layers", "block"}:
            raise InputError(
                f"--init '{initial.path}' has --layers {initial.architecture.layers}, which cannot "
                f"grow into {architecture.layers} of that block; leave --layers and --block out"
            )
        architecture = initial.architecture
    return replace(settings, layers=architecture.layers), architecture


def _own_architecture(
    game: Game, folder: Path, options: Mapping[str, Any], label: Label, initial: StoredModel | None
) -> tuple[Architecture, str | None] | None:
    """Return the user's own, if the run has one, and the name of the function that built it.

    A name in a stored run is never imported: its last network stands in for the function.
    """
    name, stored = label.get("job", {}).get("network"), initial
    if "network" not in options and not name and not (stored and stored.card.get("own")):
        return None
    from alakgo._api.learning import own_network

    others = {"layers", "block", *["init"] * ("network" in options)}
    if clash := sorted(options.keys() & others):
        raise InputError(f"--{clash[0]} does not go with a network of your own; leave it out")
    if "network" in options:
        builder = own_network.builder_of(options["network"])
        return own_network.built_by(builder, Prior(game, game.selfplay_encoding())), builder.name
    if not (stored or label.get("complete")):
        raise InputError(f"'{folder}' has no checkpoint yet; give --network '{name}' again")
    return own_network.like(stored or StoredModel(open_model(folder), game, Prior)), name


def _first_model(folder: Path, label: Label, given: Any) -> str | None:
    """Return the name of the model that a run began with, which may be gone or have trained on."""
    name = initial_name(open_model(folder).card)
    if given is None or path_of(given).name == name:
        return name
    with suppress(InputError):
        if ModelFiles(open_model(model_path(path_of(given)))).fingerprint == label["job"]["init"]:
            return name or path_of(given).name
    raise OtherSettings(
        f"'{folder}' holds a run made with other settings (init); leave --init out to go on"
    )


def _models_of(players: Sequence[Any]) -> list[Path]:
    given = (parse(player).given.get(role) for player in players for role in ("model", "prior"))
    return [path_of(each) for each in given if isinstance(each, str) and path_of(each).exists()]


def _job(
    name: str, folder: Path, options: Mapping[str, Any], label: Label, stack: ExitStack
) -> SelfPlayJob:
    """`options` are those that were given, and `label` is that of the run that goes on."""
    rules = {rule: options[rule] for rule in options.keys() - {*SETTINGS, "init"}}
    initial, stored = None, label.get("job", {})
    if (sizes := options.get("sizes", stored.get("sizes"))) is not None and name == "go":
        rules.setdefault("size", checked_sizes(sizes)[0])
    game = as_learned(make_game(name, **rules))
    init = model_path(path_of(options["init"])) if "init" in options else None
    if init and real(init).is_relative_to(real(folder)):
        raise InputError(f"--init '{init}' is this run itself; give -o a new folder")
    check_not_an_input(folder, _models_of(options.get("opponents", ())))
    resumed = label if label.get("complete") and stored.get("init") else None
    first_name = _first_model(folder, label, init) if resumed else init.name if init else None
    if start := folder if resumed else init:
        initial = StoredModel(open_model(start), game, Prior)
    asked = {**_given(stored), **options}
    if own := _own_architecture(game, folder, options, label, initial):
        architecture, network = own
        asked |= {"layers": architecture.layers, "network": network}
        settings = make_settings(game, architecture.is_convolutional, asked, _hours_behind(initial))
        options = {**options, "network": network}
    else:
        settings, architecture = _shape(game, asked, initial)
    jobs, ray = job_count(settings.jobs), None if settings.ray is None else str(settings.ray)
    curriculum = curriculum_of(game, settings, architecture, not initial)
    needed = sum(
        jobs * actor_bytes(task.game, scaled)
        + architecture.training_bytes(task.game, scaled.batch_size)
        + scaled.window * row_type(task).itemsize
        for task, scaled, _ in curriculum.boards(game, settings)
    )
    flags = "--sims, --parallel-games, --window, --layers or --batch-size"
    check_memory(needed, "this run", f"lower {flags}")
    usable = [
        name for name, each in runtimes.by_name(architecture).items() if each.is_timed or not ray
    ]
    check_choice("runtime", settings.runtime, [runtimes.AUTO, runtimes.FLOAT32, *usable])
    opponents = [entrant(game, player) for player in settings.opponents]
    evaluation = Evaluation(game, opponents, settings.evaluation_games)
    if evaluation.games:
        evaluation.warm_up()
    shown = {
        SETTINGS[key].flags[0][2:] if key in SETTINGS else key: options[key] for key in options
    }
    shown["init"] = first_name
    return SelfPlayJob(
        *(game, settings, architecture, curriculum, initial, folder, jobs),
        players=stack.enter_context(jobs_on(ray, jobs - 1 if ray in (None, LOCAL) else 0)),
        evaluation=evaluation if evaluation.games else None,
        command=command_line("selfplay", name, "-o", folder.name, **shown),
        initial_name=first_name,
        resumed=resumed,
    )


def _label_to_go_on(folder: Path) -> Label:
    """Refuse a damaged run before anything is written to it."""
    label = RUN.read(folder, complete=False, strict=True)
    for fault in RUN.faults(folder) if label.get("complete") else ():
        if not fault.is_minor:
            raise Damaged(fault)
    return label


def _mend_events(job: SelfPlayJob, label: Label) -> None:
    """Write TensorBoard's files again from the log."""
    folder = job.folder / stored_run.TENSORBOARD
    swapping.delete(job.folder, [folder / name for name in stored_run.event_digests(job.folder)])
    events = EventLog(folder)
    for row in label["log"]:
        events.write(round(60 * row["minutes"]), row)
    RUN.amend(job.folder, events=stored_run.event_digests(job.folder))


def _carry_out(job: SelfPlayJob) -> None:
    label = RUN.read(job.folder, complete=False)
    if stored_run.damaged_events(job.folder, label):
        _mend_events(job, label)
    counts = Counts(**label.get("counts", {}))
    if job.age(counts.games, counts.seconds) >= job.budget and label["is_concluded"]:
        had, more = ("games", "games") if job.settings.games else ("time", "minutes")
        log.info(f"'{job.folder}' has had its {had}; give more --{more} to go on.")
        stored_run.write_log(job.folder, label["log"])
        return
    load_keras_on(max(job.threads // 2, 1))
    from training.selfplay.pacing import carry_out  # late, since it takes TensorFlow's seconds

    carry_out(job)
    RUN.amend(job.folder, events=stored_run.event_digests(job.folder))


def selfplay(
    game: str,
    output: PathLike,
    *,
    config: PathLike | None = None,
    init: PathLike | Model | Run | None = None,
    overwrite: bool = False,
    **options: Any,
) -> Run:
    """Learn a game from its rules alone, until the run at `output` is `minutes` (15) old.

    With `games` in place of minutes, the seed repeats a run exactly.
    The same call resumes, and one with a larger budget goes on. The other keywords are the run's
    settings and the game's rules. They override the TOML file `config`, whose keys are their names.
    """
    folder, options = (
        path_of(output),
        _given({**options, "init": None if init is None else path_of(init)}),
    )
    if config is not None:
        names = *SETTINGS, "init", *rule_names(game)
        options = _given(read_config(path_of(config), names)) | options
    label = _label_to_go_on(folder) if RUN.is_at(folder) and not overwrite else {}
    with ExitStack() as stack:
        job = _job(game, folder, options, label, stack)
        with claim(RUN, folder, job.identity, overwrite, goes_on=True) as (place, _):
            _carry_out(replace(job, folder=place))
    run = Run(folder, stored_game)
    write_page(run, folder / PAGE)
    return run


name_keywords(selfplay, SelfPlaySettings, keeps_rest=True)
