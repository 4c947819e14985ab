"""Elo ratings from one joint Bradley-Terry fit to every game of a tournament."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from training.arena.intervals import Z
from training.arena.results import MatchResult, Rating

_ELO_PER_LOGIT = 400 / math.log(10)
_MOST_WEIGHT = 10**7  # of one match; more would make the fit singular
_IMAGINARY_DRAWS = 1.0  # a player; they keep the rating of one who wins every game finite


def fit_ratings(points: np.ndarray, anchor: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Return ratings and the half-widths of their 95% intervals, about their mean or `anchor`.

    `points[i, j]` is what player i scored against j, a draw being half a point each. Matches must
    link all the players.
    """
    count, have_met = len(points), points + points.T > 0
    shares = have_met / have_met.sum(axis=1, keepdims=True)  # of each player's imaginary draws
    points = points + _IMAGINARY_DRAWS * (shares + shares.T) / 4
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
    variances = np.diag(covariance)
    if anchor is not None:
        strengths = strengths - strengths[anchor]
        variances = variances + variances[anchor] - 2 * covariance[anchor]
    return strengths * _ELO_PER_LOGIT, Z * np.sqrt(variances) * _ELO_PER_LOGIT


def points_of(players: int, matches: Iterable[tuple[tuple[int, int], MatchResult]]) -> np.ndarray:
    """Return what each player scored against each, a match weighing as its distinct games."""
    points = np.zeros((players, players))
    for (a, b), match in matches:
        weight = min(match.distinct_games or 0, _MOST_WEIGHT)
        points[a, b] += weight * match.score
        points[b, a] += weight * (1 - match.score)
    return points


def rated(names: Sequence[str], elos: np.ndarray, widths: np.ndarray) -> list[Rating]:
    """Return each player's rating, from what `fit_ratings` gives."""
    fitted = zip(names, elos.tolist(), widths.tolist(), strict=True)
    return [Rating(name, elo, [elo - width, elo + width]) for name, elo, width in fitted]
