"""What a number of games does and does not show."""

import math
from collections.abc import Sequence

import numpy as np

Z = 1.959964  # for 95%
_SEQUENTIAL_ERROR = 0.05


def score_interval(
    scores: Sequence[float] | np.ndarray, distinct: int | None = None
) -> tuple[float, float]:
    """Return a 95% interval for the mean of independent scores in [0, 1].

    With only wins and losses it is Wilson's. Draws, and the averages of colour-swapped pairs,
    vary less than a coin does, so they count as proportionally more games. If only so many
    are `distinct`, they weigh no more than that number.
    """
    values = np.asarray(scores, float)
    if not len(values):
        return 0.0, 1.0
    # Half an imaginary win and half a loss keep the variance above zero.
    size, mean = distinct or len(values), values.mean()
    centre = (size * mean + 0.5) / (size + 1)
    variance = (size * np.mean(values * values) + 0.5) / (size + 1) - centre * centre
    count = size * centre * (1 - centre) / variance
    return wilson_interval(mean, count)


def wilson_interval(mean: float, count: float) -> tuple[float, float]:
    """Return Wilson's 95% interval for a share of so many trials."""
    middle = (mean + Z * Z / (2 * count)) / (1 + Z * Z / count)
    spread = Z * math.sqrt(mean * (1 - mean) / count + (Z / (2 * count)) ** 2) / (1 + Z * Z / count)
    return float(np.clip(middle - spread, 0, mean)), float(np.clip(middle + spread, mean, 1))


def sequential_verdict(wins: int, losses: int, elo: float) -> int:
    """Return Wald's verdict: +1 for "`elo` stronger", -1 for "`elo` weaker", 0 while unclear.

    Each is wrong at most 5% of the time when the other holds. Draws favour neither.
    """
    log_likelihood_ratio = (wins - losses) * elo * math.log(10) / 400
    bound = math.log((1 - _SEQUENTIAL_ERROR) / _SEQUENTIAL_ERROR)
    return (log_likelihood_ratio >= bound) - (log_likelihood_ratio <= -bound)
