"""What a dataset's folder holds, and what its manifest says of it."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, ClassVar

from msgspec import Meta, Struct

from training.data.encoders import KILL_CLASSES
from training.support.folders import Damaged, Fault, Format, Manifest, lost
from training.support.manifests import Count, Rules, Share, digest_of

SELFPLAY = "selfplay"  # the name of both players in the games of a self-play run
GAMES_FOLDER = "_games"  # Parquet readers skip names that start with an underscore
JOURNAL = "_journal.txt"  # the number and digest of each shard, noted before it is written
_JOURNAL_LINE = re.compile(rb"^(\d{1,9}) ([0-9a-f]{16})$", re.MULTILINE)
_SHARDS = f"part-{'[0-9]' * 6}.parquet"


class Citation(Struct, omit_defaults=True):
    """What a model's card says of a dataset."""

    name: str
    fingerprint: str
    games: Count
    rows: Count
    players: list[str]
    seed: Count | None
    labelled_by: str | None = None


class Problem(Struct):
    """A file or a game that an import has skipped."""

    file: str
    reason: str


class DatasetFacts(Struct, kw_only=True, omit_defaults=True):
    """What both a dataset's manifest and its summary say."""

    game: str
    rules: Rules
    players: list[str]
    seed: Count | None
    games: Count
    rows: Count
    kills: Annotated[list[Count], Meta(min_length=KILL_CLASSES, max_length=KILL_CLASSES)]
    results: dict[str, Count]
    played: Count | None = None  # of generated games, with those that were left out
    labelled_by: str | None = None  # the player whose opinions the rows have
    # The rest is for imported games.
    rows_by_size: dict[Annotated[str, Meta(pattern=r"^[0-9]{1,2}\Z")], Count] = {}
    games_by_komi: dict[str, Count] = {}
    skipped: Count | None = None
    filtered: Count | None = None
    problems: list[Problem] | None = None

    def __post_init__(self) -> None:
        is_imported = self.skipped is not None
        if is_imported != (self.filtered is not None) or not (
            is_imported or self.played is not None
        ):
            raise ValueError("it does not say how many games were played or left out")
        if (sum(self.kills), sum(self.results.values())) != (self.rows, self.games):
            raise ValueError("its counts disagree")


class Target(Struct):
    """How many of a dataset's rows teach one of a prior's heads, and who made those targets."""

    rows: Count
    made_by: str


class DatasetSummary(DatasetFacts, kw_only=True, tag_field="kind", tag="dataset"):
    path: str
    # These take a pass over all the rows, which `info` and `report` make.
    targets: dict[str, Target] = {}
    repeated_positions: Share | None = None


class DatasetManifest(DatasetFacts, kw_only=True):
    job: dict[str, Any]
    shards: Annotated[list[Annotated[str, Meta(pattern=r"^[0-9a-f]+\Z")]], Meta(min_length=1)]
    first_shard: Count = 0


def shard_paths(folder: Path, index: int) -> tuple[Path, Path]:
    name = f"part-{index:06d}.parquet"
    return folder / GAMES_FOLDER / name, folder / name


def listed_digests(manifest: Manifest) -> dict[int, str]:
    return (
        dict(enumerate(manifest["shards"], manifest.get("first_shard", 0)))
        if manifest.get("complete")
        else {}
    )


def noted_digests(folder: Path) -> dict[int, str]:
    text = (folder / JOURNAL).read_bytes() if (folder / JOURNAL).is_file() else b""
    return {int(index): digest.decode() for index, digest in _JOURNAL_LINE.findall(text)}


def unnoted_shards(folder: Path, manifest: Manifest) -> list[int]:
    """Return the shards of an unfinished dataset of the first release, which kept no journal."""
    if manifest.get("complete") or manifest.get("journal"):
        return []
    return list(
        itertools.takewhile(lambda index: shard_paths(folder, index)[0].exists(), itertools.count())
    )


def read_shard(folder: Path, index: int, digest: str) -> list[bytes]:
    """Return the two files of a shard, checked: kernels trust the moves in them."""
    games, rows = paths = shard_paths(folder, index)
    for path in paths:
        if not path.is_file():
            raise Damaged(lost(path))
    contents = [path.read_bytes() for path in paths]
    if digest_of(*contents) != digest:
        raise Damaged(Fault(f"'{rows}' or '{games}' is cut short or changed"))
    return contents


def lengths(contents: list[bytes]) -> list[int]:
    """Return the numbers of games and of rows in a shard."""
    import pyarrow as pa  # late, since a player that opens a run needs none of it
    import pyarrow.parquet as parquet

    return [parquet.read_metadata(pa.BufferReader(content)).num_rows for content in contents]


class _Dataset(Format):
    name, manifest_name, finished = "dataset", "_manifest.json", DatasetManifest
    keeps_every_name = True  # Parquet readers take every file there for a shard
    marks, other_names = (f"{GAMES_FOLDER}/{_SHARDS}",), (_SHARDS, JOURNAL)
    first_facts: ClassVar[dict[str, Any]] = {"journal": True}

    def files(self, folder: Path, manifest: Manifest) -> Iterator[Path]:
        older = reversed(unnoted_shards(folder, manifest))
        for index in [*listed_digests(manifest), *noted_digests(folder), *older]:
            yield from reversed(shard_paths(folder, index))
        yield folder / JOURNAL

    def miscount(self, folder: Path, manifest: Manifest, found: list[list[int]]) -> Fault | None:
        """Return the fault, if the `lengths` of all the shards are not the manifest's."""
        if [sum(each) for each in zip(*found, strict=True)] == [
            manifest["games"],
            manifest["rows"],
        ]:
            return None
        return Fault(f"'{folder / self.manifest_name}' does not count what its shards hold")

    def check(self, folder: Path, manifest: Manifest) -> Iterator[Fault]:
        found = []
        for index, digest in listed_digests(manifest).items():
            try:
                found.append(lengths(read_shard(folder, index, digest)))
            except Damaged as error:
                yield error.fault
        if len(found) == len(manifest["shards"]) and (
            fault := self.miscount(folder, manifest, found)
        ):
            yield fault


DATASET = _Dataset()
