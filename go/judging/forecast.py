"""How a game is expected to end. A network says so, and this package only asks."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from go.board.layout import AREA
from mcts.contract.game import State
from mcts.players.player import Player
from mcts.search.decision import Candidate, Decision
from mcts.search.reading import block_of
from mcts.search.tree import ROOT, Tree

_LEAST_SHARE_OF_ROOT, _LEAST_SHARE_OF_MOVE = 1 / 16, 1 / 4  # of the visits, for a node to be asked
FAIR_KOMI = 7.5
_ODDS_POWER = 1.45  # fitted on the default network's 9x9 games at 200 simulations
_SPREAD, _SPREAD_POWER = 0.6, 0.6  # fitted on how komi moves that network's odds, on three boards
_MOST_DISSENT = 3.0  # the factor by which log odds may differ from those that the lead implies
_SUREST = 1e-6  # the least chance that is told from none


def log_odds(chance: float) -> float:
    return 2 * math.atanh(2 * min(max(chance, _SUREST), 1 - _SUREST) - 1)


def chance_of(log_odds: float) -> float:
    return (1 + math.tanh(log_odds / 2)) / 2


def spread(ownership: np.ndarray) -> float:
    """Return the points of lead that add 1 to the log odds. Fewer do as the board is settled."""
    in_doubt = float(np.sum(1 - np.abs(ownership)))
    return _SPREAD * (in_doubt + 0.5) ** _SPREAD_POWER


class Forecast(NamedTuple):
    """All from Black's view."""

    chance: float  # of winning in self-play, a draw being half
    lead: float  # in points, after komi
    ownership: np.ndarray  # by point, from +1 for Black to -1 for White
    is_calibrated: bool = False  # its chance is that between careful players already

    def for_player(self, player: int) -> tuple[float, float]:
        """Return a player's win rate and lead, which name the same winner.

        A network has one head for each, and they can disagree. So the odds are kept near those that
        the lead implies.
        """
        implied = self.lead / spread(self.ownership)
        low, high = sorted([implied / _MOST_DISSENT, implied * _MOST_DISSENT])
        mended = in_careful_play(chance_of(min(max(log_odds(self.chance), low), high)))
        rate = self.chance if self.is_calibrated else mended
        return (1 - rate, -self.lead) if player else (rate, self.lead)


class Forecaster(Protocol):
    def __call__(self, state: State, is_thorough: bool = False) -> Forecast:
        """Forecast a game that goes on, whoever has passed. A thorough look takes eight."""


def at_fair_komi(state: State) -> State:
    """Return the same stones in an even game, counted by area."""
    view = state.copy()
    view.record["scoring"], view.record["komi"], view.record["handicap"] = AREA, FAIR_KOMI, 0
    return view


def _after(state: State, move: int) -> State:
    after = state.copy()
    after.force(move)
    return after


def _tree_mean(forecaster: Forecaster, tree: Tree, node: int, state: State, least: int) -> Forecast:
    """Average the forecasts under a node by their visits, as the search does with its values.

    Only children with at `least` so many visits are asked. The node answers for the others.
    """
    block = block_of(tree, node)
    children = block.start + np.flatnonzero(tree.visits[block] >= least)
    moves = tree.move[children]
    is_legal = np.isin(moves, state.legal_moves())  # another thread may be making these nodes
    children, moves = children[is_legal], moves[is_legal]
    shares = tree.visits[children] / max(tree.visits[node], tree.visits[children].sum())
    found = [
        _tree_mean(forecaster, tree, child, _after(state, move), least)
        for child, move in zip(children, moves, strict=True)
    ]
    weights = [*shares, 1 - shares.sum()]
    chances, leads, owners, calibrated = zip(*found, forecaster(state), strict=True)
    chance, lead = np.dot(weights, np.transpose([chances, leads])).tolist()
    return Forecast(chance, lead, np.dot(weights, owners), all(calibrated))


def after_moves(
    forecaster: Forecaster, state: State, moves: Sequence[int], tree: Tree | None = None
) -> list[Forecast]:
    """Forecast the game after each move, with what the `tree` of this position has found."""
    if tree is None:
        return [forecaster(_after(state, move)) for move in moves]
    block, found = block_of(tree, ROOT), []
    nodes = dict(zip(tree.move[block].tolist(), range(block.start, block.stop), strict=True))
    for move in moves:
        if move in nodes:
            visits = tree.visits[ROOT] * _LEAST_SHARE_OF_ROOT
            least = max(int(max(visits, tree.visits[nodes[move]] * _LEAST_SHARE_OF_MOVE)), 2)
            found.append(_tree_mean(forecaster, tree, nodes[move], _after(state, move), least))
        else:
            found.append(forecaster(_after(state, move)))
    return found


def in_careful_play(chance: float) -> float:
    """Turn a chance of winning in self-play into one between players who search properly.

    Self-play is hasty, and so a network has seen many a lead thrown away.
    """
    wins, losses = np.maximum([chance, 1 - chance], 0) ** _ODDS_POWER  # rounding can pass 1
    return float(wins / (wins + losses))


def with_forecasts(
    forecaster: Forecaster, state: State, decision: Decision, count: int, tree: Tree | None = None
) -> Decision:
    """Give the first `count` candidates their chances and leads, and the position the best's."""
    candidates, player = list(decision.candidates or [Candidate(decision.move)]), state.to_move
    found = after_moves(forecaster, state, [each.move for each in candidates[:count]], tree)
    for place, forecast in enumerate(found):
        chance, lead = forecast.for_player(player)
        candidates[place] = candidates[place]._replace(
            chance=chance, lead=lead, ownership=forecast.ownership
        )
    best = candidates[0]
    return decision._replace(
        candidates=candidates, chance=best.chance, lead=best.lead, ownership=best.ownership
    )


def in_points(
    forecaster: Forecaster, player: Player, state: State, decision: Decision, count: int
) -> Decision:
    """Explain a decision with leads: its player's own, or else those of `forecaster`."""
    explained = player.explain(state, decision, count)
    if explained.lead is None:
        return with_forecasts(forecaster, state, decision, count)
    return explained
