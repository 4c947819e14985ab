"""What a pipeline's folder holds, and what `pipeline.json` says of it."""

from collections.abc import Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from alakgo._report import Report
from alakgo._results.matches import Grade
from alakgo._results.pipeline import PipelineResult, match_folder
from training.arena.storage import TOURNAMENT
from training.data.manifest import DATASET
from training.models.model import MODEL
from training.support.folders import PAGE, Fault, Format, Manifest

STAGES: dict[str, Format] = {
    "random": DATASET,
    "kills": MODEL,
    "search": DATASET,
    **dict.fromkeys(("prior", "kills-table", "prior-table"), MODEL),
}
_MATCH_KEYS = "matches", "ranking_matches", "time_matches", "playout_matches"
_MOST_MATCHES = 29


class _Finished(Struct):
    report: PipelineResult

    def __post_init__(self) -> None:
        for name, summary in self.report.stages.items():
            if name not in STAGES or summary.get("kind") != STAGES[name].name:
                raise ValueError("it has a stage that is not known")
        self.report.stage_results()


class _LastReport(Struct):
    grades: list[Grade] = []


class Unfinished(Struct):
    """What a pipeline that is run again needs of its manifest."""

    report: _LastReport = msgspec.field(default_factory=_LastReport)


def _match_count(report: Manifest) -> int:
    return sum(len(report.get(key, ())) for key in _MATCH_KEYS)


class _Pipeline(Format):
    name, manifest_name, finished, unfinished = "pipeline", "pipeline.json", _Finished, Unfinished
    marks = (f"matches/00/{TOURNAMENT.manifest_name}",)
    other_names = (
        *(pattern for stage, kind in STAGES.items() for pattern in kind.patterns(stage)),
        *TOURNAMENT.patterns("matches/[0-2][0-9]"),
        PAGE,
    )

    def files(self, folder: Path, manifest: Manifest) -> list[Path]:
        return [folder / PAGE]

    def parts(self, folder: Path, manifest: Manifest) -> Iterator[tuple[Format, Path]]:
        report = manifest["report"] if manifest.get("complete") else None
        for stage in report["stages"] if report else STAGES:
            yield STAGES[stage], folder / stage
        # To a report that lacks some matches, the same command may have begun to add them.
        has_all = report and all(key in report for key in _MATCH_KEYS)
        for number in range(_match_count(report) if report and has_all else _MOST_MATCHES):
            yield TOURNAMENT, match_folder(folder, number)

    def check(self, folder: Path, manifest: Manifest) -> Iterator[Fault]:
        report = manifest["report"]
        for stage in report["stages"]:
            yield from STAGES[stage].faults(folder / stage)
        for number in range(_match_count(report)):
            yield from TOURNAMENT.faults(match_folder(folder, number))
        yield from self.page_faults(folder)


PIPELINE = _Pipeline()


def open_pipeline(folder: Path) -> Report:
    report = PIPELINE.read(folder)["report"] | {"path": str(folder)}
    return Report(msgspec.convert(report, PipelineResult))
