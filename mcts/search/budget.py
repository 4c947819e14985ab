"""When a search stops, and how its simulations are dealt out in slices until then."""

import math
import sys
import threading
import time
from collections.abc import Callable

from mcts.support import interrupts

SLICE_SECONDS = 0.01  # Ctrl-C, clocks and requests to stop all wait for a kernel to return
# Windows counts a thread's time in steps of 16 ms, which is too coarse to see a stall by.
_LONGEST_STALL = 0.0 if sys.platform == "win32" else 0.02  # seconds
Request = Callable[[], bool]  # whether to stop now


def never() -> bool:
    return False


class Budget:
    """Spent by simulations, by time or on request, whichever is first; but never before one.

    One that `forgives_stalls` is for the thread that makes it, and gives back some of the time
    for which that is kept off the processor. In a fast game, one move without its simulations
    loses, and a match would measure who best survives the machine's other work.
    """

    def __init__(
        self,
        simulations: int | None,
        seconds: float | None = None,
        until: Request = never,
        forgives_stalls: bool = False,
    ) -> None:
        self._left = math.inf if simulations is None else simulations
        self._deadline = time.perf_counter() + (math.inf if seconds is None else seconds)
        self._own_deadline = time.thread_time() + seconds if seconds and forgives_stalls else None
        self._until, self._lock = until, threading.Lock()
        self.is_fixed = seconds is None and until is never
        self.simulations, self.spent = simulations, 0

    @property
    def seconds_left(self) -> float:
        left = self._deadline - time.perf_counter()
        if self._own_deadline is None:
            return left
        return max(left, min(self._own_deadline - time.thread_time(), left + _LONGEST_STALL))

    @property
    def is_called_off(self) -> bool:
        return self.seconds_left <= 0 or self._until()

    @property
    def is_over(self) -> bool:
        return self.spent > 0 and (self._left <= 0 or self.is_called_off)

    def renewed(self) -> "Budget":
        """Return a budget of as many simulations again, within the time that is left."""
        seconds = None if math.isinf(self._deadline) else self.seconds_left
        return Budget(self.simulations, seconds, self._until, self._own_deadline is not None)

    def share(self, ways: int) -> "Budget":
        """One of some equal parts of what is left. Its simulations are taken from here at once."""
        simulations = None if math.isinf(self._left) else max(int(self._left) // ways, 1)
        self._left -= simulations or 0
        seconds = None if math.isinf(self._deadline) else self.seconds_left / ways
        return Budget(simulations, seconds, self._until, self._own_deadline is not None)

    def claim(self, rate: float, most: int, threads: int, batch: int = 1) -> int:
        """The size of the next slice of a thread that makes `rate` simulations a second, or 0."""
        interrupts.check()
        with self._lock:
            if self.is_over:
                return 0
            # Slices shrink towards the end, so that the threads finish together and on time.
            seconds = min(SLICE_SECONDS, 0.7 * self.seconds_left)
            count = max(1, int(min(rate * seconds, self._left / threads, most)))
            count = int(min(count + -count % batch, self._left))  # whole batches, until the last
            self._left -= count
            self.spent += count
            return count

    def cancel(self) -> None:
        with self._lock:
            self._left = 0
