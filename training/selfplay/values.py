"""What self-play takes a position to be worth."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from mcts.compiled.jit import Array, inline, kernel
from mcts.contract.game import Game
from training.data.shards import Shard

CUT_OFF = "cut off"  # the ending of a game that self-play stopped and scored
_DISCOUNTED_PLIES = 50  # a longer game loses no more of its value than one of this length


class Worth(NamedTuple):
    """Counting the margin too keeps a decided game worth learning from."""

    margin_share: float
    margin_scale: float
    trace: float  # the lambda of TD(lambda): how far later searches outweigh a position's own
    discount: float  # for each ply, so that where play can go in circles a quick win is best


def worth_in(game: Game) -> Worth:
    if game.has_score:
        return Worth(0.4, game.cell_count / 4, trace=0.92, discount=1.0)
    gentleness = min(_DISCOUNTED_PLIES / game.typical_plies, 1)
    return Worth(0.0, 1.0, trace=0.7, discount=0.99**gentleness)


@inline
def final_value(worth: Worth, result: float, margin: float) -> float:
    """Of a finished game, for whoever `result` and `margin` are for. It works on arrays too."""
    return result + worth.margin_share * (np.tanh(margin / worth.margin_scale) - result)


@kernel
def _trace_back(worth: Worth, games: Array, found: Array, ends: Array, has_ends: Array) -> None:
    """Replace the searches' values in `found` by their returns. All are the first player's."""
    later = 0.0
    for row in range(len(games) - 1, -1, -1):
        if row == len(games) - 1 or games[row] != games[row + 1]:
            later = ends[games[row]] if has_ends[games[row]] else found[row]
        later = found[row] = worth.discount * (found[row] + worth.trace * (later - found[row]))


def returns(game: Game, shard: Shard, rows: pa.Table, owners: np.ndarray) -> np.ndarray:
    """The value targets of all the searched `rows` of some games, for the player to move.

    `owners` has each row's place in `shard.games`. A game that is cut off and has no score ends
    with what its last search thought, which is a better guess than the game's own estimate.
    """
    worth, games = worth_in(game), shard.games
    results, margins = (games[name].fill_null(0).to_numpy() for name in ("result", "margin"))
    has_ends = (games["ending"].to_numpy() != CUT_OFF) | game.has_score
    signs = 1.0 - 2 * rows["player"].to_numpy()
    found = signs * rows["value"].to_numpy()
    _trace_back(worth, owners, found, final_value(worth, results, margins), has_ends)
    return (signs * found).astype(np.float32)
