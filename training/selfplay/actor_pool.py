"""The actors of a run, on threads or on a cluster, and how they get the newest network."""

import itertools
import queue
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from mcts.search.evaluator import Predictor
from mcts.support import interrupts
from mcts.support.interrupts import in_background
from training.selfplay.actor import Actor, Played, Style, warm_up
from training.selfplay.curriculum import Board, board_in_turn
from training.support.jobs import Jobs

NetworkMaker = Callable[[], Predictor]  # each call gives one for another thread
_SLICE_SECONDS, _REMOTE_SLICE_SECONDS = 0.1, 1.0
_PURPOSES_A_POOL = 2**32


class Publication(NamedTuple):
    version: int
    makers: Mapping[int, NetworkMaker]  # by the index of each board that is in play
    shares: np.ndarray  # of the time, by board
    effort: tuple[int, float]  # for `Actor.set_effort`


class Slice(NamedTuple):
    """One task: play on for so many seconds, or play some numbered games to their ends."""

    purpose: int  # of the actor's random streams, if this is its first slice
    extent: float | range
    published: Publication
    is_rest: bool = False  # only wait, so that training has the core


class FinishedGames(NamedTuple):
    games: list[Played]
    evaluations: int
    core_seconds: float


@dataclass
class _Playing:
    """A slice goes to the actor that has waited longest with its unfinished games."""

    boards: Sequence[Board]
    # By board, and each with its network's version.
    _idle: dict[int, deque[tuple[Actor, int]]] = field(default_factory=lambda: defaultdict(deque))

    def _actor_for(self, work: Slice, index: int) -> Actor:
        board, make_network = self.boards[index], work.published.makers[index]
        try:
            actor, version = self._idle[index].popleft()
        except IndexError:
            warm_up(board, network := make_network())
            style = Style.of_run(board.task.game, board.settings)
            return Actor(board.task, style, network, work.purpose, board.start)
        if version != work.published.version:
            actor.evaluator.switch_to(make_network())
        return actor

    def _by_board(self, work: Slice) -> Mapping[int, float | list[int]]:
        """A numbered game's board follows from its number, and not from the slice that has it."""
        shares = work.published.shares
        if not isinstance(work.extent, range):
            return {board_in_turn(work.purpose % _PURPOSES_A_POOL, shares): work.extent}
        weights = shares / [board.task.game.cell_count**2 for board in self.boards]
        numbers: dict[int, list[int]] = {index: [] for index in work.published.makers}
        for number in work.extent:
            numbers[board_in_turn(number, weights)].append(number)
        return numbers

    def __call__(self, work: Slice) -> FinishedGames:
        if work.is_rest:
            time.sleep(_SLICE_SECONDS)
            return FinishedGames([], 0, 0.0)
        began, games, evaluations = time.thread_time(), list[Played](), 0
        for index, extent in self._by_board(work).items():
            actor = self._actor_for(work, index)
            before = actor.evaluator.evaluations
            actor.set_effort(*work.published.effort)
            games += actor.play_out(extent) if isinstance(extent, list) else actor.play(extent)
            evaluations += actor.evaluator.evaluations - before
            self._idle[index].append((actor, work.published.version))
        return FinishedGames(games, evaluations, time.thread_time() - began)


class ActorPool:
    """The `jobs` play in the background, and the caller too when it has nothing to train on."""

    def __init__(self, boards: Sequence[Board], jobs: Jobs, played: int) -> None:
        """`played` counts the run's earlier games, so that a resumed one repeats none."""
        self._own = _Playing(boards)
        self._theirs = _Playing(boards) if jobs.is_remote else self._own
        self._jobs, self._versions = jobs, itertools.count()
        self._purposes = itertools.count((1 + played) * _PURPOSES_A_POOL)
        self._results: queue.SimpleQueue[FinishedGames] = queue.SimpleQueue()
        self.evaluations = 0  # as of the last `take_games`
        self.remote_games, self.remote_core_seconds = 0, 0.0
        self.resting = 0  # so many of this machine's jobs leave their cores to training

    def publish(self, makers: Mapping[int, NetworkMaker], shares: np.ndarray, *effort: Any) -> None:
        """Games in progress go on with the new network."""
        self._published = Publication(next(self._versions), makers, shares, effort)

    def _slice(self, extent: float | range, is_rest: bool = False) -> Slice:
        return Slice(next(self._purposes), extent, self._published, is_rest)

    def start(self) -> None:
        """Wait for the jobs to be ready. A worker must first start, import and maybe compile."""
        self._jobs.connect()
        if self._jobs.is_remote:
            firsts = [self._slice(range(0)) for _ in range(self._jobs.count)]
            list(self._jobs.map(self._theirs, firsts))

    def play(self, extent: float | range = _SLICE_SECONDS) -> None:
        self._results.put(self._own(self._slice(extent)))

    def _endless_slices(self) -> Iterator[Slice]:
        for turn in itertools.count():
            if self._jobs.is_remote:
                yield self._slice(_REMOTE_SLICE_SECONDS)
            else:
                yield self._slice(_SLICE_SECONDS, turn % self._jobs.count < self.resting)

    def _gather(self, slices: Iterator[Slice], stop: threading.Event) -> None:
        interrupts.listen_to(stop)
        wanted = itertools.takewhile(lambda _: not stop.is_set(), slices)
        with (
            suppress(KeyboardInterrupt),
            closing(self._jobs.map(self._theirs, wanted, ahead=2)) as results,
        ):
            for finished in results:
                self._results.put(finished)
                if self._jobs.is_remote:
                    self.remote_games += len(finished.games)
                    self.remote_core_seconds += finished.core_seconds

    @contextmanager
    def playing(self, parts: Iterator[range] | None = None) -> Iterator[Future[None]]:
        """Have the jobs play these games, or else without end, for as long as the block lasts."""
        stop = threading.Event()
        slices = self._endless_slices() if parts is None else map(self._slice, parts)
        may_play = self._jobs.count or self._jobs.is_remote  # workers may yet join
        self._gathering = in_background(self._gather if may_play else lambda *_: None, slices, stop)
        try:
            yield self._gathering
        finally:
            stop.set()
            self._gathering.exception()

    def take_games(self) -> list[Played]:
        """Those that have ended since the last call. Raises what any job has raised."""
        if self._gathering.done():
            self._gathering.result()
        results = [self._results.get() for _ in range(self._results.qsize())]
        self.evaluations += sum(finished.evaluations for finished in results)
        return [played for finished in results for played in finished.games]
