"""A stored model, checked against a game and ready to be run in it."""

import hashlib
import math
from collections.abc import Mapping
from functools import partial

import numpy as np

from mcts.contract.game import Game, State
from mcts.support.errors import InputError, check_choice
from training.data import encoders
from training.models import runtimes
from training.models.architectures import Built, architecture_of
from training.models.model import Model, ModelFiles
from training.models.runtimes import AUTO, Network
from training.models.runtimes.in_keras import InKeras, keras_model
from training.models.tasks import TASKS, Task
from training.models.tasks.task import spans


def misfit(model: Model, game: Game) -> str | None:
    """Return why a model is not for this game or board, if it is not."""
    card = model.card
    if card["game"] != game.name:
        return f"is a model for {card['game']}; give one for {game.name}"
    for rule in () if architecture_of(card).fits_any_board else game.model_rules:
        if (own := card["rules"].get(rule)) != game.rules[rule]:
            return f"is a model for {rule} {own}, not {game.rules[rule]}; train one for that {rule}"
    return None


class StoredModel:
    def __init__(self, model: Model, game: Game, *tasks: type[Task]) -> None:
        """Refuse a model for another game or board, or for none of `tasks` if any are given."""
        self.path, self.card = path, card = model.path, model.card
        kind = TASKS[check_choice(f"task in '{path}'", card["task"], TASKS)]
        if tasks and kind not in tasks:
            wanted = f"{tasks[0].title} (train {tasks[0].name})"
            raise InputError(f"'{path}' is a {kind.title}; give a {wanted}")
        if reason := misfit(model, game):
            raise InputError(f"'{path}' {reason}")
        try:
            self.task = kind.described(game, card["encoding"])
        except InputError as error:
            raise InputError(f"'{path}' has an encoding that is not known: {error}") from None
        ours = self.task.named_description
        for key in card["encoding"].keys() & {"names", "features"}:
            if card["encoding"][key] != ours.get(key):
                raise InputError(f"'{path}' has inputs that are not known; train it again")
        files = ModelFiles(model)
        self.files: Mapping[str, bytes] = files
        self.architecture, self.fingerprint = architecture_of(card), files.fingerprint
        self.runtimes = runtimes.by_name(self.architecture, list(files))
        self._choices: dict[str, str] = {}  # a copy that is sent to a worker keeps them

    def _choose(self, asked: str) -> str:
        """Return the name of the fastest runtime on this machine that a request may mean."""
        names = runtimes.candidates(self.runtimes, asked)
        if not names:
            raise InputError(f"'{self.path}' has no {asked} form that agrees with it; use float32")
        if len(names) == 1:
            return names[0]
        inputs = np.zeros((1, *self.task.input_shape), np.uint8)
        key = hashlib.sha256(repr((self.architecture, inputs.shape, names)).encode()).hexdigest()

        def timed() -> str:
            networks = runtimes.loaded({name: partial(self.network, name) for name in names})
            return runtimes.fastest(networks, inputs) if networks else InKeras.name

        return runtimes.remembered(key[:16], [*names, InKeras.name], timed)

    def network(self, runtime: str = AUTO, rows: int = 1) -> Network:
        """Return a new network for one thread, which will be given `rows` inputs at once."""
        if runtime not in self._choices:
            self._choices[runtime] = self._choose(runtime)
        chosen = self.runtimes[self._choices[runtime]]
        network = chosen.load(self.files[chosen.file], self.architecture, self.task, rows)
        inputs, outputs = math.prod(self.task.input_shape), self.task.output_size
        if (network.input_size, network.output_size) != (inputs, outputs):
            raise InputError(
                f"'{self.path}' has {network.input_size} inputs and {network.output_size} outputs, "
                f"but its encoding calls for {inputs} and {outputs}; train the model again"
            )
        return network

    def head(self, name: str, state: State) -> np.ndarray:
        """Return one head's outputs for a position, by Keras, so that any head will do."""
        task, model = self.task, keras_model(self.files[InKeras.file])
        assert task.encoding is not None
        planes = encoders.planes(task.game, task.encoding, encoders.records_of([state]))
        (outputs,) = self.architecture.flattened(model, task).predict_on_batch(planes.astype("f4"))
        return outputs[
            spans({head.name: head.size for head in self.architecture.heads(task)})[name]
        ]

    def copy_weights_to(self, network: Built) -> None:
        """`network` is of the same architecture."""
        network.model.set_weights(keras_model(self.files[InKeras.file]).get_weights())
