"""What changes over a run, as its time is spent and its network gains experience."""

from dataclasses import dataclass

from training.selfplay.settings import GUMBEL, SelfPlaySettings
from training.supervised.recipe import CONVOLUTIONAL

_FIRST_BLOCKS, _FULLY_GROWN_AT = 2, 0.4
_LEAST_SECONDS_TO_GROW = 300  # each new block costs some seconds of tracing
_LAST_RATE_SHARE = 0.05
_HASTY_SHARE, _MOST_HASTY_SECONDS = 0.25, 240
_FIRST_BOLDNESS, _BOLD_POSITIONS = 10.0, 800_000


def _within(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@dataclass(frozen=True)
class Schedule:
    settings: SelfPlaySettings
    architecture: str
    budget: float  # seconds
    is_from_zero: bool

    def layers(self, seconds: float) -> tuple[int, ...]:
        """A beginner has little to learn, and a shallow tower plays and learns it twice as fast."""
        layers = self.settings.layers
        is_too_short = self.budget < _LEAST_SECONDS_TO_GROW
        if self.architecture != CONVOLUTIONAL or len(set(layers)) > 1 or is_too_short:
            return layers
        grown = max(len(layers) - _FIRST_BLOCKS, 0) * seconds / self.budget / _FULLY_GROWN_AT
        return layers[: _FIRST_BLOCKS + int(grown)]

    def learning_rate(self, seconds: float) -> float:
        """Level for the first half, and then falling."""
        share = _within(2 * (1 - seconds / self.budget), _LAST_RATE_SHARE, 1)
        return self.settings.learning_rate * share

    def simulations(self, seconds: float) -> int:
        """At first more games teach more than better ones."""
        is_early = seconds < min(_HASTY_SHARE * self.budget, _MOST_HASTY_SECONDS)
        is_hasty = is_early and self.is_from_zero and self.settings.search == GUMBEL
        return max(self.settings.sims // 2, 2) if is_hasty else self.settings.sims

    def boldness(self, positions: int) -> float:
        """How many times more than usual Gumbel search trusts its values over the prior.

        A beginner on a board values all moves nearly alike, and its policy would stay flat.
        """
        if self.architecture != CONVOLUTIONAL:
            return 1.0
        return _FIRST_BOLDNESS ** max(1 - positions / _BOLD_POSITIONS, 0)

    def seconds_to_publishing(self, seconds: float, is_quantised: bool) -> float:
        """A young network changes fast. But each change empties the caches, and int8 takes time."""
        return _within(seconds / 50, *((15, 40) if is_quantised else (2, 20)))

    def seconds_to_checkpoint(self) -> float:
        return _within(self.budget / 20, 3, 60)
