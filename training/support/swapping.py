"""The only ways in which files leave a stored folder: deleted, set aside, or replaced."""

import itertools
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from mcts.support.files import replacing
from training.support.progress import log

# Parquet readers skip names that start with an underscore.
SUCCESSOR, READY, SET_ASIDE = "_successor", "_successor-ready", "_set-aside"


def is_there(path: Path) -> bool:
    return path.is_symlink() or path.exists()


def files_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())


def _prune(folder: Path, path: Path) -> None:
    """Remove the folders between `path` and `folder` that are empty."""
    with suppress(OSError):
        for parent in path.relative_to(folder).parents[:-1]:
            (folder / parent).rmdir()


def delete(folder: Path, paths: Iterable[Path]) -> None:
    """Delete files that a manifest shows to be ours, in order, and the folders that they empty."""
    for path in list(paths):
        if path.is_symlink() or path.is_file():
            path.unlink()
            _prune(folder, path)


def set_aside(folder: Path, paths: Iterable[Path]) -> None:
    """Move what is in the way, but cannot be shown to be ours, to a new place in `folder`."""
    if not (found := [path for path in dict.fromkeys(paths) if is_there(path)]):
        return
    places = (folder / f"{SET_ASIDE}-{number}" for number in itertools.count(1))
    place = next(each for each in places if not is_there(each))
    for path in filter(is_there, found):
        (moved := place / path.relative_to(folder)).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(path, moved)
    more = f" and {len(found) - 1:,} more" * (len(found) > 1)
    log.warning(f"'{found[0]}'{more}: in the way, and maybe not ours, so moved to '{place}'")


def clear_for(folder: Path, manifest: Path, owned: list[Path], unproven: list[Path]) -> None:
    """Make room for the files in `READY`. The old `manifest` goes last, to show that it is done."""
    coming = {folder / path.relative_to(folder / READY) for path in files_in(folder / READY)}
    ours = {path for path in owned if not path.is_dir()}
    above = {folder / up for path in coming for up in path.relative_to(folder).parents}
    in_the_way = sorted((coming - ours) | {path for path in above if not path.is_dir()})
    set_aside(folder, sorted([*unproven, *in_the_way], key=lambda path: path == manifest))
    for path in coming & ours:
        if path.is_file():
            shutil.copymode(path, folder / READY / path.relative_to(folder))
    delete(folder, [*(path for path in owned if path not in coming), manifest])


def move_in(folder: Path, manifest_name: str) -> None:
    """Move the files in `READY` into `folder`, the manifest last. It may be repeated."""
    ready = folder / READY
    for path in sorted(files_in(ready), key=lambda path: path == ready / manifest_name):
        (place := folder / path.relative_to(ready)).parent.mkdir(parents=True, exist_ok=True)
        if place.is_symlink() or place.parent.stat().st_dev != ready.stat().st_dev:
            with replacing(place) as temporary:
                shutil.copyfile(path, temporary)
            path.unlink()
        else:
            path.replace(place)
    for inner in [*sorted(ready.rglob("*"), reverse=True), ready]:
        inner.rmdir()
