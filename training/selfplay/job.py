"""All that one call of `selfplay` has been given."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from mcts.contract.encoding import Encoding
from mcts.contract.game import Game
from training.models.model import Model
from training.selfplay.settings import SelfPlaySettings
from training.support.jobs import Jobs

# From a model's folder, that of the one examined before it, and a seed: figures for the log.
Examiner = Callable[[Path, Path | None, int], dict[str, float]]
AGAINST_EARLIER = "vs earlier"  # the examiner's name for the score against that one


@dataclass(frozen=True)
class Course:
    game: Game
    settings: SelfPlaySettings
    encoding: Encoding
    initial: Model | None
    folder: Path
    # These may differ when a run is resumed.
    budget: float  # seconds, earlier calls' included
    training_threads: int
    players: Jobs
    runtime: str
    disk_bytes: float
    examiner: Examiner | None
    command: str

    @property
    def job(self) -> dict[str, Any]:
        initial = self.initial._fingerprint if self.initial else None
        game = {"game": self.game.name, "rules": self.game.rules}
        return {**game, **asdict(self.settings), "init": initial}

    @property
    def inherited(self) -> dict[str, Any]:
        """What the self-play behind the initial model amounts to."""
        nothing = {"core_hours": 0, "games": 0, "positions": 0, "samples": 0, "commands": []}
        return self.initial.card.get("selfplay", nothing) if self.initial else nothing
