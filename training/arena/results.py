"""The results of matches and tournaments, and what they show."""

from collections.abc import Mapping, Sequence
from typing import Literal

from msgspec import UNSET, Struct, UnsetType

from training.support.manifests import Amount, Count, Interval, Number, Rules, Share

UNCLEAR = "too few games to tell"
_SMALL_GAIN = 0.05


def side_of(bounds: Sequence[float]) -> int:
    """Return +1 if an interval is all above an even score, -1 if all below, and else 0."""
    return (bounds[0] > 0.5) - (bounds[1] < 0.5)


def interval_text(bounds: Sequence[float]) -> str:
    return f"{bounds[0]:.1%} to {bounds[1]:.1%}"


def differences(players: Sequence[Mapping[str, str]]) -> list[str]:
    """Return each player's options as text, but for those shared by all who have any."""
    known = [set(each.items()) for each in players if each]
    shared = set.intersection(*known) if len(known) > 1 else set()
    return [
        ",".join(f"{key}={value}" for key, value in each.items() if (key, value) not in shared)
        for each in players
    ]


class Outcomes(Struct, frozen=True):
    wins: Count = 0
    draws: Count = 0
    losses: Count = 0

    def __str__(self) -> str:
        return f"{self.wins}-{self.draws}-{self.losses}"


class MatchResult(Struct, kw_only=True):
    """A match from the view of player `a`. A model's card keeps only the main figures."""

    a: str
    b: str
    games: Count
    wins: Count
    draws: Count
    losses: Count
    forfeits: Count = 0
    disputed: Count = 0
    distinct_games: Count | None
    score: Share
    interval: Interval
    as_first: Outcomes = Outcomes()
    as_second: Outcomes = Outcomes()
    seconds_per_move: list[Amount | None] = []
    simulations_per_move: list[Amount | None] = []  # None for a player that does not search
    opening_plies: Count = 0
    stronger: Literal["a", "b"] | None = None  # by the sequential test
    a_options: str | None = None
    b_options: str | None = None

    @property
    def outcomes(self) -> Outcomes:
        return Outcomes(self.wins, self.draws, self.losses)

    @property
    def is_level(self) -> bool:
        """Whether the whole interval is within five points of an even score."""
        return all(abs(end - 0.5) <= _SMALL_GAIN for end in self.interval)

    @property
    def score_words(self) -> str:
        games = self.distinct_games or 0
        played = f"{games:,} distinct game{'s' * (games != 1)}"
        return f"{self.score:.1%} (95%: {interval_text(self.interval)}; {played})"

    @property
    def verdict(self) -> str:
        """A sentence on who is the stronger, if the match shows it, with the score of `a`."""
        if side := side_of(self.interval):
            words = f"{self.a} {'beats' if side > 0 else 'loses to'} {self.b}"
            words += ", but by little" * self.is_level
        elif self.is_level:
            words = f"{self.a} is level with {self.b}"
        else:
            words = f"There are {UNCLEAR} whether {self.a} beats {self.b}"
        return f"{words}: it scores {self.score_words}."


class Rating(Struct):
    player: str
    elo: Number
    interval: Interval


class Forfeits(Struct):
    player: str
    games: Count
    reason: str  # the first


class TournamentSummary(Struct, kw_only=True, tag_field="kind", tag="tournament"):
    path: str | None
    game: str
    rules: Rules
    players: list[str]
    seed: int
    sprt: float | None
    options: list[dict[str, str]] | None  # with which each player really played
    pairs: list[MatchResult]
    ratings: list[Rating]
    anchor: str | None
    cross_table: list[list[float | None]]
    forfeits: list[Forfeits] = []
    is_one_sided: bool | UnsetType = UNSET  # only its heavy playouts were tuned
