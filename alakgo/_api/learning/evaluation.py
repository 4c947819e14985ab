"""How a self-play run measures its networks as it goes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeGuard

from alak.game import Alak
from alak.positions import count_positions
from alak.solver import Solver, why_unsolvable
from alakgo._api.playing.exact import grade_entrant
from alakgo._players.building import entrant, with_model
from mcts.contract.game import Game
from training.arena import round_robin
from training.arena.referee import Entrant, Roster
from training.selfplay.run_log import AGAINST_EARLIER
from training.support.jobs import Threads
from training.support.progress import quiet

_GRADED, _GRADED_POSITIONS = "az:sims=100", 500
_MOST_POSITIONS_TO_GRADE = 2_000_000  # listing more would take too much of a run's time
_EARLIER_GAMES_FACTOR = 2  # a close match needs more games, and these are quick


def _with_model(game: Game, player: str, model: Path) -> Entrant:
    return entrant(game, with_model(player, model))


def _is_graded(game: Game) -> TypeGuard[Alak]:
    if not isinstance(game, Alak) or why_unsolvable(game):
        return False
    return count_positions(game.size, game.pieces) <= _MOST_POSITIONS_TO_GRADE


@dataclass(frozen=True)
class Evaluation:
    """The bare policy plays, since a search would take too much of the run's time."""

    game: Game
    opponents: Sequence[Entrant]
    games: int

    def warm_up(self) -> None:
        """Compile now what would else be charged to the run's clock, and refuse bad opponents."""
        with Roster(self.game, self.opponents):
            if not _is_graded(self.game):
                return
        standard = Alak()  # which has a shipped network, and shares its code with every board
        with Roster(standard, [entrant(standard, _GRADED)]):
            Solver(self.game)

    def _match(
        self, column: str, players: list[Entrant], games: int, seed: int
    ) -> dict[str, float]:
        schedule = round_robin.Schedule(games, seed)
        (pair,) = round_robin.run(self.game, players, schedule, Threads()).pairs
        return {column: pair["score"], f"distinct {column}": pair["distinct_games"]}

    def __call__(self, model: Path, earlier: Path | None, seed: int) -> dict[str, float]:
        game, policy = self.game, _with_model(self.game, "policy", model)
        scores: dict[str, float] = {"exam_games": self.games}
        with quiet():
            for opponent in self.opponents:
                column = f"vs {opponent.full_name or opponent.name}"
                scores |= self._match(column, [policy, opponent], self.games, seed)
            if earlier:
                rivals = [policy, _with_model(game, "policy", earlier)]
                scores |= self._match(
                    AGAINST_EARLIER, rivals, _EARLIER_GAMES_FACTOR * self.games, seed
                )
            if _is_graded(game):
                marks = grade_entrant(
                    game, _with_model(game, _GRADED, model), _GRADED_POSITIONS, 0, 1
                )
                scores["grade"] = marks["optimal_rate"]
        return scores
