"""The boards that a run plays on, and when."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from mcts.contract.encoding import Encoding
from mcts.contract.game import Game
from training.arena.openings import Start
from training.models.tasks import Prior
from training.selfplay.settings import SelfPlaySettings

_FIRST_SHARE, _MOST_FIRST_SECONDS = 0.3, 240
# All boards have joined by then, or once the network has seen so many positions.
_ALL_JOINED_AT, _ALL_JOINED_POSITIONS = 0.4, 3_000_000
_GOLDEN_RATIO = (5**0.5 - 1) / 2


class Board(NamedTuple):
    task: Prior
    settings: SelfPlaySettings  # the run's, scaled to this board
    start: Start | None


def _scaled(settings: SelfPlaySettings, own: Game, game: Game) -> SelfPlaySettings:
    """Games on a larger board are longer, and fewer go in step, so that they end as soon."""
    ratio = game.cell_count / own.cell_count
    return replace(
        settings,
        cutoff=round(settings.cutoff * ratio) or 1,
        openings=min(settings.openings, game.max_plies - 1),
        parallel_games=round(settings.parallel_games / max(ratio, 1) ** 2) or 1,
        window=round(settings.window / max(ratio, 1)),
    )


@dataclass(frozen=True)
class Curriculum:
    """A game costs as the square of its board's cells, so the basics are learned on small ones."""

    games: tuple[Game, ...]  # those to be learned, the smallest first
    first: Game | None = None  # a smaller one, which is played only at the beginning
    start: Start | None = None
    planes: Mapping[str, bool] = field(default_factory=dict)  # encoding options that it needs

    @property
    def played(self) -> tuple[Game, ...]:
        return (self.first, *self.games) if self.first else self.games

    def boards(
        self, own: Game, settings: SelfPlaySettings, initial: Encoding | None = None
    ) -> list[Board]:
        """Return one for each game that is `played`. `own` is the one that `settings` are for."""
        encoding = initial or self.games[-1].selfplay_encoding()
        if self.planes:
            encoding = own.encoding(**{**encoding.options, **self.planes})
        return [
            Board(Prior(game, encoding), _scaled(settings, own, game), self.start)
            for game in self.played
        ]

    def shares(self, seconds: float, budget: float, positions: int) -> np.ndarray:
        """Return each board's share of the playing time. In the end it goes by their widths."""
        if self.first and seconds < min(_FIRST_SHARE * budget, _MOST_FIRST_SECONDS):
            return np.eye(len(self.played))[0]
        progress = max(seconds / budget / _ALL_JOINED_AT, positions / _ALL_JOINED_POSITIONS)
        joined = 1 + int(progress * (len(self.games) - 1))
        widths = [game.board_shape[0] * (place < joined) for place, game in enumerate(self.games)]
        return np.array([*[0] * bool(self.first), *widths]) / sum(widths)


def board_in_turn(turn: int, weights: np.ndarray) -> int:
    """Return a board's index, such that over any few turns each comes as often as its weight."""
    totals = weights.cumsum()
    return int(totals.searchsorted(turn * _GOLDEN_RATIO % 1 * totals[-1], "right"))
