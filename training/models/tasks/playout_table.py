"""A playout table's task: a policy from each move's local features alone."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mcts.compiled.jit import Array, kernel
from mcts.contract import verbs
from mcts.contract.encoding import Encoding
from mcts.contract.game import Game
from mcts.support.errors import InputError
from training.data import encoders
from training.data.columns import Rows, policy_targets
from training.models.tasks.policy import PolicyTask
from training.models.tasks.task import Examples


@kernel
def _write_features(
    states: Array, lexicon: Array, policies: Array, moves: Array, listed: Array, features: Array
) -> None:
    for row in range(len(states)):
        count = 0
        for move in range(policies.shape[1]):
            moves[count] = move
            count += policies[row, move] >= 0
        verbs.write_move_features(states[row], lexicon, moves, count, listed)
        for index in range(count):
            for column in range(listed.shape[1]):
                features[row, moves[index], column] = listed[index, column]


class PlayoutTable(PolicyTask):
    name, title, is_network, backends = "playout", "playout table", False, ("numba",)
    # From states and a mask of their candidate moves to policies, in place of the data's.
    teacher: Callable[[np.ndarray, np.ndarray], np.ndarray] | None = None

    def __init__(self, game: Game, encoding: Encoding | None = None) -> None:
        super().__init__(game, None)
        if (features := game.features()) is None:
            raise InputError(f"{game.name} has no patterns, so no playout table; use a prior")
        self.features, self.heads = features, []

    @property
    def description(self) -> dict[str, Any]:
        return {"features": self.features.name, "shape": [self.features.count]}

    @property
    def input_shape(self) -> tuple[int, int]:
        return self.game.move_count, self.features.of_a_move

    @property
    def output_size(self) -> int:
        return self.game.move_count

    @property
    def row_bytes(self) -> int:
        return self.game.move_count * (4 + 2 * self.features.of_a_move)

    @property
    def reads_searches(self) -> bool:  # type: ignore[override]
        return self.teacher is None

    def features_by_move(self, states: np.ndarray, policies: np.ndarray) -> np.ndarray:
        """Return (states, moves, features of a move), for the moves that `policies` allow."""
        found = np.zeros((len(states), *self.input_shape), np.uint16)
        moves, listed = np.zeros(self.game.move_count + 1, np.int32), np.zeros_like(found[0])
        _write_features(states, self.features.lexicon, policies, moves, listed, found)
        return found

    def examples(self, states: np.ndarray, rows: Rows) -> Examples:
        is_candidate = encoders.legal_masks(self.game, states, verbs.CANDIDATE)
        if self.teacher:
            shares = self.teacher(states, is_candidate)
        else:
            shares = policy_targets(self.game, states, rows)
        policy = np.where(is_candidate | (shares > 0), shares, encoders.ILLEGAL).astype(np.float32)
        return {
            "inputs": self.features_by_move(states, policy),
            "policy": policy,
        }
