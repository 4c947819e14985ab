"""Players of Go that pass as people do, and explain their moves in points."""

import numpy as np

from go.judging.counting import judged
from go.judging.forecast import after_moves, with_forecasts
from go.judging.passing import Passing
from go.rules.avoiding import Avoided, avoiding
from mcts.compiled.randomness import Stream, numpy_generator
from mcts.contract.game import Game, State
from mcts.players.player import Player
from mcts.players.searching import SearchPlayer
from mcts.search.budget import Budget
from mcts.search.decision import Decision
from mcts.search.reading import block_of
from mcts.search.tree import ROOT

_PLAUSIBLE_MOVES = 20  # the prior's favourites, among which a weak level errs
_LOOSE_TEMPERATURE = 3.0
# Before a pass, a short search asks what the opponent could then do. A clock has room for it.
_PROBES_A_SEARCH, _LEAST_PROBE = 8, 50


def _compile(passing: Passing, game: Game) -> None:
    state = avoiding(game.start(), Avoided(0, [0]))
    judged(state, passing.forecaster), state.candidate_moves()


class JudgingPlayer(Player):
    """Wraps a player that does not search."""

    def __init__(self, player: Player, passing: Passing) -> None:
        self._player, self._passing = player, passing
        self.is_deterministic = player.is_deterministic

    def warm_up(self, game: Game) -> None:
        super().warm_up(game)
        _compile(self._passing, game)

    def choose(self, state: State, stream: Stream) -> Decision:
        return self._passing.decide(state, lambda seen: self._player.choose(seen, stream))

    def explain(self, state: State, decision: Decision, candidates: int = 1) -> Decision:
        return with_forecasts(self._passing.forecaster, state, decision, candidates)


class JudgingSearchPlayer(SearchPlayer):
    """With `slack`, it draws among plausible moves that lose no more points than that."""

    def __init__(self, player: SearchPlayer, passing: Passing, slack: float = 0.0) -> None:
        super().__init__(player.search, player.is_deterministic and not slack)
        self._passing, self._slack = passing, slack

    def warm_up(self, game: Game) -> None:
        super().warm_up(game)
        _compile(self._passing, game)

    def _loose_move(self, state: State, stream: Stream) -> int:
        tree = self.search.tree
        block = block_of(tree, ROOT)
        is_stone = tree.move[block] != state.game.pass_move
        moves, priors = tree.move[block][is_stone], tree.prior[block][is_stone].astype(float)
        liked = np.argsort(-priors)[:_PLAUSIBLE_MOVES]
        found = after_moves(self._passing.forecaster, state, moves[liked].tolist())
        leads = np.array([each.for_player(state.to_move)[1] for each in found])
        weights = (priors[liked] + 1e-12) ** (1 / _LOOSE_TEMPERATURE)
        weights *= leads >= leads[0] - self._slack
        return int(numpy_generator(stream).choice(moves[liked], p=weights / weights.sum()))

    def _decide(self, state: State, stream: Stream, budget: Budget) -> Decision:
        decide = super()._decide

        def choose(seen: State) -> Decision:
            decision = decide(seen, stream, budget.renewed() if budget.spent else budget)
            if self._slack and decision.move != state.game.pass_move:
                return decision._replace(move=self._loose_move(seen, stream))
            return decision

        def foresee(move: int) -> np.ndarray:
            passed = state.copy()
            passed.force(state.game.cell_count)
            if move != state.game.pass_move or passed.is_over:
                return self._ownership_after(state, move)
            simulations = max(budget.spent // _PROBES_A_SEARCH, min(budget.spent, _LEAST_PROBE))
            found = self._ownership_after(passed, decide(passed, stream, Budget(simulations)).move)
            self.search.move_to(state, stream)
            return found

        return self._passing.decide(state, choose, foresee)

    def _ownership_after(self, state: State, move: int) -> np.ndarray:
        (forecast,) = after_moves(self._passing.forecaster, state, [move], self.search.tree)
        return forecast.ownership

    def so_far(self, state: State, decision: Decision) -> Decision:
        """Apply the passing rule, as far as that takes no other search."""

        def choose(seen: State) -> Decision:
            allowed = seen.candidate_moves()
            left = [each for each in decision.candidates if each.move in allowed]
            return decision._replace(move=left[0].move, candidates=left) if left else decision

        def foresee(move: int) -> np.ndarray | None:
            return None if move == state.game.pass_move else self._ownership_after(state, move)

        return self._passing.decide(state, choose, foresee)

    def explain(self, state: State, decision: Decision, candidates: int = 1) -> Decision:
        forecaster, tree = self._passing.forecaster, self.search.tree
        return with_forecasts(forecaster, state, decision, candidates, tree)
