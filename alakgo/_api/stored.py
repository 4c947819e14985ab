"""`load` and `info`."""

from pathlib import Path
from typing import Any

from alakgo._api.arguments import PathLike, path_of
from alakgo._api.data.datasets import open_dataset
from alakgo._api.data.sgf_info import describe_games
from alakgo._api.pipeline.job import PIPELINE
from alakgo._api.problems import Problems
from alakgo._games import make_game
from alakgo._report import Report
from mcts.support.errors import InputError
from training.arena.storage import TOURNAMENT
from training.arena.tournament import Tournament
from training.data.dataset import DATASET
from training.models.model import MODEL, Model, ModelFiles
from training.selfplay.run import RUN, Run
from training.supervised.views import Dataset


def load(path: PathLike) -> Dataset | Model | Run | Tournament | Report:
    """Open a dataset, a model, a self-play run, a tournament or the report of a pipeline."""
    folder = path_of(path)
    if DATASET.is_at(folder):
        return open_dataset(folder)
    if MODEL.is_at(folder):
        return Model(folder)
    if RUN.is_at(folder):
        return Run(folder, make_game)
    if TOURNAMENT.is_at(folder):
        return Tournament._open(folder, make_game)
    if PIPELINE.is_at(folder):
        return Report(PIPELINE.read(folder)["report"], path=str(folder))
    if not folder.exists():
        raise InputError(f"'{path}' does not exist; check the path")
    raise InputError(
        f"'{path}' is not a dataset, model, run, tournament or pipeline; give such a folder"
    )


def _checked_summary(folder: Path) -> dict[str, Any]:
    """Reads every file, so that damage is found now."""
    item = load(folder)
    if isinstance(item, Dataset):
        for _ in item._contents():
            pass
    elif isinstance(item, Model):
        ModelFiles(item).verify()
    elif isinstance(item, Run):
        _checked_summary(item.model.path)
    return item.summary()


def info(*paths: PathLike, encoding: str | None = None) -> Report:
    """Describe stored folders, and the games in SGF files, folders and archives.

    Bad ones are named and skipped, unless none is good. `encoding` is that of the SGF files.
    """
    items: list[dict[str, Any]] = []
    games: list[dict[str, Any]] = []
    problems = Problems()
    for path in map(path_of, paths):
        if not any(kind.is_at(path) for kind in (DATASET, MODEL, RUN, TOURNAMENT, PIPELINE)):
            games += describe_games(path, encoding, problems)
            continue
        try:
            items.append(_checked_summary(path))
        except InputError as error:
            problems.add(str(path), str(error))
    if not items and not games:
        problems.refuse()
    problems.release()
    if len(paths) == 1 and items:
        return Report(items[0])
    return Report(kind="info", items=items, games=games, **problems.summary())
