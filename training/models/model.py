"""A trained model on disk: a card, and a file for each runtime."""

import hashlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from mcts.support.errors import InputError
from mcts.support.files import write_bytes
from training.models.architectures import Architecture
from training.models.runtimes import RUNTIMES
from training.models.tasks import Task
from training.support.folders import Format

MODEL = Format(
    "model",
    "card.json",
    version=1,
    keys=("task", "game", "rules", "backend", "architecture", "encoding", "metrics", "files"),
    owned=tuple(runtime.file for runtime in RUNTIMES),
)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def card_head(task: Task, architecture: Architecture, command: str) -> dict[str, Any]:
    """Return what every card says of its model."""
    head = {"task": task.name, "game": task.game.name, "rules": task.game.rules, "command": command}
    return {**head, **architecture.description, "encoding": task.named_description}


def save(folder: Path, job: Mapping[str, Any], files: Mapping[str, bytes], /, **card: Any) -> None:
    MODEL.reset(folder, job)
    for name, content in files.items():
        write_bytes(folder / name, content)
    digests = {name: _digest(content) for name, content in files.items()}
    MODEL.write(folder, job, complete=True, **card, files=digests)


class Model:
    """A kill classifier, a prior or a playout table. Its `card` says how it was made."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.card = MODEL.read(path)

    @property
    def metrics(self) -> dict[str, Any]:
        """On the games that were held out of its training; after self-play, the run's last log."""
        return self.card["metrics"]

    def summary(self) -> dict[str, Any]:
        hidden = ("job", "files", "complete", "format", "metrics")
        facts = {key: value for key, value in self.card.items() if key not in hidden}
        return {"kind": "model", "path": str(self.path), **facts, **self.metrics}

    def __repr__(self) -> str:
        return f"<Model '{self.path}': {self.card['game']} {self.card['task']}>"


class ModelFiles(Mapping[str, bytes]):
    """A model's files by name. Each is read when it is asked for, and held to its digest."""

    def __init__(self, model: Model) -> None:
        self._folder, self._digests = model.path, model.card["files"]
        self.fingerprint = " ".join(self._digests.values())

    def __getitem__(self, name: str) -> bytes:
        path = self._folder / name
        content = path.read_bytes() if path.is_file() else b""
        if _digest(content) != self._digests.get(name):
            raise InputError(
                f"'{path}' is missing or damaged; restore it, or train the model again"
            )
        return content

    def __iter__(self) -> Iterator[str]:
        return iter(self._digests)

    def __len__(self) -> int:
        return len(self._digests)

    def verify(self) -> None:
        list(self.values())
