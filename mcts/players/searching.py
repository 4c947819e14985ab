"""The players that search, and how they use their own time and their opponent's."""

import contextlib
import gc
import math
import threading
import time
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from mcts.compiled.jit import Record, kernel
from mcts.compiled.randomness import Stream, draw_below, new_stream
from mcts.contract import verbs
from mcts.contract.game import Game, State
from mcts.contract.records import clone
from mcts.players.player import Player
from mcts.search.budget import Budget
from mcts.search.decision import Candidate, Decision
from mcts.search.driver import Search
from mcts.search.reading import draw_by_visits
from mcts.support.interrupts import in_background

_OPENING_SECONDS = 1.0  # for a mirroring player whose opponent has not moved yet


@contextlib.contextmanager
def _without_long_pauses() -> Iterator[None]:
    """Hides old objects from the garbage collector: sweeping numba's takes a tenth of a second."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


class SearchPlayer(Player):
    lines = 1  # the candidates that get their main line

    def __init__(self, search: Search, is_deterministic: bool = False) -> None:
        self.search, self.settings = search, search.settings
        self.is_deterministic = is_deterministic
        self.new_game()

    def new_game(self) -> None:
        self.search.forget()
        self._idle_since, self._steps_seen = time.perf_counter(), 0
        self._opponent_seconds = _OPENING_SECONDS

    def warm_up(self, game: Game) -> None:
        for _ in range(2):  # the second finds a tree to reuse
            self.think(game.start(), new_stream(0), Budget(1))
        self.new_game()

    def allowance(self, state: State) -> tuple[int | None, float | None]:
        """The simulations and the seconds for this move."""
        simulations, seconds = self.settings.simulations, self.settings.seconds
        if not self.settings.mirrors:
            return simulations, seconds
        if len(state.steps) != self._steps_seen:  # or else it is to move twice in a row
            self._opponent_seconds = time.perf_counter() - self._idle_since
        return simulations, min(self._opponent_seconds, seconds or np.inf)

    def choose(self, state: State, stream: Stream) -> Decision:
        forgives_stalls = self.search.is_on_one_thread and not self.settings.mirrors
        return self.think(
            state, stream, Budget(*self.allowance(state), self.hurry, forgives_stalls)
        )

    def think(self, state: State, stream: Stream, budget: Budget) -> Decision:
        """Like `choose`, on another budget."""
        has_clock, before = math.isfinite(budget.seconds_left), self.search.simulations
        with _without_long_pauses() if has_clock else contextlib.nullcontext():
            decision = self._decide(state, stream, budget)
        self._idle_since, self._steps_seen = time.perf_counter(), len(state.steps) + 1
        return decision._replace(simulations=self.search.simulations - before)

    def _decide(self, state: State, stream: Stream, budget: Budget) -> Decision:
        self.search.move_to(state, stream, budget.seconds_left)
        self.search.spend(budget)
        return self.search.decision(self.lines)

    def so_far(self, state: State, decision: Decision) -> Decision:
        """Return what it would make of the `decision` of a search that is still running."""
        return decision

    def _searched(self, state: State) -> State:
        """The position as the search knows it."""
        return state

    @contextlib.contextmanager
    def pondering(self, state: State, stream: Stream) -> Iterator[None]:
        if not self.settings.ponders or state.is_over:
            yield
            return
        is_answered = threading.Event()
        self.search.move_to(self._searched(state), new_stream(draw_below(stream, 2**31)))
        pondered = in_background(self.search.spend, Budget(None, None, is_answered.is_set))
        try:
            yield
        finally:
            is_answered.set()
            pondered.result()


@kernel
def resample(state: Record, stream: Stream) -> None:
    verbs.resample(state, stream)


class SamplingPlayer(SearchPlayer):
    """Guesses at what is hidden, searches each guess as if all could see it, and adds the visits.

    So it plans as if it would soon know which guess is right, and never hides or seeks anything.
    """

    lines = 0

    def __init__(self, search: Search, samples: int) -> None:
        super().__init__(search)
        self._samples = samples

    def _decide(self, state: State, stream: Stream, budget: Budget) -> Decision:
        found: dict[int, np.ndarray] = defaultdict(lambda: np.zeros(2))  # visits, and their values
        samples = min(self._samples, self.settings.simulations or self._samples)
        for left in range(samples, 0, -1):
            guess = clone(state.record)
            resample(guess, stream)
            self.search.forget()
            decision = super()._decide(State(state.game, guess), stream, budget.share(left))
            for each in decision.candidates:
                found[each.move] += np.array([1, each.value]) * each.visits
            if budget.is_called_off:
                break
        ranked = sorted(found.items(), key=lambda item: tuple(-item[1]))
        candidates = [Candidate(move, int(n), float(total / n)) for move, (n, total) in ranked]
        chosen = 0
        if temperature := self.settings.temperature:
            chosen = draw_by_visits(np.array([each[1] for each in candidates]), temperature, stream)
        return Decision(candidates[chosen].move, candidates[0].value, candidates)
