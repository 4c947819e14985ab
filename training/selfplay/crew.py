"""The threads that play, and how they get the newest network."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from mcts.evaluator import Predictor
from mcts.game import Encoding, Game
from training.selfplay.actor import Actor, Played
from training.selfplay.settings import SelfPlaySettings
from training.selfplay.stepping import Plan

NetworkMaker = Callable[[], Predictor]  # each call gives one for another thread
_SLICE_SECONDS = 0.1


class Crew:
    """Actor 0 is the caller's, for when it has nothing to train on; the others have threads."""

    def __init__(
        self, game: Game, settings: SelfPlaySettings, encoding: Encoding, threads: int, lot: int
    ) -> None:
        """Actor i's games are of lot `lot + i`."""
        self._hire = lambda index, network: Actor(game, settings, encoding, network, lot + index)
        self._actors: dict[int, Actor] = {}
        self._makers: dict[int, NetworkMaker] = {}  # of the network that each actor has
        self._ended: queue.SimpleQueue[Played] = queue.SimpleQueue()
        self._threads, self._stop = threads, threading.Event()

    def publish(self, make_network: NetworkMaker, plan: Plan) -> None:
        """Games in progress go on with the new network."""
        self._orders = make_network, plan

    def play(self, index: int = 0) -> None:
        make_network, plan = self._orders
        if index not in self._actors:
            self._actors[index] = self._hire(index, make_network())
        elif self._makers[index] is not make_network:
            self._actors[index].evaluator.switch_to(make_network())
        self._makers[index] = make_network
        for played in self._actors[index].play(plan, _SLICE_SECONDS):
            self._ended.put(played)

    def _work(self, index: int) -> None:
        while not self._stop.is_set():
            self.play(index)

    def __enter__(self) -> "Crew":
        self._pool = ThreadPoolExecutor(max(self._threads, 1))
        self._work_done = [self._pool.submit(self._work, 1 + i) for i in range(self._threads)]
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._pool.shutdown()

    def take_games(self) -> list[Played]:
        """Those that have ended since the last call. Raises what any thread has raised."""
        for work in self._work_done:
            if work.done():
                work.result()
        return [self._ended.get() for _ in range(self._ended.qsize())]

    @property
    def evaluations(self) -> int:
        return sum(actor.evaluator.evaluations for actor in list(self._actors.values()))
