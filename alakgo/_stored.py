"""Every kind of stored folder, and what opens, describes and shows one."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from alakgo._arguments import check_new_file, path_of
from alakgo._games import stored_game
from alakgo._named_models import is_model_file, model_path, named_model
from alakgo._pages import write_page
from alakgo._pipeline.storage import PIPELINE, open_pipeline
from alakgo._report import Report, result_of
from alakgo._results.stored import Export, ModelFileResult
from alakgo._results.tables import joined
from mcts.support.errors import InputError
from training.arena.storage import TOURNAMENT
from training.arena.tournament import Tournament
from training.data.manifest import DATASET
from training.models.model import MODEL, Model
from training.selfplay.run import RUN, Run
from training.support.folders import PAGE, Damaged, Fault, Format
from training.support.locks import real


def _dataset(folder: Any) -> object:
    from alakgo._datasets import open_dataset  # late, since every output is held to these kinds

    return open_dataset(folder)


KINDS: dict[Format, Callable[[Path], Any]] = {
    DATASET: _dataset,
    MODEL: partial(Model, make_game=stored_game),
    RUN: partial(Run, make_game=stored_game, open_dataset=_dataset),
    TOURNAMENT: partial(Tournament._open, make_game=stored_game),
    PIPELINE: open_pipeline,
}


def kind_at(folder: Path) -> Format | None:
    return next((kind for kind in KINDS if kind.is_at(folder)), None)


def lost_manifest(folder: Path) -> Fault | None:
    return next(filter(None, (kind.lost_manifest(folder) for kind in KINDS)), None)


def is_view(source: Any) -> bool:
    """Whether a source is several datasets, or some of the games of one."""
    return isinstance(source, list | tuple) or getattr(source, "_is_view", False)


def is_tournament(source: Any) -> bool:
    is_path = isinstance(source, str | os.PathLike)
    return TOURNAMENT.is_at(path_of(source)) if is_path else isinstance(source, Tournament)


def load(source: Any) -> Any:
    if is_view(source):
        return _dataset(source)
    path = path_of(source)
    if is_model_file(folder := model_path(path)):
        return named_model(folder)
    if kind := kind_at(folder):
        return KINDS[kind](folder)
    if fault := lost_manifest(folder):
        raise Damaged(fault)
    if not folder.exists():
        raise InputError(f"'{path}' does not exist; check the path")
    names = joined([kind.name for kind in KINDS], "or")
    raise InputError(f"'{path}' is not a {names}; give such a folder")


def opened(source: Any) -> Any:
    """Return what is stored at a path, and anything else as it is."""
    return load(source) if isinstance(source, str | os.PathLike | list | tuple) else source


def in_full(item: Any) -> Any:
    """Return a stored thing with all that `info` says of it, which for a dataset takes a pass."""
    return item._with_contents() if hasattr(item, "_with_contents") else item


def report(source: Any, output: Path | None, overwrite: bool) -> Report:
    """Write the page of a stored thing: into its folder, if that has a place for one."""
    result = result_of(item := opened(source))
    summary = item.summary() if result else {}
    if not (kind := next((kind for kind in KINDS if kind.name == summary.get("kind")), None)):
        raise InputError(f"a {type(source).__name__} has no page; give what alakgo.load opens")
    if isinstance(result, ModelFileResult):
        raise InputError(f"'{summary['path']}' has no card to show; give it to save_model")
    own = path_of(summary["path"]) / PAGE if PAGE in kind.patterns() else None
    if output and not (own and real(output) == real(own)):
        file = check_new_file(output, overwrite)
    elif own:
        file = own
    else:
        raise InputError(f"a {kind.name} keeps no page of its own; give an .html file as `output`")
    write_page(in_full(item), file)
    return Report(Export(str(file)))
