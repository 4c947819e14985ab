"""The loop itself: take in games, train, publish the network, and store checkpoints."""

import math
import time
from collections.abc import Callable
from contextlib import closing

import numpy as np

from mcts.compiled.randomness import new_stream
from mcts.support.errors import InputError
from training.arena.openings import random_opening
from training.data import encoders
from training.fitting import export
from training.fitting.learner import Learner
from training.fitting.publishing import Publisher
from training.fitting.tensorboard import EventLog
from training.models.runtimes import INT8
from training.selfplay import run
from training.selfplay.actor import make_plan, shard_of, warm_up
from training.selfplay.actor_pool import Crew
from training.selfplay.archive import Archive
from training.selfplay.checkpoints import Checkpoints
from training.selfplay.job import Course
from training.selfplay.replay_buffer import Window
from training.selfplay.schedule import Schedule
from training.selfplay.settings import architecture_for
from training.support.progress import progress

_SECONDS_BETWEEN_INTAKES = 1.0
_SAMPLE_ROWS = 512  # for calibrating and checking int8
_FEWEST_POSITIONS = 1000
# A network that is good already must not be fitted to a handful of games.
_FEWEST_AFTER_INIT, _LONGEST_WAIT_SHARE = 50_000, 0.1


class Loop:
    """The main thread trains, and plays too whenever it has caught up with the games."""

    def __init__(self, course: Course) -> None:
        game, settings = self._game, self._settings = course.game, course.settings
        self._course, self._checkpoints = course, Checkpoints(course)
        self._counts = self._checkpoints.counts
        architecture, encoding = architecture_for(game), course.encoding
        self._schedule = Schedule(settings, architecture, course.budget, course.initial is None)
        start = self._checkpoints.latest or course.initial
        layers = tuple(start.card["layers"]) if start else self._schedule.layers(0)
        self._learner = Learner(game, architecture, encoding.channels, layers, settings.seed)
        if start:
            self._learner.start_from(start)
        if self._checkpoints.latest:
            self._learner.restore(self._checkpoints.learner_state())
        self._archive = Archive(course.folder / run.GAMES, game, settings.seed, course.disk_bytes)
        self._window = Window(game, encoding, settings.window, settings.seed ^ self._archive.games)
        for shard in self._archive.newest(self._window.span(self._experience)):
            self._window.add(shard)
        self._publisher = Publisher(game, course.runtime, course.players.is_remote)
        self._ticked, self._worked, self._evaluations = 0.0, 0.0, 0
        self._crew = Crew(game, settings, encoding, course.players, self._archive.games)

    @property
    def _experience(self) -> int:
        return self._counts.positions + self._course.inherited["positions"]

    def _sample_planes(self) -> np.ndarray:
        if self._window.added >= _SAMPLE_ROWS:
            return self._window.batch(_SAMPLE_ROWS, self._experience)[0].astype(np.uint8)
        game, stream = self._game, new_stream(self._settings.seed)
        plies = range(0, game.typical_plies, max(game.typical_plies // 32, 1))
        states = encoders.records_of([random_opening(game, ply, stream) for ply in plies])
        return encoders.planes(game, self._course.encoding, states)

    def _publish(self) -> None:
        seconds, network = self._counts.seconds, self._learner.averaged()
        effort = self._schedule.simulations(seconds), self._schedule.boldness(self._experience)
        self._crew.publish(
            self._publisher.maker(network, self._sample_planes(), self._settings.parallel_games),
            make_plan(self._game, self._settings, *effort),
        )

    def _take_in_games(self) -> None:
        if played := self._crew.take_games():
            shard = shard_of(self._game, played, self._archive.games)
            self._archive.add(shard)
            self._counts.positions += self._window.add(shard)
            self._counts.games = self._archive.games

    def _may_train(self) -> bool:
        counts, course, fewest = self._counts, self._course, _FEWEST_POSITIONS
        if course.initial and counts.seconds < _LONGEST_WAIT_SHARE * course.budget:
            fewest = min(_FEWEST_AFTER_INIT, self._settings.window)
        is_behind = counts.samples < self._settings.reuse * counts.positions
        return is_behind and self._window.added >= fewest

    def _train(self) -> None:
        seconds, settings = self._counts.seconds, self._settings
        if len(layers := self._schedule.layers(seconds)) > len(self._learner.layers):
            self._learner.grow_to(layers)
        batch = self._window.batch(settings.batch_size, self._experience)
        loss = self._learner.step(batch, self._schedule.learning_rate(seconds))
        self._counts.samples += settings.batch_size
        if not math.isfinite(loss):
            remedy = f" and --init '{self._course.folder}'" if self._checkpoints.latest else ""
            raise InputError(
                f"the loss is not finite at --learning-rate {settings.learning_rate:g}; begin a "
                f"new run with a lower one{remedy}"
            )

    def _store(self, events: EventLog, is_last: bool) -> None:
        self._take_in_games()
        self._tick()
        self._archive.flush()
        planes = self._sample_planes() if is_last else None
        files, int8 = export.files_of(
            self._game,
            self._learner.averaged(),
            self._game.move_count + 1,
            planes,
            self._publisher.to_lite,
        )
        facts = {"depth": len(self._learner.layers), "runtime": self._publisher.runtime}
        if self._course.players.is_remote:
            facts["remote_games"] = self._crew.remote_games
        facts |= self._learner.take_losses()
        row = self._checkpoints.store(
            *(files, self._learner.to_bytes(), self._learner.layers, int8), facts, is_last
        )
        numbers = {name: value for name, value in row.items() if isinstance(value, int | float)}
        events.write(round(self._counts.seconds), numbers)

    def _tick(self) -> float:
        """Bring the counts up to now, and return the run's age in seconds."""
        counts, now, evaluations = self._counts, time.monotonic(), self._crew.evaluations
        counts.seconds += now - self._ticked
        worked = time.process_time() + self._crew.remote_core_seconds
        counts.core_seconds += worked - self._worked
        counts.evaluations += evaluations - self._evaluations
        self._ticked, self._worked, self._evaluations = now, worked, evaluations
        return counts.seconds

    def _work(self, events: EventLog, advance: Callable[[int], None]) -> None:
        schedule, budget = self._schedule, self._course.budget
        intake = published = stored = shown = self._counts.seconds
        while (now := self._tick()) < budget:
            advance(int(now) - int(shown))
            shown = now
            if self._may_train():
                self._train()
            else:
                self._crew.play()
            if now >= intake + _SECONDS_BETWEEN_INTAKES:
                self._take_in_games()
                intake = self._tick()
            if now >= published + schedule.seconds_to_publishing(
                now, self._publisher.runtime == INT8
            ):
                self._publish()
                published = self._tick()
            if stored + schedule.seconds_to_checkpoint() <= now < budget - _SECONDS_BETWEEN_INTAKES:
                self._store(events, is_last=False)
                stored = self._tick()

    def run(self) -> None:
        """The clock starts when everything is compiled, on the workers too."""
        course = self._course
        Window(self._game, course.encoding, 1000, 0).add(
            warm_up(self._game, self._settings, course.encoding)
        )
        self._publish()
        self._crew.muster()
        self._ticked, self._worked = time.monotonic(), time.process_time()
        with (
            closing(EventLog(course.folder / run.TENSORBOARD)) as events,
            progress("seconds", math.ceil(course.budget), int(self._counts.seconds)) as advance,
        ):
            with self._crew:
                self._work(events, advance)
            self._store(events, is_last=True)
