"""Where a command may write, and how its result takes the place of another."""

import errno
import itertools
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from mcts.support.errors import InputError
from mcts.support.files import TEMPORARY_PREFIX
from training.support import swapping
from training.support.folders import Damaged, Format, Manifest, kinds
from training.support.locks import LOCK, is_held, locked, real
from training.support.progress import log
from training.support.swapping import READY, SET_ASIDE, SUCCESSOR

_TEMPORARY = re.compile(re.escape(TEMPORARY_PREFIX) + r"[0-9a-f]{12}(\.\w+)?")
# What file managers and file systems leave in a folder that its user sees as empty.
_LITTER = re.compile(r"\.DS_Store|\._.*|Thumbs\.db|desktop\.ini|\.directory|lost\+found", re.I)


class OtherSettings(InputError):
    """A folder is of the right kind, but another job's."""


class Claim(NamedTuple):
    folder: Path  # to write to: the one that was asked for, or its successor's
    is_done: bool


def check_not_an_input(path: Path, inputs: Iterable[Path]) -> None:
    for source in inputs:
        if real(source).is_relative_to(real(path)):
            raise InputError(f"'{source}' is an input, so '{path}' must stay; change `output`")


def check_output(path: Path) -> None:
    """Refuse a place that cannot be reached, or that belongs to a stored folder around it."""
    try:
        path.stat()
    except OSError as error:
        if error.errno in (errno.ELOOP, errno.ENOTDIR):
            raise InputError(f"cannot use '{path}': {error.strerror}; name another") from None
    link = real(path.parent) / path.name if path.is_symlink() else real(path)
    for place in {real(path), link}:
        for parent, kind in itertools.product(place.parents, kinds()):
            with suppress(PermissionError):
                is_inside = kind.has_our_manifest(parent) and not is_held(parent)
                if is_inside and kind.reserves(place.relative_to(parent)):
                    raise InputError(
                        f"'{path}' is inside the {kind.name} '{parent}'; name a place outside it"
                    )


def _differences(manifest: Manifest, job: Mapping[str, Any]) -> list[str]:
    stored, job = manifest["job"], json.loads(json.dumps(job))
    return [key for key in {**stored, **job} if stored.get(key) != job.get(key)]


def _begun_by(kind: Format, folder: Path, job: Mapping[str, Any]) -> Manifest | None:
    """Return the manifest of a folder, if it shows the folder to be this job's."""
    manifest = kind.proof(folder)
    return manifest if manifest and not _differences(manifest, job) else None


def _is_done(kind: Format, folder: Path, job: Mapping[str, Any]) -> bool:
    if not (_begun_by(kind, folder, job) or {}).get("complete"):
        return False
    for fault in (faults := kind.faults(folder))[:1]:
        log.warning(f"{fault.what}, so it is made again")
    return not faults


def _check_empty(kind: Format, folder: Path) -> None:
    for name in (entry.name for entry in folder.iterdir()):
        is_ours = name == LOCK or _TEMPORARY.fullmatch(name) or name.startswith(SET_ASIDE)
        if not is_ours and not _LITTER.fullmatch(name):
            raise InputError(f"'{folder}' is not empty and not a {kind.name}; give a new folder")


def _admit(kind: Format, folder: Path, job: Mapping[str, Any], overwrite: bool) -> bool:
    """Refuse a folder that this job may not have. Return whether it holds something to replace."""
    if not kind.is_at(folder):
        _check_empty(kind, folder)
        return False
    if overwrite and not kind.proof(folder):
        with suppress(Damaged):  # another program's file, or a later release's, is still refused
            kind.parse(folder)
        return True
    manifest = kind.read(folder, complete=False, strict=True)
    written = (path for path in kind.owned(folder) if path != folder / kind.manifest_name)
    if not (manifest.get("complete") or any(map(swapping.is_there, written))):
        return not manifest["job"]
    if (differences := _differences(manifest, job)) and not overwrite:
        why = ": a player's model, code or tuning may have changed" * (differences == ["models"])
        raise OtherSettings(
            f"'{folder}' holds a {kind.name} made with other settings "
            f"({', '.join(differences)}{why}); give a new folder, or add `overwrite`"
        )
    return overwrite


@contextmanager
def _made(folder: Path) -> Iterator[None]:
    """Make a folder for a block, and remove it again if it is new and has stayed empty."""
    missing = [each for each in (folder, *folder.parents) if not swapping.is_there(each)]
    (real(folder) if folder.is_symlink() else folder).mkdir(parents=True, exist_ok=True)
    try:
        yield
    finally:
        with suppress(OSError):
            for each in missing:
                each.rmdir()


@contextmanager
def _begun(kind: Format, folder: Path, job: Mapping[str, Any], facts: Manifest) -> Iterator[None]:
    """Mark the folder as this job's, and take that back if the job fails with nothing written."""
    is_new, path = not kind.proof(folder), folder / kind.manifest_name
    if not _begun_by(kind, folder, job):
        kind.write(folder, job, complete=False, **kind.first_facts, **facts)
    try:
        yield
    except BaseException:
        if is_new and set(swapping.files_in(folder)) <= {path, folder / LOCK}:
            for inner in sorted(folder.rglob("*/"), reverse=True):
                inner.rmdir()
            path.unlink(missing_ok=True)
        raise


def _clear_successor(kind: Format, successor: Path, job: Mapping[str, Any]) -> None:
    """Make room for a job in a successor, unless it is that job's own, which was cut off."""
    if not kind.is_at(successor):
        _check_empty(kind, successor)
    elif not _begun_by(kind, successor, job):
        swapping.set_aside(successor.parent, kind.unproven(successor))
        swapping.delete(successor, kind.owned(successor))


@contextmanager
def claim(
    kind: Format,
    folder: Path,
    job: Mapping[str, Any],
    overwrite: bool,
    *,
    mends: bool = True,
    goes_on: bool = False,
    **first_facts: Any,
) -> Iterator[Claim]:
    """Hold `folder` for `job`. It must be new, empty, this job's, or with `overwrite` of this kind.

    What it holds is replaced only when the caller ends without an error. A job that `mends` can
    repair its own damaged result in place, and one that `goes_on` is never done.
    """
    if folder.exists() and not folder.is_dir():
        raise InputError(f"'{folder}' is a file; give a new or empty folder")
    if not overwrite and not goes_on and _is_done(kind, folder, job):
        yield Claim(folder, is_done=True)  # with no lock, so that it may be read-only
        return
    check_output(folder)
    with _made(folder), locked(folder):
        kind.finish_swap(folder)
        replaces = _admit(kind, folder, job, overwrite)
        for path in list(folder.rglob(f"{TEMPORARY_PREFIX}*")):
            if _TEMPORARY.fullmatch(path.name):
                path.unlink()
        replaces |= not mends and bool((kind.proof(folder) or {}).get("complete"))
        with _made(place := folder / SUCCESSOR if replaces else folder):
            if replaces:
                _clear_successor(kind, place, job)
            elif kind.is_at(folder / SUCCESSOR):
                log.warning(f"'{folder / SUCCESSOR}' is left from a replacement that did not end")
            with _begun(kind, place, job, first_facts):
                yield Claim(place, replaces and not goes_on and _is_done(kind, place, job))
            if replaces:
                place.rename(folder / READY)
                kind.finish_swap(folder)
