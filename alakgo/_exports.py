"""Writes datasets, models and ratings in other formats."""

import csv
import filecmp
import io
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from alakgo._arguments import check_new_file, model_source
from alakgo._datasets import Dataset
from alakgo._games import as_learned, stored_game
from alakgo._go import exporting as sgf
from alakgo._go.records import as_go
from alakgo._named_models import named_model
from alakgo._report import result_of
from alakgo._results.matches import TournamentResult
from mcts.contract.game import Game
from mcts.support.errors import InputError
from mcts.support.files import readable, replacing, write_bytes
from training.data.other_formats import WRITERS
from training.models.bare_file import BareFile
from training.models.libraries.onnx_files import onnx_package
from training.models.onnx_export import to_onnx
from training.support.locks import real

_FORMULAS = "=", "+", "-", "@"


def check_export(
    file: Path, game: Callable[[], Game], folders: Sequence[Path], overwrite: bool
) -> Path:
    endings = [*WRITERS, *sgf.ENDINGS]
    if file.suffix.lower() not in endings:
        raise InputError(f"'{file}' names no format; end it in one of {', '.join(endings)}")
    if file.suffix.lower() in sgf.ENDINGS:
        as_go(game(), f"'{file}'")
    for dataset in (each for each in folders if real(file).is_relative_to(real(each))):
        raise InputError(f"'{file}' would be taken for a shard; name a file outside '{dataset}'")
    return check_new_file(file, overwrite)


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


def export_dataset(
    dataset: Dataset, file: Path, overwrite: bool, only: int | None = None, comments: bool = False
) -> int:
    """Return the number of games written. A file that holds just this export may be there."""
    if (only is not None or comments) and file.suffix.lower() not in sgf.ENDINGS:
        raise InputError(f"`game` and `comments` are for SGF, not for '{file}'; leave them out")
    with replacing(file) as temporary:
        if file.suffix.lower() in sgf.ENDINGS:
            count = sgf.write_records(dataset, temporary, only, comments)
        else:
            WRITERS[file.suffix.lower()](dataset, temporary)
            count = int(dataset.manifest["games"])
        if file.exists() and not _is_same(temporary, file):
            check_new_file(file, overwrite)
    return count


def export_ratings(tournament: Any, file: Path, overwrite: bool) -> None:
    """Write a tournament's standings. A spreadsheet would run text that begins as formulas do."""
    if file.suffix.lower() != ".csv":
        raise InputError(f"'{file}' names no format for a tournament's ratings; end it in .csv")
    result, text = result_of(tournament), io.StringIO()
    assert isinstance(result, TournamentResult)
    csv.writer(text).writerows(
        [f"'{e}" if isinstance(e, str) and e.lstrip().startswith(_FORMULAS) else e for e in row]
        for row in result.standings()
    )
    write_bytes(check_new_file(file, overwrite), readable(text.getvalue()).encode("utf-8-sig"))


def export_model(source: Any, file: Path, size: int | None, overwrite: bool) -> None:
    onnx_package("onnx")
    path = model_source(source)
    model = named_model(path) if isinstance(path, Path) else None
    if model is None or isinstance(model, BareFile):
        raise InputError("only a stored model says what it is for; give it to save_model first")
    if real(file) in (real(model.path / name) for name in model.card.get("files", [""])):
        raise InputError(f"'{file}' is a file of the model itself; name another")
    check_new_file(file, overwrite)
    rules = model.card["rules"] | ({} if size is None else {"size": size})
    ready = model._in_game(as_learned(stored_game(model.card["game"], **rules)))
    write_bytes(file, to_onnx(ready))
