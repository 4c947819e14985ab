"""What a match shows, by its interval and in a sentence."""

from collections.abc import Mapping, Sequence
from typing import Any

UNCLEAR = "too few games to tell"
_SMALL_GAIN = 0.05


def side_of(bounds: Sequence[float]) -> int:
    """Return +1 if an interval is all above an even score, -1 if all below, and else 0."""
    return (bounds[0] > 0.5) - (bounds[1] < 0.5)


def is_level(match: Mapping[str, Any]) -> bool:
    """Return whether a match's whole interval is within five points of an even score."""
    return all(abs(end - 0.5) <= _SMALL_GAIN for end in match["interval"])


def score_words(match: Mapping[str, Any]) -> str:
    (low, high), games = match["interval"], match["distinct_games"] or 0
    played = f"{games:,} distinct game{'s' * (games != 1)}"
    return f"{match['score']:.1%} (95%: {low:.1%} to {high:.1%}; {played})"


def verdict_of(match: Mapping[str, Any]) -> str:
    """Return who is the stronger, if the match shows it, with the first player's score."""
    a, b = match["a"], match["b"]
    if side := side_of(match["interval"]):
        words = f"{a} {'beats' if side > 0 else 'loses to'} {b}" + ", but by little" * is_level(
            match
        )
    else:
        words = (
            f"{a} is level with {b}"
            if is_level(match)
            else f"There are {UNCLEAR} whether {a} beats {b}"
        )
    return f"{words}: it scores {score_words(match)}."
