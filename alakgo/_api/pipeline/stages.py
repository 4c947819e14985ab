"""A pipeline's calls of the other commands."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from alakgo import _arguments as arguments
from alakgo._api.data import generate
from alakgo._api.learning import train
from alakgo._api.pipeline.plan import short_name
from alakgo._api.pipeline.storage import match_folder
from alakgo._api.playing.arena import arena
from alakgo._api.playing.player import player
from training.arena.storage import TOURNAMENT
from training.arena.tournament import Tournament
from training.models.model import Model
from training.supervised.views import Dataset
from training.support.claims import OtherSettings
from training.support.progress import log


@dataclass
class Stages:
    """Runs each stage in a folder of its own, and notes the command that would do the same.

    A stage's job names the digests of its inputs, so a change redoes all that follows from it.
    """

    game: str
    folder: Path
    jobs: int
    playing: dict[str, Any]  # the seed and the rules
    on_change: Callable[[], None]  # called when a stage has been replaced
    commands: list[str] = field(default_factory=list)

    def _run(self, stage: Callable[..., Any], place: Path, words: list[str], **options: Any) -> Any:
        self.commands.append(arguments.command_line(*words, "-o", str(place), **options))
        try:
            return stage(output=place, **options)
        except OtherSettings:
            log.info(f"'{place}' was made with other settings, so it is made again.")
        made = stage(output=place, **options, overwrite=True)
        self.on_change()
        return made

    def generate(self, name: str, **options: Any) -> Dataset:
        stage, words = partial(generate, self.game, jobs=self.jobs), ["generate", self.game]
        return self._run(stage, self.folder / name, words, **options, **self.playing)

    def train(self, name: str, task: str, data: Dataset, **options: Any) -> Model:
        stage, words = partial(train, task, data), ["train", task, str(data.path)]
        return self._run(stage, self.folder / name, words, **options, seed=self.playing["seed"])

    def arena(self, number: int, *players: str, **options: Any) -> Tournament:
        named = [player(each, name=short_name(each)) for each in players]  # the same under any path
        stage = partial(arena, self.game, *named, jobs=self.jobs)
        place, words = match_folder(self.folder, number), ["arena", self.game, *players]
        before = TOURNAMENT.proof(place)
        tournament = self._run(stage, place, words, **options, **self.playing)
        if before and before["job"]["games"] < options["games"]:  # it has grown
            self.on_change()
        return tournament
