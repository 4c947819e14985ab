"""Output folders: who may write to one, and the JSON file that says what it holds."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mcts.support.errors import InputError
from mcts.support.files import TEMPORARY_PREFIX, write_bytes

PAGE = "report.html"  # in the folder of a pipeline or a run
_LARGEST_LABEL = 16 * 2**20


class OtherSettings(InputError):
    """A folder is of the right kind, but another job's."""


@dataclass(frozen=True)
class Format:
    """A kind of stored folder. Its *label* is a JSON file that holds the job that made it."""

    name: str
    label_name: str
    version: int
    keys: tuple[str, ...]  # that the label of a complete folder has
    owned: tuple[str, ...]  # glob patterns for everything else that the job writes

    def is_at(self, folder: Path) -> bool:
        return (folder / self.label_name).is_file()

    def read(self, folder: Path, complete: bool = True) -> dict[str, Any]:
        path = folder / self.label_name
        if not folder.exists():
            raise InputError(f"'{folder}' does not exist; give the folder of a {self.name}")
        if not path.is_file():
            raise InputError(f"'{folder}' is not a {self.name}: it has no {self.label_name}")
        damaged = InputError(f"'{path}' is damaged; restore it, or make the {self.name} again")
        try:
            with path.open("rb") as file:
                label = json.loads(file.read(_LARGEST_LABEL))
            if label["format"] != f"alakgo {self.name}" or not isinstance(label["job"], dict):
                raise damaged
            is_newer = label["version"] > self.version
        except (ValueError, KeyError, TypeError, RecursionError):
            raise damaged from None
        if is_newer:
            raise InputError(
                f"'{folder}' has format version {label['version']}, and this alakgo reads up to "
                f"{self.version}; upgrade alakgo"
            )
        if complete and not label.get("complete"):
            raise InputError(f"'{folder}' is unfinished; run the command that began it again")
        if complete and not label.keys() >= set(self.keys):
            raise damaged
        return label

    def write(self, folder: Path, job: Mapping[str, Any], complete: bool, **facts: Any) -> None:
        head = {"format": f"alakgo {self.name}", "version": self.version, "complete": complete}
        text = json.dumps({**head, **facts, "job": job}, indent=1, allow_nan=False)
        write_bytes(folder / self.label_name, f"{text}\n".encode())

    @contextmanager
    def claim(
        self, folder: Path, job: Mapping[str, Any], overwrite: bool, keep_old: bool = False
    ) -> Iterator[bool]:
        """Hold `folder` for `job`; yield whether that job is already complete there.

        The folder must be new, empty, or this same job's. `overwrite` also allows another job's
        of this format, whose files are removed now, or with `keep_old` when the caller `reset`s.
        """
        if folder.exists() and not folder.is_dir():
            raise InputError(f"'{folder}' is a file; give a new or empty folder")
        with _locked(folder):
            is_new = not folder.exists()
            folder.mkdir(parents=True, exist_ok=True)
            label = self.read(folder, complete=False) if self.is_at(folder) else None
            if label is None and any(not _is_temporary(entry) for entry in folder.iterdir()):
                raise InputError(
                    f"'{folder}' is not empty and not a {self.name}; give a new folder"
                )
            if label and not label["job"]:  # a `reset` was cut short
                self.reset(folder, job)
                label = None
            differences = _differences(label["job"], job) if label else []
            if differences and not overwrite:
                raise OtherSettings(
                    f"'{folder}' holds a {self.name} made with other settings "
                    f"({', '.join(differences)}); give a new folder, or add --overwrite"
                )
            for leftover in list(folder.rglob(f"{TEMPORARY_PREFIX}*")):
                leftover.unlink()
            if (label is None or overwrite) and not keep_old:
                self.reset(folder, job)
            try:
                yield bool(label and label.get("complete") and not overwrite)
            finally:
                if is_new and not any(folder.iterdir()):
                    folder.rmdir()

    def reset(self, folder: Path, job: Mapping[str, Any]) -> None:
        """Remove what an earlier job wrote, and nothing else, and begin this one."""
        if self.is_at(folder):
            self.write(folder, {}, complete=False)  # so that no job can resume from the remains
        for path in [path for pattern in self.owned for path in folder.glob(pattern)]:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        self.write(folder, job, complete=False)


def _is_temporary(path: Path) -> bool:
    return path.name.startswith(TEMPORARY_PREFIX)


def _differences(stored: Mapping[str, Any], job: Mapping[str, Any]) -> list[str]:
    job = json.loads(json.dumps(job))
    return [key for key in {**stored, **job} if stored.get(key) != job.get(key)]


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The system releases the lock however its holder dies. It lives outside the user's folder."""
    import filelock

    name = hashlib.sha256(bytes(folder.resolve())).hexdigest()[:24]
    lock = filelock.FileLock(Path(tempfile.gettempdir()) / f"alakgo-{name}.lock")
    try:
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"another command is writing to '{folder}'; wait for it to end") from None
    try:
        yield
    finally:
        lock.release()
