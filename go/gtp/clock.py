"""A player's game clock, and how much of it one move may use."""

from dataclasses import dataclass

_LAG = 0.25  # seconds kept in hand for the network and the controller
_SHORTEST = 0.01
_FEWEST_MOVES_LEFT = 15


@dataclass
class Clock:
    """Main time, then periods of `period` seconds for `stones` moves each."""

    main: float
    period: float = 0.0
    stones: int = 0
    counts_periods: bool = False  # Japanese byo-yomi: each move starts the period anew

    def __post_init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._main_left, self._period_left, self._stones_left = self.main, self.period, self.stones

    def tell(self, seconds: float, stones: int) -> None:
        """Take the controller's word. With 0 stones it speaks of the main time."""
        if stones <= 0:
            self.reset()
            self._main_left = seconds
        else:
            self._main_left, self._period_left = 0.0, seconds
            self._stones_left = 1 if self.counts_periods else stones

    def spend(self, seconds: float) -> None:
        """Keep time between the controller's reports."""
        overtime = seconds - self._main_left
        self._main_left = max(-overtime, 0.0)
        if overtime > 0 and self._stones_left:
            self._period_left -= overtime
            self._stones_left -= 1
            if not self._stones_left:
                self._period_left, self._stones_left = self.period, self.stones

    def allowance(self, empty_points: int) -> float:
        """Return the seconds for the next move. We will fill about a third of the empty points."""
        from_main = max(self._main_left - _LAG, 0.0) / max(empty_points / 3, _FEWEST_MOVES_LEFT)
        from_period = 0.0
        if self._stones_left:
            from_period = 0.85 * max(self._period_left - _LAG, 0.0) / self._stones_left
        return max(from_main + from_period, _SHORTEST)
