"""When to pass, and when to resign.

A search counts two passes as the board stands. So on its own it ends an open game that it happens
to lead, and plays on in a finished one to capture what is dead.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from go.board.layout import BLACK
from go.judging.counting import Count, count_by
from go.judging.forecast import Forecaster
from go.judging.life import ownership_either_way
from go.judging.shapes import Shapes
from go.rules.avoiding import Avoided, avoiding
from mcts.contract.game import State
from mcts.search.decision import Decision

NEARLY_SETTLED = 0.75  # the mean certainty of the points, under which no closer look is taken
_SURE = 0.4  # the least ownership of a settled point, whoever moves
_WORTH_PLAYING_ON, _WORTH_ANSWERING = 2.0, 1.0  # points
_HOPELESS_MOVES = 3  # in a row, before resigning
_POINTS_TO_BE_WON = 0.15  # for each empty point, by a player who is behind


def _has_dame_to_fill(state: State, counted: Count) -> bool:
    shapes, colour = Shapes(state), BLACK + state.to_move
    open_points = counted.dame.intersection(state.candidate_moves().tolist())
    return any(not shapes.is_self_atari(point, colour) for point in open_points)


def _faces_invasion(state: State, counted: Count, ownership: np.ndarray) -> bool:
    """Whether the last stone looks dead, and yet it matters who moves next.

    An answer costs nothing, since that stone is a prisoner.
    """
    black_first, white_first = ownership.sum(axis=1)
    is_inside = not counted.dead.isdisjoint(state.moves[-1:])
    return is_inside and black_first - white_first >= _WORTH_ANSWERING


class Passing(NamedTuple):
    """With `leaves_dead_stones`, the game will be counted without them."""

    forecaster: Forecaster
    leaves_dead_stones: bool

    def _verdict(self, state: State, wants_to: bool) -> bool:
        """Whether to pass, given whether the player `wants_to`."""
        if not wants_to and not (
            self.leaves_dead_stones
            and state.game.pass_move in state.candidate_moves()
            and np.abs(self.forecaster(state).ownership).mean() >= NEARLY_SETTLED
        ):
            return False
        ownership = ownership_either_way(state, self.forecaster)
        counted = count_by(state, ownership.mean(axis=0))
        if _has_dame_to_fill(state, counted):
            return False
        if not self.leaves_dead_stones or (
            not wants_to and _faces_invasion(state, counted, ownership)
        ):
            return wants_to
        is_exempt = counted.owners == 0
        if np.all((ownership * counted.owners >= _SURE) | is_exempt):
            return True
        gain = (ownership[state.to_move] - counted.owners).sum() * (1 - 2 * state.to_move)
        return wants_to and gain < _WORTH_PLAYING_ON

    def decide(self, state: State, choose: Callable[[State], Decision]) -> Decision:
        """Return a player's decision, with a pass just where nothing is left to gain."""
        decision, pass_move = choose(state), state.game.cell_count
        wants_to = decision.move == pass_move
        if self._verdict(state, wants_to):
            return decision._replace(move=pass_move)
        if wants_to:
            return choose(avoiding(state, Avoided(state.to_move, [pass_move])))
        return decision


class Resigning:
    """Gives up after a few moves in a row with a win rate `below` that. With 0 it never does."""

    def __init__(self, below: float) -> None:
        self._below, self._hopeless_moves = below, [0, 0]

    def new_game(self) -> None:
        self._hopeless_moves = [0, 0]

    def is_due(self, state: State, decision: Decision) -> bool:
        """White starts a handicap game far behind, so an early deficit is no reason."""
        is_low = decision.win_rate is not None and decision.win_rate < self._below
        is_late = len(state.moves) > state.game.cell_count // 3
        reach = _POINTS_TO_BE_WON * np.sum(state.board() == 0)
        is_hopeless = is_low and is_late and (decision.lead is None or decision.lead < -reach)
        moves = self._hopeless_moves
        moves[state.to_move] = moves[state.to_move] + 1 if is_hopeless else 0
        return moves[state.to_move] >= _HOPELESS_MOVES
