"""A user's `function(position) -> move` as a player."""

import functools
import inspect
import operator
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from alakgo._user_code import imported, told
from mcts.compiled.randomness import Stream
from mcts.contract.game import Game, State
from mcts.contract.records import clone
from mcts.players.player import Player
from mcts.players.searching import resample
from mcts.search.decision import Decision
from mcts.support.errors import InputError

_ONE_AT_A_TIME = threading.RLock()  # a function need not expect threads, and may call another


@dataclass(frozen=True)
class Function:
    call: Callable[[State], Any]
    name: str

    @classmethod
    def of(cls, call: Callable[[State], Any]) -> "Function":
        inner = call.func if isinstance(call, functools.partial) else call
        return cls(call, getattr(inner, "__name__", type(inner).__name__).strip("<>"))

    @classmethod
    def imported(
        cls, address: str, role: str = "the player", kind: str = "from a position to a move"
    ) -> "Function":
        """Import `module:function`, from the current folder if it is not installed."""
        remedy = "give module:function" + ", or see the players command" * (role == "the player")
        found = imported(address, role, remedy)
        if not callable(found) or inspect.isclass(found):
            raise InputError(f"'{address}' is not a function; name one {kind}")
        return cls(found, address)


def _position_text(state: State) -> str:
    """Name a position as `alakgo.position` takes it, or else by its board."""
    game, moves = state.game, ",".join(map(state.game.move_text, state.moves))
    if state.moves != state.steps or game.after_steps(state.steps).key != state.key:
        board = " / ".join(" ".join(line.split()) for line in repr(state).splitlines())
        return f"the position [{board}], {game.player_names[state.to_move]} to move"
    return f"the position after '{moves}'" if moves else "the initial position"


class FunctionPlayer(Player):
    """Gives a function a copy of each position, with whatever it may not see drawn anew."""

    def __init__(self, function: Function, label: str) -> None:
        self._function, self._label = function, label

    def warm_up(self, game: Game) -> None:
        """Do nothing, since a user's function is asked only for moves that count."""

    def _shown(self, state: State, stream: Stream) -> State:
        if not state.game.hides:
            return state.copy()
        resample(guess := clone(state.record), stream)
        return State(state.game, guess)

    def choose(self, state: State, stream: Stream) -> Decision:
        shown = self._shown(state, stream)
        try:
            with _ONE_AT_A_TIME:
                move = self._function.call(shown)
        except (Exception, SystemExit) as error:
            raise InputError(
                f"'{self._label}' failed in {_position_text(state)} with {told(error)}; mend that"
            ) from error
        try:
            if isinstance(move, bool) or not (isinstance(move, str) or hasattr(move, "__index__")):
                raise InputError(f"a {type(move).__name__} is not a move")
            return Decision(state.check(move if isinstance(move, str) else operator.index(move)))
        except (InputError, TypeError) as error:
            raise InputError(
                f"'{self._label}' gave {repr(move)[:40]} in {_position_text(state)}, but {error}; "
                "return one of position.legal_moves()"
            ) from None
