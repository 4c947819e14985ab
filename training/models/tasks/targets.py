"""What a prior's heads are taught, from stored rows and their game, whoever played it."""

import numpy as np

from mcts.compiled.jit import Array, kernel
from mcts.contract.game import Game
from mcts.search.network_search import Valuation, final_value
from mcts.search.playouts import NoPlayout
from training.data.columns import OWNED, Rows, flattened, matrix
from training.data.positions import final_counts

OUTCOMES = {"win": 1, "loss": -1, "draw": 0}  # for the player to move
CUT_OFF = "cut off"  # the ending of a game that self-play stopped and scored
_DISCOUNTED_PLIES = 50  # a longer game loses no more of its value than one of this length
# On a larger board the returns look further ahead, and margins grow only as its width does.
_SHORT_CELLS = 81
_UNCOUNTED_LEAD = 0.5  # of the margin's scale: the guess for a game that was won by resignation


def valuation_in(game: Game) -> Valuation:
    """Return how a finished game is valued. The margin keeps a decided game worth learning from."""
    share = 0.4 if game.has_score else 0.0
    scale = min(game.cell_count, _SHORT_CELLS**0.5 * game.cell_count**0.5) / 4
    return Valuation(NoPlayout(), margin_share=share, margin_scale=scale)


def lambda_and_discount(game: Game) -> tuple[float, float]:
    """Return TD's lambda, and the discount a ply that makes a quick win beat going in circles."""
    if game.has_score:
        return 1 - 0.08 * min(_SHORT_CELLS / game.cell_count, 1), 1.0
    return 0.7, 0.99 ** min(_DISCOUNTED_PLIES / game.typical_plies, 1)


@kernel
def _trace_back(
    td_lambda: float, discount: float, games: Array, values: Array, ends: Array, is_known: Array
) -> None:
    """Replace the searches' `values` by their returns. All are the first player's.

    `is_known` says of each row whether it has a value, and whether its game has an end. Afterwards
    the first is whether it has a return.
    """
    later, has_later = 0.0, False
    for row in range(len(games) - 1, -1, -1):
        if row == len(games) - 1 or games[row] != games[row + 1]:
            later, has_later = ends[row], is_known[row, 1]
        if is_known[row, 0]:
            later, has_later = values[row] + td_lambda * (later - values[row]) * has_later, True
        later *= discount
        values[row], is_known[row, 0] = later, has_later


def _numbers(column: Rows) -> np.ndarray:
    """Return a column as floats, with NaN where it is null."""
    return np.array(column.to_numpy(), np.float64)


def _returns(game: Game, games: Rows, rows: Rows, places: np.ndarray) -> np.ndarray:
    """Return the TD(lambda) returns over the searches' values, for the player to move.

    Where nobody searched, that is the value of the game's end. A game with no outcome, or one that
    was cut off and has no score, ends with what its last search thought.
    """
    valuation, signs = valuation_in(game), 1.0 - 2 * rows["player"].to_numpy()
    results, margins = signs * _numbers(rows["outcome"]), _numbers(games["margin"])[places]
    guesses = results * _UNCOUNTED_LEAD * valuation.margin_scale
    margins = np.where(np.isnan(margins), guesses, margins)
    has_no_end = (games["ending"].to_numpy() == CUT_OFF)[places] & (not game.has_score)
    ends = np.where(has_no_end, np.nan, final_value(valuation, results, margins))
    values = signs * (_numbers(rows["value"]) if "value" in rows.column_names else np.nan)
    is_known = ~np.isnan(np.column_stack([values, ends]))
    values, ends = np.nan_to_num(values), np.nan_to_num(ends)
    _trace_back(*lambda_and_discount(game), places, values, ends, is_known)
    return np.where(is_known[:, 0], signs * values, np.nan)


def _owners(game: Game, games: Rows) -> tuple[np.ndarray, np.ndarray]:
    """Return whom each cell counts for at each game's end, and a mask of the games that say.

    Unless the dead stones were settled, a last board says so only if it counts as the stored margin
    does: not one that was resigned, or left with dead stones on it.
    """
    counted, owners = final_counts(game, *flattened(games["steps"]), _numbers(games["komi"]))
    is_known = np.isclose(counted, _numbers(games["margin"]))
    if "owners" in games.column_names:
        is_settled = games["owners"].is_valid().to_numpy()
        owners[is_settled] = matrix(games["owners"].drop_null(), game.cell_count)
        is_known |= is_settled
    return owners, is_known


def with_ends(game: Game, games: Rows, rows: Rows, places: np.ndarray) -> Rows:
    """Return all the `rows` of some games with the columns that a prior's heads are taught from.

    They are `return`, `score` in points, `chances` and `ownership`, all for the mover, and null or
    NaN where unknown. Each follows from the game's end, unless the rows have been labelled with it.
    `places` are those of the rows' games.
    """
    import pyarrow as pa  # late, since playing needs none of it
    from pyarrow import compute

    from training.data.shards import list_column

    names = "value", "score", "chances", *["ownership"] * game.has_ownership
    if "chances" in rows.column_names and not any(rows[name].null_count for name in names):
        return rows.append_column("return", rows["value"])
    signs, outcomes = 1 - 2 * rows["player"].to_numpy(), _numbers(rows["outcome"])
    chances = (outcomes[:, None] == [*OUTCOMES.values()]).astype(np.float32)
    columns = {
        "return": pa.array(_returns(game, games, rows, places), pa.float32()),
        "score": pa.array(signs * _numbers(games["margin"])[places], pa.float32()),
        "chances": list_column(chances),
    }
    if game.has_ownership:
        owners, is_known = _owners(game, games)
        either_side = list_column(np.concatenate([OWNED * owners, -OWNED * owners]))
        columns["ownership"] = either_side.take(
            pa.array(places + len(games) * (signs < 0), mask=~is_known[places])
        )
    if "chances" in rows.column_names:
        labels = {name: rows["value" if name == "return" else name] for name in columns}
        columns = {name: compute.coalesce(labels[name], columns[name]) for name in columns}
    return pa.table({name: rows[name] for name in rows.column_names} | columns)
