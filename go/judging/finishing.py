"""Finishing a game that stopped with a gap in a wall or with open dame, as many records do.

Players who agree on the last moves often leave them out. Counted as it stands, all the territory
behind a gap would be nobody's, and no point would be lost to the connections that dame force.
"""

from collections.abc import Callable

import numpy as np

from go.board.layout import CAPTURES, TERRITORY
from go.judging.counting import count_by, judged
from go.judging.forecast import Forecaster
from go.judging.life import SIGNS, ownership_either_way
from go.judging.passing import NEARLY_SETTLED, has_dame_to_fill
from go.judging.shapes import Shapes
from mcts.compiled.randomness import new_stream
from mcts.contract.game import Game, State
from mcts.players.player import Player

_OWNED = 0.8  # the least ownership of a point behind a gap
_HEAD_START, _UNSETTLED, _MOST_SURPRISE = 1.5, 4, 10  # points


def _needs_finishing(state: State, forecaster: Forecaster) -> bool:
    """Whether a game is all but over, yet has a neutral point that may change its count."""
    if state.is_over or state.record["scoring"] == CAPTURES:
        return False
    ownership = ownership_either_way(state, forecaster).mean(axis=0)
    if np.abs(ownership).mean() < NEARLY_SETTLED:
        return False
    counted, shapes = count_by(state, ownership), Shapes(state)
    if state.record["scoring"] == TERRITORY and has_dame_to_fill(state, counted):
        return True
    near_black, near_white = (shapes.around(shapes.points[side] - counted.dead) for side in SIGNS)
    return any(abs(ownership[point]) > _OWNED for point in counted.dame - (near_black & near_white))


def with_last_moves(
    forecaster: Forecaster, make_player: Callable[[Game], Player], state: State
) -> State:
    """Return the position after one player has made the last moves for both sides.

    Each side is told that it wins narrowly: a loser would try tricks, and a sure winner be careless
    of points. If a fight upsets the count all the same, the position is left as it is.
    """
    if not _needs_finishing(state, forecaster):
        return state
    end, player, stream = state.copy(), make_player(state.game), new_stream(0)
    lead = first_lead = forecaster(state, is_thorough=True).lead
    while not end.is_over:
        seen = end.copy()
        seen.record["komi"] += round(2 * (lead - _HEAD_START * (1 - 2 * end.to_move))) / 2
        player.new_game()
        end.force(player.choose(seen, stream).move)
        lead = forecaster(end, is_thorough=True).lead
        is_quiet = abs(judged(end, forecaster).margin - lead) < _UNSETTLED
        if is_quiet and not _needs_finishing(end, forecaster):
            break
    before, after = (abs(judged(each, forecaster).margin - first_lead) for each in (state, end))
    return end if after <= max(before, _MOST_SURPRISE) else state
