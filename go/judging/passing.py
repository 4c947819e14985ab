"""When to pass, and when to resign.

A search counts two passes as the board stands. So on its own it ends an open game that it happens
to lead, and plays on in a finished one to capture what is dead.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from go.board.layout import BLACK, TERRITORY
from go.judging.counting import Count, count_by
from go.judging.forecast import Forecaster
from go.judging.life import last_breaths, ownership_either_way
from go.judging.shapes import Shapes
from go.rules.avoiding import Avoided, avoiding
from mcts.contract.game import State
from mcts.search.decision import Candidate, Decision

NEARLY_SETTLED = 0.75  # the mean certainty of the points, under which no closer look is taken
_SURE = 0.4  # the least ownership of a settled point, whoever moves
_WORTH_PLAYING_ON, _WORTH_ANSWERING = 2.0, 1.0  # points
_LOST = -0.4  # a search's value, above which it disputes a count that it clearly loses
_HOPELESS_MOVES = 3  # in a row, before resigning
_POINTS_TO_BE_WON = 0.15  # for each empty point, by a player who is behind
# From a move to the ownership that a search expects after it, or None if it cannot tell.
Foresight = Callable[[int], np.ndarray | None]


def has_dame_to_fill(state: State, counted: Count) -> bool:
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


def _upsets(counted: Count, ownership: np.ndarray, player: int) -> bool:
    """Whether `ownership` gives a player any point that is counted for the other."""
    sign = 1 - 2 * player
    return bool(np.any((counted.owners == -sign) & (ownership * sign > 0)))


def _passed(decision: Decision, move: int) -> Decision:
    """Return the decision with the pass as its move, and as its first candidate."""
    unseen = Candidate(move, 0, decision.value) if decision.is_searched else Candidate(move)
    first = next((each for each in decision.candidates if each.move == move), unseen)
    others = (each for each in decision.candidates if each.move != move)
    return decision._replace(move=move, candidates=[first._replace(line=(move,)), *others])


class Passing(NamedTuple):
    """With `leaves_dead_stones`, the game will be counted without them."""

    forecaster: Forecaster
    leaves_dead_stones: bool

    def _ruled_out(
        self, state: State, decision: Decision, foresee: Foresight | None
    ) -> list[int] | None:
        """Return the moves to choose again without, if it chose one of them; None means pass."""
        move, pass_move, sign = decision.move, state.game.cell_count, 1 - 2 * state.to_move
        wants_to = move == pass_move
        if not wants_to and not (
            self.leaves_dead_stones
            and pass_move in state.candidate_moves()
            and np.abs(self.forecaster(state).ownership).mean() >= NEARLY_SETTLED
        ):
            return []
        # KataGo's networks take such stones for gone, but on the board they would count. Only a
        # search has seen that count, and only if its pass is the second.
        is_informed = self.leaves_dead_stones or (foresee is not None and state.record["passes"])
        due = set() if is_informed else last_breaths(state, BLACK + state.to_move)
        if due.intersection(state.candidate_moves().tolist()):
            return [each for each in range(pass_move + 1) if each not in due]
        ownership = ownership_either_way(state, self.forecaster)
        counted = count_by(state, ownership.mean(axis=0))
        is_sure = (ownership * counted.owners >= _SURE) | (counted.owners == 0)
        is_settled = self.leaves_dead_stones and bool(is_sure.all())

        def search_finds_more(after: int, player: int) -> bool:
            if foresee is None:
                return False
            return (found := foresee(after)) is None or _upsets(counted, found, player)

        has_hope = decision.is_searched and (decision.value or 0) > _LOST
        is_disputed = has_hope and -sign * counted.margin > _WORTH_PLAYING_ON
        # Once the opponent has passed, a stone in either side's territory costs a point.
        is_costly = state.record["scoring"] == TERRITORY and state.record["passes"]
        territory = np.flatnonzero(is_sure.all(axis=0) * counted.owners).tolist()
        is_idle = is_costly and move in territory
        is_open = is_disputed or not (is_settled or is_idle)
        if not wants_to and (is_open or search_finds_more(move, state.to_move)):
            return []
        if is_idle and not is_settled:
            return territory
        if not is_costly and has_dame_to_fill(state, counted):
            hopeless = np.flatnonzero(counted.owners == -sign).tolist() if is_settled else []
            return [*hopeless, pass_move]
        if not wants_to:
            must_defend = _faces_invasion(state, counted, ownership) or (
                not state.record["passes"] and search_finds_more(pass_move, 1 - state.to_move)
            )
            return [] if must_defend else None
        gain = sign * (ownership[state.to_move] - counted.owners).sum()
        is_done = not self.leaves_dead_stones or is_settled or gain < _WORTH_PLAYING_ON
        return None if is_done else [pass_move]

    def decide(
        self, state: State, choose: Callable[[State], Decision], foresee: Foresight | None = None
    ) -> Decision:
        """Return a player's decision, with a pass just where nothing is left to gain or to lose.

        A network can be sure and wrong, so a game is not settled if a search foresees another end.
        While the dame of a settled game are filled, it does not invade the opponent's area.
        """
        decision = choose(state)
        ruled_out = self._ruled_out(state, decision, foresee)
        if ruled_out is None:
            return _passed(decision, state.game.cell_count)
        if decision.move in ruled_out:
            return choose(avoiding(state, Avoided(state.to_move, ruled_out)))
        return decision


class Resigning:
    """Gives up after a few moves in a row with a win rate `below` that. With 0 it never does."""

    def __init__(self, below: float) -> None:
        self._below, self._hopeless_moves = below, [0, 0]

    def new_game(self) -> None:
        self._hopeless_moves = [0, 0]

    def is_due(self, state: State, decision: Decision) -> bool:
        """Return whether to resign now. An early deficit is no reason, as in a handicap game."""
        is_low = decision.win_rate is not None and decision.win_rate < self._below
        is_late = len(state.moves) > state.game.cell_count // 3
        reach = _POINTS_TO_BE_WON * np.sum(state.board() == 0)
        is_hopeless = is_low and is_late and (decision.lead is None or decision.lead < -reach)
        moves = self._hopeless_moves
        moves[state.to_move] = moves[state.to_move] + 1 if is_hopeless else 0
        return moves[state.to_move] >= _HOPELESS_MOVES
