"""The prior's task: a policy and a value, and the score, ownership and outcome that help them."""

from operator import attrgetter
from typing import Any, ClassVar, Self

import numpy as np

from mcts.contract.encoding import Encoding
from mcts.contract.game import Game
from training.data import encoders
from training.data.columns import Rows, identities, policy_targets
from training.models.tasks import targets
from training.models.tasks.heads import bounded, distribution
from training.models.tasks.policy import PolicyScores, PolicyTask
from training.models.tasks.task import Examples, Head, Tally, Target
from training.support.manifests import Number
from training.support.progress import log

OUTCOMES = {"win": 1, "loss": -1, "draw": 0}  # for the player to move
_VALUE_LABELS = {"value_error": "value's squared error", "baseline_value_error": "  of always 0"}


def _column(name: str) -> Target:
    return lambda game, states, rows: rows[name].to_numpy()


def _ownership(game: Game, states: np.ndarray, rows: Rows) -> np.ndarray:
    return rows["ownership"].combine_chunks().flatten().to_numpy().reshape(len(rows), -1)


def _outcome(game: Game, states: np.ndarray, rows: Rows) -> np.ndarray:
    return rows["outcome"].to_numpy()[:, None] == [*OUTCOMES.values()]


# The value is what a search maximises, and may count the margin. These are the plain chances.
OUTCOME = distribution("outcome", len(OUTCOMES), _outcome, weights=(0.2, 0.2))
# A new convolutional network gets each of these, on its pooled features. Its card names them.
POOLED_HEADS = {head.name: head for head in [OUTCOME]}


class PriorScores(PolicyScores, kw_only=True):
    value_error: Number | None
    baseline_value_error: Number | None


class Prior(PolicyTask):
    name, title, scores = "prior", "policy prior", PriorScores
    metric_labels: ClassVar[dict[str, str]] = PolicyTask.metric_labels | _VALUE_LABELS
    encoding: Encoding

    def __init__(self, game: Game, encoding: Encoding | None) -> None:
        super().__init__(game, encoding)
        # Squared errors of things in [-1, 1] are small beside a cross-entropy. And a young
        # convolutional network's search is held back by its values more than by its policy.
        self.heads = [
            distribution("policy", game.move_count, policy_targets, order=attrgetter("moves")),
            bounded("value", 1, _column("return"), weights=(3, 8)),
        ]
        self.extra_heads = (
            bounded("score", 1, _column("score"), weights=(1, 2)),
            bounded(
                "ownership", game.cell_count, _ownership, order=attrgetter("cells"), weights=(3, 6)
            ),
        )

    @classmethod
    def for_network(cls, game: Game, is_convolutional: bool = False, **planes: Any) -> Self:
        """Return the task as a new network gets it: a convolutional one has self-play's planes."""
        usual = game.selfplay_encoding().options if is_convolutional else {}
        return cls(game, game.encoding(**{**usual, **planes}))

    def can_teach(self, head: Head) -> bool:
        return {"score": self.game.has_score, "ownership": self.game.has_ownership}.get(
            head.name, True
        )

    @property
    def taught_heads(self) -> list[Head]:
        """All the heads that this game has targets for, whichever of them a network has."""
        return list(
            filter(self.can_teach, (*self.heads, *self.extra_heads, *POOLED_HEADS.values()))
        )

    def with_ends(self, games: Rows, rows: Rows, places: np.ndarray) -> Rows:
        return targets.with_ends(self.game, games, rows, places)

    def targets(self, states: np.ndarray, rows: Rows) -> Examples:
        """Return each head's targets for rows that come from `with_ends`."""
        return {
            head.name: head.target(self.game, states, rows).astype(np.float16)
            for head in self.taught_heads
        }

    def examples(self, states: np.ndarray, rows: Rows) -> Examples:
        return self.targets(states, rows) | {
            "inputs": encoders.planes(self.game, self.encoding, states),
            "result": np.array(rows["outcome"].to_numpy(), np.float32),  # NaN where unknown
            "identity": identities(self.game, rows, with_move=False),
        }

    def for_users(self, examples: Examples) -> Examples:
        """Rows with no value are left out, since 0 would teach a draw, unless no row has one."""
        if (is_known := ~np.isnan(examples["value"])).any() and not is_known.all():
            log.info(f"{np.count_nonzero(~is_known):,} rows with no known value are left out.")
            examples = {name: values[is_known] for name, values in examples.items()}
        policy = np.maximum(examples["policy"], 0).astype(np.float32)
        policy /= policy.sum(axis=1, keepdims=True)
        return {
            **examples,
            "policy": policy,
            "value": np.nan_to_num(examples["value"]).astype(np.float32),
        }

    def tally(self, examples: Examples, outputs: np.ndarray) -> Tally:
        outcome = examples["result"]
        return super().tally(examples, outputs) | {
            "value_error": np.nansum((np.tanh(outputs[:, -1]) - outcome) ** 2, dtype=float),
            "baseline_value_error": np.nansum(outcome**2, dtype=float),
            **{f"{name} rows": np.count_nonzero(~np.isnan(outcome)) for name in _VALUE_LABELS},
        }
