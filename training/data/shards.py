"""The two tables of a dataset, one row a move and one row a game, and how games fill them."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as compute

from mcts.contract.game import Game
from mcts.contract.stepwise import Stepwise
from mcts.search.decision import Decision
from training.arena.referee import FORFEIT, GameLog
from training.data.columns import OWNED, flattened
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
POLICY_COLUMNS = SEARCH_COLUMNS.append(pa.field("policy", pa.list_(pa.float32())))
LABEL_COLUMNS = pa.schema(
    [
        *POLICY_COLUMNS,
        ("score", pa.float32()),  # the mover's lead, in points
        ("chances", pa.list_(pa.float32())),  # of the mover's win, loss and draw
        ("ownership", pa.list_(pa.int8())),  # by cell, from OWNED for the mover to -OWNED
    ]
)
RANKS = [
    *(f"{level}k" for level in range(30, 0, -1)),
    *(f"{level}{kind}" for kind in "dp" for level in range(1, 10)),
]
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
# Only imported games have these.
RECORD_COLUMNS = pa.schema((name, pa.string()) for name in ("first_rank", "second_rank", "date"))


@dataclass
class Shard:
    games: pa.Table
    rows: pa.Table

    def game_places(self, rows: pa.Table) -> np.ndarray:
        """Return where in `games` the game of each of some of its rows is."""
        return np.searchsorted(self.games["game"].to_numpy(), rows["game"].to_numpy())

    def only(self, is_kept: np.ndarray) -> "Shard":
        """Return the games that a mask keeps, with their rows."""
        if is_kept.all():
            return self
        rows = self.rows.filter(is_kept[self.game_places(self.rows)])
        return Shard(self.games.filter(is_kept), rows)


def joined(parts: Sequence[Shard]) -> Shard:
    games, rows = zip(*((each.games, each.rows) for each in parts), strict=True)
    return Shard(*(pa.concat_tables(tables).combine_chunks() for tables in (games, rows)))


def with_columns(table: pa.Table, more: pa.Table) -> pa.Table:
    return pa.Table.from_arrays(
        [*table.columns, *more.columns], schema=pa.schema([*table.schema, *more.schema])
    )


def conformed(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """Return a table with just the columns of `schema`, which are null where it lacked them."""
    own = table.column_names
    columns = (table[f.name] if f.name in own else pa.nulls(len(table), f.type) for f in schema)
    return pa.Table.from_arrays(list(columns), schema=schema)


def games_table(game: Game, numbers: Sequence[int] | np.ndarray, **columns: object) -> pa.Table:
    """A column is given as one value for each game, or as one string or None for them all."""
    columns = {"size": game.rules.get("size"), "komi": game.rules.get("komi"), **columns}
    arrays = [pa.array(numbers, pa.int64())]
    schema = pa.schema([*GAMES, *(each for each in RECORD_COLUMNS if each.name in columns)])
    for column in list(schema)[1:]:
        values = columns[column.name]
        is_shared = values is None or isinstance(values, str | int | float)
        arrays.append(
            pa.repeat(pa.scalar(values, column.type), len(numbers))
            if is_shared
            else pa.array(values, column.type)
        )
    return pa.Table.from_arrays(arrays, schema=schema)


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

    Such a result says nothing of who was winning, so it teaches no value.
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
    columns = [
        games["game"].to_numpy()[rows.game_index],
        rows.ply,
        rows.player,
        list_column(rows.board),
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


def has_opinion(decision: Decision) -> bool:
    """Whether a decision comes of a search or of a network's policy."""
    return decision.is_searched or any(each.prior for each in decision.candidates)


def _policy_of(decision: Decision) -> Mapping[int, float]:
    """Return a search's policy or visits; else a prior; else the best moves by their values."""
    found = decision.candidates
    weights: Mapping[int, float] = decision.policy or {c.move: c.visits or 0 for c in found}
    if not any(weights.values()):
        weights = {c.move: c.prior or 0 for c in found}
    if not any(weights.values()):
        weights = {c.move: 1 for c in found if c.value is not None and c.value == decision.value}
    total = sum(weights.values())
    return {move: weight / total for move, weight in weights.items()} or {decision.move: 1.0}


def decision_row(decision: Decision, player: int) -> dict[str, object]:
    """Return what `player` thought, under the names of `LABEL_COLUMNS`."""
    policy, chance, owners = _policy_of(decision), decision.chance, decision.ownership
    visits = {each.move: each.visits or 0 for each in decision.candidates if decision.is_searched}
    least = min(LEAST_STORED_SHARE, max(policy.values()))
    visits |= {move: visits.get(move, 0) for move in policy if policy[move] >= least}
    return {
        "value": decision.value,
        "candidates": [*visits],
        "visits": [*visits.values()] if decision.is_searched else None,
        "policy": [policy.get(move, 0) for move in visits],
        "score": decision.lead,
        "chances": None if chance is None else [chance, 1 - chance, 0],
        "ownership": None if owners is None else in_percent(owners * (1 - 2 * player)),
    }


def in_percent(ownership: np.ndarray) -> np.ndarray:
    return np.rint(OWNED * ownership).astype(np.int8)


def list_column(values: np.ndarray) -> pa.Array:
    """Return a column with one list for each row of a matrix."""
    offsets = np.arange(len(values) + 1, dtype=np.int32) * values.shape[1]
    return pa.ListArray.from_arrays(offsets, values.ravel())


def policy_columns(
    values: np.ndarray, moves: np.ndarray, policies: np.ndarray, visits: np.ndarray | None = None
) -> pa.Table:
    """Return `POLICY_COLUMNS` from matrices by row and candidate. A row of zeros is null."""
    least = np.clip(policies.max(axis=1, keepdims=True), 1e-9, LEAST_STORED_SHARE)
    rows, places = np.nonzero((policies >= least) | (False if visits is None else visits > 0))
    merits = [-each[rows, places] for each in (policies, visits) if each is not None]
    places = places[np.lexsort((*merits, rows))]
    offsets = np.searchsorted(rows, np.arange(len(values) + 1)).astype(np.int32)
    is_empty = np.diff(offsets) == 0
    lists = {"candidates": moves, "visits": visits, "policy": policies}
    columns = {
        name: pa.ListArray.from_arrays(offsets, found[rows, places], mask=pa.array(is_empty))
        for name, found in lists.items()
        if found is not None
    }
    return conformed(
        pa.table({"value": pa.array(values, mask=is_empty), **columns}), POLICY_COLUMNS
    )
