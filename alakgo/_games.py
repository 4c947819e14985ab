"""From names to games."""

import importlib
import inspect
import sys
from pathlib import Path
from typing import Any

from mcts.errors import InputError, check_choice
from mcts.game import Game

GAMES = {
    "alak": "alak.game:Alak",
    "go": "go.game:Go",
    "tictactoe": "mcts.games.tictactoe:TicTacToe",
}


def _game_class(address: str) -> type[Game]:
    module, _, name = address.partition(":")
    sys.path.append(str(Path.cwd()))  # last, so that nothing there hides an installed package
    try:
        found = getattr(importlib.import_module(module), name, None)
    except (ModuleNotFoundError, ValueError, TypeError) as error:
        raise InputError(f"cannot import the game '{address}': {error}") from None
    finally:
        sys.path.remove(str(Path.cwd()))
    if not (isinstance(found, type) and issubclass(found, Game)) or inspect.isabstract(found):
        raise InputError(f"'{address}' is not a game; name a complete subclass of mcts.game.Game")
    return found


def flag(option: str) -> str:
    return f"--{option.replace('_', '-')}"


def _named(name: str) -> type[Game]:
    return _game_class(name if ":" in name else GAMES[check_choice("game", name, GAMES)])


def rule_names(name: str) -> list[str]:
    return list(inspect.signature(_named(name)).parameters)


def make_game(name: str, /, **rules: Any) -> Game:
    """`name` is a built-in game or `module:name`. A rule that is None keeps its default."""
    known = rule_names(name)
    rules = {option: value for option, value in rules.items() if value is not None}
    for option in rules:
        if option not in known:
            choices = ", ".join(map(flag, known)) or "no rule options"
            raise InputError(f"{flag(option)} does not apply to {name}, which has {choices}")
    game = _named(name)(**rules)
    game.name = name  # data and models find their game again by it
    return game
