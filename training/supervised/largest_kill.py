"""How often G2G takes the largest kill on offer: a classifier's score as a player.

Accuracy is dominated by quiet moves, and a match by how G2G chooses among them.
"""

import numpy as np

from training.data import encoders
from training.data.encoders import KILL_CLASSES
from training.models.runtimes import Network
from training.models.tasks.kills import LargestKills
from training.models.tasks.task import Task, share
from training.policies.shortlists import shortlists

_MOST_POSITIONS = 20_000  # each costs a question for every legal move


class LargestKill:
    """Counts over a sample of positions, by the class of their largest kill."""

    def __init__(self, task: Task, network: Network, rows: int) -> None:
        """`rows` is about how many positions will be offered."""
        self._task, self._network, self._generator = task, network, np.random.default_rng(0)
        self._share = _MOST_POSITIONS / max(rows, 1)
        self._positions, self._taken, self._drawn = np.zeros((3, KILL_CLASSES))

    def add(self, states: np.ndarray) -> None:
        states = states[self._generator.random(len(states)) < self._share]
        kills = np.minimum(encoders.kills_of_every_move(self._task.game, states), KILL_CLASSES - 1)
        has_kill = kills.max(axis=1) > 0
        found = shortlists(self._task, self._network, states[has_kill])
        for by_move, moves in zip(kills[has_kill], found, strict=True):
            largest = by_move.max()
            self._positions[largest] += 1
            self._taken[largest] += by_move[moves[0]] == largest
            self._drawn[largest] += np.mean(by_move[moves] == largest)

    def metrics(self) -> LargestKills:
        positions = self._positions.sum()
        return LargestKills(
            int(positions),
            rate=share(self._taken.sum(), positions),
            rate_with_draw=share(self._drawn.sum(), positions),
            positions_by_kills=self._positions.astype(int).tolist(),
            rate_by_kills=list(map(share, self._taken, self._positions)),
        )
