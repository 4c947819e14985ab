"""A stored model, checked against a game and ready to be run in it."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

import msgspec
import numpy as np

from mcts.contract.game import Game
from mcts.support.errors import InputError, check_choice
from training.models import runtimes
from training.models.architectures import Built, Own, architecture_of
from training.models.card import Card
from training.models.libraries.keras_files import keras_model
from training.models.model_files import Carded, ModelFiles
from training.models.runtimes import AUTO, FLOAT32, Network
from training.models.runtimes.in_libraries import InKeras
from training.models.seen_games import SeenGames
from training.models.tasks import TASKS, Task
from training.models.tasks.task import spans
from training.models.tower.keras_reader import UnsupportedLayerError, graph_of_file

EveryHead = Callable[[np.ndarray], dict[str, np.ndarray]]  # from a batch of planes, to logits


def misfit(model: Carded, game: Game) -> str | None:
    """Return why a model is not for this game or board, if it is not."""
    card = model.card
    if card["game"] != game.name:
        return f"is a model for {card['game']}; give one for {game.name}"
    if architecture_of(card).fits_any_board:
        return None
    rules, usual = card["rules"], "the usual"  # which a game may leave unsaid
    cells = game.cell_count if card["encoding"].get("planes") is not None else None
    cells = cells or (game.view_shape or [None])[0]
    sees_other = "size" in rules and card["encoding"]["shape"][0] != cells
    for rule in (*game.model_rules, *["size"] * sees_other):
        if (own := rules.get(rule, usual)) != (wanted := game.rules.get(rule, usual)):
            shown = f"{usual} {rule}" if own == usual else f"{rule} {own}"
            return f"is a model for {shown}, not {wanted}; train one for that {rule}"
    return None


def _without_false_copy(own: Own, files: Mapping[str, bytes], task: Task) -> Own:
    """An older card may call a Keras model dense, though its copy ignores some of its settings."""
    if (own.interface.library, own.facts.compiled) != ("keras", "dense"):
        return own
    with suppress(UnsupportedLayerError):
        own.steps(graph_of_file(files[InKeras.file]), task)
        return own
    return replace(own, facts=replace(own.facts, compiled=None, obstacle="its copy is not exact"))


def by_head(
    network: Network, columns: Mapping[str, slice], planes: np.ndarray
) -> dict[str, np.ndarray]:
    outputs = network(planes)
    return {name: outputs[:, span] for name, span in columns.items()}


class StoredModel:
    def __init__(self, model: Carded, game: Game, *tasks: type[Task]) -> None:
        """Refuse a model for another game or board, or for none of `tasks` if any are given."""
        self.path, self.card = path, card = model.path, model.card
        self.facts = msgspec.convert(card, Card)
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
        if isinstance(self.architecture, Own) and self.facts.copy_is_unproven:
            self.architecture = _without_false_copy(self.architecture, files, self.task)
        self.runtimes = runtimes.by_name(self.architecture, list(files))

    @property
    def seen(self) -> SeenGames:
        return SeenGames.of(self)

    def _load(self, runtime: runtimes.Runtime) -> Network:
        content = self.files[runtime.file]
        try:
            return runtime.load(content, self.architecture, self.task)
        except UnsupportedLayerError:
            raise
        except InputError as error:
            raise InputError(f"cannot use '{self.path / runtime.file}': {error}") from error

    def network(self, runtime: str = AUTO) -> Network:
        """Return a new network for one thread, in the fastest runtime that a request may mean."""
        if not (wanted := runtimes.candidates(self.runtimes, runtime)):
            raise InputError(
                f"'{self.path}' has no {runtime} form that agrees with it; use float32"
            )
        network = runtimes.first_to_load(wanted, self._load)
        inputs, outputs = math.prod(self.task.input_shape), self.task.output_size
        if (network.input_size, network.output_size) != (inputs, outputs):
            raise InputError(
                f"'{self.path}' has {network.input_size} inputs and {network.output_size} outputs, "
                f"but its encoding calls for {inputs} and {outputs}; train the model again"
            )
        return network

    def has_learned(self, head: str) -> bool:
        is_taught = head in self.facts.taught or any(head == each.name for each in self.task.heads)
        return is_taught and head in (
            each.name for each in self.architecture.taught_heads(self.task)
        )

    def every_head(self, asked: str = FLOAT32) -> EveryHead:
        """Return, for one thread, a function from a batch of planes to each learned head's logits.

        It runs in the first runtime that has all the heads and knows all the layers, of those that
        are `asked` for and then of the exact ones.
        """
        columns = spans({head.name: head.size for head in self.architecture.heads(self.task)})
        columns = {name: span for name, span in columns.items() if self.has_learned(name)}
        wanted, exact = (
            runtimes.candidates(self.runtimes, each, True) for each in (asked, FLOAT32)
        )
        for runtime in wanted + exact:
            with suppress(UnsupportedLayerError):
                if network := runtime.load_every_head(
                    self.files[runtime.file], self.architecture, self.task
                ):
                    return partial(by_head, network, columns)
        raise InputError(f"'{self.path}' gives only the heads that play; name another model")

    def copy_weights_to(self, network: Built) -> None:
        """`network` is of the same architecture."""
        network.model.set_weights(keras_model(self.files[InKeras.file]).get_weights())
