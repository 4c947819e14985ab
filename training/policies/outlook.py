"""What a self-play tower expects of a game's end: who wins, and who owns each cell."""

import threading

import numpy as np

from mcts.contract.game import State
from training.data import encoders
from training.models.architectures import was_taught
from training.models.architectures.towers import Tower
from training.models.runtimes.compiled_tower import stored_graph, tower_network
from training.models.runtimes.in_keras import InKeras
from training.models.stored_model import StoredModel
from training.models.tasks.prior import OUTCOME, OUTCOMES
from training.models.tasks.task import log_softmax, spans

_RESULTS = np.array(list(OUTCOMES.values()))


def has_outlook(model: StoredModel) -> bool:
    """Other networks have no such heads, or never learned them."""
    is_tower = isinstance(model.architecture, Tower)
    return is_tower and was_taught(model.card, "ownership") and model.task.game.has_ownership


class Outlook:
    """For one board, and any number of threads."""

    def __init__(self, model: StoredModel) -> None:
        architecture, self._task = model.architecture, model.task
        played = stored_graph(model.files[InKeras.file], architecture, model.task)
        self._network = tower_network(played._replace(outputs=architecture.all_outputs(model.task)))
        self._columns = spans({head.name: head.size for head in architecture.heads(model.task)})
        self._turns = np.array([turn.cells for turn in model.task.game.symmetries()], np.intp)
        self._lock = threading.Lock()
        self.has_outcome = OUTCOME.name in self._columns

    def __call__(self, state: State, is_thorough: bool = False) -> tuple[float, np.ndarray]:
        """Return the expected result and the cells' ownership, for the player to move.

        A thorough look averages over every symmetry; otherwise the position's key picks one. A
        network with no outcome head answers with its value, which also counts the margin.
        """
        assert self._task.encoding is not None
        turns = self._turns if is_thorough else self._turns[[state.key % len(self._turns)]]
        (planes,) = encoders.planes(state.game, self._task.encoding, encoders.records_of([state]))
        with self._lock:
            outputs = self._network(planes[turns])
        ownership = np.empty(turns.shape)
        np.put_along_axis(ownership, turns, np.tanh(outputs[:, self._columns["ownership"]]), 1)
        if self.has_outcome:
            results = np.exp(log_softmax(outputs[:, self._columns[OUTCOME.name]])) @ _RESULTS
        else:
            results = np.tanh(outputs[:, self._columns["value"]])
        return float(results.mean()), ownership.mean(axis=0)
