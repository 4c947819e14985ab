"""Finishing a game that stopped with a gap in a wall, as many records do.

Players who agree on the last moves often leave them out. Counted as it stands, all the territory
behind such a gap would be nobody's.
"""

from collections.abc import Callable

import numpy as np

from go.board.layout import CAPTURES
from go.judging.counting import count_by
from go.judging.forecast import Forecaster
from go.judging.life import SIGNS, ownership_either_way
from go.judging.passing import NEARLY_SETTLED
from go.judging.shapes import Shapes
from mcts.compiled.randomness import new_stream
from mcts.contract.game import Game, State
from mcts.players.player import Player

_OWNED = 0.8  # the least ownership of a point behind a gap


def has_open_border(state: State, forecaster: Forecaster) -> bool:
    """Whether a game is all but finished, yet counts as neutral a point that is surely owned."""
    if state.is_over or state.record["scoring"] == CAPTURES:
        return False
    ownership = ownership_either_way(state, forecaster).mean(axis=0)
    if np.abs(ownership).mean() < NEARLY_SETTLED:
        return False
    counted, shapes = count_by(state, ownership), Shapes(state)
    near_black, near_white = (shapes.around(shapes.points[side] - counted.dead) for side in SIGNS)
    return any(abs(ownership[point]) > _OWNED for point in counted.dame - (near_black & near_white))


def with_borders_closed(
    forecaster: Forecaster, make_player: Callable[[Game], Player], state: State
) -> State:
    """Return the position after one player has moved for both sides until no border is open.

    It plays at a fair komi, since it is careless of points in a game that is decided.
    """
    if not has_open_border(state, forecaster):
        return state
    end, player, stream = state.copy(), make_player(state.game), new_stream(0)
    end.record["komi"] += round(forecaster(state, is_thorough=True).lead)
    while has_open_border(end, forecaster):
        end.force(player.choose(end, stream).move)
    end.record["komi"] = state.record["komi"]
    return end
