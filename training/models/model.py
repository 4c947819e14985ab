"""A trained model on disk: a card, and a file for each runtime."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import msgspec
import numpy as np

from mcts.contract.game import Game, GameMaker, State
from mcts.support.errors import InputError
from mcts.support.files import write_bytes
from training.models.architectures import Architecture
from training.models.card import Card, ModelFacts, Origin, UnfinishedCard
from training.models.own_model import OwnModel
from training.models.predicting import Predictor
from training.models.runtimes import RUNTIMES
from training.models.seen_games import KEYS_FILE, SeenGames
from training.models.stored_model import StoredModel
from training.models.tasks import Task
from training.support import swapping
from training.support.folders import Fault, Format, Manifest, lost
from training.support.manifests import digest_of, file_digest

if TYPE_CHECKING:
    import pandas as pd

_OLDER_FILES = "model.tflite", "model-int8.tflite"  # which a stored model may still have


class _Model(Format):
    name, manifest_name, finished, unfinished = "model", "card.json", Card, UnfinishedCard
    marks = (*(each.file for each in RUNTIMES if not each.is_for_own_models), *_OLDER_FILES)
    other_names = (*(each.file for each in RUNTIMES if each.is_for_own_models), KEYS_FILE)

    def reserves(self, inner: Path) -> bool:
        """Return whether a name is a model's own. Its export may lie beside it."""
        return inner.suffix.lower() != ".onnx" and super().reserves(inner)

    def files(self, folder: Path, manifest: Manifest) -> list[Path]:
        """An unfinished card of the first release names no files."""
        if manifest.get("complete"):
            return [folder / name for name in (*manifest["files"], *manifest.get("adding", ()))]
        is_older = self.parse(folder)[1] is None
        return [folder / name for name in manifest.get("adding", self.marks if is_older else ())]

    def check(self, folder: Path, manifest: Manifest) -> Iterator[Fault]:
        for name, digest in manifest["files"].items():
            if file_digest(folder / name) != digest:
                yield lost(folder / name)


MODEL = _Model()


class Trained(NamedTuple):
    """A model that is ready to be stored."""

    task: Task
    architecture: Architecture
    files: Mapping[str, bytes]
    seen: SeenGames
    origin: Origin
    metrics: Manifest


def save(folder: Path, job: Manifest, model: Trained) -> None:
    """Store a model in a folder that is claimed for it, and that holds no finished one."""
    task, files = model.task, {**model.files, **model.seen.files}
    card = {"task": task.name, "game": task.game.name, "rules": task.game.rules}
    card |= model.architecture.description | msgspec.to_builtins(model.origin)
    card |= {"encoding": task.named_description, "metrics": model.metrics}
    card["unkeyed_data"] = msgspec.to_builtins(model.seen.unkeyed)
    swapping.delete(folder, list(MODEL.owned(folder))[:-1])
    swapping.set_aside(folder, (folder / name for name in files))
    MODEL.write(folder, job, complete=False, adding=list(files))
    for name, content in files.items():
        write_bytes(folder / name, content)
    digests = {name: digest_of(content) for name, content in files.items()}
    MODEL.write(folder, job, complete=True, **card, files=digests)


class Model:
    """A kill classifier, a prior or a playout table. Its `card` says how it was made."""

    _make_game: GameMaker | None = None

    def __init__(self, path: Path, make_game: GameMaker | None = None) -> None:
        """Only with `make_game` can it predict for arrays, which do not bring their game along."""
        self.path, self._make_game = path, make_game
        self.card = MODEL.read(path)
        self._predictor = Predictor(self._in_game)

    def _in_game(self, game: Game, *tasks: type[Task]) -> StoredModel | OwnModel:
        """Return it ready to run, unless it is for another game, or for none of `tasks`."""
        return StoredModel(self, game, *tasks)

    @overload
    def predict(self, position: np.ndarray) -> dict[str, np.ndarray]: ...

    @overload
    def predict(self, position: State) -> pd.DataFrame: ...

    def predict(self, position: State | np.ndarray) -> pd.DataFrame | dict[str, np.ndarray]:
        """Return what the model says of a position's legal moves, or of an array of inputs.

        For a position, a kill classifier's columns are the probabilities of 0 to 5 kills. A prior's
        one column is `policy`, and `attrs["value"]` is its value for the player to move. If it has
        learned them, `attrs` also has the chances of a "win", a "loss" and a "draw".

        For inputs from `batches` or `to_numpy` it gives a dict with an array for each head that
        it has learned, in the terms of that head's targets. Illegal moves have no share of a policy
        if the planes show them, as Go's do.
        """
        if not hasattr(position, "__array__"):
            return self._predictor.of_position(position)
        inputs, card = np.asarray(position), self.card
        if not (self._make_game and card["game"]):
            raise InputError(
                f"'{self.path}' does not say which game it is for; give it to save_model"
            )
        size = (
            {"size": inputs.shape[1]}
            if card.get("any_size") and inputs.ndim == 4 and "size" in card["rules"]
            else {}
        )
        return self._predictor.of_inputs(
            self._make_game(card["game"], **card["rules"] | size), inputs
        )

    @property
    def metrics(self) -> dict[str, Any]:
        """Its scores on the held-out games; after self-play, the last row of the run's log."""
        return self.card["metrics"]

    def summary(self) -> dict[str, Any]:
        hidden = {*Card.__struct_fields__} - {*ModelFacts.__struct_fields__}
        hidden |= {"job", "complete", "format", "fingerprint"}
        facts = {key: value for key, value in self.card.items() if key not in hidden}
        return {"kind": "model", "path": str(self.path), **facts, **self.metrics}

    def __repr__(self) -> str:
        return f"<Model '{self.path}': {self.card['game']} {self.card['task']}>"
