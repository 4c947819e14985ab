"""Describes stored folders and SGF files, and finds what is damaged in them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct

from alakgo._arguments import path_of
from alakgo._go.reading import RecordFacts, describe_games, records_text
from alakgo._named_models import is_model_file, model_path
from alakgo._problems import Problems
from alakgo._report import Report, result_of
from alakgo._stored import in_full, is_view, kind_at, load, lost_manifest
from mcts.support.errors import InputError
from training.data.manifest import Problem
from training.support.folders import Fault, Format
from training.support.progress import log

_MOST_NAMED = 20


def _told(faults: list[Fault]) -> str:
    """Name the files, with the remedy that asks most: following it mends the others too."""
    named = [fault.what for fault in faults[:_MOST_NAMED]]
    named += [f"so are {len(faults) - _MOST_NAMED:,} more"] * (len(faults) > _MOST_NAMED)
    return str(Fault(", and ".join(named), max((fault.remedy for fault in faults), key=len)))


def _checked(kind: Format, folder: Path) -> object:
    """Open a folder and read its every file. Damage that can be rebuilt gets only a warning."""
    kind.read(folder, complete=False, strict=True)
    item = load(folder)
    faults = sorted(kind.faults(folder), key=lambda fault: fault.is_minor)
    if faults and not faults[0].is_minor:
        raise InputError(_told(faults))
    if faults:
        log.warning(_told(faults))
    return in_full(item)


class Info(Struct, tag_field="kind", tag="info"):
    items: list[object]  # the result of each stored folder
    games: list[RecordFacts]
    skipped: int
    problems: list[Problem]

    def __str__(self) -> str:
        return "\n\n".join(
            [*map(str, self.items), *([records_text(self.games)] if self.games else [])]
        )


def info(sources: Sequence[Any], encoding: str | None) -> Report:
    items, games, problems = list[object](), list[RecordFacts](), Problems()
    for source in sources:
        if is_view(source):
            items.append(result_of(in_full(load(source))))
            continue
        if (kind := kind_at(path := model_path(path_of(source)))) or is_model_file(path):
            try:
                items.append(result_of(_checked(kind, path) if kind else load(path)))
            except InputError as error:
                problems.add(str(path), str(error))
            continue
        if fault := lost_manifest(path):
            problems.add(str(path), str(fault))
        if not fault or any(path.rglob("*.[sS][gG][fF]")):
            games += describe_games(path, encoding, problems)
    if not items and not games:
        problems.refuse()
    problems.release()
    is_one = len(sources) == len(items) == 1
    return Report(items[0] if is_one else Info(items, games, problems.count, problems.listed))
