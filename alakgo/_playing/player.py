"""A player that is made in Python, and can be asked for single moves."""

import inspect
import os
import threading
import weakref
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

from alakgo._arguments import check_seed, path_of
from alakgo._players.building import entrant
from alakgo._players.functions import Function
from alakgo._players.specs import FUNCTION_ROLES, PLAYERS, Spec, parse
from alakgo._user_code import is_address
from mcts.compiled.randomness import new_stream
from mcts.contract.game import Game, State
from mcts.players.player import Player
from mcts.support.errors import InputError, check_choice
from training.arena.played_game import state_of
from training.arena.referee import must_move
from training.models.libraries.interface import is_estimator


class _Seat:
    """A player as it was built for one game, with the random stream of its moves so far."""

    def __init__(self) -> None:
        self.lock, self.stream = threading.RLock(), new_stream(0)
        self._built: dict[str, Player] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return _Seat, ()

    def player(self, game: Game, spec: Spec) -> Player:
        if (key := repr((game.name, game.rules))) not in self._built:
            self._built[key] = built = entrant(game, spec).build()
            weakref.finalize(self, built.close)
            built.warm_up(game)
        return self._built[key]


class AskedPlayer(Spec):
    """What `player` returns. It goes wherever a player is named."""

    @cached_property
    def _seat(self) -> _Seat:
        return _Seat()

    def move(self, position: State, *, seed: int | None = None) -> str:
        """Return its move, as it is typed. The position stays as it is.

        Its random choices go on from call to call, unless a `seed` fixes them.
        """
        state, seat = state_of(position), self._seat
        if state.is_over:
            raise InputError("the game is over; give a position with a move to make")
        with seat.lock:
            stream = seat.stream if seed is None else new_stream(check_seed(seed))
            thinker = seat.player(state.game, self)
            with must_move(self.label):
                thinker.new_game()
                return state.game.move_text(thinker.choose(state, stream).move)


def _source(model: Any) -> tuple[Any, str]:
    """Return a model as a player's option holds it, and as its name shows it."""
    if is_estimator(model):
        return model, type(model).__name__
    if isinstance(getattr(model, "path", model), str | os.PathLike):
        return (path := str(path_of(model))), path
    raise InputError(
        f"a {type(model).__name__} cannot play; give a Keras model, a scikit-learn classifier with "
        "predict_proba, or one of alakgo's models or runs"
    )


def _setting(spec: Spec, option: str, value: Any) -> tuple[Any, str]:
    """Read a keyword as its text would be read."""
    known = PLAYERS[spec.name][1]
    check_choice(f"option of {spec.name}", option, known)
    text = ("on" if value else "off") if isinstance(value, bool) else str(value)
    return known[option].read(option, text), text


def _is_function(role: str, given: Any) -> bool:
    """Return whether an option is meant as a function, as any object is for a `value`."""
    is_plain = callable(given) and not (is_estimator(given) or inspect.isclass(given))
    return is_plain or (role == "value" and not isinstance(given, str))


def asked_player(
    kind: Any, models: Mapping[str, Any], options: Mapping[str, Any], name: object
) -> AskedPlayer:
    spec = parse(kind)
    shown = spec.text
    for option, value in {**models, **options}.items():
        if value is None:
            continue
        if option in models and option not in PLAYERS[spec.name][1]:
            users = ", ".join(each for each, (_, known) in PLAYERS.items() if option in known)
            raise InputError(f"'{shown}' uses no {option}; these do: {users}")
        if option in spec.given:
            raise InputError(f"'{shown}' names a {option} already; give only one")
        if option in FUNCTION_ROLES and _is_function(option, value):
            check_choice(f"option of {spec.name}", option, PLAYERS[spec.name][1])
            setting = (function := Function(value, f"the {option}")), function.name
        elif option in options or is_address(value):
            setting = _setting(spec, option, value)
        else:
            setting = _source(value)
        spec = spec.with_option(option, *setting)
    if name is not None:
        spec = replace(spec, given={**spec.given, "name": str(name)})
    return AskedPlayer(spec.text, spec.name, spec.given)
