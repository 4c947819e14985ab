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
from training.fitting.export import NO_REPORTS, Publisher, conversions, files_of
from training.fitting.learner import Learner
from training.fitting.tensorboard import EventLog
from training.models.model import add_files, card_head
from training.models.stored_model import StoredModel
from training.models.tasks import Prior
from training.selfplay import run
from training.selfplay.actor import shard_of, warm_up
from training.selfplay.actor_pool import ActorPool
from training.selfplay.archive import Archive
from training.selfplay.checkpoints import Checkpoints
from training.selfplay.job import SelfPlayJob
from training.selfplay.replay_buffer import ReplayBuffer
from training.selfplay.schedule import Schedule
from training.support.progress import progress

_SECONDS_BETWEEN_INTAKES = 1.0
_SAMPLE_ROWS = 512  # for calibrating and checking int8
_FEWEST_POSITIONS = 1000
# A network that is good already must not be fitted to a handful of games.
_FEWEST_AFTER_INIT, _LONGEST_WAIT_SHARE = 50_000, 0.1


class Loop:
    """The main thread trains, and plays too whenever it has caught up with the games."""

    def __init__(self, job: SelfPlayJob) -> None:
        game, settings = self._game, self._settings = job.game, job.settings
        self._job, self._checkpoints = job, Checkpoints(job)
        self._counts = self._checkpoints.counts
        self._schedule = Schedule(settings, job.architecture, job.budget, not job.initial)
        latest = self._checkpoints.latest
        start = StoredModel(latest, game, Prior) if latest else job.initial
        self._task = task = Prior(game, start.task.encoding if start else game.selfplay_encoding())
        architecture = start.architecture if start else self._schedule.architecture_at(0)
        self._learner = Learner(task, architecture, settings.seed)
        if start:
            self._learner.start_from(start)
        if latest:
            self._learner.restore(self._checkpoints.learner_state())
        self._archive = Archive(job.folder / run.GAMES, game, settings.seed, settings.disk * 1e6)
        self._buffer = ReplayBuffer(task, settings.window, settings.seed ^ self._archive.games)
        for shard in self._archive.newest(self._buffer.span(self._experience)):
            self._buffer.add(shard)
        self._publisher = Publisher(
            settings.runtime, settings.parallel_games, job.players.is_remote
        )
        self._ticked, self._worked, self._evaluations = 0.0, 0.0, 0
        self._actors = ActorPool(task, settings, job.players, self._archive.games)

    @property
    def _experience(self) -> int:
        return self._counts.positions + self._job.inherited["positions"]

    def _sample_planes(self) -> np.ndarray:
        if self._buffer.added >= _SAMPLE_ROWS:
            return self._buffer.batch(_SAMPLE_ROWS, self._experience)[0].astype(np.uint8)
        game, stream = self._game, new_stream(self._settings.seed)
        plies = range(0, game.typical_plies, max(game.typical_plies // 32, 1))
        states = encoders.records_of([random_opening(game, ply, stream) for ply in plies])
        return encoders.planes(game, self._task.encoding, states)

    def _publish(self) -> None:
        self._actors.publish(
            self._publisher.maker(self._learner.averaged(), self._sample_planes()),
            self._schedule.simulations(self._counts.seconds),
            self._schedule.value_scale(self._experience),
        )

    def _take_in_games(self) -> None:
        if played := self._actors.take_games():
            shard = shard_of(self._game, played, self._archive.games)
            self._archive.add(shard)
            self._counts.positions += self._buffer.add(shard)
            self._counts.games = self._archive.games

    def _may_train(self) -> bool:
        counts, job, fewest = self._counts, self._job, _FEWEST_POSITIONS
        if job.initial and counts.seconds < _LONGEST_WAIT_SHARE * job.budget:
            fewest = min(_FEWEST_AFTER_INIT, self._settings.window)
        is_behind = counts.samples < self._settings.reuse * counts.positions
        return is_behind and self._buffer.added >= fewest

    def _train(self) -> None:
        seconds, settings = self._counts.seconds, self._settings
        due = self._schedule.architecture_at(seconds)
        if len(due.layers) > len(self._learner.architecture.layers):
            self._learner.grow_to(due)
        batch = self._buffer.batch(settings.batch_size, self._experience)
        loss = self._learner.step(batch, self._schedule.learning_rate(seconds))
        self._counts.samples += settings.batch_size
        if not math.isfinite(loss):
            remedy = f" and --init '{self._job.folder}'" if self._checkpoints.latest else ""
            raise InputError(
                f"the loss is not finite at --learning-rate {settings.learning_rate:g}; begin a "
                f"new run with a lower one{remedy}"
            )

    def _store(self, events: EventLog, is_last: bool) -> None:
        self._take_in_games()
        self._tick()
        self._archive.flush()
        network = self._learner.averaged()
        files = files_of(network)
        card = card_head(self._task, network.architecture, self._job.command) | NO_REPORTS
        facts = {"depth": len(network.architecture.layers), "runtime": self._publisher.runtime}
        if self._job.players.is_remote:
            facts["remote_games"] = self._actors.remote_games
        facts |= self._learner.take_losses()
        row = self._checkpoints.store(files, self._learner.to_bytes(), card, facts, is_last)
        numbers = {name: value for name, value in row.items() if isinstance(value, int | float)}
        events.write(round(self._counts.seconds), numbers)

    def _tick(self) -> float:
        """Bring the counts up to now, and return the run's age in seconds."""
        counts, now, evaluations = self._counts, time.monotonic(), self._actors.evaluations
        counts.seconds += now - self._ticked
        worked = time.process_time() + self._actors.remote_core_seconds
        counts.core_seconds += worked - self._worked
        counts.evaluations += evaluations - self._evaluations
        self._ticked, self._worked, self._evaluations = now, worked, evaluations
        return counts.seconds

    def _work(self, events: EventLog, advance: Callable[[int], None]) -> None:
        schedule, budget = self._schedule, self._job.budget
        intake = published = stored = shown = self._counts.seconds
        while (now := self._tick()) < budget:
            advance(int(now) - int(shown))
            shown = now
            if self._may_train():
                self._train()
            else:
                self._actors.play()
            if now >= intake + _SECONDS_BETWEEN_INTAKES:
                self._take_in_games()
                intake = self._tick()
            if now >= published + schedule.seconds_to_publishing(now, self._publisher.is_slow):
                self._publish()
                published = self._tick()
            if stored + schedule.seconds_to_checkpoint() <= now < budget - _SECONDS_BETWEEN_INTAKES:
                self._store(events, is_last=False)
                stored = self._tick()

    def run(self) -> None:
        """The clock starts when everything is compiled, on the workers too."""
        job = self._job
        ReplayBuffer(self._task, 1000, 0).add(warm_up(self._task, self._settings))
        self._publish()
        self._actors.start()
        self._ticked, self._worked = time.monotonic(), time.process_time()
        with (
            closing(EventLog(job.folder / run.TENSORBOARD)) as events,
            progress("seconds", math.ceil(job.budget), int(self._counts.seconds)) as advance,
        ):
            with self._actors:
                self._work(events, advance)
            self._store(events, is_last=True)
        files, reports = conversions(self._learner.averaged(), self._sample_planes())
        if self._checkpoints.latest and (files or reports):
            add_files(self._checkpoints.latest.path, files, **reports)
