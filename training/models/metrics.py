"""How good a model's answers are. A figure with no rows behind it is None."""

from typing import Any

import numpy as np

from training.data.encoders import ILLEGAL, KILL_CLASSES


def log_softmax(logits: np.ndarray) -> np.ndarray:
    shifted = logits.astype(np.float64) - logits.max(axis=-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=-1, keepdims=True))


def _mean(values: np.ndarray | list[float]) -> float | None:
    return float(np.mean(values)) if len(values) else None


def _shares(parts: np.ndarray, wholes: np.ndarray) -> list[float | None]:
    return [
        float(part / whole) if whole else None for part, whole in zip(parts, wholes, strict=True)
    ]


def area_under_curve(is_positive: np.ndarray, scores: np.ndarray) -> float:
    """The chance that a positive row outscores a negative one, a tie counting half."""
    negatives, positives = np.sort(scores[~is_positive]), scores[is_positive]
    beaten = sum(np.searchsorted(negatives, positives, side).sum() for side in ("left", "right"))
    return float(beaten / 2 / len(negatives) / len(positives))


def class_weights(labels: np.ndarray) -> np.ndarray:
    """`rows / (2 * rows of the class)`, and 0 for a class that never occurs."""
    counts = np.array([np.count_nonzero(labels == kills) for kills in range(KILL_CLASSES)])
    return np.where(counts > 0, counts.sum() / (2 * np.maximum(counts, 1)), 0.0)


def kill_metrics(labels: np.ndarray, logits: np.ndarray) -> dict[str, Any]:
    """Rows are unweighted. AUC is the mean, over the classes, of each against the rest."""
    log_chances = log_softmax(logits)
    guesses = logits.argmax(axis=1)
    confusion = np.zeros((KILL_CLASSES, KILL_CLASSES), int)
    np.add.at(confusion, (labels, guesses), 1)
    counts = confusion.sum(axis=1)
    areas = [
        area_under_curve(labels == kills, log_chances[:, kills])
        for kills in range(KILL_CLASSES)
        if 0 < counts[kills] < len(labels)
    ]
    return {
        "rows": len(labels),
        "cross_entropy": _mean(-log_chances[np.arange(len(labels)), labels]),
        "auc": _mean(areas),
        "accuracy": _mean(guesses == labels),
        "baseline_accuracy": _mean(labels == 0),
        "recall": _shares(confusion.diagonal(), counts),
        "precision": _shares(confusion.diagonal(), confusion.sum(axis=0)),
        "confusion_matrix": confusion.tolist(),
    }


def policy_metrics(policy: np.ndarray, logits: np.ndarray) -> dict[str, Any]:
    """The baselines are those of a uniform policy."""
    is_legal = policy != ILLEGAL
    logits = np.where(is_legal, logits, -1e9)
    losses = -(np.maximum(policy, 0) * log_softmax(logits)).sum(axis=1)
    is_favourite = policy == policy.max(axis=1, keepdims=True)
    return {
        "rows": len(policy),
        "cross_entropy": _mean(losses),
        "baseline_cross_entropy": _mean(np.log(is_legal.sum(axis=1))),
        "accuracy": _mean(is_favourite[np.arange(len(policy)), logits.argmax(axis=1)]),
        "baseline_accuracy": _mean(is_favourite.sum(axis=1) / is_legal.sum(axis=1)),
    }


def prior_metrics(policy: np.ndarray, outcome: np.ndarray, outputs: np.ndarray) -> dict[str, Any]:
    """`outputs` holds the policy's logits, then the value before its tanh."""
    is_known = ~np.isnan(outcome)
    return {
        **policy_metrics(policy, outputs[:, :-1]),
        "value_error": _mean((np.tanh(outputs[:, -1]) - outcome)[is_known] ** 2),
        "baseline_value_error": _mean(outcome[is_known] ** 2),
    }
