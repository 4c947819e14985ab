"""A KataGo network in the place of a stored model."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from mcts.contract.game import Game, GameMaker
from mcts.support.errors import InputError
from training.models import runtimes
from training.models.architectures import Architecture
from training.models.card import Origin
from training.models.katago.file import read_weights
from training.models.katago.network import heads_of
from training.models.model import Model
from training.models.predicting import Predictor
from training.models.runtimes import AUTO, FLOAT32, Network
from training.models.runtimes.compiled_tower import TOWER_RUNTIMES
from training.models.runtimes.in_libraries import InKeras, KerasNetwork
from training.models.seen_games import SeenGames
from training.models.stored_model import EveryHead, StoredModel, by_head
from training.models.tasks import Head, Prior, Task
from training.models.tasks.task import spans
from training.models.tower.network import CompiledNetwork
from training.models.tower.steps import steps_of
from training.support.manifests import file_digest

_GAME, _USUAL_RULES, _BACKEND = "go", {"size": 19}, "katago"


@dataclass(frozen=True)
class _Trunk(Architecture):
    name, is_convolutional, fits_any_board = _BACKEND, True, True

    def heads(self, task: Task) -> list[Head]:
        return task.taught_heads


class KataGoFile(Model):
    """The file of a KataGo network, which plays Go on any board."""

    def __init__(self, path: Path, make_game: GameMaker | None = None) -> None:
        self.path, self._make_game, self._predictor = path, make_game, Predictor(self._in_game)
        try:
            self._weights = read_weights(path)
        except InputError as error:
            raise InputError(f"cannot use '{path}': {error}") from error
        self.card = {"game": _GAME, "rules": dict(_USUAL_RULES), "task": Prior.name}
        self.card |= {"backend": _BACKEND, "any_size": True, "data": [], "metrics": {}}
        self.card["fingerprint"] = file_digest(path)

    def _in_game(self, game: Game, *tasks: type[Task]) -> "KataGoModel":
        return KataGoModel(self, game, *tasks)

    def summary(self) -> dict[str, Any]:
        weights = self._weights
        title = f"{weights.name}, version {weights.version}: {len(weights.blocks)} blocks of "
        title += f"{weights.stem.shape[-1]} filters, {weights.parameters:,} weights"
        takes = "any board, with its rules, komi and handicap"
        return super().summary() | {"file": {"title": title, "takes": takes}}


class KataGoModel(StoredModel):
    """A KataGo network, ready to run on one board. It has no folder, and so no other files."""

    task: Prior
    facts: Origin  # type: ignore[assignment]  # the rest of a card is for going on with training

    def __init__(self, file: KataGoFile, game: Game, *tasks: type[Task]) -> None:
        self.path, self.card, self._weights = file.path, file.card, file._weights
        if game.name != _GAME:
            raise InputError(f"'{self.path}' is a model for {_GAME}; give one for {game.name}")
        if tasks and Prior not in tasks:
            raise InputError(f"'{self.path}' is a {Prior.title}; give a {tasks[0].title}")
        if game.rules["scoring"] == "captures":
            raise InputError(
                f"'{self.path}' cannot play for captures; use `scoring` area or territory"
            )
        self.task, self.files = Prior(game, game.encoding(katago=True)), {}
        self.architecture = _Trunk((self._weights.stem.shape[-1],) * len(self._weights.blocks))
        self.fingerprint = self.card["fingerprint"]
        taught = [head.name for head in self.task.taught_heads]
        self.facts = Origin(command="", backend=_BACKEND, data=[], taught=taught)
        self.runtimes = {each.name: each for each in (*TOWER_RUNTIMES, InKeras())}
        self._in_keras: dict[int, KerasNetwork] = {}  # by outputs; threads share one compilation

    @property
    def seen(self) -> SeenGames:
        return SeenGames()

    def _network(self, asked: str, heads: list[Head], is_shown: bool = False) -> Network:
        if not (wanted := runtimes.candidates(self.runtimes, asked, is_shown)):
            raise InputError(f"'{self.path}' has no {asked} form; use float32")
        parts = heads_of(self._weights, self.task)
        steps = steps_of([part for head in heads for part in parts[head.name]])
        if wanted[0].is_compiled:
            return CompiledNetwork(steps, wanted[0].bits)
        from training.models.tower.in_keras import model_of

        outputs, flat = steps[-1].size, model_of(steps, self.task.input_shape)
        return self._in_keras.setdefault(outputs, KerasNetwork(flat, self.task, outputs))

    def network(self, runtime: str = AUTO) -> Network:
        return self._network(runtime, self.task.heads)

    def every_head(self, asked: str = FLOAT32) -> EveryHead:
        heads = self.task.taught_heads
        columns = spans({head.name: head.size for head in heads})
        return partial(by_head, self._network(asked, heads, True), columns)
