"""`load` and `info`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from alakgo._api.arguments import PathLike, path_of
from alakgo._api.data.datasets import open_dataset
from alakgo._api.pipeline.job import PIPELINE
from alakgo._api.problems import Problems
from alakgo._games import make_game
from alakgo._report import Report
from go.board.layout import BLACK, WHITE
from go.rules import notation
from go.sgf.replay import final_board
from go.sgf.sources import Found, Problem, read_games
from go.sgf.writing import result_text
from mcts.support.errors import InputError
from training.arena.tournament import TOURNAMENT, Tournament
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


def _describe(found: Found) -> dict[str, Any]:
    record, board = found.record, final_board(found.record)
    black, white = (
        sorted(notation.vertex(*point, record.rows) for point in board.stones(colour))
        for colour in (BLACK, WHITE)
    )
    return {
        "file": found.file,
        "number": found.game or 1,
        "size": [record.columns, record.rows],
        "komi": record.komi,
        "handicap": record.handicap,
        "moves": record.move_count,
        "to_play": "B" if record.colour_to_move == BLACK else "W",
        "result": None if record.outcome.result is None else result_text(*record.outcome),
        **dict(zip(("black_player", "white_player"), record.players, strict=True)),
        **dict(zip(("black_rank", "white_rank"), record.ranks, strict=True)),
        "playable": record.is_playable,
        "black": black,
        "white": white,
    }


def _games(path: Path, problems: Problems) -> Iterator[dict[str, Any]]:
    for found in read_games([path]):
        if isinstance(found, Problem):
            problems.add(found.file, str(found))
            continue
        try:
            yield _describe(found)
        except InputError as error:
            problems.add(found.file, str(found.problem(error)))


def info(*paths: PathLike) -> Report:
    """Describe stored folders, and the games in SGF files, folders and archives.

    Bad ones are named and skipped, unless none is good.
    """
    items: list[dict[str, Any]] = []
    games: list[dict[str, Any]] = []
    problems = Problems()
    for path in map(path_of, paths):
        if not any(kind.is_at(path) for kind in (DATASET, MODEL, RUN, TOURNAMENT, PIPELINE)):
            games += _games(path, problems)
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
