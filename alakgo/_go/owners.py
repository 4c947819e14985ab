"""Settles the dead stones at the end of a stored game, so that it can teach ownership."""

import numpy as np

from alakgo._go.judges import final_count, shipped_judge
from mcts.contract.game import Game, State

_MOST_MISCOUNT = 3  # points, by which the rule sets and their habits may differ


class ShippedJudge:
    def identity(self, game: Game) -> str:
        return shipped_judge(game).fingerprint

    def owners(self, end: State, margin: float | None) -> np.ndarray | None:
        count = final_count(end)
        is_borne_out = margin is None or abs(count.margin - margin) <= _MOST_MISCOUNT
        return count.owners if is_borne_out else None
