"""The actors of a run, on threads or on a cluster, and how they get the newest network."""

import itertools
import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mcts.search.evaluator import Predictor
from mcts.support import interrupts
from mcts.support.background import in_background
from training.models.tasks import Prior
from training.selfplay.actor import Actor, Played
from training.selfplay.settings import SelfPlaySettings
from training.support.jobs import Jobs

NetworkMaker = Callable[[], Predictor]  # each call gives one for another thread
_SLICE_SECONDS, _REMOTE_SLICE_SECONDS = 0.1, 1.0
_PURPOSES_A_POOL = 2**32


class Publication(NamedTuple):
    version: int
    make_network: NetworkMaker
    effort: tuple[int, float]  # for `Actor.set_effort`


class Slice(NamedTuple):
    """One task: play on for a while."""

    purpose: int  # of the actor's random streams, if this is its first slice
    seconds: float
    published: Publication


class FinishedGames(NamedTuple):
    games: list[Played]
    evaluations: int
    core_seconds: float


@dataclass
class _Playing:
    """Each thread that takes a slice keeps an actor, whose unfinished games wait for its next."""

    task: Prior
    settings: SelfPlaySettings
    _actors: dict[int, tuple[Actor, int]] = field(default_factory=dict)  # with a network's version

    def __call__(self, work: Slice) -> FinishedGames:
        began, thread, published = time.thread_time(), threading.get_ident(), work.published
        actor, version = self._actors.get(thread, (None, None))
        if actor is None:
            actor = Actor(self.task, self.settings, published.make_network(), work.purpose)
        elif version != published.version:
            actor.evaluator.switch_to(published.make_network())
        self._actors[thread], before = (actor, published.version), actor.evaluator.evaluations
        actor.set_effort(*published.effort)
        games = actor.play(work.seconds)
        return FinishedGames(
            games, actor.evaluator.evaluations - before, time.thread_time() - began
        )


class ActorPool:
    """The `jobs` play all the time, and the caller too when it has nothing to train on."""

    def __init__(self, task: Prior, settings: SelfPlaySettings, jobs: Jobs, played: int) -> None:
        """`played` counts the run's earlier games, so that a resumed one repeats none."""
        self._own, self._theirs = (_Playing(task, settings) for _ in range(2))
        self._jobs, self._stop = jobs, threading.Event()
        self._purposes, self._versions = (
            itertools.count((1 + played) * _PURPOSES_A_POOL),
            itertools.count(),
        )
        self._results: queue.SimpleQueue[FinishedGames] = queue.SimpleQueue()
        self.evaluations = 0  # as of the last `take_games`
        self.remote_games, self.remote_core_seconds = 0, 0.0

    def publish(self, make_network: NetworkMaker, *effort: Any) -> None:
        """Games in progress go on with the new network."""
        self._published = Publication(next(self._versions), make_network, effort)

    def start(self) -> None:
        """Wait for the jobs to play a step. A worker must first start, import and maybe compile."""
        self._jobs.connect()
        steps = [Slice(next(self._purposes), 0.0, self._published) for _ in range(self._jobs.count)]
        if self._jobs.is_remote:
            list(self._jobs.map(self._theirs, steps))

    def play(self) -> None:
        self._results.put(self._own(Slice(next(self._purposes), _SLICE_SECONDS, self._published)))

    def _slices(self) -> Iterator[Slice]:
        seconds = _REMOTE_SLICE_SECONDS if self._jobs.is_remote else _SLICE_SECONDS
        while not self._stop.is_set():
            yield Slice(next(self._purposes), seconds, self._published)

    def _gather(self) -> None:
        interrupts.listen_to(self._stop)
        with (
            suppress(KeyboardInterrupt),
            closing(self._jobs.map(self._theirs, self._slices(), ahead=2)) as results,
        ):
            for finished in results:
                self._results.put(finished)
                if self._jobs.is_remote:
                    self.remote_games += len(finished.games)
                    self.remote_core_seconds += finished.core_seconds

    def __enter__(self) -> "ActorPool":
        may_play = self._jobs.count or self._jobs.is_remote  # workers may yet join
        self._gathering = in_background(self._gather if may_play else lambda: None)
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._gathering.exception()

    def take_games(self) -> list[Played]:
        """Those that have ended since the last call. Raises what any job has raised."""
        if self._gathering.done():
            self._gathering.result()
        results = [self._results.get() for _ in range(self._results.qsize())]
        self.evaluations += sum(finished.evaluations for finished in results)
        return [played for finished in results for played in finished.games]
