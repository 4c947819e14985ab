"""The loop's verbs: take in games, train, publish the network, and store checkpoints."""

import math
import time
from dataclasses import replace

import numpy as np

from mcts.compiled.randomness import new_stream
from mcts.support.errors import InputError
from training.arena.openings import random_opening
from training.data import encoders
from training.fitting.export import Publisher
from training.fitting.gradients.compiled import Map
from training.fitting.learner import Learner, scheduled
from training.fitting.tensorboard import EventLog
from training.models.architectures import Own
from training.models.runtimes.runtime import NetworkMaker
from training.models.seen_games import SeenGames
from training.models.stored_model import StoredModel
from training.models.tasks import Prior
from training.policies.learned_players import PriorPlayer
from training.selfplay.actor import warm_up
from training.selfplay.actor_pool import ActorPool
from training.selfplay.checkpoints import Checkpoints
from training.selfplay.experience import Experience
from training.selfplay.job import SelfPlayJob
from training.selfplay.replay_buffer import ReplayBuffer
from training.selfplay.schedule import Schedule

_SAMPLE_ROWS = 256  # for checking a rounded network
_FEWEST_POSITIONS = 1000
# A network that is good already must not be fitted to a handful of games.
_FEWEST_AFTER_INIT, _LONGEST_WAIT_SHARE = 50_000, 0.1


class Loop:
    def __init__(self, job: SelfPlayJob) -> None:
        game, settings = job.game, job.settings
        self.job, self._settings, self._checkpoints = job, settings, Checkpoints(job)
        self.counts = self._checkpoints.counts
        self.schedule = Schedule(
            settings,
            job.architecture.with_every_head(),
            job.budget,
            begins_with_fewer_sims=not (job.initial or job.curriculum.first),
        )
        latest = self._checkpoints.latest
        start = StoredModel(latest, game, Prior) if latest else job.initial
        self._seen = start.seen if start else SeenGames()
        self._boards = job.curriculum.boards(game, settings, start.task.encoding if start else None)
        self._own = job.curriculum.played.index(game)
        self._task = self._boards[self._own].task
        architecture = self.schedule.architecture_at(0)
        if start and not isinstance(architecture, Own):  # which cannot be built from a card
            widths = job.architecture.layers[: len(start.architecture.layers)]
            architecture = replace(start.architecture, layers=widths)
        self._learner = Learner(
            self._task, architecture if latest else architecture.with_every_head(), settings.seed
        )
        if start:
            self._learner.start_from(start)
        if latest:
            self._learner.restore(self._checkpoints.learner_state())
        self._experience = Experience(job, self._boards)
        if settings.games is None:  # or else games beyond the checkpoint are played again
            self.counts.games = max(self.counts.games, self._experience.stored_games)
        self._experience.refill(self._positions, self.counts.games)
        self._generator = np.random.default_rng([settings.seed, self.counts.games])
        # Other machines cannot share our GPU, and a run by games is the same with or without one.
        may_use_gpu = not (job.players.is_remote or settings.games)
        self.publisher = Publisher(settings.runtime, may_use_gpu)
        self._ticked, self._worked, self._evaluations = 0.0, 0.0, 0
        self.actors = ActorPool(self._boards, job.players, self.counts.games)
        self.training_threads = min(self._learner.threads_for(settings.batch_size), job.threads)

    @property
    def _positions(self) -> int:
        """All that the network has learned from, in earlier runs too."""
        return self.counts.positions + self.job.inherited.positions

    @property
    def age(self) -> float:
        return self.job.age(self.counts.games, self.counts.seconds)

    def _sample_planes(self, board: int) -> np.ndarray:
        task, experience = self._boards[board].task, self._experience
        if (rows := experience.window[board]) >= _SAMPLE_ROWS:
            drawn = rows, task.heads, np.random.default_rng(self.counts.games)
            return experience.buffers[board].batch(_SAMPLE_ROWS, *drawn)[0].astype(np.uint8)
        game, stream = task.game, new_stream(self._settings.seed)
        plies = range(0, game.typical_plies, max(game.typical_plies // 32, 1))
        states = encoders.records_of([random_opening(game, ply, stream) for ply in plies])
        return encoders.planes(game, task.encoding, states)

    def _network_maker(self, board: int) -> NetworkMaker:
        network = self._learner.averaged(self._boards[board].task)
        return self.publisher.maker(network, self._sample_planes(board))

    def begin(self) -> None:
        """Start the clock when everything is compiled, on the workers too."""
        for index, board in enumerate(self._boards):
            ReplayBuffer(board.task, 1000).add(warm_up(board, self._network_maker(index)()))
            shape = self._settings.batch_size, *board.task.input_shape
            self._learner.warm_up(np.resize(self._sample_planes(index), shape), board.task)
        if self.job.evaluation:
            player = PriorPlayer(self._task, self._network_maker(self._own)(), temperature=0)
            player.choose(self.job.game.start(), new_stream(0))
        self.publish()
        self.actors.start()
        self._ticked, self._worked = time.monotonic(), time.process_time()

    def publish(self) -> None:
        shares = self.job.curriculum.shares(self.age, self.job.budget, self._positions)
        self.actors.publish(
            {board: self._network_maker(board) for board in np.flatnonzero(shares).tolist()},
            shares,
            self.schedule.simulations(self.age),
            self.schedule.value_scale(self._positions),
        )

    def take_in_games(self) -> None:
        """The batches that follow depend only on the seed and on how many games there are."""
        if played := sorted(self.actors.take_games(), key=lambda each: each.number):
            counts = self.counts
            counts.positions += self._experience.add(played, counts.games, self._positions)
            counts.games += len(played)
            self._generator = np.random.default_rng([self._settings.seed, counts.games])

    @property
    def batches_due(self) -> float:
        """How far training is behind the games."""
        counts, job, settings, fewest = self.counts, self.job, self._settings, _FEWEST_POSITIONS
        if job.initial and self.age < _LONGEST_WAIT_SHARE * job.budget:
            fewest = min(_FEWEST_AFTER_INIT, settings.window)
        if not self._experience.window.any() or counts.positions < fewest:
            return 0
        return (settings.reuse * counts.positions - counts.samples) / settings.batch_size

    def train(self, spread: Map, age: float) -> None:
        settings, learner = self._settings, self._learner
        due = self.schedule.architecture_at(age)
        if len(due.layers) > len(learner.architecture.layers):
            learner.grow_to(due)
        size, experience, generator = settings.batch_size, self._experience, self._generator
        board = experience.draw_board(generator)
        task, rows = self._boards[board].task, experience.window[board]
        batch = experience.buffers[board].batch(size, rows, learner.heads(task), generator)
        loss = learner.step(
            batch, scheduled(settings.learning_rate, age / self.job.budget), spread, task
        )
        self.counts.samples += size
        if not math.isfinite(loss):
            remedy = f" and `init` '{self.job.folder}'" if self._checkpoints.latest else ""
            raise InputError(
                f"the loss is not finite at `learning_rate` {settings.learning_rate:g}; begin a "
                f"new run with a lower one{remedy}"
            )

    def store(self, events: EventLog, is_last: bool) -> None:
        self.take_in_games()
        self.tick()
        datasets = self._experience.flush()
        network = self._learner.averaged()
        self._seen |= SeenGames(self._experience.take_keys())
        facts = {"depth": len(network.architecture.layers), "runtime": self.publisher.runtime}
        if self.job.players.is_remote:
            facts["remote_games"] = self.actors.remote_games
        facts |= self._learner.take_losses()
        state = self._learner.to_bytes()
        row = self._checkpoints.store(network, self._seen, state, facts, datasets, is_last)
        events.write(round(self.counts.seconds), row)

    def tick(self) -> float:
        """Bring the counts up to now, and return the seconds that the run has had."""
        counts, now, evaluations = self.counts, time.monotonic(), self.actors.evaluations
        counts.seconds += now - self._ticked
        worked = time.process_time() + self.actors.remote_core_seconds
        counts.core_seconds += worked - self._worked
        counts.evaluations += evaluations - self._evaluations
        self._ticked, self._worked, self._evaluations = now, worked, evaluations
        return counts.seconds
