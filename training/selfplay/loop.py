"""The loop's verbs: take in games, train, publish the network, and store checkpoints."""

import math
import time

import numpy as np

from mcts.compiled.randomness import new_stream
from mcts.support.errors import InputError
from training.arena.openings import random_opening
from training.data import encoders
from training.fitting.export import NO_REPORTS, Publisher, conversions, files_of
from training.fitting.gradients.compiled import Map
from training.fitting.learner import Learner
from training.fitting.tensorboard import EventLog
from training.models.architectures import Own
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

_SAMPLE_ROWS = 512  # for calibrating and checking an inexact runtime
_FEWEST_POSITIONS = 1000
# A network that is good already must not be fitted to a handful of games.
_FEWEST_AFTER_INIT, _LONGEST_WAIT_SHARE = 50_000, 0.1


class Loop:
    def __init__(self, job: SelfPlayJob) -> None:
        game, settings = self._game, self._settings = job.game, job.settings
        self.job, self._checkpoints = job, Checkpoints(job)
        self.counts = self._checkpoints.counts
        self.schedule = Schedule(
            settings, job.architecture.for_selfplay(), job.budget, not job.initial
        )
        latest = self._checkpoints.latest
        start = StoredModel(latest, game, Prior) if latest else job.initial
        self._task = task = Prior(game, start.task.encoding if start else game.selfplay_encoding())
        is_own = isinstance(job.architecture, Own)  # which cannot be built from a card
        architecture = (
            start.architecture if start and not is_own else self.schedule.architecture_at(0)
        )
        self._learner = Learner(
            task, architecture if latest else architecture.for_selfplay(), settings.seed
        )
        if start:
            self._learner.start_from(start)
        if latest:
            self._learner.restore(self._checkpoints.learner_state())
        self._archive = Archive(job.folder / run.GAMES, game, settings.seed, settings.disk * 1e6)
        if settings.games is None:  # or else games beyond the checkpoint are played again
            self.counts.games = self._archive.games
        self._buffer = ReplayBuffer(task, settings.window)
        for shard in self._archive.newest(self._buffer.span(self._experience), self.counts.games):
            self._buffer.add(shard)
        self._generator = np.random.default_rng([settings.seed, self.counts.games])
        self.publisher = Publisher(
            settings.runtime, settings.parallel_games, job.players.is_remote, not settings.games
        )
        self._ticked, self._worked, self._evaluations = 0.0, 0.0, 0
        self.actors = ActorPool(task, settings, job.players, self._archive.games)
        self.training_threads = min(self._learner.threads_for(settings.batch_size), job.threads)

    @property
    def _experience(self) -> int:
        return self.counts.positions + self.job.inherited["positions"]

    @property
    def age(self) -> float:
        return self.job.age(self.counts.games, self.counts.seconds)

    def _sample_planes(self) -> np.ndarray:
        if self._buffer.added >= _SAMPLE_ROWS:
            drawn = self._experience, self._task.heads, np.random.default_rng(self.counts.games)
            return self._buffer.batch(_SAMPLE_ROWS, *drawn)[0].astype(np.uint8)
        game, stream = self._game, new_stream(self._settings.seed)
        plies = range(0, game.typical_plies, max(game.typical_plies // 32, 1))
        states = encoders.records_of([random_opening(game, ply, stream) for ply in plies])
        return encoders.planes(game, self._task.encoding, states)

    def begin(self) -> None:
        """Start the clock when everything is compiled, on the workers too."""
        planes = self._sample_planes()
        network = self.publisher.maker(self._learner.averaged(), planes)()
        ReplayBuffer(self._task, 1000).add(warm_up(self._task, self._settings, network))
        self._learner.warm_up(np.resize(planes, (self._settings.batch_size, *planes.shape[1:])))
        self.publish()
        self.actors.start()
        self._ticked, self._worked = time.monotonic(), time.process_time()

    def publish(self) -> None:
        self.actors.publish(
            self.publisher.maker(self._learner.averaged(), self._sample_planes()),
            self.schedule.simulations(self.age),
            self.schedule.value_scale(self._experience),
        )

    def take_in_games(self) -> None:
        """The batches that follow depend only on the seed and on how many games there are."""
        counts, game, archive = self.counts, self._game, self._archive
        if played := sorted(self.actors.take_games(), key=lambda each: each.number):
            shard, known = shard_of(game, played, counts.games), archive.games - counts.games
            if known < len(played):
                archive.add(shard_of(game, played[known:], archive.games) if known else shard)
            counts.positions += self._buffer.add(shard)
            counts.games += len(played)
            self._generator = np.random.default_rng([self._settings.seed, counts.games])

    @property
    def batches_due(self) -> float:
        """How far training is behind the games."""
        counts, job, settings, fewest = self.counts, self.job, self._settings, _FEWEST_POSITIONS
        if job.initial and self.age < _LONGEST_WAIT_SHARE * job.budget:
            fewest = min(_FEWEST_AFTER_INIT, settings.window)
        if self._buffer.added == 0 or counts.positions < fewest:
            return 0
        return (settings.reuse * counts.positions - counts.samples) / settings.batch_size

    def train(self, spread: Map, age: float) -> None:
        settings, learner = self._settings, self._learner
        due = self.schedule.architecture_at(age)
        if len(due.layers) > len(learner.architecture.layers):
            learner.grow_to(due)
        size = settings.batch_size
        batch = self._buffer.batch(size, self._experience, learner.heads, self._generator)
        loss = learner.step(batch, self.schedule.learning_rate(age), spread)
        self.counts.samples += size
        if not math.isfinite(loss):
            remedy = f" and --init '{self.job.folder}'" if self._checkpoints.latest else ""
            raise InputError(
                f"the loss is not finite at --learning-rate {settings.learning_rate:g}; begin a "
                f"new run with a lower one{remedy}"
            )

    def store(self, events: EventLog, is_last: bool) -> None:
        self.take_in_games()
        self.tick()
        self._archive.flush()
        network = self._learner.averaged()
        files = files_of(network)
        card = card_head(self._task, network.architecture, self.job.command) | NO_REPORTS
        facts = {"depth": len(network.architecture.layers), "runtime": self.publisher.runtime}
        if self.job.players.is_remote:
            facts["remote_games"] = self.actors.remote_games
        facts |= self._learner.take_losses()
        row = self._checkpoints.store(files, self._learner.to_bytes(), card, facts, is_last)
        numbers = {name: value for name, value in row.items() if isinstance(value, int | float)}
        events.write(round(self.counts.seconds), numbers)

    def tick(self) -> float:
        """Bring the counts up to now, and return the seconds that the run has had."""
        counts, now, evaluations = self.counts, time.monotonic(), self.actors.evaluations
        counts.seconds += now - self._ticked
        worked = time.process_time() + self.actors.remote_core_seconds
        counts.core_seconds += worked - self._worked
        counts.evaluations += evaluations - self._evaluations
        self._ticked, self._worked, self._evaluations = now, worked, evaluations
        return counts.seconds

    def convert(self) -> None:
        """Give the last network its other forms."""
        files, reports = conversions(self._learner.averaged(), self._sample_planes())
        if self._checkpoints.latest and (files or reports):
            add_files(self._checkpoints.latest.path, files, **reports)
