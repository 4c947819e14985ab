"""`load` and `info`."""

from alakgo._api.arguments import PathLike, path_of
from alakgo._api.datasets import open_dataset
from alakgo._api.pipeline import PIPELINE
from alakgo._report import Report
from mcts.errors import InputError
from training.dataset import DATASET, Dataset
from training.model import MODEL, Model
from training.progress import log
from training.tournament import TOURNAMENT, Tournament


def load(path: PathLike) -> Dataset | Model | Tournament | Report:
    """Open a dataset, a model, a tournament or the report of a pipeline."""
    folder = path_of(path)
    if DATASET.is_at(folder):
        return open_dataset(folder)
    if MODEL.is_at(folder):
        return Model(folder)
    if TOURNAMENT.is_at(folder):
        return Tournament._open(folder)
    if PIPELINE.is_at(folder):
        return Report(PIPELINE.read(folder)["report"], path=str(folder))
    if not folder.exists():
        raise InputError(f"'{path}' does not exist; check the path")
    raise InputError(
        f"'{path}' is not a dataset, model, tournament or pipeline; give such a folder"
    )


def _checked(path: PathLike) -> Dataset | Model | Tournament | Report:
    """`load`, having read every file, so that damage is found now."""
    item = load(path)
    if isinstance(item, Dataset):
        for _ in item._contents():
            pass
    elif isinstance(item, Model):
        for name in item.card["files"]:
            item._read(name)
    return item


def info(*paths: PathLike) -> Report:
    """Describe each path. Bad ones are named and skipped, unless none is good."""
    items, skipped = [], []
    for path in paths:
        try:
            items.append(_checked(path).summary())
        except InputError as error:
            skipped.append({"file": str(path), "reason": str(error)})
    if not items:
        raise InputError("; ".join(each["reason"] for each in skipped) or "give a path to describe")
    for each in skipped:
        log.warning(each["reason"])
    alone = items[0] if len(paths) == 1 else {}
    return Report({**alone, "kind": "info", "items": items, "skipped": skipped})
