"""What a pipeline's folder holds, and what `pipeline.json` says of it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from training.arena.storage import TOURNAMENT
from training.data.manifest import DATASET, DatasetFacts
from training.models.card import MatchResult, Metrics, ModelFacts
from training.models.model import MODEL
from training.support.folders import PAGE, Fault, Format, Manifest
from training.support.manifests import Amount, Count, Number, Rules, Share
from training.support.pages import page_faults

_STAGES: dict[str, Format] = {
    **dict.fromkeys(("random", "search"), DATASET),
    **dict.fromkeys(("kills", "prior", "kills-table", "prior-table"), MODEL),
}
_MATCH_KEYS = "matches", "ranking_matches", "time_matches", "playout_matches"
_MOST_MATCHES = 29


class _Stage(Struct):
    kind: Literal["dataset", "model"]
    path: str


class _Match(MatchResult):
    budget: str
    seconds_per_move: tuple[Amount | None, Amount | None] = (None, None)


class _TimeMatch(_Match, kw_only=True):
    seconds: Annotated[float, Meta(ge=1e-6, le=1e6)]


class _Grade(Struct):
    player: str
    positions: Count
    optimal_rate: Share
    interval: tuple[Number, Number]


class _Report(Struct):
    kind: Literal["pipeline"]
    game: str
    rules: Rules
    stages: dict[str, dict[str, Any]]
    matches: Annotated[list[_Match], Meta(min_length=1)]
    grades: list[_Grade]
    commands: list[str]
    ranking_matches: list[_Match] = []
    time_matches: list[_TimeMatch] = []
    playout_matches: list[_Match] = []
    options: dict[str, dict[str, str]] = {}

    def __post_init__(self) -> None:
        for name, summary in self.stages.items():
            if name not in _STAGES or msgspec.convert(summary, _Stage).kind != _STAGES[name].name:
                raise ValueError("it has a stage that is not known")
            msgspec.convert(summary, DatasetFacts if _STAGES[name] is DATASET else ModelFacts)
            if _STAGES[name] is MODEL:
                Metrics.read(summary["task"], summary)


class _Finished(Struct):
    report: _Report


class _LastReport(Struct):
    grades: list[_Grade] = []


class _Unfinished(Struct):
    report: _LastReport = msgspec.field(default_factory=_LastReport)


def match_folder(folder: Path, number: int) -> Path:
    return folder / "matches" / f"{number:02d}"


def _match_count(report: Manifest) -> int:
    return sum(len(report.get(key, ())) for key in _MATCH_KEYS)


class _Pipeline(Format):
    name, finished, unfinished = "pipeline", _Finished, _Unfinished
    marks = (f"matches/00/{TOURNAMENT.manifest_name}",)
    other_names = (
        *(pattern for stage, kind in _STAGES.items() for pattern in kind.patterns(stage)),
        *TOURNAMENT.patterns("matches/[0-2][0-9]"),
        PAGE,
    )

    def files(self, folder: Path, manifest: Manifest) -> list[Path]:
        return [folder / PAGE]

    def parts(self, folder: Path, manifest: Manifest) -> Iterator[tuple[Format, Path]]:
        report = manifest["report"] if manifest.get("complete") else None
        for stage in report["stages"] if report else _STAGES:
            yield _STAGES[stage], folder / stage
        # To a report that lacks some matches, the same command may have begun to add them.
        has_all = report and all(key in report for key in _MATCH_KEYS)
        for number in range(_match_count(report) if report and has_all else _MOST_MATCHES):
            yield TOURNAMENT, match_folder(folder, number)

    def check(self, folder: Path, manifest: Manifest) -> Iterator[Fault]:
        report = manifest["report"]
        for stage in report["stages"]:
            yield from _STAGES[stage].faults(folder / stage)
        for number in range(_match_count(report)):
            yield from TOURNAMENT.faults(match_folder(folder, number))
        yield from page_faults(self, folder)


PIPELINE = _Pipeline()
