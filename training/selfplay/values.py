"""The value targets of self-play: TD(lambda) returns over the searches' values."""

import numpy as np
import pyarrow as pa

from mcts.compiled.jit import Array, kernel
from mcts.contract.game import Game
from mcts.search.network_search import Valuation, final_value
from mcts.search.playouts import NoPlayout
from training.data.shards import Shard

CUT_OFF = "cut off"  # the ending of a game that self-play stopped and scored
_DISCOUNTED_PLIES = 50  # a longer game loses no more of its value than one of this length
# On a larger board the returns look further ahead, and margins grow only as its width does.
_SHORT_CELLS = 81


def valuation_in(game: Game) -> Valuation:
    """Counting the margin too keeps a decided game useful to learn from."""
    share = 0.4 if game.has_score else 0.0
    scale = min(game.cell_count, _SHORT_CELLS**0.5 * game.cell_count**0.5) / 4
    return Valuation(NoPlayout(), margin_share=share, margin_scale=scale)


def lambda_and_discount(game: Game) -> tuple[float, float]:
    """The discount is for each ply, so that where play can go in circles a quick win is best."""
    if game.has_score:
        return 1 - 0.08 * min(_SHORT_CELLS / game.cell_count, 1), 1.0
    return 0.7, 0.99 ** min(_DISCOUNTED_PLIES / game.typical_plies, 1)


@kernel
def _trace_back(
    td_lambda: float, discount: float, games: Array, found: Array, ends: Array, has_ends: Array
) -> None:
    """Replace the searches' values in `found` by their returns. All are the first player's."""
    later = 0.0
    for row in range(len(games) - 1, -1, -1):
        if row == len(games) - 1 or games[row] != games[row + 1]:
            later = ends[games[row]] if has_ends[games[row]] else found[row]
        later = found[row] = discount * (found[row] + td_lambda * (later - found[row]))


def returns(game: Game, shard: Shard, rows: pa.Table) -> np.ndarray:
    """The value targets of all the searched `rows` of some games, for the player to move.

    A game that is cut off and has no score ends with what its last search thought, which is a
    better guess than the game's own estimate.
    """
    games = shard.games
    results, margins = (games[name].fill_null(0).to_numpy() for name in ("result", "margin"))
    has_ends = (games["ending"].to_numpy() != CUT_OFF) | game.has_score
    signs = 1.0 - 2 * rows["player"].to_numpy()
    found = signs * rows["value"].to_numpy()
    ends = final_value(valuation_in(game), results, margins)
    _trace_back(*lambda_and_discount(game), shard.game_places(rows), found, ends, has_ends)
    return (signs * found).astype(np.float32)
