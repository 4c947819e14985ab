"""A network as the teacher of a playout table."""

import numpy as np

from mcts.contract.game import State
from training.data import encoders
from training.models.stored_model import StoredModel
from training.models.tasks import Kills, Prior, Task
from training.models.tasks.task import log_softmax
from training.policies.g2g import DEFAULT_THRESHOLD
from training.policies.learned_players import G2GPlayer


class KillTeacher:
    """Teaches G2G's draw from its shortlist."""

    player = "g2g:draw=on"  # that plays its own games

    def __init__(self, model: StoredModel) -> None:
        self._player = G2GPlayer(model.task, model.network(), DEFAULT_THRESHOLD, draws=True)

    def __call__(self, states: np.ndarray, is_candidate: np.ndarray) -> np.ndarray:
        shares = np.zeros(is_candidate.shape)
        for row, record in enumerate(states):
            moves = self._player.shortlist(State(self._player.game, record))
            shares[row, moves] = 1 / len(moves)
        return shares


class PriorTeacher:
    """Teaches its policy."""

    player = "policy:temperature=1"

    def __init__(self, model: StoredModel) -> None:
        self._task, self._network = model.task, model.network()

    def outputs(self, states: np.ndarray) -> np.ndarray:
        assert self._task.encoding is not None
        return self._network(encoders.planes(self._task.game, self._task.encoding, states))

    def __call__(self, states: np.ndarray, is_candidate: np.ndarray) -> np.ndarray:
        return np.exp(log_softmax(np.where(is_candidate, self.outputs(states)[:, :-1], -1e9)))


TEACHERS: dict[type[Task], type[KillTeacher | PriorTeacher]] = {
    Kills: KillTeacher,
    Prior: PriorTeacher,
}
