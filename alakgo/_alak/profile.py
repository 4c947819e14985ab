"""What is special about Alak."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from alak.game import Alak
from alak.rules import CELLS
from alakgo._profile import LINE, Layout, Profile, Scale
from mcts.contract.game import Game
from training.support.progress import log

if TYPE_CHECKING:
    from alakgo._players.specs import Spec
    from alakgo._results.matches import Grade
    from training.arena.referee import Entrant

_GRADED_POSITIONS = 500
_MOST_POSITIONS_TO_GRADE = 2_000_000  # listing more would take too much of a run's time


class AlakProfile(Profile):
    # The count of the pieces judges better than any long playout, and defending gains nothing.
    tuning: ClassVar[dict[str, dict[str, Any]]] = {
        "light": {"prior": "uniform", "c": 3.0, "cutoff": 0, "solver": True},
        "greedy": {"c": 0.05, "cutoff": 2, "solver": True},
        "g2g": {"prior": "playout", "c": 1.0, "cutoff": 1, "solver": True},
        "prior": {"prior": "playout", "c": 1.0, "cutoff": 2, "solver": True},
    }
    # Long playouts pay only with a policy as good as this one.
    tuning["shipped prior"] = tuning["prior"] | {"c": 0.33, "cutoff": 6, "playout_temperature": 1.0}
    c_without_priors, own_players = 0.3, ("perfect",)

    def own_player(self, game: Game, spec: "Spec", timeout: float) -> "partial[Any]":
        from alak.solver import PerfectPlayer

        assert isinstance(game, Alak)
        is_ours = spec.name in self.own_players
        return partial(PerfectPlayer, game) if is_ours else super().own_player(game, spec, timeout)

    def widget_engine(self, game: Game) -> str:
        return "az" if game.cell_count == CELLS else "mcts"  # no other board has a shipped network

    def layout(self, game: Game) -> Layout:
        assert isinstance(game, Alak)
        return Layout(LINE, list(game.cell_names), [""])

    def scale(self, game: Game) -> Scale:
        """Teach with a search that only counts pieces, which is both stronger and faster.

        With more than a millisecond, every tuned search draws nearly every game.
        """
        teacher = "mcts:sims=1000,tuned=off,cutoff=0,c=0.3,temperature=0.5"
        openings = min(10, game.typical_plies // 4)  # or on a short board it is the whole game
        return Scale(search_games=2500, teacher=teacher, openings=openings, seconds=0.001)

    def can_grade(self, game: Game) -> bool:
        from alak.solver import why_unsolvable

        assert isinstance(game, Alak)
        if reason := why_unsolvable(game):
            log.warning(f"no player is graded: {reason}")
        return not reason

    def grade(
        self, game: Game, player: "Entrant", count: int, seed: int, jobs: int | None
    ) -> "Grade":
        from alakgo._alak.exact import grade

        assert isinstance(game, Alak)
        return grade(game, player, count, seed, jobs)

    def quick_grader(self, game: Game) -> "Callable[[Entrant], float] | None":
        from alak.positions import count_positions
        from alak.solver import Solver, why_unsolvable

        assert isinstance(game, Alak)
        if (
            why_unsolvable(game)
            or count_positions(game.size, game.pieces) > _MOST_POSITIONS_TO_GRADE
        ):
            return None
        Solver(game)  # now, so that no clock is charged for it
        return lambda player: self.grade(game, player, _GRADED_POSITIONS, 0, 1).optimal_rate
