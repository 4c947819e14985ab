"""What changes over a run, as its time is spent and its network gains experience."""

from dataclasses import dataclass, replace

from mcts.search.variants.gumbel import VALUE_SCALE
from training.models.architectures import Architecture
from training.selfplay.settings import GUMBEL, SelfPlaySettings

_FIRST_BLOCKS, _FULLY_GROWN_AT = 2, 0.4
_LEAST_SECONDS_TO_GROW = 120
_CHECKPOINTS = 20
_EARLY_SHARE, _MOST_EARLY_SECONDS = 0.25, 240
_FIRST_SCALE_FACTOR, _YOUNG_POSITIONS = 10.0, 800_000
_DENSE_SCALE = 0.3


def _within(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@dataclass(frozen=True)
class Schedule:
    settings: SelfPlaySettings
    architecture: Architecture  # when fully grown
    budget: float  # seconds
    begins_with_fewer_sims: bool

    def architecture_at(self, seconds: float) -> Architecture:
        """A beginner has little to learn, and a shallow tower plays and learns it twice as fast."""
        whole = self.architecture
        grown = max(len(whole.layers) - _FIRST_BLOCKS, 0) * seconds / self.budget / _FULLY_GROWN_AT
        young = replace(whole, layers=whole.layers[: _FIRST_BLOCKS + int(grown)])
        is_growing = young.can_grow_into(whole) and self.budget >= _LEAST_SECONDS_TO_GROW
        return young if is_growing else whole

    def simulations(self, seconds: float) -> int:
        """At first more games teach more than better ones."""
        is_early = seconds < min(_EARLY_SHARE * self.budget, _MOST_EARLY_SECONDS)
        is_halved = is_early and self.begins_with_fewer_sims and self.settings.search == GUMBEL
        return max(self.settings.sims // 2, 2) if is_halved else self.settings.sims

    def value_scale(self, positions: int) -> float:
        """Return how far Gumbel search trusts its values over the prior.

        A beginner on a board values all moves nearly alike, and its policy would stay flat. A
        dense network's would grow so sure that no search looks at the moves that it misjudges.
        """
        if not self.architecture.is_convolutional:
            return _DENSE_SCALE
        youth = max(1 - positions / _YOUNG_POSITIONS, 0)
        return VALUE_SCALE * _FIRST_SCALE_FACTOR**youth

    def seconds_to_publishing(self, seconds: float, is_slow: bool) -> float:
        """A young network changes fast. But a change empties the caches, and Keras loads slowly."""
        return _within(seconds / 50, *((15, 40) if is_slow else (2, 20)))

    def seconds_to_checkpoint(self) -> float:
        usual = _within(self.budget / _CHECKPOINTS, 3 * (not self.settings.games), 60)
        return min(usual, self.budget / (self.settings.keep or 1))
