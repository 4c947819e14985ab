"""The two tables of a dataset, one row a move and one row a game, and how games fill them."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as compute

from mcts.contract.game import Game
from mcts.contract.stepwise import Stepwise
from mcts.search.decision import Decision
from training.arena.referee import FORFEIT, GameLog
from training.data.columns import flattened
from training.data.positions import replay

_MOST_NAMED_MOVES = 10_000  # with more, only those that are played get a text
LEAST_STORED_SHARE = 1e-3  # of a search's policy, for a move without visits
ROWS = pa.schema(
    [
        ("game", pa.int64()),
        ("ply", pa.int32()),
        ("player", pa.int8()),
        ("board", pa.list_(pa.int8())),
        ("move", pa.string()),
        ("action", pa.int32()),
        ("kills", pa.int16()),
        ("outcome", pa.int8()),
    ]
)
SEARCH_COLUMNS = pa.schema(
    [
        ("value", pa.float32()),
        ("candidates", pa.list_(pa.int32())),
        ("visits", pa.list_(pa.int32())),
    ]
)
GAMES = pa.schema(
    [
        ("game", pa.int64()),
        ("first_player", pa.string()),
        ("second_player", pa.string()),
        ("size", pa.int16()),
        ("komi", pa.float64()),
        ("result", pa.int8()),
        ("margin", pa.float64()),
        ("ending", pa.string()),
        ("source", pa.string()),
        ("steps", pa.list_(pa.int32())),
    ]
)


@dataclass
class Shard:
    games: pa.Table
    rows: pa.Table

    def game_places(self, rows: pa.Table) -> np.ndarray:
        """Return where in `games` the game of each of some of its rows is."""
        return np.searchsorted(self.games["game"].to_numpy(), rows["game"].to_numpy())


def games_table(game: Game, numbers: Sequence[int] | np.ndarray, **columns: object) -> pa.Table:
    """A column is given as one value for each game, or as one string or None for them all."""
    columns = {"size": game.rules.get("size"), "komi": game.rules.get("komi"), **columns}
    arrays = [pa.array(numbers, pa.int64())]
    for column in list(GAMES)[1:]:
        values = columns[column.name]
        is_shared = values is None or isinstance(values, str | int | float)
        arrays.append(
            pa.repeat(pa.scalar(values, column.type), len(numbers))
            if is_shared
            else pa.array(values, column.type)
        )
    return pa.Table.from_arrays(arrays, schema=GAMES)


def logged_games(
    game: Game, numbers: Sequence[int], logs: Sequence[GameLog], **columns: object
) -> pa.Table:
    return games_table(
        game,
        numbers,
        first_player=[log.players[0] for log in logs],
        second_player=[log.players[1] for log in logs],
        **{name: [getattr(log, name) for log in logs] for name in ("result", "margin", "ending")},
        steps=[log.steps for log in logs],
        **columns,
    )


@functools.lru_cache(maxsize=32)
def _all_move_texts(game: Game) -> pa.Array:
    return pa.array([game.move_text(move) for move in range(game.move_count)])


def _move_texts(game: Game, moves: np.ndarray) -> pa.Array:
    if game.move_count <= _MOST_NAMED_MOVES:
        return _all_move_texts(game).take(moves)
    return pa.array(map(game.move_text, moves.tolist()), pa.string())


def without_false_outcomes(shard: Shard) -> pa.Table:
    """Return the rows, with no outcome where a clock or a forfeit decided the game.

    Such a result says nothing of who was winning, so it is no label for a value.
    """
    games, rows = shard.games, shard.rows
    is_false = compute.match_substring_regex(games["ending"], f"^(time$|{FORFEIT})")
    if not len(numbers := games["game"].filter(is_false)):
        return rows
    outcomes = compute.if_else(compute.is_in(rows["game"], numbers), None, rows["outcome"])
    return rows.set_column(rows.column_names.index("outcome"), "outcome", outcomes)


def rows_table(game: Game, games: pa.Table) -> pa.Table:
    """Every move of `games`, found by replaying them."""
    rows = replay(game, *flattened(games["steps"]))
    results = games["result"].combine_chunks()
    outcomes = results.fill_null(0).to_numpy()[rows.game_index] * (1 - 2 * rows.player)
    is_unknown = results.is_null().to_numpy(zero_copy_only=False)[rows.game_index]
    board_offsets = np.arange(len(rows.ply) + 1, dtype=np.int32) * game.cell_count
    columns = [
        games["game"].to_numpy()[rows.game_index],
        rows.ply,
        rows.player,
        pa.ListArray.from_arrays(board_offsets, rows.board.ravel()),
        _move_texts(game, rows.action),
        rows.action,
        rows.kills,
        pa.array(outcomes, pa.int8(), mask=is_unknown),
    ]
    return without_false_outcomes(Shard(games, pa.Table.from_arrays(columns, schema=ROWS)))


def in_steps(game: Stepwise, games: pa.Table) -> pa.Table:
    """Return games of whole moves with a step for each part."""
    spelled = []
    for moves in games["steps"].to_pylist():
        state = game.start()
        for move in moves:
            game.make_move(state, move)
        spelled.append(state.steps)
    column = pa.array(spelled, GAMES.field("steps").type)
    return games.set_column(games.column_names.index("steps"), "steps", column)


def _found_by(decision: Decision) -> dict[str, object]:
    visits = {candidate.move: candidate.visits or 0 for candidate in decision.candidates}
    total = sum(visits.values())
    policy = decision.policy or {move: count / total for move, count in visits.items()}
    visits |= {move: visits.get(move, 0) for move in policy if policy[move] > LEAST_STORED_SHARE}
    found = {"value": decision.value, "candidates": [*visits], "visits": [*visits.values()]}
    return found | {"policy": [policy[move] for move in visits]}


def search_columns(log: GameLog, has_policy: bool) -> pa.Table:
    """What the searches of a game found, one row a move; null where there was no search."""
    plies = range(sum(step >= 0 for step in log.steps))
    decisions = (log.decisions.get(ply, Decision(0)) for ply in plies)
    rows = [_found_by(each) if each.is_searched else {} for each in decisions]
    policy = [("policy", pa.list_(pa.float32()))] * has_policy
    return pa.Table.from_pylist(rows, pa.schema([*SEARCH_COLUMNS, *policy]))
