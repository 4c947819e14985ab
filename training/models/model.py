"""A trained model on disk: the Keras file, the export that is used for play, and a card."""

import hashlib
import io
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from mcts.contract.encoding import Encoding
from mcts.contract.features import Features
from mcts.contract.game import Game
from mcts.support.errors import InputError
from mcts.support.files import write_bytes
from training.data.encoders import KILL_CLASSES
from training.models import dense, runtimes
from training.models.lite import LiteNetwork
from training.models.runtimes import AUTO, FLOAT32, INT8
from training.support.folders import Format

KERAS_FILE, DENSE_FILE, TABLE_FILE = "model.keras", "weights.npz", "table.npz"
LITE_FILE, INT8_FILE = "model.tflite", "model-int8.tflite"
MODEL = Format(
    "model",
    "card.json",
    version=1,
    keys=("task", "game", "rules", "backend", "architecture", "encoding", "metrics", "files"),
    owned=(KERAS_FILE, DENSE_FILE, TABLE_FILE, LITE_FILE, INT8_FILE),
)
TASK_NAMES = {"kills": "kill classifier", "prior": "policy prior", "playout": "playout table"}


class Network(Protocol):
    """Maps uint8 inputs (rows, cells, channels) to float32 logits (rows, outputs).

    A kill classifier has six outputs, or six for each cell. A prior has one for each move of the
    game, and then the value before its tanh.
    """

    input_size: int
    output_size: int

    def __call__(self, inputs: np.ndarray) -> np.ndarray: ...


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def network_from(files: Mapping[str, bytes], game: Game) -> Network:
    if LITE_FILE in files:
        return LiteNetwork(files[LITE_FILE], game)
    return dense.DenseNetwork(dense.from_bytes(files[DENSE_FILE]))


def save(folder: Path, job: Mapping[str, Any], files: Mapping[str, bytes], **card: Any) -> None:
    MODEL.reset(folder, job)
    for name, content in files.items():
        write_bytes(folder / name, content)
    digests = {name: _digest(content) for name, content in files.items()}
    MODEL.write(folder, job, complete=True, **card, files=digests)


class Model:
    """A kill classifier, a prior or a playout table. Its `card` says how it was made."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.card = MODEL.read(path)
        self._runtimes: dict[int, str] = {}  # by cells; a copy on a worker keeps our choice

    @property
    def metrics(self) -> dict[str, Any]:
        """On the games that were held out of its training; after self-play, the run's last log."""
        return self.card["metrics"]

    @property
    def _task(self) -> str:
        return self.card["task"]

    @property
    def _fingerprint(self) -> str:
        return " ".join(self.card["files"].values())

    def _read(self, name: str) -> bytes:
        path = self.path / name
        content = path.read_bytes() if path.is_file() else b""
        if _digest(content) != self.card["files"].get(name):
            raise InputError(
                f"'{path}' is missing or damaged; restore it, or train the model again"
            )
        return content

    def _verify(self) -> None:
        for name in self.card["files"]:
            self._read(name)

    def _check(self, game: Game, task: str) -> None:
        """Refuse a model that was made for another job, game or board."""
        card = self.card
        if card["task"] != task:
            kind = TASK_NAMES.get(card["task"], card["task"])
            raise InputError(f"'{self.path}' is a {kind}; give a {TASK_NAMES[task]} (train {task})")
        if card["game"] != game.name:
            raise InputError(
                f"'{self.path}' is a model for {card['game']}; give one for {game.name}"
            )
        if rule := self._misfit_rule(game):
            raise InputError(
                f"'{self.path}' is a model for {rule} {card['rules'].get(rule)}, not "
                f"{game.rules[rule]}; train one for that {rule}"
            )

    def _misfit_rule(self, game: Game) -> str | None:
        rules = () if self.card.get("any_size") else game.model_rules
        return next(
            (rule for rule in rules if self.card["rules"].get(rule) != game.rules[rule]), None
        )

    def _encoding(self, game: Game) -> Encoding | None:
        """Its planes; None if it looks at one move's view instead."""
        options = self.card["encoding"].get("planes")
        try:
            return None if options is None else game.encoding(**options)
        except InputError as error:
            raise InputError(f"'{self.path}' has an encoding that is not known: {error}") from None

    def _runtime(self, game: Game) -> str:
        """The faster form on this machine. A model has an int8 one only if that agrees."""
        if INT8_FILE not in self.card["files"]:
            return FLOAT32

        def choose() -> str:
            forms = {name: self._network(game, "prior", name) for name in (FLOAT32, INT8)}
            shape = input_shape(game, self._encoding(game))
            return runtimes.fastest(forms, np.zeros((1, *shape), np.uint8))

        if (cells := game.cell_count) not in self._runtimes:
            name = f"{self.card['files'][INT8_FILE]}-{cells}"
            self._runtimes[cells] = runtimes.remembered(name, choose)
        return self._runtimes[cells]

    def _weights(self, game: Game) -> np.ndarray:
        """A playout table's, by feature."""
        self._check(game, "playout")
        features = features_of(game)
        weights = np.load(io.BytesIO(self._read(TABLE_FILE)), allow_pickle=False)["weights"]
        if self.card["encoding"]["features"] != features.name or len(weights) != features.count:
            raise InputError(f"'{self.path}' has features that are not known; train it again")
        return weights

    def _network(self, game: Game, task: str, runtime: str = AUTO) -> Network:
        """A new network, for one thread."""
        self._check(game, task)
        if (self._runtime(game) if runtime == AUTO else runtime) == FLOAT32:
            name = LITE_FILE if LITE_FILE in self.card["files"] else DENSE_FILE
            network = network_from({name: self._read(name)}, game)
        elif INT8_FILE in self.card["files"]:
            network = LiteNetwork(self._read(INT8_FILE), game)
        else:
            raise InputError(f"'{self.path}' has no int8 form that agrees with it; use float32")
        encoding = self._encoding(game)
        inputs = math.prod(input_shape(game, encoding))
        outputs = output_size(game, task, encoding is not None)
        if (network.input_size, network.output_size) != (inputs, outputs):
            raise InputError(
                f"'{self.path}' has {network.input_size} inputs and {network.output_size} outputs, "
                f"but its encoding calls for {inputs} and {outputs}; train the model again"
            )
        return network

    def summary(self) -> dict[str, Any]:
        hidden = ("job", "files", "complete", "format", "metrics")
        facts = {key: value for key, value in self.card.items() if key not in hidden}
        return {"kind": "model", "path": str(self.path), **facts, **self.metrics}

    def __repr__(self) -> str:
        return f"<Model '{self.path}': {self.card['game']} {self.card['task']}>"


def features_of(game: Game) -> Features:
    if (features := game.features()) is None:
        raise InputError(f"{game.name} has no patterns, so no playout table; use a prior")
    return features


def output_size(game: Game, task: str, sees_planes: bool) -> int:
    if task == "prior":
        return game.move_count + 1
    return KILL_CLASSES * (game.cell_count if sees_planes else 1)


def input_shape(game: Game, encoding: Encoding | None) -> tuple[int, int]:
    """(cells, channels) of the planes or, with no encoding, of a move's view."""
    if encoding is not None:
        return game.cell_count, encoding.channels
    if game.view_shape is None:
        raise InputError(f"{game.name} has no view from a move, which this classifier needs")
    return game.view_shape
