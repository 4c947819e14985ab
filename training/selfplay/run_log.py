"""A run's counts, and the rows of its log."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from training.support.progress import log

AGAINST_EARLIER = "vs earlier"  # the score against an earlier network of the run
RIVAL_MINUTES = "earlier_minutes"  # the run's age when that network was made
AGE_OVER_RIVAL = 1.5  # gains shrink as a run goes on, and a short match would miss smaller ones
_STALLED_MATCHES, _STALLED_SCORE = 3, 0.53


@dataclass
class Counts:
    seconds: float = 0.0
    core_seconds: float = 0.0
    exam_seconds: float = 0.0  # spent on evaluation; `run.json` has these names
    games: int = 0
    positions: int = 0  # that were searched
    evaluations: int = 0  # of positions, by the network
    samples: int = 0

    def row_since(self, last: "Counts") -> dict[str, Any]:
        seconds, now = max(self.seconds - last.seconds, 1e-3), vars(self)
        row = {"minutes": self.seconds / 60}
        row |= {name: now[name] for name in ("games", "positions", "samples")}
        for name in ("positions", "evaluations", "samples"):
            row[f"{name}_per_second"] = (now[name] - getattr(last, name)) / seconds
        return row


def progress_matches(rows: Sequence[Mapping[str, Any]]) -> list[tuple[Mapping[str, Any], float]]:
    """Return each row with a match against a clearly earlier network, and that network's minutes.

    In a log that does not state them, the rival is the network of the match before, however near.
    """
    found, last = [], next((row["minutes"] for row in rows if "exam_games" in row), 0.0)
    for row in (row for row in rows if AGAINST_EARLIER in row):
        if RIVAL_MINUTES in row or AGE_OVER_RIVAL * last <= row["minutes"]:
            found.append((row, row.get(RIVAL_MINUTES, last)))
        last = row["minutes"]
    return found


def has_stalled(rows: Sequence[Mapping[str, Any]]) -> bool:
    """Losses say little, since the targets move; so ask whether networks beat earlier ones."""
    scores = [row[AGAINST_EARLIER] for row, _ in progress_matches(rows)][-_STALLED_MATCHES:]
    return len(scores) == _STALLED_MATCHES and sum(scores) < _STALLED_MATCHES * _STALLED_SCORE


def announce(rows: Sequence[Mapping[str, Any]], scores: Mapping[str, float]) -> None:
    """Print the last of `rows`, of which `scores` are the evaluation's part."""
    row = rows[-1]
    parts = [f"{row['games']:,} games", f"{row['positions_per_second']:,.0f} positions/s"]
    parts += [f"{row['samples_per_second']:,.0f} samples/s"]
    parts += [f"{name} {row[f'{name}_loss']:.3f}" for name in ("policy", "value") if "loss" in row]
    parts += [f"{name} {scores[name]:.1%}" for name in scores if name.startswith(("vs ", "grade"))]
    log.info(f"{row['minutes']:.1f} min: {', '.join(parts)}")
    if AGAINST_EARLIER in scores and has_stalled(rows):
        log.warning(
            f"learning has stalled: the last {_STALLED_MATCHES} networks did not beat those "
            "before them. Unless the game is mastered, try more --sims or larger --layers"
        )
