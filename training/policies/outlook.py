"""What a network expects of a game's end: who wins, and who owns each cell."""

import threading

import numpy as np

from mcts.contract.game import State
from training.data import encoders
from training.models.stored_model import StoredModel
from training.models.tasks.prior import OUTCOME, OUTCOMES
from training.models.tasks.task import log_softmax

_RESULTS = np.array(list(OUTCOMES.values()))


def has_outlook(model: StoredModel) -> bool:
    """Return whether a model is convolutional, and has learned who owns each cell at the end."""
    return model.architecture.is_convolutional and model.has_learned("ownership")


class Outlook:
    """For one board, and any number of threads."""

    def __init__(self, model: StoredModel) -> None:
        self._task, self._network = model.task, model.every_head()
        self._turns = np.array([turn.cells for turn in model.task.game.symmetries()], np.intp)
        self._lock = threading.Lock()
        self.has_outcome = model.has_learned(OUTCOME.name)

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
        np.put_along_axis(ownership, turns, np.tanh(outputs["ownership"]), 1)
        if self.has_outcome:
            results = np.exp(log_softmax(outputs[OUTCOME.name])) @ _RESULTS
        else:
            results = np.tanh(outputs["value"])
        return float(results.mean()), ownership.mean(axis=0)
