"""All that one call of `selfplay` has been given."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mcts.contract.game import Game
from training.models.architectures import Architecture
from training.models.stored_model import StoredModel
from training.selfplay.curriculum import Curriculum
from training.selfplay.settings import SelfPlaySettings
from training.support.jobs import Jobs, processor

# From a model's folder, that of an earlier one to play against, and a seed: figures for the log.
Evaluation = Callable[[Path, Path | None, int], dict[str, float]]


@dataclass(frozen=True)
class SelfPlayJob:
    game: Game
    settings: SelfPlaySettings
    architecture: Architecture  # when fully grown
    curriculum: Curriculum
    initial: StoredModel | None  # once it has a checkpoint, that stands in for its first model
    folder: Path
    threads: int  # of this machine, for playing and training together
    players: Jobs
    evaluation: Evaluation | None
    command: str
    initial_name: str | None = None  # of the model that the run began with
    resumed: Mapping[str, Any] | None = None  # the run's label, if `initial` is such a stand-in

    @property
    def budget(self) -> float:
        """Seconds, earlier calls' included."""
        return 60 * self.settings.minutes

    def age(self, games: int, seconds: float) -> float:
        """Return the seconds that the schedule goes by. With a budget in games they are nominal."""
        return (
            seconds if self.settings.games is None else self.budget * (games / self.settings.games)
        )

    @property
    def identity(self) -> dict[str, Any]:
        """What a resumed run must share with its beginning."""
        game = {"game": self.game.name, "rules": self.game.rules}
        first = self.initial and self.initial.fingerprint
        init = self.resumed["job"]["init"] if self.resumed else first
        return {**game, **self.settings.fixed, "init": init}

    @property
    def inherited(self) -> dict[str, Any]:
        """What the self-play behind the initial model amounts to."""
        nothing: dict[str, Any] = {"core_hours": 0, "games": 0, "positions": 0, "samples": 0}
        nothing["commands"] = []
        behind = self.initial.card.get("selfplay", nothing) if self.initial else nothing
        if not self.resumed:
            return behind
        own = self.resumed["counts"]
        before = {name: behind[name] - own[name] for name in ("games", "positions", "samples")}
        hours = max(behind["core_hours"] - own["core_seconds"] / 3600, 0)
        return {**before, "core_hours": hours, "commands": behind["commands"][:-1]}

    def provenance(self, row: Mapping[str, Any], core_seconds: float) -> dict[str, Any]:
        """Return what the card of a checkpoint with this row of the log says of its training."""
        before = self.inherited
        behind = {name: before[name] + row[name] for name in ("games", "positions", "samples")}
        behind["core_hours"] = before["core_hours"] + core_seconds / 3600
        behind |= {"commands": [*before["commands"], self.command], "processor": processor()}
        facts = {"backend": "keras", "seed": self.settings.seed, "selfplay": behind, "metrics": row}
        return {
            **facts,
            "init": self.initial_name,
            "data": self.initial.card["data"] if self.initial else [],
        }
