"""What `run.json` says: a run's counts, and the rows of its log."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from training.support.manifests import Amount, Count, FileName, Number, Rules
from training.support.progress import log

AGAINST_EARLIER = "vs earlier"  # the score against an earlier network of the run
RIVAL_MINUTES = "earlier_minutes"  # the run's age when that network was made
EVALUATION_GAMES = "exam_games"  # against each opponent, in a row that has scores
AGE_OVER_RIVAL = 1.5  # gains shrink as a run goes on, and a short match would miss smaller ones
_STALLED_MATCHES, _STALLED_SCORE = 3, 0.53
_TOTALS, _TEXT_COLUMNS = ("games", "positions", "samples"), ("runtime",)

Row = dict[str, Any]  # of the log; its columns depend on the network's heads and the opponents
Checkpoint = Annotated[int, Meta(ge=1, le=10**9)]


class Counts(Struct, forbid_unknown_fields=True):
    seconds: Amount
    core_seconds: Amount
    evaluation_seconds: Amount = msgspec.field(name="exam_seconds")
    games: Count
    positions: Count  # that were searched
    evaluations: Count  # of positions, by the network
    samples: Count

    def row_since(self, last: "Counts") -> Row:
        seconds = max(self.seconds - last.seconds, 1e-3)
        row = {"minutes": self.seconds / 60} | {name: getattr(self, name) for name in _TOTALS}
        for name in ("positions", "evaluations", "samples"):
            row[f"{name}_per_second"] = (getattr(self, name) - getattr(last, name)) / seconds
        return row


class _Job(Struct):
    """What every run's job has. Its settings are checked when it goes on, as a user's are."""

    game: str
    rules: Rules
    init: str | None = None


class RunManifest(Struct, kw_only=True):
    job: dict[str, Any]
    checkpoint: Checkpoint
    learner: str  # the digest of that checkpoint's
    rival: Count = msgspec.field(name="examined")  # the checkpoint that the next one plays, or 0
    is_concluded: bool
    counts: Counts
    log: list[Row]
    learners: dict[Annotated[str, Meta(pattern=r"^[0-9]{1,9}\Z")], str] = {}  # by checkpoint
    kept: list[Checkpoint] = []  # those that `keep` has chosen
    keep: Checkpoint | None = None
    budget: dict[Literal["games", "minutes"], Count | Amount] = {}
    datasets: list[FileName] = []  # the folders that have games, one for each board
    events: dict[FileName, str | None] = {}  # TensorBoard's files and their digests

    def __post_init__(self) -> None:
        msgspec.convert(self.job, _Job)
        if not max([self.rival, *self.kept]) <= self.checkpoint == len(self.log):
            raise ValueError("its log does not have a row for each checkpoint")
        for row in self.log:
            msgspec.convert(
                [row.get(key) for key in ("minutes", *_TOTALS)], tuple[Amount, Count, Count, Count]
            )
            msgspec.convert([row[key] for key in row if key not in _TEXT_COLUMNS], list[Number])

    @property
    def needed(self) -> set[int]:
        """The checkpoints that are stored with their learners, whatever `keep` is."""
        return {self.checkpoint, self.rival, *map(int, self.learners)} - {0}


class UnfinishedRun(Struct, forbid_unknown_fields=True):
    format: str
    version: int
    job: dict[str, Any]
    complete: bool = False


class KeptNetwork(Struct):
    checkpoint: int
    path: str
    games: int
    minutes: float


class RunSummary(Struct, kw_only=True, tag_field="kind", tag="run"):
    path: str
    game: str
    rules: Rules
    settings: dict[str, Any]
    minutes: float
    core_hours: float
    games: int
    positions: int
    samples: int
    model: str
    networks: list[KeptNetwork]
    log: list[Row]


def progress_matches(rows: Sequence[Mapping[str, Any]]) -> list[tuple[Mapping[str, Any], float]]:
    """Return each row with a match against a clearly earlier network, and that network's minutes.

    In a log that does not state them, the rival is the network of the match before, however near.
    """
    found, last = [], next((row["minutes"] for row in rows if EVALUATION_GAMES in row), 0.0)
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
            "before them. Unless the game is mastered, try more `sims` or larger `layers`"
        )
