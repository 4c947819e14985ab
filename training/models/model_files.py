"""The files of a stored model, each held to the digest on its card."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Protocol

from training.support.folders import Damaged, lost
from training.support.manifests import Manifest, digest_of


class Carded(Protocol):
    """A model's folder, and its card."""

    path: Path
    card: Manifest


class ModelFiles(Mapping[str, bytes]):
    """A model's files by name. Each is read when it is asked for, and held to its digest."""

    def __init__(self, model: Carded) -> None:
        self._folder, self._digests = model.path, model.card["files"]
        # A card names it if the same weights were written anew, so that stored jobs still match.
        self.fingerprint = model.card.get("fingerprint") or " ".join(self._digests.values())

    def __getitem__(self, name: str) -> bytes:
        path = self._folder / name
        content = path.read_bytes() if path.is_file() else b""
        if digest_of(content) != self._digests.get(name):
            raise Damaged(lost(path))
        return content

    def __iter__(self) -> Iterator[str]:
        return iter(self._digests)

    def __len__(self) -> int:
        return len(self._digests)

    def verify(self) -> None:
        list(self.values())
