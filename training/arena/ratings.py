"""Elo ratings from one joint Bradley-Terry fit to every game of a tournament."""

import math

import numpy as np

from training.arena.intervals import Z

_ELO_PER_LOGIT = 400 / math.log(10)
_IMAGINARY_DRAWS = 1.0  # a player; they keep the rating of one who wins every game finite


def fit_ratings(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Ratings with a mean of 0, and the half-widths of their 95% intervals.

    `points[i, j]` is what player i scored against j, a draw being half a point each.
    """
    count = len(points)
    points = points + (1 - np.eye(count)) * _IMAGINARY_DRAWS / (2 * (count - 1))
    games, strengths = points + points.T, np.zeros(count)
    for _ in range(200):  # Newton's method, with a limit on the step
        expected = 1 / (1 + np.exp(strengths[None, :] - strengths[:, None]))
        weights = games * expected * (1 - expected)
        # Only differences matter, so the information is singular; this inverse fixes the mean.
        covariance = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + 1 / count) - 1 / count
        step = covariance @ (points - games * expected).sum(axis=1)
        strengths += step / max(1.0, np.abs(step).max())
        if np.abs(step).max() < 1e-9:
            break
    return strengths * _ELO_PER_LOGIT, Z * np.sqrt(np.diag(covariance)) * _ELO_PER_LOGIT
