"""The player interface, and the player that needs neither a search nor a model."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable

from mcts.compiled.randomness import Stream, new_stream
from mcts.contract.game import Game, State
from mcts.search.budget import Request, never
from mcts.search.decision import Decision
from mcts.search.playouts import Policy, choose_move


class Resigned(Exception):
    """Raised by `Player.choose` to give the game up."""


class Forfeit(Exception):
    """Raised by a player that has broken down, and so loses the game. The message says how."""


class Player(ABC):
    """Plays one game at a time, on one thread. All its chance comes from the stream it is given."""

    is_deterministic = False  # the same position always gets the same move
    hurry: Request = staticmethod(never)  # set it to make a player that can stop early move now
    adviser: Callable[[State, Decision, int], Decision] | None = None  # set it to do the explaining

    @abstractmethod
    def choose(self, state: State, stream: Stream) -> Decision:
        """Decide on a move in a game that is not over, leaving `state` as it is."""

    def explain(self, state: State, decision: Decision, candidates: int = 1) -> Decision:
        """Add to the last decision, and to its first `candidates`, what only people need."""
        return self.adviser(state, decision, candidates) if self.adviser else decision

    def warm_up(self, game: Game) -> None:
        """Compile and load now whatever would else be charged to the first move's clock."""
        self.choose(game.start(), new_stream(0))

    def new_game(self) -> None:  # noqa: B027 (optional)
        """Forget the last game, so that no game depends on which came before it."""

    def pondering(self, state: State, stream: Stream) -> contextlib.AbstractContextManager[None]:
        """Wraps the wait for the opponent's move in `state`."""
        return contextlib.nullcontext()

    def judge(self, state: State) -> int | None:
        """The result of a finished game in this player's own opinion, if it has one."""
        return None

    def close(self) -> None:  # noqa: B027 (optional)
        """Release anything outside this process."""


class PolicyPlayer(Player):
    """Plays a compiled policy's move, with no search."""

    def __init__(self, game: Game, policy: Policy) -> None:
        self.policy = policy
        self._moves = game.scratch().moves

    def choose(self, state: State, stream: Stream) -> Decision:
        return Decision(choose_move(self.policy, state.record, stream, self._moves))
