"""`selfplay --network`: a user's own architecture."""

from typing import Any

from alakgo._players.functions import Function, told
from mcts.support.errors import InputError
from training.models.architectures import Architecture, Own
from training.models.libraries.keras_files import keras_model
from training.models.runtimes.in_keras import InKeras
from training.models.stored_model import StoredModel
from training.models.tasks import Prior
from training.support.frameworks import load_keras

_WANTED = "from an input's shape and the number of moves to a Keras model"


def builder_of(given: Any) -> Function:
    load_keras()  # quietly, before their module does
    if isinstance(given, str):
        return Function.imported(given, "--network", _WANTED)
    if not callable(given) or hasattr(given, "layers"):
        raise InputError(f"network is a {type(given).__name__}; give a function {_WANTED}")
    return Function.of(given)


def built_by(builder: Function, task: Prior) -> Architecture:
    call: Any = builder.call
    shape, moves = task.spatial_shape, task.game.move_count
    try:
        model = call(shape, moves)
    except (Exception, SystemExit) as error:  # a user's function can raise anything
        raise InputError(
            f"--network '{builder.name}', called with ({shape}, {moves}), failed with "
            f"{told(error)}; mend that"
        ) from error
    return Own.wrap(model, task).architecture


def like(stored: StoredModel) -> Architecture:
    """Return the architecture of a stored model of the user's own. None of their code is run."""
    if InKeras.file not in list(stored.files):
        raise InputError(f"'{stored.path}' is no Keras model, so self-play cannot train it")
    return Own.wrap(keras_model(stored.files[InKeras.file]), stored.task).architecture
