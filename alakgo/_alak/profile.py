"""What is special about Alak."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from alak.game import Alak
from alakgo._profile import Profile
from mcts.contract.game import Game

if TYPE_CHECKING:
    from training.arena.referee import Entrant

_GRADED_POSITIONS = 500
_MOST_POSITIONS_TO_GRADE = 2_000_000  # listing more would take too much of a run's time


class AlakProfile(Profile):
    def quick_grader(self, game: Game) -> "Callable[[Entrant], float] | None":
        from alak.positions import count_positions
        from alak.solver import Solver, why_unsolvable
        from alakgo._alak.exact import grade_entrant

        assert isinstance(game, Alak)
        if (
            why_unsolvable(game)
            or count_positions(game.size, game.pieces) > _MOST_POSITIONS_TO_GRADE
        ):
            return None
        Solver(game)  # now, so that no clock is charged for it
        return lambda player: grade_entrant(game, player, _GRADED_POSITIONS, 0, 1)["optimal_rate"]
