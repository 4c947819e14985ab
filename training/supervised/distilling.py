"""A network as the teacher of a playout table."""

import numpy as np

from training.data import encoders
from training.models.own_model import OwnModel
from training.models.stored_model import StoredModel
from training.models.tasks import Kills
from training.models.tasks.task import log_softmax
from training.policies.shortlists import shortlists


class KillTeacher:
    """Teaches G2G's draw from its shortlist."""

    def __init__(self, model: StoredModel | OwnModel, defends: bool = False) -> None:
        self._task, self._network, self._defends = model.task, model.network(), defends
        self.player = "g2g:draw=on" + ",defend=on" * defends  # that plays its own games

    def __call__(self, states: np.ndarray, is_candidate: np.ndarray) -> np.ndarray:
        shares = np.zeros(is_candidate.shape)
        found = shortlists(self._task, self._network, states, defends=self._defends)
        for row, moves in enumerate(found):
            shares[row, moves] = 1 / len(moves)
        return shares


class PriorTeacher:
    """Teaches its policy."""

    player = "policy:temperature=1"

    def __init__(self, model: StoredModel | OwnModel) -> None:
        self._task, self._network = model.task, model.network()

    def outputs(self, states: np.ndarray) -> np.ndarray:
        assert self._task.encoding is not None
        return self._network(encoders.planes(self._task.game, self._task.encoding, states))

    def __call__(self, states: np.ndarray, is_candidate: np.ndarray) -> np.ndarray:
        return np.exp(log_softmax(np.where(is_candidate, self.outputs(states)[:, :-1], -1e9)))


def teacher_of(model: StoredModel | OwnModel, defends: bool) -> KillTeacher | PriorTeacher:
    return KillTeacher(model, defends) if isinstance(model.task, Kills) else PriorTeacher(model)
