"""Those who play, and how they get the newest network."""

import itertools
import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from mcts.contract.encoding import Encoding
from mcts.contract.game import Game
from mcts.search.evaluator import Predictor
from mcts.support import interrupts
from mcts.support.background import in_background
from training.selfplay.actor import Actor, Played
from training.selfplay.settings import SelfPlaySettings
from training.selfplay.stepping import Plan
from training.support.jobs import Jobs

NetworkMaker = Callable[[], Predictor]  # each call gives one for another thread
_SHIFT_SECONDS, _REMOTE_SHIFT_SECONDS = 0.1, 1.0
_LOTS_A_CREW = 2**32


class Orders(NamedTuple):
    version: int
    make_network: NetworkMaker
    plan: Plan


class Shift(NamedTuple):
    """One task: play on for a while."""

    lot: int  # of the actor's games, if this is its first shift
    seconds: float
    orders: Orders


class Haul(NamedTuple):
    games: list[Played]
    evaluations: int
    core_seconds: float


@dataclass
class _Playing:
    """Each thread that takes a shift keeps an actor, whose unfinished games wait for its next."""

    game: Game
    settings: SelfPlaySettings
    encoding: Encoding
    _actors: dict[int, tuple[Actor, int]] = field(default_factory=dict)  # with a network's version

    def __call__(self, shift: Shift) -> Haul:
        began, thread, orders = time.thread_time(), threading.get_ident(), shift.orders
        actor, version = self._actors.get(thread, (None, None))
        if actor is None:
            actor = Actor(self.game, self.settings, self.encoding, orders.make_network(), shift.lot)
        elif version != orders.version:
            actor.evaluator.switch_to(orders.make_network())
        self._actors[thread], before = (actor, orders.version), actor.evaluator.evaluations
        games = actor.play(orders.plan, shift.seconds)
        return Haul(games, actor.evaluator.evaluations - before, time.thread_time() - began)


class Crew:
    """The `jobs` play all the time, and the caller too when it has nothing to train on."""

    def __init__(
        self, game: Game, settings: SelfPlaySettings, encoding: Encoding, jobs: Jobs, played: int
    ) -> None:
        """`played` counts the run's earlier games, so that a resumed one repeats none."""
        self._own, self._theirs = (_Playing(game, settings, encoding) for _ in range(2))
        self._jobs, self._stop = jobs, threading.Event()
        self._lots, self._versions = itertools.count((1 + played) * _LOTS_A_CREW), itertools.count()
        self._hauls: queue.SimpleQueue[Haul] = queue.SimpleQueue()
        self.evaluations = 0  # as of the last `take_games`
        self.remote_games, self.remote_core_seconds = 0, 0.0

    def publish(self, make_network: NetworkMaker, plan: Plan) -> None:
        """Games in progress go on with the new network."""
        self._orders = Orders(next(self._versions), make_network, plan)

    def muster(self) -> None:
        """Wait for the jobs to play a step. A worker must first start, import and maybe compile."""
        self._jobs.connect()
        steps = [Shift(next(self._lots), 0.0, self._orders) for _ in range(self._jobs.count)]
        if self._jobs.is_remote:
            list(self._jobs.map(self._theirs, steps))

    def play(self) -> None:
        self._hauls.put(self._own(Shift(next(self._lots), _SHIFT_SECONDS, self._orders)))

    def _shifts(self) -> Iterator[Shift]:
        seconds = _REMOTE_SHIFT_SECONDS if self._jobs.is_remote else _SHIFT_SECONDS
        while not self._stop.is_set():
            yield Shift(next(self._lots), seconds, self._orders)

    def _gather(self) -> None:
        interrupts.listen_to(self._stop)
        with (
            suppress(KeyboardInterrupt),
            closing(self._jobs.map(self._theirs, self._shifts(), ahead=2)) as hauls,
        ):
            for haul in hauls:
                self._hauls.put(haul)
                if self._jobs.is_remote:
                    self.remote_games += len(haul.games)
                    self.remote_core_seconds += haul.core_seconds

    def __enter__(self) -> "Crew":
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
        hauls = [self._hauls.get() for _ in range(self._hauls.qsize())]
        self.evaluations += sum(haul.evaluations for haul in hauls)
        return [played for haul in hauls for played in haul.games]
