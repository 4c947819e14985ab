"""A self-play run on disk.

Writing `run.json` is what makes a checkpoint count. Whatever else a crash leaves is ignored, and
removed when the run goes on.
"""

from __future__ import annotations

import csv
import io
import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mcts.support.errors import InputError
from mcts.support.files import write_bytes
from training.models.model import Model
from training.support.folders import PAGE, Format

if TYPE_CHECKING:
    import pandas as pd

    from mcts.contract.game import GameMaker
    from training.supervised.views import Dataset

GAMES, NETWORKS, TENSORBOARD, LOG = "games", "networks", "tensorboard", "log.csv"
RUN = Format(
    "run",
    "run.json",
    version=1,
    keys=("checkpoint", "learner", "examined", "is_concluded", "counts", "log"),
    owned=(GAMES, NETWORKS, TENSORBOARD, LOG, PAGE),
)
LEARNER_FILE = "learner.npz"  # beside a checkpoint's model: what training needs to go on


def network_folder(run: Path, checkpoint: int) -> Path:
    return run / NETWORKS / f"{checkpoint:06d}"


def keep_networks(run: Path, checkpoints: Iterable[int]) -> None:
    kept = {network_folder(run, checkpoint) for checkpoint in checkpoints}
    for folder in set((run / NETWORKS).glob("[0-9]" * 6)) - kept:
        shutil.rmtree(folder)


def write_log(run: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, list({name: None for row in rows for name in row}))
    writer.writeheader()
    writer.writerows(rows)
    write_bytes(run / LOG, text.getvalue().encode(errors="replace"))


def read_run(path: Path) -> dict[str, Any]:
    if not RUN.read(path, complete=False).get("complete"):
        raise InputError(f"'{path}' has no checkpoint yet; let selfplay run for longer")
    return RUN.read(path)


def open_model(path: Path) -> Model:
    """A model, or the latest network of a run."""
    return Model(network_folder(path, read_run(path)["checkpoint"]) if RUN.is_at(path) else path)


class Run:
    """What `selfplay` has stored, as of its last checkpoint."""

    def __init__(self, path: Path, make_game: GameMaker) -> None:
        self.path = path
        self._label, self._make_game = read_run(path), make_game

    @property
    def model(self) -> Model:
        """The latest network."""
        return open_model(self.path)

    @property
    def dataset(self) -> Dataset:
        """The games that are still kept."""
        from training.supervised.views import Dataset

        return Dataset(self.path / GAMES, self._make_game)

    def to_pandas(self) -> pd.DataFrame:
        """The log: one row for each checkpoint."""
        import pandas as pd

        return pd.DataFrame(self._label["log"])

    def summary(self) -> dict[str, Any]:
        job, counts = self._label["job"], self._label["counts"]
        return {
            "kind": "run",
            "path": str(self.path),
            **{key: job[key] for key in ("game", "rules")},
            "settings": {key: job[key] for key in job if key not in ("game", "rules", "init")},
            "minutes": counts["seconds"] / 60,
            "core_hours": counts["core_seconds"] / 3600,
            **{key: counts[key] for key in ("games", "positions", "samples")},
            "model": str(network_folder(self.path, self._label["checkpoint"])),
            "log": self._label["log"],
        }

    def __repr__(self) -> str:
        job, counts = self._label["job"], self._label["counts"]
        minutes, games = counts["seconds"] / 60, counts["games"]
        return f"<Run '{self.path}': {minutes:.1f} minutes and {games:,} games of {job['game']}>"
