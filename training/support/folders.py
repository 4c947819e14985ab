"""A kind of stored folder: its manifest, the files that this shows to be ours, and their faults."""

import functools
import json
import pkgutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import msgspec

from mcts.support.errors import InputError
from mcts.support.files import write_bytes
from training.support import manifests, swapping
from training.support.locks import LOCK, locked
from training.support.manifests import Manifest
from training.support.migrations import migrated
from training.support.progress import log
from training.support.swapping import READY, SUCCESSOR

PAGE = "report.html"  # in the folder of a pipeline or a run
AGAIN = "run the command that made it again"
_LARGEST_MANIFEST = 16 * 2**20
_KINDS = "alakgo._stored:KINDS"  # by address, since every kind is defined above this layer


class Fault(NamedTuple):
    what: str  # it names the file
    remedy: str = AGAIN
    is_minor: bool = False  # the file only repeats what others hold

    def __str__(self) -> str:
        return f"{self.what}; restore it, or {self.remedy}"


class Damaged(InputError):
    def __init__(self, fault: Fault) -> None:
        super().__init__(fault)
        self.fault = fault


def lost(path: Path, is_minor: bool = False) -> Fault:
    return Fault(f"'{path}' is missing or damaged", is_minor=is_minor)


@functools.cache
def _warn_once(message: str) -> None:
    log.warning(message)


class Format:
    """A kind of stored folder. A subclass says which files are its own, and how to check them."""

    name: ClassVar[str]
    manifest_name: ClassVar[str]
    version: ClassVar[int] = 1
    finished: ClassVar[type]  # declares what the manifest of a finished folder says
    unfinished: ClassVar[type] = manifests.Head
    marks: ClassVar[tuple[str, ...]]  # glob patterns for files that only this kind has
    other_names: ClassVar[tuple[str, ...]] = ()  # and for the rest of what a job may write
    keeps_every_name: ClassVar[bool] = False  # no other file may be put into its folder
    first_facts: ClassVar[dict[str, Any]] = {}  # in the manifest with which a job begins

    def files(self, folder: Path, manifest: Manifest) -> Iterable[Path]:
        """Yield the files, beside the manifest and the parts, that the job wrote or may have."""
        raise NotImplementedError

    def parts(self, folder: Path, manifest: Manifest) -> Iterable[tuple["Format", Path]]:
        """Yield the stored folders that the job made inside its own."""
        return ()

    def check(self, folder: Path, manifest: Manifest) -> Iterable[Fault]:
        """Read every file of a finished folder, and yield what is wrong."""
        raise NotImplementedError

    def validate(self, manifest: Manifest) -> None:
        """Raise ValueError, or msgspec's own error, unless the manifest is as declared."""
        msgspec.convert(manifest, self.finished if manifest.get("complete") else self.unfinished)

    def remedy_for_manifest(self, folder: Path) -> str:
        return f"{AGAIN} with `overwrite`"

    def patterns(self, inside: str = ".") -> tuple[str, ...]:
        names = *self.marks, *self.other_names, self.manifest_name
        return tuple(Path(inside, name).as_posix() for name in names)

    def reserves(self, inner: Path) -> bool:
        """Return whether a job may need this path inside its folder, in any letter case."""
        parts = [part.lower() for part in inner.parts]
        names = (Path(name.lower()).parts for name in (*self.patterns(), LOCK))
        is_named = any(len(parts) <= len(n) and all(map(fnmatchcase, parts, n)) for n in names)
        return is_named or self.keeps_every_name or parts[0].startswith(SUCCESSOR)

    def has_our_manifest(self, folder: Path) -> bool:
        """Return whether a file with the manifest's name is ours, even if cut short or changed."""
        if not (path := folder / self.manifest_name).is_file():
            return False
        with path.open("rb") as file:
            start = file.read(4096)
        head = f'{{\n "format": "alakgo {self.name}"'.encode()
        changes = sum(ours != theirs for ours, theirs in zip(head, start, strict=False))
        return f'"alakgo {self.name}"'.encode() in start or changes <= (len(start) >= len(head))

    def is_at(self, folder: Path) -> bool:
        return any((each / self.manifest_name).is_file() for each in (folder, folder / READY))

    def _has_marks(self, folder: Path) -> bool:
        return any(any(folder.glob(mark)) for mark in self.marks)

    def lost_manifest(self, folder: Path) -> Fault | None:
        """Return the fault, if `folder` has the files of this kind and not their manifest."""
        if self.is_at(folder) or not self._has_marks(folder):
            return None
        return Fault(
            f"'{folder / self.manifest_name}' is missing", f"move '{folder}' away and {AGAIN}"
        )

    def parse(self, folder: Path) -> tuple[Manifest, bool | None]:
        """Return the manifest, and whether its checksum holds: None if it has none."""
        path = folder / self.manifest_name
        if not folder.exists():
            raise InputError(f"'{folder}' does not exist; give the folder of a {self.name}")
        if not path.is_file():
            if fault := self.lost_manifest(folder):
                raise Damaged(fault)
            raise InputError(f"'{folder}' is not a {self.name}: it has no {self.manifest_name}")
        with path.open("rb") as file:
            text = file.read(_LARGEST_MANIFEST)
        manifest = None
        try:
            manifest, holds = manifests.unsealed(text)
            head = msgspec.convert(manifest, manifests.Head)
            if head.format != f"alakgo {self.name}":
                raise ValueError("it names another format")
            if head.version > self.version and holds is False:
                raise ValueError("its checksum does not hold")
            if head.version <= self.version and (head.job or head.complete):
                self.validate(manifest)
                manifest = migrated(self.name, manifest)
        except (ValueError, msgspec.ValidationError) as error:
            is_wrecked = manifest is None and self._has_marks(folder)
            if not is_wrecked and not self.has_our_manifest(folder):
                raise InputError(
                    f"'{path}' is not an alakgo {self.name}'s manifest; give another folder"
                ) from None
            what = f"'{path}' is damaged ({str(error)[:200].replace('`', '')})"
            raise Damaged(Fault(what, self.remedy_for_manifest(folder))) from None
        if head.version > self.version:
            raise InputError(
                f"'{folder}' has format version {head.version}, and this alakgo reads up to "
                f"{self.version}; upgrade alakgo"
            )
        return manifest, holds

    def read(self, folder: Path, complete: bool = True, strict: bool = False) -> Manifest:
        """Return the manifest. One that was edited is used with a warning, unless `strict`."""
        if (folder / READY / self.manifest_name).is_file():
            with locked(folder):
                self.finish_swap(folder)
        manifest, holds = self.parse(folder)
        if holds is False:
            path = folder / self.manifest_name
            what = f"'{path}' is damaged (if you edited it, delete its checksum)"
            fault = Fault(what, self.remedy_for_manifest(folder))
            if strict:
                raise Damaged(fault)
            _warn_once(str(fault))
        if complete and not manifest.get("complete"):
            raise InputError(f"'{folder}' is unfinished; run the command that began it again")
        return manifest

    def write(self, folder: Path, job: Mapping[str, Any], complete: bool, **facts: Any) -> None:
        head = {"format": f"alakgo {self.name}", "version": self.version, "complete": complete}
        text = json.dumps(manifests.sealed({**head, **facts, "job": job}), indent=1)
        write_bytes(folder / self.manifest_name, f"{text}\n".encode())

    def amend(self, folder: Path, **facts: Any) -> None:
        self.write(folder, **self.read(folder, complete=False, strict=True) | facts)

    def faults(self, folder: Path) -> list[Fault]:
        """Return all that is wrong with a folder that should be finished."""
        try:
            return list(self.check(folder, self.read(folder, strict=True)))
        except Damaged as error:
            return [error.fault]
        except InputError:
            return [lost(folder / self.manifest_name if folder.exists() else folder)]

    def page_faults(self, folder: Path) -> Iterator[Fault]:
        """Check the folder's page. If the manifest has no checksum, it need only be whole."""
        page = (folder / PAGE).read_bytes() if (folder / PAGE).is_file() else b""
        if (is_whole := manifests.page_checksum_holds(page)) is None:
            is_whole = self.parse(folder)[1] is None and page.endswith(manifests.PAGE_END)
        if not is_whole:
            yield lost(folder / PAGE, is_minor=True)

    def proof(self, folder: Path) -> Manifest | None:
        """Return the manifest if it can show what is ours. The first release emptied a job that it
        was about to replace."""
        with suppress(InputError):
            manifest, holds = self.parse(folder)
            if holds is not False and (manifest["job"] or manifest.get("complete")):
                return manifest
        return None

    def owned(self, folder: Path) -> Iterator[Path]:
        """Yield what may be deleted. Each manifest comes after the files that it vouches for."""
        if manifest := self.proof(folder):
            yield from self.files(folder, manifest)
            for kind, part in self.parts(folder, manifest):
                for place in (part / SUCCESSOR, part / READY, part):
                    yield from kind.owned(place)
            yield folder / self.manifest_name

    def unproven(self, folder: Path) -> Iterator[Path]:
        """Yield the files with our names whose manifest is too damaged to vouch for them."""
        if manifest := self.proof(folder):
            for kind, part in self.parts(folder, manifest):
                yield from kind.unproven(part)
        else:
            yield from (path for name in self.patterns() for path in sorted(folder.glob(name)))

    def finish_swap(self, folder: Path) -> None:
        """Put a successor that is ready in place, from wherever the last attempt was cut off."""
        ready, manifest = folder / READY, folder / self.manifest_name
        is_ready = (ready / self.manifest_name).is_file()
        if is_ready and manifest.is_file():
            swapping.clear_for(folder, manifest, [*self.owned(folder)], [*self.unproven(folder)])
        if is_ready or (ready.is_dir() and not swapping.files_in(ready)):
            swapping.move_in(folder, self.manifest_name)


def kinds() -> Mapping[Format, Callable[[Path], Any]]:
    """Return every kind of stored folder, with the function that opens one."""
    return pkgutil.resolve_name(_KINDS)
