"""From names to games. `--help` lists them, so nothing here imports a game before it is made."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from alakgo._user_code import imported
from mcts.support.errors import InputError, check_choice, check_switch

if TYPE_CHECKING:
    from mcts.contract.game import Game

GAMES = {
    "alak": "alak.game:Alak",
    "go": "go.game:Go",
    "tictactoe": "mcts.games.tictactoe:TicTacToe",
    "connect4": "mcts.games.connect4:ConnectFour",
    "ultimate": "mcts.games.ultimate:Ultimate",
    "amazons": "mcts.games.amazons:Amazons",
    "phantom": "mcts.games.phantom:Phantom",
}
OPEN_SPIEL = "openspiel:"


def _game_class(address: str) -> type[Game]:
    from mcts.contract.game import Game

    found = imported(address, "the game", "give module:Class")
    if not (isinstance(found, type) and issubclass(found, Game)):
        raise InputError(f"'{address}' is not a game; name a subclass of alakgo.contract.Game")
    if missing := sorted(getattr(found, "__abstractmethods__", ())):
        raise InputError(f"'{address}' is not a whole game; give it {', '.join(missing)}")
    return found


def _maker(name: str) -> Callable[..., Game]:
    if name.startswith(OPEN_SPIEL):
        from mcts.games.open_spiel import OpenSpiel

        return partial(OpenSpiel, name.removeprefix(OPEN_SPIEL))
    return _game_class(name if ":" in name else GAMES[check_choice("game", name, GAMES)])


def rule_types(name: str) -> dict[str, Any]:
    """Return the annotation of each of a game's rule options."""
    return {
        rule: each.annotation for rule, each in inspect.signature(_maker(name)).parameters.items()
    }


def build_game(name: str, /, **rules: Any) -> Game:
    """Make a built-in game or `module:name`. A rule that is None keeps its default."""
    known = inspect.signature(_maker(name)).parameters
    rules = {option: value for option, value in rules.items() if value is not None}
    for option in rules:
        if option not in known:
            choices = ", ".join(f"`{each}`" for each in known) or "no rule options"
            raise InputError(f"`{option}` does not apply to {name}, which has {choices}")
        if isinstance(known[option].default, bool):
            rules[option] = check_switch(f"`{option}`", rules[option])
    game = _maker(name)(**rules)
    game.name, game.given_rules = name, rules  # data and models find their game again by these
    return game


def _checked_game(name: str, is_played: bool, /, stepwise: bool = False, **rules: Any) -> Game:
    """Build a game, and check it quickly if it is a user's. Stored rules may say `stepwise`."""
    game = build_game(name, **rules)
    if name not in GAMES:
        from mcts.checking.compiling import check_quickly
        from mcts.checking.laws import Broken, replays

        try:
            check_quickly(game)
            if is_played and not name.startswith(OPEN_SPIEL):  # which says if it has chance
                replays(game)
        except (InputError, Broken) as error:
            raise InputError(f"'{name}' breaks the contract: {error}") from None
    return as_learned(game) if check_switch("stepwise", stepwise) else game


def make_game(name: str, /, **rules: Any) -> Game:
    """Make a game to be played. A user's is refused if its games would not replay."""
    return _checked_game(name, True, **rules)


def stored_game(name: str, /, **rules: Any) -> Game:
    """Make the game that a stored file names, and say so if that runs a module of its choosing."""
    module, colon, _ = name.partition(":")
    if colon and not name.startswith(OPEN_SPIEL) and module not in sys.modules:
        from training.support.progress import log

        log.warning(f"importing the module '{module}' for the rules of the stored game '{name}'")
    return _checked_game(name, False, **rules)


def as_learned(game: Game) -> Game:
    """Return the game that networks learn: where a move has parts, one part at a time."""
    if game.hides:
        raise InputError(
            f"no network learns {game.name}, whose positions are partly hidden; use mcts"
        )
    if not game.has_parts:
        return game
    from mcts.contract.stepwise import Stepwise

    return Stepwise(game)
