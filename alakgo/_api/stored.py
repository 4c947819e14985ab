"""`load` and `info`."""

from pathlib import Path
from typing import Any

from alakgo._api.pipeline.storage import PIPELINE
from alakgo._arguments import PathLike, path_of
from alakgo._datasets import open_dataset
from alakgo._games import stored_game
from alakgo._go.reading import describe_games
from alakgo._named_models import is_model_file, model_path, named_model
from alakgo._problems import Problems
from alakgo._report import Report
from mcts.support.errors import InputError
from training.arena.storage import TOURNAMENT
from training.arena.tournament import Tournament
from training.data.manifest import DATASET
from training.models.model import MODEL, Model
from training.selfplay.run import RUN, Run
from training.supervised.views import Dataset
from training.support.folders import Damaged, Fault, Format
from training.support.progress import log

_KINDS: tuple[Format, ...] = DATASET, MODEL, RUN, TOURNAMENT, PIPELINE
_MOST_NAMED = 20


def _lost_manifest(folder: Path) -> Fault | None:
    return next(filter(None, (kind.lost_manifest(folder) for kind in _KINDS)), None)


def load(path: PathLike) -> Dataset | Model | Run | Tournament | Report:
    """Open a dataset, a model, a self-play run, a tournament or the report of a pipeline.

    A model may also be a `.keras`, `.onnx` or `.skops` file, or the name of a shipped one.
    """
    folder = model_path(path_of(path))
    if is_model_file(folder):
        return named_model(folder)
    if DATASET.is_at(folder):
        return open_dataset(folder)
    if MODEL.is_at(folder):
        return Model(folder)
    if RUN.is_at(folder):
        return Run(folder, stored_game)
    if TOURNAMENT.is_at(folder):
        return Tournament._open(folder, stored_game)
    if PIPELINE.is_at(folder):
        return Report(PIPELINE.read(folder)["report"], path=str(folder))
    if fault := _lost_manifest(folder):
        raise Damaged(fault)
    if not folder.exists():
        raise InputError(f"'{path}' does not exist; check the path")
    raise InputError(
        f"'{path}' is not a dataset, model, run, tournament or pipeline; give such a folder"
    )


def _told(faults: list[Fault]) -> str:
    """Name the files, with the remedy that asks most: following it mends the others too."""
    named = [fault.what for fault in faults[:_MOST_NAMED]]
    named += [f"so are {len(faults) - _MOST_NAMED:,} more"] * (len(faults) > _MOST_NAMED)
    return str(Fault(", and ".join(named), max((fault.remedy for fault in faults), key=len)))


def _checked_summary(kind: Format, folder: Path) -> dict[str, Any]:
    """Reads every file, so that damage is found now. What can be rebuilt gets only a warning."""
    kind.read(folder, complete=False, strict=True)
    item = load(folder)
    faults = sorted(kind.faults(folder), key=lambda fault: fault.is_minor)
    if faults and not faults[0].is_minor:
        raise InputError(_told(faults))
    if faults:
        log.warning(_told(faults))
    return item.summary()


def info(*paths: PathLike, encoding: str | None = None) -> Report:
    """Describe stored folders, and the games in SGF files, folders and archives.

    Bad ones are named and skipped, unless none is good. `encoding` is that of the SGF files.
    """
    items: list[dict[str, Any]] = []
    games: list[dict[str, Any]] = []
    problems = Problems()
    for path in map(model_path, map(path_of, paths)):
        kind = next((kind for kind in _KINDS if kind.is_at(path)), None)
        if not kind and not is_model_file(path):
            if fault := _lost_manifest(path):
                problems.add(str(path), str(fault))
            if not fault or any(path.rglob("*.[sS][gG][fF]")):
                games += describe_games(path, encoding, problems)
            continue
        try:
            items.append(_checked_summary(kind, path) if kind else load(path).summary())
        except InputError as error:
            problems.add(str(path), str(error))
    if not items and not games:
        problems.refuse()
    problems.release()
    if len(paths) == 1 and items:
        return Report(items[0])
    return Report(kind="info", items=items, games=games, **problems.summary())
