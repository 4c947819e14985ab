"""What is special about a game, beyond its rules. Nothing else asks which game it has."""

import functools
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from mcts.contract.game import Game, State
from mcts.support.errors import InputError

if TYPE_CHECKING:
    from alakgo._analysis.sources import Sources
    from alakgo._players.models import Models
    from alakgo._players.specs import Spec
    from alakgo._playing.terminal import TerminalGame
    from alakgo._results.matches import Grade
    from alakgo._widget.lines import Lines
    from mcts.players.player import Player
    from training.arena.openings import Start
    from training.arena.referee import Entrant, FinalMargin
    from training.arena.storage import RecordWriter
    from training.data.settling import Judge
    from training.selfplay.curriculum import Curriculum
    from training.selfplay.planning import Plan

_PROFILES = {"alak": "alakgo._alak.profile:AlakProfile", "go": "alakgo._go.profile:GoProfile"}
GRID, LINE, TEXT = "grid", "line", "text"


class Layout(NamedTuple):
    """How a board is drawn: as a `GRID` of points, a `LINE` of cells, or the `TEXT` it prints."""

    kind: str = TEXT
    columns: Sequence[str] = ()
    rows: Sequence[str] = ()
    stars: Sequence[int] = ()


@dataclass(frozen=True)
class Scale:
    """The size of each stage of a pipeline."""

    games: int = 10_000  # random ones, for the kill classifier
    search_games: int = 1000  # for the prior
    match_games: int = 100
    sims: int = 1000
    epochs: int | None = None
    teacher: str = "mcts:sims=1000,temperature=0.5"  # who plays the search games
    openings: int = 2  # their random plies, which spread them over more positions
    seconds: float = 0.01  # a move, in the matches at equal time
    resign: float | None = None  # as in `arena`
    max_rows: int | None = None  # for each model


class Profile:
    """The profile of a game with nothing special. Each method imports what only it needs."""

    # The best options known for `mcts`, by playout, from trials at equal time. A playout that is
    # not listed has the light one's, and a row such as "shipped prior" is for the default model
    # alone. Each `c` is for a tree with that row's `prior`.
    tuning: ClassVar[dict[str, dict[str, Any]]] = {}
    c_without_priors: ClassVar[float]
    own_players: ClassVar[tuple[str, ...]] = ()  # the names of those that play only this game

    def own_player(self, game: Game, spec: "Spec", timeout: float) -> "functools.partial[Any]":
        """Return what builds one of `own_players`."""
        owner = next(name for name in _PROFILES if spec.name in profile_of(name).own_players)
        raise InputError(f"'{spec.text}' plays only {owner}, not {game.name}; name another player")

    def level_simulations(self, game: Game, spec: "Spec") -> int:
        """Return the simulations of `az:level=N`."""
        raise InputError(f"'{spec.text}' has levels only in go; in {game.name}, set sims")

    def usual_simulations(self, game: Game, is_reviewing: bool) -> int | None:
        """Return the budget of `az`, if that and not `mcts` is the default player."""
        return None

    def widget_engine(self, game: Game) -> str:
        return "az"

    def expect_player(self, has_network: bool) -> None:
        """Hear that a player is about to be built, and so that code may have to be compiled."""

    def with_judgement(
        self, player: "Player", game: Game, spec: "Spec", models: "Models", leaves_dead: bool
    ) -> "Player":
        """Return a player that also knows when a game is over, as people see it."""
        return player

    def final_margin(self) -> "FinalMargin | None":
        """Return how a referee counts a game whose board may not count as it stands."""
        return None

    def reopened(self, state: State) -> State:
        """Return a position with a move to make, if play can go on after a game has ended."""
        return state

    def layout(self, game: Game) -> Layout:
        return Layout()

    def record_writer(self, game: Game, comments: bool) -> "RecordWriter | None":
        """Return what writes a game of a tournament as a record, if the game has a format."""
        return None

    def terminal(self) -> "type[TerminalGame] | None":
        """Return the game's own class for play in the terminal, if it has one."""
        return None

    def sources(self) -> "type[Sources] | None":
        """Return the class that reads its records for `analyze`, if it has any."""
        return None

    def widget_lines(self) -> "type[Lines] | None":
        """Return the game's own class for the moves that a widget shows, if it has one."""
        return None

    def scale(self, game: Game) -> Scale:
        return Scale()

    def can_grade(self, game: Game) -> bool:
        """Return whether an exact solver can grade players. One that cannot here says why."""
        return False

    def grade(
        self, game: Game, player: "Entrant", count: int, seed: int, jobs: int | None
    ) -> "Grade":
        """Return a player's grade by the exact solver, on so many positions."""
        raise InputError(f"'{game.name}' has no exact solver; only alak has")

    def selfplay_rules(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """Return the rules that a run's settings imply, unless others are given."""
        return {}

    def curriculum(self, game: Game, planned: "Plan") -> "Curriculum":
        """Return the boards that a self-play run plays on."""
        from training.selfplay.curriculum import Curriculum

        for name in (name for name in ("sizes", "first_size") if getattr(planned.settings, name)):
            raise InputError(f"`{name}` is for Go, with the built-in network; leave it out")
        return Curriculum((game,))

    def varied_start(self) -> "Start":
        """Return what gives each game of a dataset a first position of its own."""
        raise InputError("`varied` is for Go; leave it out, and give `openings`")

    def counts_last_board(self, game: Game) -> bool:
        """Return whether a game that is played right out counts as its last board stands."""
        return True

    def judge_of_ends(self) -> "Judge | None":
        """Return what finds the owners at a game's end, where dead pieces may be left."""
        return None

    def quick_grader(self, game: Game) -> "Callable[[Entrant], float] | None":
        """Return what gives a player's share of perfect moves in a moment, if that can be known."""
        return None


@functools.cache
def profile_of(name: str) -> Profile:
    """Return the profile of the game with this name."""
    return pkgutil.resolve_name(_PROFILES[name])() if name in _PROFILES else Profile()
