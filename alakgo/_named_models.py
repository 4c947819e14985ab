"""From whatever names a model to the model: a folder, a run, a bare file or a shipped name."""

import difflib
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from alakgo._games import stored_game
from alakgo._shipped import shipped_folder
from alakgo._user_code import imported, is_address
from mcts.contract.game import Game
from mcts.support.errors import InputError, unknown_name
from training.models.bare_file import READERS, BareFile, is_pickle
from training.models.katago.file import is_katago_file
from training.models.katago.model import KataGoFile
from training.models.libraries.interface import is_estimator
from training.models.model import MODEL, Model
from training.models.own_model import OwnModel
from training.models.stored_model import StoredModel
from training.models.tasks import Task
from training.selfplay.run import open_model
from training.support.manifests import file_digest

_NEARLY = 0.8  # of difflib's ratio


def _shipped_names() -> list[str]:
    return sorted(card.parent.name for card in shipped_folder("models").glob("*/card.json"))


def model_path(path: Path) -> Path:
    """Return a shipped model's folder for its name, unless something else is at that path."""
    is_shipped = not os.path.lexists(path) and str(path) in _shipped_names()
    return shipped_folder("models") / path if is_shipped else path


def is_model_file(path: Path) -> bool:
    """Return whether a file is meant as a model. A pickle is, and is then refused as one."""
    is_file = os.path.isfile(path)  # noqa: PTH113
    return is_file and (path.suffix.lower() in READERS or is_pickle(path) or is_katago_file(path))


def _is_in_its_model(path: Path) -> bool:
    card = MODEL.proof(path.parent) if MODEL.is_at(path.parent) else None
    return bool(card and card.get("files", {}).get(path.name) == file_digest(path))


def named_model(path: Path) -> Model:
    """Open a model. A file of a stored model stands for all of it, whose card says more."""
    path = model_path(path)
    if os.path.isfile(path):  # noqa: PTH113 (a name that is too long is no error here)
        if _is_in_its_model(path):
            return Model(path.parent, stored_game)
        is_katago = is_katago_file(path) and not is_pickle(path)
        return KataGoFile(path, stored_game) if is_katago else BareFile(path)
    if not os.path.lexists(path):
        if difflib.get_close_matches(str(path), _shipped_names(), 1, _NEARLY):
            raise unknown_name("model", path, [*_shipped_names(), "a folder or a file"])
        if path.suffix.lower() in READERS or is_katago_file(path):
            raise InputError(f"'{path}' does not exist; check the path")
    return open_model(path, stored_game)


def in_game(source: Any, game: Game, *tasks: type[Task]) -> StoredModel | OwnModel:
    """Return an estimator, a `Model`, or what a path or `module:name` names, as one of `tasks`."""
    if is_address(source):
        name, source = source, imported(source, "the model", "give module:name, or a path")
        if not is_estimator(source):
            raise InputError(f"'{name}' is no model; name a Keras model or a fitted classifier")
    if is_estimator(source):
        return OwnModel(source, game, *tasks)
    if not isinstance(source, Model):
        source = named_model(Path(os.path.expanduser(source)))  # noqa: PTH111 (never raises)
    return source._in_game(game, *tasks)


def on_boards(
    source: Any, games: Sequence[Game], *tasks: type[Task]
) -> list[StoredModel | OwnModel]:
    """Return a model ready to run on each of the boards that it fits. It must fit one."""
    source, found = named_model(source) if isinstance(source, Path) else source, []
    for game in games:
        with suppress(InputError):
            found.append(in_game(source, game, *tasks))
    return found or [in_game(source, games[0], *tasks)]
