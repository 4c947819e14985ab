"""The prior's task: a policy and a value, and the score, ownership and outcome that help them."""

from operator import attrgetter
from typing import Any, ClassVar, Self

import numpy as np

from mcts.contract.encoding import Encoding
from mcts.contract.game import Game
from training.data import encoders
from training.data.columns import OWNED, Rows, matrix, policy_targets
from training.models.tasks import targets
from training.models.tasks.heads import bounded, distribution, linear
from training.models.tasks.policy import PolicyScores, PolicyTask
from training.models.tasks.targets import OUTCOMES
from training.models.tasks.task import Examples, Head, Tally
from training.support.manifests import Number

_VALUE_LABELS = {"value_error": "value's squared error", "baseline_value_error": "  of always 0"}


def _value(game: Game, states: np.ndarray, rows: Rows) -> np.ndarray:
    return rows["return"].to_numpy()


def _score(game: Game, states: np.ndarray, rows: Rows) -> np.ndarray:
    return np.tanh(rows["score"].to_numpy() / targets.valuation_in(game).margin_scale)


def _ownership(game: Game, states: np.ndarray, rows: Rows) -> np.ndarray:
    return matrix(rows["ownership"], game.cell_count) / np.float32(OWNED)


def _outcome(game: Game, states: np.ndarray, rows: Rows) -> np.ndarray:
    return matrix(rows["chances"], len(OUTCOMES))


# The value is what a search maximises, and may count the margin. These are the plain chances.
OUTCOME = distribution("outcome", len(OUTCOMES), _outcome, weights=(0.2, 0.2, 0.2))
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
        # convolutional network's search is held back by its values more than by its policy. But
        # labels give every point an exact owner, which says more than the value does; at the usual
        # weight, the value's gradient would drown the others, and the games be learned by heart.
        self.heads = [
            distribution("policy", game.move_count, policy_targets, order=attrgetter("moves")),
            bounded("value", 1, _value, weights=(3, 8, 1.5)),
        ]
        self.extra_heads = (
            linear("score", 1, _score, weights=(1, 2, 1)),
            bounded(
                "ownership",
                game.cell_count,
                _ownership,
                order=attrgetter("cells"),
                weights=(3, 6, 15),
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
        return list(
            filter(self.can_teach, (*self.heads, *self.extra_heads, *POOLED_HEADS.values()))
        )

    def with_ends(self, game: Game, games: Rows, rows: Rows, places: np.ndarray) -> Rows:
        return targets.with_ends(game, games, rows, places)

    def examples(self, states: np.ndarray, rows: Rows) -> Examples:
        found = {head.name: head.target(self.game, states, rows) for head in self.taught_heads}
        return {name: np.asarray(each, np.float32) for name, each in found.items()} | {
            "inputs": encoders.planes(self.game, self.encoding, states),
            "result": np.array(rows["outcome"].to_numpy(), np.float32),  # NaN where unknown
            "kills": encoders.kill_classes(rows["kills"].to_numpy()),
        }

    def tally(self, examples: Examples, outputs: np.ndarray) -> Tally:
        outcome = examples["result"]
        return super().tally(examples, outputs) | {
            "value_error": np.nansum((np.tanh(outputs[:, -1]) - outcome) ** 2, dtype=float),
            "baseline_value_error": np.nansum(outcome**2, dtype=float),
            **{f"{name} rows": np.count_nonzero(~np.isnan(outcome)) for name in _VALUE_LABELS},
        }
