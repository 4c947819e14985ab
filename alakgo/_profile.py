"""What is special about a game, beyond its rules. Nothing else asks which game it has."""

import functools
import pkgutil
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from mcts.contract.game import Game
from mcts.support.errors import InputError

if TYPE_CHECKING:
    from training.arena.referee import Entrant
    from training.selfplay.curriculum import Curriculum
    from training.selfplay.planning import Plan

_PROFILES = {"alak": "alakgo._alak.profile:AlakProfile", "go": "alakgo._go.profile:GoProfile"}


class Profile:
    """That of a game with nothing special. Each method imports what only it needs."""

    def selfplay_rules(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """Return the rules that a run's settings imply, unless others are given."""
        return {}

    def curriculum(self, game: Game, planned: "Plan") -> "Curriculum":
        """Return the boards that a self-play run plays on."""
        from training.selfplay.curriculum import Curriculum

        for name in (name for name in ("sizes", "first_size") if getattr(planned.settings, name)):
            raise InputError(f"`{name}` is for Go, with the built-in network; leave it out")
        return Curriculum((game,))

    def quick_grader(self, game: Game) -> "Callable[[Entrant], float] | None":
        """Return what gives a player's share of perfect moves in a moment, if that can be known."""
        return None


@functools.cache
def profile_of(name: str) -> Profile:
    """Return the profile of the game with this name."""
    return pkgutil.resolve_name(_PROFILES[name])() if name in _PROFILES else Profile()
