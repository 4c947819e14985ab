"""A user's Keras, scikit-learn or ONNX model, in the place of a stored model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from mcts.contract.game import Game
from mcts.support.errors import InputError
from training.models import runtimes
from training.models.architectures import own
from training.models.architectures.own import Copy, Own, OwnFacts
from training.models.libraries import interface as interfaces
from training.models.libraries.fingerprints import fingerprint_of
from training.models.libraries.interface import LibraryNetwork, agree
from training.models.libraries.keras_graph import own_steps
from training.models.libraries.onnx_files import Purpose, purpose_of
from training.models.own_copies import NoCopy, copy_of_sklearn
from training.models.runtimes import AUTO, Network
from training.models.runtimes.compiled_tower import COMPILED, INT16
from training.models.runtimes.dense import Layer, dense_steps
from training.models.runtimes.forest import ForestNetwork, Trees
from training.models.seen_games import SeenGames
from training.models.tasks import Kills, Prior, Task
from training.models.tasks.task import log_softmax
from training.models.tower.keras_reader import UnsupportedLayerError, graph_of_model
from training.models.tower.network import CompiledNetwork

_ROUNDING_ERROR = 0.03  # the most that int16 may move a policy or a value, on average


def _exported_task(purpose: Purpose, game: Game, kinds: Sequence[type[Task]]) -> Task:
    """Return the task that one of our ONNX files is for, or refuse it for this game."""
    if purpose.game != game.name:
        raise InputError(f"it is a model for {purpose.game}; give one for {game.name}")
    kind = next((kind for kind in kinds if kind.name == purpose.task), None)
    if kind is None:
        raise InputError(f"its task is {purpose.task}; give a {kinds[0].title}")
    try:
        return kind.described(game, purpose.encoding)
    except (KeyError, TypeError, AttributeError):
        raise InputError("it does not say which planes it takes; export it again") from None


def _tasks_to_try(estimator: Any, game: Game, kinds: Sequence[type[Task]]) -> list[Task]:
    """Return the tasks of these kinds, or of any if none is given, that a model may be for."""
    has_views = game.has_kills and game.view_shape is not None
    wanted = [kind for kind in kinds or [*[Kills] * has_views, Prior] if kind.is_network]
    if not wanted:
        raise InputError(
            "playout=patterns takes a table; distil your model with 'train playout', or use "
            "playout=prior"
        )
    if purpose := purpose_of(estimator):
        return [_exported_task(purpose, game, wanted)]
    tasks = [kind.for_network(game) for kind in wanted]
    return tasks + [Prior(game, game.selfplay_encoding())] * (wanted[-1] is Prior)


class OwnModel:
    """A user's model, checked against a game and task, and copied into compiled code if it can."""

    def __init__(self, estimator: Any, game: Game, *kinds: type[Task]) -> None:
        """Refuse a model that suits none of `kinds`, saying what was expected."""
        self.estimator, self.name = estimator, interfaces.name_of(estimator)
        task, layout = interfaces.task_and_layout(estimator, _tasks_to_try(estimator, game, kinds))
        self.task, probe = task, interfaces.probe_of(task)
        self.interface = interfaces.interface_of(estimator, layout, task, probe)
        outputs = LibraryNetwork(estimator, self.interface, task)(probe)
        self.fingerprint = fingerprint_of(estimator, self.interface)
        self.copy: list[Layer] | Trees | None = None  # of a scikit-learn model, to be stored
        facts = OwnFacts(self.name, self.interface, None, "", own.has_convolutions(estimator))
        try:
            facts = replace(facts, compiled=self._copied(probe, outputs))
        except (NoCopy, UnsupportedLayerError) as error:
            obstacle = str(error) if isinstance(error, NoCopy) else own.obstacle_of(error)
            self.copy, facts = None, replace(facts, obstacle=obstacle)
        if facts.compiled == "tower" and isinstance(task, Prior):
            facts = replace(facts, rounds_well=self._rounds_well(probe, outputs))
        self.architecture = Own(
            own.widths_of(estimator), facts, own.takes_any_board(estimator, task)
        )

    @property
    def seen(self) -> SeenGames:
        """The games that it was trained on, which only one of our ONNX exports knows."""
        purpose = purpose_of(self.estimator)
        return SeenGames.exported(purpose.seen) if purpose and purpose.seen else SeenGames()

    def _copied(self, probe: np.ndarray, outputs: np.ndarray) -> Copy:
        """Copy the model for compiled code, check that the copy agrees, and return its kind."""
        model, task = self.estimator, self.task
        if self.interface.library == "onnx":
            raise NoCopy("ONNX Runtime runs it")
        if self.interface.library == "keras":
            self._steps = own_steps(graph_of_model(model), self.interface, task)
        else:
            self.copy = copy_of_sklearn(model, probe, task.heads[0].size, task.output_size)
            self._steps = [] if isinstance(self.copy, Trees) else dense_steps(self.copy)
        if not agree(task, self.interface, self._compiled()(probe), outputs):
            raise NoCopy("a compiled copy of it gives other predictions")
        if isinstance(self.copy, Trees):
            return "forest"
        return "tower" if own.has_convolutions(model) else "dense"

    def _rounds_well(self, probe: np.ndarray, outputs: np.ndarray) -> bool:
        both = outputs, self._compiled(INT16.name)(probe)
        policies = [np.exp(log_softmax(each[:, :-1])) for each in both]
        values = [np.tanh(each[:, -1]) for each in both]
        moved = np.abs(np.subtract(*policies)).sum(axis=1) / 2, np.abs(np.subtract(*values))
        return all(each.mean() <= _ROUNDING_ERROR for each in moved)

    def _compiled(self, runtime: str = COMPILED.name) -> Network:
        if isinstance(self.copy, Trees):
            return ForestNetwork(self.copy, self.task)
        return CompiledNetwork(self._steps, (INT16 if runtime == INT16.name else COMPILED).bits)

    def network(self, runtime: str = AUTO) -> Network:
        """Return a network for one thread. A runtime that it lacks means an exact one."""
        if not self.architecture.facts.compiled or runtime == self.interface.library:
            return LibraryNetwork(self.estimator, self.interface, self.task)
        if runtime == AUTO:
            runtime = runtimes.candidates(runtimes.by_name(self.architecture), AUTO)[0].name
        return self._compiled(runtime)
