"""What the tasks that learn a policy share: their rows, and how a policy is scored."""

from typing import ClassVar

import numpy as np

from training.data.columns import Rows
from training.data.encoders import ILLEGAL
from training.models.tasks.task import Examples, Scores, Tally, Task, share, surprises
from training.support.manifests import Number


class PolicyScores(Scores, kw_only=True):
    baseline_cross_entropy: Number | None


class PolicyTask(Task):
    scores: ClassVar[type[Scores]] = PolicyScores
    reads_searches = True
    metric_labels: ClassVar[dict[str, str]] = {
        "cross_entropy": "policy cross-entropy",
        "baseline_cross_entropy": "  of a uniform policy",
        "accuracy": "favourite move found",
        "baseline_accuracy": "  by a uniform policy",
    }

    def usable(self, rows: Rows) -> np.ndarray:
        """Leave out the moves with no policy, such as random ones, if any others have one."""
        if self.reads_searches and "candidates" in rows.column_names:
            return rows["candidates"].is_valid().to_numpy()
        return np.ones(len(rows), bool)

    def tally(self, examples: Examples, outputs: np.ndarray) -> Tally:
        policy = examples["policy"]
        is_legal, is_favourite = policy != ILLEGAL, policy == policy.max(axis=1, keepdims=True)
        logits = np.where(is_legal, outputs[:, : self.game.move_count], -1e9)
        return {
            "rows": len(policy),
            "cross_entropy": (np.maximum(policy, 0) * surprises(logits)).sum(),
            "baseline_cross_entropy": np.log(is_legal.sum(axis=1)).sum(),
            "accuracy": is_favourite[np.arange(len(policy)), logits.argmax(axis=1)].sum(),
            "baseline_accuracy": (is_favourite.sum(axis=1) / is_legal.sum(axis=1)).sum(),
        }

    def metrics(self, tally: Tally) -> Scores:
        """Return each figure's mean, over the rows that have it: `tally["NAME rows"]`, or all."""
        rows: int = tally["rows"]
        means = {
            key: share(tally[key], tally.get(f"{key} rows", rows)) for key in self.metric_labels
        }
        return self.scores(rows=rows, **means)
