"""From what a call of `selfplay` asks for, and what its folder holds, to the run's settings."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple

import msgspec

from mcts.contract.game import Game
from mcts.support.errors import InputError, check_choice
from mcts.support.memory import check_memory
from training.models import runtimes
from training.models.architectures import Architecture, Own, usual_kind
from training.models.libraries.keras_files import keras_model
from training.models.model_files import ModelFiles
from training.models.runtimes.in_libraries import InKeras
from training.models.stored_model import StoredModel
from training.models.tasks import Prior
from training.selfplay.actor import Style
from training.selfplay.curriculum import Curriculum
from training.selfplay.replay_buffer import row_type
from training.selfplay.run import RUN, open_model
from training.selfplay.run_log import RunManifest
from training.selfplay.settings import SelfPlaySettings, make_settings
from training.support.claims import OtherSettings
from training.support.folders import Damaged
from training.support.locks import real

Options = Mapping[str, Any]  # the settings that were given, by name
OwnNetwork = Callable[[Prior], Architecture]  # builds a user's


class Earlier(NamedTuple):
    """What the folder of a run that goes on holds."""

    job: Options = MappingProxyType({})
    checkpoint: RunManifest | None = None


class Plan(NamedTuple):
    """The fields of a `SelfPlayJob` that follow from its options."""

    settings: SelfPlaySettings
    architecture: Architecture
    initial: StoredModel | None
    initial_name: str | None
    resumed: RunManifest | None


def earlier_run(folder: Path) -> Earlier:
    """Return the run in a folder, if any. A damaged one is refused before anything is written."""
    if not RUN.is_at(folder):
        return Earlier()
    manifest = RUN.read(folder, complete=False, strict=True)
    if not manifest.get("complete"):
        return Earlier(manifest["job"])
    for fault in (fault for fault in RUN.faults(folder) if not fault.is_minor):
        raise Damaged(fault)
    return Earlier(manifest["job"], msgspec.convert(manifest, RunManifest))


def _first_name(folder: Path, resumed: RunManifest, init: Path | None) -> str | None:
    """Return the name of the model that a run began with, which may be gone or have trained on."""
    name = open_model(folder).card["init"]
    if init is None or init.name == name:
        return name
    with suppress(InputError):
        if ModelFiles(open_model(init)).fingerprint == resumed.job["init"]:
            return name or init.name
    raise OtherSettings(
        f"'{folder}' holds a run made with other settings (init); leave `init` out to go on"
    )


def _built_in(
    game: Game, asked: Options, initial: StoredModel | None, hours: float
) -> tuple[SelfPlaySettings, Architecture]:
    """Return the settings and the network of a run with one of our architectures.

    A model to start from fixes the shape, except that a residual network can get more blocks. It
    gets more filters only if they are asked for.
    """
    kind = type(initial.architecture) if initial else usual_kind(Prior, game)
    settings = make_settings(game, kind.is_convolutional, asked, hours)
    block, layers = asked.get("block", initial and initial.facts.block), settings.layers
    if initial and "layers" not in asked and layers[0] != initial.architecture.layers[0]:
        layers = initial.architecture.layers
    architecture = kind.checked(layers, block)
    if initial and not initial.architecture.can_grow_into(architecture):
        if asked.keys() & {"layers", "block"}:
            raise InputError(
                f"`init` '{initial.path}' has `layers` {initial.architecture.layers}, which cannot "
                f"grow into {architecture.layers} of that block; leave `layers` and `block` out"
            )
        architecture = initial.architecture
    return replace(settings, layers=architecture.layers), architecture


def _like(stored: StoredModel) -> Architecture:
    """Return the architecture of a stored model of the user's own. None of their code is run."""
    if InKeras.file not in list(stored.files):
        raise InputError(f"'{stored.path}' is no Keras model, so self-play cannot train it")
    return Own.wrap(keras_model(stored.files[InKeras.file]), stored.task).architecture


def plan(
    game: Game,
    folder: Path,
    options: Options,
    earlier: Earlier,
    init: Path | None,
    own_network: OwnNetwork | None,
) -> Plan:
    """Return how a run begins or goes on. Options that are left out are those that it had.

    The name of a user's function in a stored run is never imported: its last network stands in.
    """
    if init and real(init).is_relative_to(real(folder)):
        raise InputError(f"`init` '{init}' is this run itself; give `output` a new folder")
    resumed = earlier.checkpoint if earlier.job.get("init") else None
    name = _first_name(folder, resumed, init) if resumed else init.name if init else None
    start = folder if resumed else init
    initial = StoredModel(open_model(start), game, Prior) if start else None
    hours = initial.facts.selfplay.core_hours if initial and initial.facts.selfplay else 0.0
    asked = {key: each for key, each in earlier.job.items() if each is not None} | {**options}
    if "network" not in asked and not (initial and initial.facts.own):
        return Plan(*_built_in(game, asked, initial, hours), initial, name, resumed)
    for clash in [*options.keys() & {"layers", "block"}, *["init"] * bool(own_network and init)]:
        raise InputError(f"`{clash}` does not go with a network of your own; leave it out")
    if own_network:
        architecture = own_network(Prior(game, game.selfplay_encoding()))
    elif initial or earlier.checkpoint:
        architecture = _like(initial or StoredModel(open_model(folder), game, Prior))
    else:
        raise InputError(
            f"'{folder}' has no checkpoint yet; give `network` '{asked['network']}' again"
        )
    asked["layers"] = architecture.layers
    settings = make_settings(game, architecture.is_convolutional, asked, hours)
    return Plan(settings, architecture, initial, name, resumed)


def check_feasible(game: Game, planned: Plan, curriculum: Curriculum, threads: int) -> None:
    """Refuse a run that needs more memory than there is, or a runtime that it cannot have."""
    settings, architecture = planned.settings, planned.architecture
    needed = sum(
        threads * scaled.parallel_games * Style.of_run(task.game, scaled).bytes_a_game(task.game)
        + architecture.training_bytes(task.game, scaled.batch_size)
        + scaled.window * row_type(task).itemsize
        for task, scaled, _ in curriculum.boards(game, settings)
    )
    remedy = "lower `sims`, `parallel_games`, `window`, `layers` or `batch_size`"
    check_memory(needed, "this run", remedy)
    known = runtimes.by_name(architecture)
    usable = [name for name, each in known.items() if each.is_compiled or not settings.ray]
    check_choice("runtime", settings.runtime, [runtimes.AUTO, runtimes.FLOAT32, *usable])
