"""All that one call of `selfplay` has been given."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mcts.contract.game import Game
from training.models.architectures import Architecture
from training.models.card import Origin, SelfPlayWork
from training.models.stored_model import StoredModel
from training.selfplay.curriculum import Curriculum
from training.selfplay.evaluation import Evaluation
from training.selfplay.run_log import Counts, RunManifest
from training.selfplay.settings import SelfPlaySettings
from training.support.jobs import Jobs, processor


@dataclass(frozen=True)
class SelfPlayJob:
    game: Game
    settings: SelfPlaySettings
    architecture: Architecture  # when fully grown
    initial: StoredModel | None  # once it has a checkpoint, that stands in for its first model
    initial_name: str | None  # of the model that the run began with
    resumed: RunManifest | None  # the run so far, if `initial` is such a stand-in
    curriculum: Curriculum
    folder: Path
    threads: int  # of this machine, for playing and training together
    players: Jobs
    evaluation: Evaluation | None
    command: str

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
        init = self.resumed.job["init"] if self.resumed else first
        return {**game, **self.settings.fixed, "init": init}

    @property
    def inherited(self) -> SelfPlayWork:
        """What the self-play behind the first model amounts to."""
        behind = (self.initial and self.initial.facts.selfplay) or SelfPlayWork()
        return (
            _with(behind, self.resumed.counts, -1, behind.commands[:-1]) if self.resumed else behind
        )

    def origin(self, counts: Counts, taught: list[str]) -> Origin:
        """Return what the card of a checkpoint with these counts says of its training."""
        behind = _with(self.inherited, counts, 1, [*self.inherited.commands, self.command])
        return Origin(
            command=self.command,
            backend="keras",
            data=self.initial.facts.data if self.initial else [],
            init=self.initial_name,
            seed=self.settings.seed,
            samples=behind.samples,
            taught=taught,
            selfplay=behind,
        )


def _with(work: SelfPlayWork, counts: Counts, sign: int, commands: list[str]) -> SelfPlayWork:
    """Return some work with a run's counts added to it, or taken from it."""
    names = "games", "positions", "samples"
    totals = {name: getattr(work, name) + sign * getattr(counts, name) for name in names}
    hours = max(work.core_hours + sign * counts.core_seconds / 3600, 0)
    return SelfPlayWork(**totals, core_hours=hours, commands=commands, processor=processor())
