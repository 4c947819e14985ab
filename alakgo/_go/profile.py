"""What is special about Go."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from alakgo._profile import Profile
from go.board.layout import SMALLEST
from go.encoding.komi import KOMI
from go.encoding.planes import reading_options
from go.game import Go
from go.starts import varied_start
from mcts.contract.game import Game
from mcts.support.errors import InputError, check_whole
from training.selfplay.settings import SelfPlaySettings, checked_sizes

if TYPE_CHECKING:
    from training.selfplay.curriculum import Curriculum
    from training.selfplay.planning import Plan

_FIRST_SIZE, _LEAST_SIZE_AFTER_IT, _FEWEST_MINUTES = 6, 9, 2


def _first_size(smallest: Go, settings: SelfPlaySettings, is_from_zero: bool) -> int:
    """Return the board that a run begins on. One of so many games stays on its own."""
    if settings.first_size is not None:
        return check_whole("`first_size`", settings.first_size, SMALLEST, smallest.size)
    is_long = settings.games is None and settings.minutes >= _FEWEST_MINUTES
    suits = smallest.size >= _LEAST_SIZE_AFTER_IT and not smallest.handicap
    return _FIRST_SIZE if is_from_zero and is_long and suits else smallest.size


class GoProfile(Profile):
    def selfplay_rules(self, options: Mapping[str, Any]) -> dict[str, Any]:
        return {} if options.get("sizes") is None else {"size": checked_sizes(options["sizes"])[0]}

    def curriculum(self, game: Game, planned: "Plan") -> "Curriculum":
        from training.selfplay.curriculum import Curriculum

        assert isinstance(game, Go)
        if game.scoring == "territory":
            raise InputError(
                "`scoring` 'territory' is not for selfplay, whose games capture every dead stone; "
                "leave it out, and the network can play by territory all the same"
            )
        if not planned.architecture.fits_any_board:
            return super().curriculum(game, planned)
        settings, sizes = planned.settings, planned.settings.sizes or (game.size,)
        if game.size not in sizes:
            raise InputError(f"`size` '{game.size}' is not among `sizes`; add it, or leave it out")
        games = [game if size == game.size else game.changed(size=size) for size in sizes]
        size = _first_size(games[0], settings, not planned.initial)
        first = game.changed(size=size) if size < sizes[0] else None
        if not settings.sizes:
            return Curriculum(tuple(games), first)
        planes = {str(KOMI.option): True} | reading_options(sizes[-1])
        return Curriculum(tuple(games), first, varied_start, planes)
