"""A pipeline's calls of the other commands."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from contextvars import copy_context
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import alakgo
from alakgo._arguments import command_line
from alakgo._datasets import Dataset
from alakgo._pipeline.plan import short_name
from alakgo._results.pipeline import match_folder
from mcts.support import interrupts
from training.arena.storage import TOURNAMENT
from training.arena.tournament import Tournament
from training.models.model import Model
from training.support.claims import OtherSettings
from training.support.progress import log, quiet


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
        self.commands.append(command_line(*words, "-o", str(place), **options))
        try:
            return stage(output=place, **options)
        except OtherSettings:
            log.info(f"'{place}' was made with other settings, so it is made again.")
        made = stage(output=place, **options, overwrite=True)
        self.on_change()
        return made

    @contextmanager
    def meanwhile(self, work: Callable[["Stages"], None]) -> Iterator[None]:
        """Do some stages on another thread during a block, or with one job after it.

        If the block fails, they stop as at Ctrl-C.
        """
        if self.jobs == 1:
            yield
            work(self)
            return
        aside, stop = replace(self, commands=[]), threading.Event()

        def work_aside() -> None:
            interrupts.listen_to(stop)
            with quiet():
                work(aside)

        working = interrupts.in_background(copy_context().run, work_aside)
        try:
            yield
            working.result()
        finally:
            stop.set()
            wait([working])
        self.commands += aside.commands

    def generate(self, name: str, **options: Any) -> Dataset:
        stage, words = partial(alakgo.generate, self.game, jobs=self.jobs), ["generate", self.game]
        return self._run(stage, self.folder / name, words, **options, **self.playing)

    def train(self, name: str, task: str, data: Dataset, **options: Any) -> Model:
        stage, words = partial(alakgo.train, task, data), ["train", task, str(data.path)]
        return self._run(stage, self.folder / name, words, **options, seed=self.playing["seed"])

    def arena(self, number: int, *players: str, **options: Any) -> Tournament:
        named = [alakgo.player(each, name=short_name(each)) for each in players]  # under any path
        stage = partial(alakgo.arena, self.game, *named, jobs=self.jobs)
        place, words = match_folder(self.folder, number), ["arena", self.game, *players]
        before = TOURNAMENT.proof(place)
        tournament = self._run(stage, place, words, **options, **self.playing)
        if before and before["job"]["games"] < options["games"]:  # it has grown
            self.on_change()
        return tournament
