"""The prior's task: a policy and a value, and in self-play the score, ownership and outcome."""

from operator import attrgetter
from typing import Any, ClassVar

import numpy as np

from mcts.contract.encoding import Encoding
from mcts.contract.game import Game
from training.data import encoders
from training.data.columns import Rows, identities, policy_targets
from training.models.tasks.heads import bounded, distribution
from training.models.tasks.policy import PolicyTask
from training.models.tasks.task import Examples, Tally, share
from training.support.progress import log

OUTCOMES = {"win": 1, "loss": -1, "draw": 0}  # for the player to move
# The value is what a search maximises, and may count the margin. These are the plain chances.
OUTCOME = distribution("outcome", len(OUTCOMES))
_VALUE_LABELS = {"value_error": "value's squared error", "baseline_value_error": "  of always 0"}


class Prior(PolicyTask):
    name, title = "prior", "policy prior"
    metric_labels: ClassVar[dict[str, str]] = PolicyTask.metric_labels | _VALUE_LABELS
    encoding: Encoding

    def __init__(self, game: Game, encoding: Encoding | None) -> None:
        super().__init__(game, encoding)
        policy = distribution("policy", game.move_count, attrgetter("moves"))
        score = bounded("score")
        ownership = bounded("ownership", game.cell_count, attrgetter("cells"))
        self.heads = [policy, bounded("value")]
        self.extra_heads = score, ownership
        self.selfplay_heads = self.heads + [score] * game.has_score
        self.selfplay_heads += [ownership] * game.has_ownership + [OUTCOME]

    def examples(self, states: np.ndarray, rows: Rows) -> Examples:
        """The value target is the outcome, averaged with the search's value where there is one."""
        value = outcome = np.array(rows["outcome"].to_numpy(), np.float32)  # NaN where unknown
        if "visits" in rows.column_names:
            value = (outcome + rows["value"].to_numpy()) / 2
        return {
            "inputs": encoders.planes(self.game, self.encoding, states),
            "policy": policy_targets(self.game, states, rows).astype(np.float16),
            "value": value.astype(np.float32),
            "outcome": outcome,
            "identity": identities(self.game, rows, with_move=False),
        }

    def for_users(self, examples: Examples) -> Examples:
        """Rows with no value are left out, since 0 would teach a draw, unless no row has one."""
        if (is_known := ~np.isnan(examples["value"])).any() and not is_known.all():
            log.info(f"{np.count_nonzero(~is_known):,} rows with no known value are left out.")
            examples = {name: values[is_known] for name, values in examples.items()}
        policy = np.maximum(examples["policy"], 0).astype(np.float32)
        policy /= policy.sum(axis=1, keepdims=True)
        return {**examples, "policy": policy, "value": np.nan_to_num(examples["value"])}

    def tally(self, examples: Examples, outputs: np.ndarray) -> Tally:
        outcome = examples["outcome"]
        return super().tally(examples, outputs) | {
            "outcomes": np.count_nonzero(~np.isnan(outcome)),
            "value_error": np.nansum((np.tanh(outputs[:, -1]) - outcome) ** 2, dtype=float),
            "baseline_value_error": np.nansum(outcome**2, dtype=float),
        }

    def metrics(self, tally: Tally) -> dict[str, Any]:
        errors = {name: share(tally[name], tally["outcomes"]) for name in _VALUE_LABELS}
        return super().metrics(tally) | errors
