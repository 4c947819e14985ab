"""Replays: a game that a match has had before, move for move, is no new evidence."""

from collections.abc import Iterable, Sequence

import numpy as np

from training.arena.intervals import score_interval, sequential_verdict
from training.arena.storage import MatchGame

_FEWEST_TO_TELL = 8


def _identity(game: MatchGame) -> int:
    return hash((game.side, *game.log.steps))


class Tally:
    """The games of one match so far, in their order."""

    def __init__(self, games: Iterable[MatchGame] = ()) -> None:
        self._seen: set[int] = set()
        self.games, self._lead = 0, 0
        self.repeating_from: int | None = None  # the first count of games of which half are replays
        for game in games:
            self.add(game)

    @property
    def distinct(self) -> int:
        return len(self._seen)

    def add(self, game: MatchGame) -> None:
        self._lead += game.lead * (_identity(game) not in self._seen)
        self._seen.add(_identity(game))
        self.games += 1
        is_repeating = self.games >= max(2 * self.distinct, _FEWEST_TO_TELL)
        if self.repeating_from is None and is_repeating and self.games % 2 == 0:
            self.repeating_from = self.games

    def verdict(self, elo: float | None) -> int:
        """Return the sequential test's verdict on `a`, once both have had each colour alike."""
        if elo is None or self.games % 2:
            return 0
        return sequential_verdict(max(self._lead, 0), max(-self._lead, 0), elo)


def interval_of(games: Sequence[MatchGame], has_openings: bool) -> tuple[float, float]:
    """Return a 95% interval for a match's score, as wide as its distinct games call for.

    With openings, the two games of one are a single sample.
    """
    size = 2 if has_openings else 1
    samples = [games[first : first + size] for first in range(0, len(games), size)]
    distinct = {tuple(map(_identity, sample)) for sample in samples}
    return score_interval(
        [float(np.mean([g.score for g in each])) for each in samples], len(distinct)
    )
