"""A model in one file of another library's, with no card."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from mcts.contract.game import Game
from mcts.support.errors import InputError
from training.models.libraries.interface import library_of, name_of
from training.models.libraries.keras_files import keras_model
from training.models.libraries.onnx_files import OnnxModel, Purpose, purpose_of, whole_onnx
from training.models.libraries.skops_files import estimator_from
from training.models.model import Model
from training.models.own_model import OwnModel
from training.models.predicting import Predictor
from training.models.tasks import Task

READERS: dict[str, Callable[[Path], Any]] = {
    ".keras": lambda path: keras_model(path.read_bytes()),
    ".onnx": lambda path: OnnxModel(whole_onnx(path)),
    ".skops": lambda path: estimator_from(path.read_bytes()),
}
_PICKLE_STARTS = tuple(bytes([0x80, protocol]) for protocol in range(2, 6))


def is_pickle(path: Path) -> bool:
    """Whether a file starts as pickles do. It serves only to give the better reason."""
    with suppress(OSError), path.open("rb") as file:
        return file.read(2) in _PICKLE_STARTS
    return False


def _read(path: Path) -> Any:
    if is_pickle(path):
        raise InputError(
            "it is a pickle, which could run code and is never loaded; store the model with "
            "alakgo.save_model"
        )
    if path.suffix.lower() not in READERS:
        raise InputError(
            f"it is not a model; give a model's folder, a KataGo network, or a "
            f"{', '.join(READERS)} file"
        )
    return READERS[path.suffix.lower()](path)


class BareFile(Model):
    """A model's file, for whichever game it is used in and the task whose inputs it takes."""

    def __init__(self, path: Path) -> None:
        self.path, self._predictor = path, Predictor(self._in_game)
        try:
            self._estimator = _read(path)
        except InputError as error:
            raise InputError(f"cannot use '{path}': {error}") from error
        purpose = purpose_of(self._estimator) or Purpose()
        self.card = {"game": purpose.game, "rules": purpose.rules, "task": purpose.task}
        self.card |= {"backend": library_of(self._estimator), "data": [], "metrics": {}}

    def _in_game(self, game: Game, *tasks: type[Task]) -> OwnModel:
        try:
            return OwnModel(self._estimator, game, *tasks)
        except InputError as error:
            raise InputError(f"cannot use '{self.path}': {error}") from error

    def summary(self) -> dict[str, Any]:
        estimator = self._estimator
        shape = getattr(estimator, "input_shape", None)
        takes = str(shape or (None, getattr(estimator, "n_features_in_", None)))
        return super().summary() | {"file": {"title": name_of(estimator), "takes": takes}}

    def __repr__(self) -> str:
        return f"<Model '{self.path}': {name_of(self._estimator)}>"
