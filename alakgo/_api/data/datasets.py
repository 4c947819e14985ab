"""`generate` and `export`."""

import filecmp
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from alakgo._api import arguments
from alakgo._api.arguments import PathLike, as_list, path_of
from alakgo._api.data import sgf_export as sgf
from alakgo._api.data.model_export import export_model
from alakgo._games import make_game, stored_game
from alakgo._named_models import model_path
from alakgo._players.building import entrant
from alakgo._players.specs import MOVE_TIMEOUT, Spec, parse, told_apart
from alakgo._ray import jobs_to_play
from alakgo._records import as_go
from alakgo._report import Report
from mcts.contract.game import Game
from mcts.support.errors import InputError, check_number, check_whole
from mcts.support.files import replacing
from training.data import generator
from training.data.manifest import DATASET
from training.data.other_formats import WRITERS
from training.models.model import MODEL, Model
from training.selfplay.run import RUN, Run, own_games
from training.supervised.views import Dataset
from training.support.locks import real


def open_dataset(source: PathLike | Dataset | Model | Run) -> Dataset:
    """A self-play run stands for its games."""
    folder = path_of(source)
    return Dataset(own_games(folder) if RUN.is_at(folder) else folder, stored_game)


def generate(
    game: str,
    games: int,
    output: PathLike,
    *,
    player: str | Spec = "random",
    opponent: str | Spec | None = None,
    seed: int = 0,
    jobs: int | None = None,
    openings: int | None = None,
    decisive_only: bool = False,
    keep_quiet: float = 1.0,
    export: PathLike | Sequence[PathLike] = (),
    overwrite: bool = False,
    move_timeout: float = MOVE_TIMEOUT,
    ray: str | None = None,
    **rules: Any,
) -> Dataset:
    """Play `games` games into a dataset at `output`. The same call resumes an unfinished one."""
    chosen, folder = make_game(game, **rules), path_of(output)
    plan = generator.Plan(
        check_whole("--games", games, 1, arguments.MAX_GAMES),
        arguments.check_seed(seed),
        arguments.check_openings(chosen, openings),
        decisive_only,
        check_number("--keep-quiet", keep_quiet, 0, 1),
    )
    may_exist = overwrite or bool((DATASET.proof(folder) or {}).get("complete"))
    files = [_check_export(path_of(f), lambda: chosen, folder, may_exist) for f in as_list(export)]
    specs = told_apart([*map(parse, [player] if opponent is None else [player, opponent])])
    entrants = [entrant(chosen, spec, move_timeout) for spec in specs]
    with jobs_to_play(entrants, jobs, ray) as workers:
        generator.generate(chosen, entrants, plan, folder, workers, overwrite)
    dataset = open_dataset(folder)
    for file in files:
        _export(dataset, file, overwrite)
    return dataset


def _check_export(file: Path, game: Callable[[], Game], dataset: Path, overwrite: bool) -> Path:
    endings = [*WRITERS, *sgf.ENDINGS]
    if file.suffix.lower() not in endings:
        raise InputError(f"'{file}' names no format; end it in one of {', '.join(endings)}")
    if file.suffix.lower() in sgf.ENDINGS:
        as_go(game(), f"'{file}'")
    if real(file).is_relative_to(real(dataset)):
        raise InputError(f"'{file}' would be taken for a shard; name a file outside '{dataset}'")
    return arguments.check_new_file(file, overwrite)


def _is_same(one: Path, other: Path) -> bool:
    """Archives are compared by what they hold, since they are stamped with the time."""
    if not (zipfile.is_zipfile(one) and zipfile.is_zipfile(other)):
        return filecmp.cmp(one, other, shallow=False)
    with (
        suppress(zipfile.BadZipFile),
        zipfile.ZipFile(one) as ours,
        zipfile.ZipFile(other) as theirs,
    ):
        first, second = ([(m.filename, m.CRC) for m in each.infolist()] for each in (ours, theirs))
        return first == second and not theirs.comment
    return False


def _export(
    dataset: Dataset, file: Path, overwrite: bool, only: int | None = None, comments: bool = False
) -> int:
    """Return the number of games written. A file that holds just this export may be there."""
    with replacing(file) as temporary:
        if file.suffix.lower() in sgf.ENDINGS:
            count = sgf.write_records(dataset, temporary, only, comments)
        else:
            WRITERS[file.suffix.lower()](dataset, temporary)
            count = int(dataset.manifest["games"])
        if file.exists() and not _is_same(temporary, file):
            arguments.check_new_file(file, overwrite)
    return count


def export(
    data: PathLike | Dataset | Model | Run,
    output: PathLike,
    *,
    game: int | None = None,
    comments: bool = False,
    size: int | None = None,
    overwrite: bool = False,
) -> Report:
    """Write a dataset in the format that the ending of `output` names, or a model as `.onnx`.

    For SGF, `game` picks one by its number, and `comments` adds the searches' thoughts. For
    ONNX, `size` picks the board of a network that fits any.
    """
    if (file := path_of(output)).suffix.lower() == ".onnx":
        if game is not None or comments:
            raise InputError(f"--game and --comments are for SGF, not for '{file}'; leave them out")
        export_model(data, file, size, overwrite)
        return Report(kind="export", path=str(file))
    if MODEL.is_at(model_path(path_of(data))):
        raise InputError(f"'{file}' names no format for a model; end it in .onnx")
    if size is not None:
        raise InputError(f"--size is for ONNX, not for '{file}'; leave it out")
    dataset = open_dataset(data)
    file = _check_export(path_of(output), dataset._game, dataset.path, overwrite)
    if (game is not None or comments) and file.suffix.lower() not in sgf.ENDINGS:
        raise InputError(f"--game and --comments are for SGF, not for '{file}'; leave them out")
    only = None if game is None else check_whole("--game", game, 0, 2**62)
    return Report(
        kind="export", path=str(file), games=_export(dataset, file, overwrite, only, comments)
    )
