"""A player that is asked about many positions, on every core."""

from collections.abc import Sequence
from typing import NamedTuple

from alakgo._players.building import entrant
from alakgo._players.specs import Spec
from alakgo._players.tuning import chosen_player
from alakgo._results.positions import explained
from mcts.compiled.randomness import new_stream
from mcts.contract.game import Game, State
from mcts.players.player import Player
from mcts.search.decision import Decision
from training.arena.referee import Entrant, ask_about_each


class Analyst(NamedTuple):
    named: Spec | None  # or else the default, which depends on the board
    sims: int | None
    time: float | None
    seed: int
    jobs: int | None
    move_timeout: float
    is_reviewing: bool = True

    def player(self, game: Game) -> Spec:
        return chosen_player(game, self.named, self.sims, self.time, self.is_reviewing)

    def _entrant(self, game: Game) -> Entrant:
        return entrant(game, self.player(game), self.move_timeout, leaves_dead_stones=True)

    def network(self, game: Game) -> str | None:
        return self._entrant(game).options.get("model")

    def ask(
        self, states: Sequence[State], what: str = "positions", is_each_alone: bool = False
    ) -> list[Decision]:
        """Return its decision in each of some positions under one set of rules, from a fresh start.

        With `is_each_alone`, a position's random stream does not depend on its place in the list.
        """
        if not states:
            return []
        game = states[0].game

        def think(thinker: Player, index: int) -> Decision:
            state, stream = states[index], new_stream(self.seed, 0 if is_each_alone else index)
            return explained(thinker, state, thinker.choose(state, stream))

        return ask_about_each(game, self._entrant(game), think, len(states), self.jobs, what)
