"""A self-play run on disk.

Writing `run.json` is what makes a checkpoint count. Whatever else a crash leaves is ignored, and
removed when the run goes on.
"""

from __future__ import annotations

import csv
import hashlib
import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from mcts.support.errors import InputError
from mcts.support.files import write_bytes
from training.data.manifest import DATASET
from training.models.model import MODEL, Model
from training.selfplay.run_log import KeptNetwork, RunManifest, RunSummary, UnfinishedRun
from training.support import swapping
from training.support.folders import PAGE, Fault, Format, Manifest, lost
from training.support.manifests import file_digest
from training.support.progress import log

if TYPE_CHECKING:
    import pandas as pd

    from mcts.contract.game import Game, GameMaker

GAMES, NETWORKS, TENSORBOARD, LOG = "games", "networks", "tensorboard", "log.csv"
_OTHER_GAMES = f"{GAMES}-[0-9]*x[0-9]*"
_NETWORKS = f"{NETWORKS}/{'[0-9]' * 6}"
_EVENTS = f"{TENSORBOARD}/events.out.tfevents.[0-9]*.alakgo.[0-9]*"
LEARNER_FILE = "learner.npz"  # beside a checkpoint's model: what training needs to go on


def games_folder(run: Path, own: Game, game: Game) -> Path:
    """Each board has a dataset of its own."""
    is_own = game.board_shape == own.board_shape
    return run / (GAMES if is_own else f"{GAMES}-{'x'.join(map(str, game.board_shape))}")


def _games_folders(run: Path) -> list[Path]:
    return [run / GAMES, *sorted(run.glob(_OTHER_GAMES))]


def own_games(run: Path) -> Path:
    """Return the dataset of the run's own board."""
    manifest = RUN.read(run, complete=False)
    if (
        (others := manifest.get("datasets"))
        and GAMES not in others
        and not DATASET.is_at(run / GAMES)
    ):
        raise InputError(
            f"'{run}' has played only on other boards so far; go on with it, or give "
            f"'{run / others[0]}'"
        )
    return run / GAMES


def network_folder(run: Path, checkpoint: int) -> Path:
    return run / NETWORKS / f"{checkpoint:06d}"


def _networks(run: Path, last: int) -> list[Path]:
    """Return the folders of checkpoints up to `last`. A later number is not ours."""
    return sorted(folder for folder in run.glob(_NETWORKS) if int(folder.name) <= last)


def keep_networks(run: Path, checkpoints: Iterable[int], last: int) -> None:
    """Delete the other networks up to number `last`, but nothing else that their folders hold."""
    kept = {network_folder(run, checkpoint) for checkpoint in checkpoints}
    for folder in set(_networks(run, last)) - kept:
        if MODEL.proof(folder):
            swapping.delete(run, [folder / LEARNER_FILE, *MODEL.owned(folder)])


def spread(shares: Mapping[int, float], count: int) -> list[int]:
    """Return `count` checkpoints, the last included, from the share of the budget that each had.

    They are those nearest to even steps through the budget. Until the run has reached all the
    steps, the newest of the others fill the places that are left.
    """
    steps = [step / count for step in range(1, count)] if len(shares) > count else []
    chosen = {min(shares, key=lambda number: abs(shares[number] - step)) for step in steps}
    chosen.add(max(shares))
    others = sorted(shares.keys() - chosen, reverse=True)
    return sorted([*chosen, *others[: count - len(chosen)]])


def learner_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _log_text(rows: Sequence[Mapping[str, Any]]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, list({name: None for row in rows for name in row}))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode(errors="replace")


def write_log(run: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    """On Windows a file cannot be replaced while Excel has it open, which must not end the run."""
    try:
        write_bytes(run / LOG, _log_text(rows))
    except PermissionError:
        log.warning(f"'{run / LOG}' is in use and stays as it is; close it, and it will catch up")


def event_digests(run: Path) -> dict[str, str | None]:
    return {path.name: file_digest(path) for path in sorted(run.glob(_EVENTS))}


def damaged_events(run: Path, manifest: RunManifest) -> list[Path]:
    listed = {run / TENSORBOARD / name: digest for name, digest in manifest.events.items()}
    return [path for path, digest in listed.items() if file_digest(path) != digest]


class _Run(Format):
    name, manifest_name, finished, unfinished = "run", "run.json", RunManifest, UnfinishedRun
    marks = (f"{_NETWORKS}/{LEARNER_FILE}",)
    other_names = (
        *DATASET.patterns(GAMES),
        *DATASET.patterns(_OTHER_GAMES),
        *MODEL.patterns(_NETWORKS),
        _EVENTS,
        LOG,
        PAGE,
    )

    def files(self, folder: Path, manifest: Manifest) -> Iterator[Path]:
        for kind, part in self.parts(folder, manifest):
            if kind is MODEL and MODEL.is_at(part):
                yield part / LEARNER_FILE
        for games in _games_folders(folder):
            if not DATASET.is_at(games):
                yield from DATASET.files(games, DATASET.first_facts)
        yield from (*folder.glob(_EVENTS), folder / LOG, folder / PAGE)

    def parts(self, folder: Path, manifest: Manifest) -> Iterator[tuple[Format, Path]]:
        yield from ((DATASET, games) for games in _games_folders(folder))
        yield from ((MODEL, part) for part in _networks(folder, manifest.get("checkpoint", 0) + 1))

    def _remedy(self, folder: Path, last: int = 10**6) -> str:
        """What a run has learned is in its networks, so the newest whole one is worth keeping."""
        for network in reversed(_networks(folder, last)):
            if not MODEL.faults(network):
                return f"begin a run in a new folder with `init` '{network}'"
        return super().remedy_for_manifest(folder)

    def remedy_for_manifest(self, folder: Path) -> str:
        return self._remedy(folder)

    def check(self, folder: Path, manifest: Manifest) -> Iterator[Fault]:
        run = msgspec.convert(manifest, RunManifest)
        faults = [fault for name in run.datasets for fault in DATASET.faults(folder / name)]
        digests = run.learners | {str(run.checkpoint): run.learner}
        for number in sorted(run.needed):
            faults += MODEL.faults(network_folder(folder, number))
            learner = network_folder(folder, number) / LEARNER_FILE
            content = learner.read_bytes() if learner.is_file() else b""
            if digests.get(str(number)) not in (None, learner_digest(content)):
                faults.append(lost(learner))
        remedy = self._remedy(folder, run.checkpoint) if faults else ""
        yield from (Fault(fault.what, remedy) for fault in faults)
        for number in sorted(set(run.kept) - run.needed):
            for fault in MODEL.faults(network_folder(folder, number)):
                yield Fault(fault.what, "do without that network", is_minor=True)
        if not (folder / LOG).is_file() or (folder / LOG).read_bytes() != _log_text(run.log):
            yield lost(folder / LOG, is_minor=True)
        yield from (lost(path, is_minor=True) for path in damaged_events(folder, run))
        if run.is_concluded:
            yield from self.page_faults(folder)


RUN = _Run()


def last_checkpoint(path: Path) -> RunManifest | None:
    """Return what a run says of itself, if it has a checkpoint yet."""
    manifest = RUN.read(path, complete=False)
    return msgspec.convert(manifest, RunManifest) if manifest.get("complete") else None


def read_run(path: Path) -> RunManifest:
    if not (manifest := last_checkpoint(path)):
        raise InputError(f"'{path}' has no checkpoint yet; let selfplay run for longer")
    return manifest


def open_model(path: Path, make_game: GameMaker | None = None) -> Model:
    """Open a model, or the latest network of a run."""
    return Model(
        network_folder(path, read_run(path).checkpoint) if RUN.is_at(path) else path, make_game
    )


class Run:
    """What `selfplay` has stored, as of its last checkpoint."""

    def __init__(
        self, path: Path, make_game: GameMaker, open_dataset: Callable[[Path], Any]
    ) -> None:
        self.path, self._open_dataset = path, open_dataset
        self._manifest, self._make_game = read_run(path), make_game

    @property
    def model(self) -> Model:
        """The latest network."""
        return open_model(self.path, self._make_game)

    def _network_folders(self) -> dict[int, Path]:
        numbers = self._manifest.kept or sorted(self._manifest.needed)
        folders = {number: network_folder(self.path, number) for number in numbers}
        return {number: folder for number, folder in folders.items() if MODEL.is_at(folder)}

    @property
    def networks(self) -> list[Model]:
        """The kept networks, the oldest first: as many as `keep` asked for, or up to three."""
        return [Model(folder, self._make_game) for folder in self._network_folders().values()]

    @property
    def dataset(self) -> Any:
        """The `Dataset` of the games on the run's own board that are still kept."""
        return self._open_dataset(own_games(self.path))

    def to_pandas(self) -> pd.DataFrame:
        """The log: one row for each checkpoint."""
        import pandas as pd

        return pd.DataFrame(self._manifest.log)

    def summary(self) -> dict[str, Any]:
        job, counts, log = self._manifest.job, self._manifest.counts, self._manifest.log
        summary = RunSummary(
            path=str(self.path),
            **{key: job[key] for key in ("game", "rules")},
            settings={key: job[key] for key in job if key not in ("game", "rules", "init")},
            minutes=counts.seconds / 60,
            core_hours=counts.core_seconds / 3600,
            **{key: getattr(counts, key) for key in ("games", "positions", "samples")},
            model=str(network_folder(self.path, self._manifest.checkpoint)),
            networks=[
                KeptNetwork(
                    number, str(folder), log[number - 1]["games"], log[number - 1]["minutes"]
                )
                for number, folder in self._network_folders().items()
            ],
            log=log,
        )
        return msgspec.to_builtins(summary)

    def __repr__(self) -> str:
        game, counts = self._manifest.job["game"], self._manifest.counts
        amounts = f"{counts.seconds / 60:.1f} minutes and {counts.games:,} games"
        return f"<Run '{self.path}': {amounts} of {game}>"
