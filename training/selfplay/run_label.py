"""What `run.json` says."""

from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from training.support.labels import Amount, Count, FileName, Number, Rules

_TEXT_COLUMNS = ("runtime",)


class _Job(Struct):
    """Its settings are checked when it goes on, as a user's are."""

    game: str
    rules: Rules
    init: str | None = None


class _Counts(Struct, forbid_unknown_fields=True):
    seconds: Amount
    core_seconds: Amount
    exam_seconds: Amount
    games: Count
    positions: Count
    evaluations: Count
    samples: Count


class _Row(Struct):
    minutes: Amount
    games: Count
    positions: Count
    samples: Count


class RunLabel(Struct):
    job: _Job
    checkpoint: Annotated[int, Meta(ge=1, le=10**9)]
    learner: str
    examined: Count
    is_concluded: bool
    counts: _Counts
    log: list[dict[str, Any]]
    learners: dict[Annotated[str, Meta(pattern=r"^[0-9]{1,9}\Z")], str] = {}  # of earlier networks
    kept: list[Annotated[int, Meta(ge=1)]] = []  # the checkpoints that --keep has chosen
    keep: Annotated[int, Meta(ge=1)] | None = None
    budget: dict[Literal["games", "minutes"], Amount] = {}
    datasets: list[FileName] = []  # the folders that have games, one for each board
    events: dict[FileName, str] = {}  # TensorBoard's files and their digests

    def __post_init__(self) -> None:
        if not max([self.examined, *self.kept]) <= self.checkpoint == len(self.log):
            raise ValueError("its log does not have a row for each checkpoint")
        for row in self.log:
            msgspec.convert(row, _Row)
            msgspec.convert([row[key] for key in row if key not in _TEXT_COLUMNS], list[Number])


class UnfinishedRun(Struct, forbid_unknown_fields=True):
    format: str
    version: int
    job: dict[str, Any]
    complete: bool = False
