"""What a network expects of a game's end: who wins, by how much, and who owns each cell."""

import threading

import numpy as np

from mcts.contract.game import State
from training.data import encoders
from training.models.runtimes import FLOAT32
from training.models.stored_model import StoredModel
from training.models.tasks.prior import OUTCOME
from training.models.tasks.targets import OUTCOMES, valuation_in
from training.models.tasks.task import log_softmax

_RESULTS = np.array(list(OUTCOMES.values()))


def has_outlook(model: StoredModel) -> bool:
    """Return whether a model is convolutional, and has learned who owns each cell at the end."""
    return model.architecture.is_convolutional and model.has_learned("ownership")


class Outlook:
    """Asks a model about the end of the game, on one board and from any number of threads."""

    def __init__(self, model: StoredModel, runtime: str = FLOAT32) -> None:
        self._task, self._network = model.task, model.every_head(runtime)
        self._symmetries = np.array([each.cells for each in model.task.game.symmetries()], np.intp)
        self._lock, self._margin_scale = (
            threading.Lock(),
            valuation_in(model.task.game).margin_scale,
        )
        self.has_outcome = model.has_learned(OUTCOME.name)

    def __call__(self, state: State, is_thorough: bool = False) -> tuple[float, float, np.ndarray]:
        """Return the expected result, the lead and the cells' ownership, for the player to move.

        A thorough look averages over every symmetry; otherwise the position's key picks one. A
        network with no outcome head gives its value, which also counts the margin.
        """
        assert self._task.encoding is not None
        orders = (
            self._symmetries
            if is_thorough
            else self._symmetries[[state.key % len(self._symmetries)]]
        )
        planes = np.zeros(self._task.input_shape, np.uint8)
        encoders.write_planes(state.record, self._task.encoding.layout, planes)
        with self._lock:
            outputs = self._network(planes[orders])
        ownership = np.empty(orders.shape)
        np.put_along_axis(ownership, orders, np.tanh(outputs["ownership"]), 1)
        if self.has_outcome:
            results = np.exp(log_softmax(outputs[OUTCOME.name])) @ _RESULTS
        else:
            results = np.tanh(outputs["value"])
        lead = outputs["score"].mean() * self._margin_scale if "score" in outputs else np.nan
        return float(results.mean()), float(lead), ownership.mean(axis=0)
