"""From datasets to a task's examples."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
import pyarrow as pa

from mcts.contract.game import Game
from mcts.contract.stepwise import Stepwise
from mcts.support.memory import check_memory
from training.data.columns import flattened
from training.data.dataset import StoredGames
from training.data.game_keys import game_keys
from training.data.positions import positions_at
from training.data.shards import Shard, rows_table
from training.models.tasks import Examples, Task
from training.supervised.splitting import Split, as_learned, no_rows, rows_on_board, rules_of
from training.support.progress import log, progress

Encoder = Callable[[np.ndarray, pa.Table], Examples]  # from states, and their rows

_STATE_BYTES_AT_ONCE = 2**24
_MEMORY_FOR_EXAMPLES = 600 * 2**20


def subset(examples: Examples, rows: np.ndarray | slice) -> Examples:
    return {name: values[rows] for name, values in examples.items()}


def _rows_of(shard: Shard, games: pa.Table) -> pa.Table:
    return shard.rows.filter(np.isin(shard.rows["game"].to_numpy(), games["game"].to_numpy()))


def kept_share(dataset: StoredGames) -> float:
    """Return the share of its moves without a kill that have a row."""
    share = dataset.manifest["job"].get("keep_quiet")
    return share if isinstance(share, int | float) else 1.0


def _chunks(
    dataset: StoredGames,
    task: Task,
    wanted: np.ndarray,
    is_scored: bool,
    share: float,
    generator: np.random.Generator,
) -> Iterator[tuple[np.ndarray, pa.Table, np.ndarray]]:
    """Yield a share of the rows of the `wanted` games, with their states and their games' keys.

    Rows that are scored stand for all moves alike. So what was thinned out is replayed; or, since
    a search cannot be, the moves that kill are thinned as much as the others were.
    """
    game, kept = rules_of(dataset, task.game), kept_share(dataset) if is_scored else 1.0
    is_spelled = isinstance(game, Stepwise) and not dataset.manifest["rules"].get("stepwise")
    chunk = max(_STATE_BYTES_AT_ONCE // game.dtype.itemsize, 1)
    for stored in dataset._shards():
        games = as_learned(dataset, game, stored.games)
        is_wanted = np.isin(keys := game_keys(game, games), wanted)
        if not is_wanted.any():
            continue
        games, keys = games.filter(is_wanted), keys[is_wanted]
        needs_searches = task.reads_searches and "visits" in stored.rows.column_names
        is_replayed = is_spelled or (kept < 1 and not needs_searches)
        shard = Shard(games, rows_table(game, games) if is_replayed else _rows_of(stored, games))
        (steps, offsets), places = flattened(games["steps"]), shard.game_places(shard.rows)
        shard.rows = task.with_ends(games, shard.rows, places)
        chances = share * np.where(shard.rows["kills"].to_numpy(), 1 if is_replayed else kept, 1)
        drawn = np.flatnonzero(task.usable(shard.rows) & (generator.random(len(places)) < chances))
        plies, komi = shard.rows["ply"].to_numpy(), games["komi"].to_numpy()[places]
        for first in range(0, len(drawn), chunk):
            rows = drawn[first : first + chunk]
            states = positions_at(game, steps, offsets[places[rows]], plies[rows], komi[rows])
            yield states, shard.rows.take(rows), keys[places[rows]]


def rows_to_use(task: Task, max_rows: int | None) -> int:
    """By default, as many as fit in memory."""
    return max_rows or _MEMORY_FOR_EXAMPLES // task.row_bytes


def warn_of_other_boards(datasets: Sequence[StoredGames], game: Game) -> None:
    if others := sum(len(dataset) - rows_on_board(dataset, game) for dataset in datasets):
        log.warning(f"{others:,} rows are left out: their board is not {game.board_shape[0]} wide")


def training_rows(game: Game, datasets: Sequence[StoredGames], split: Split) -> int:
    """Return about how many rows the training side has."""
    parts = len(game.whole.part_names) if isinstance(game, Stepwise) else 1
    rows = sum(
        rows_on_board(each, game) * (1 if each.manifest["rules"].get("stepwise") else parts)
        for each in datasets
    )
    if all(kept_share(each) == 1 for each in datasets):
        return rows - split.held_out_moves
    return rows * len(split.training) // (len(split.training) + len(split.held_out))


def sampled_share(available: int, most: int) -> float:
    if available > most:
        log.info(f"Using a sample of about {most:,} of {available:,} rows; see `max_rows`.")
    return most / max(available, most)


def stream(
    task: Task,
    datasets: Sequence[StoredGames],
    split: Split,
    is_held_out: bool,
    share: float,
    seed: int,
    encode: Encoder,
) -> Iterator[Examples]:
    """Yield a random share of the rows of one side that suit `task`, in parts."""
    keys = split.held_out if is_held_out else split.training
    rows = split.held_out_moves if is_held_out else training_rows(task.game, datasets, split)
    generator = np.random.default_rng([seed, is_held_out])
    with progress("encoding", int(share * rows)) as advance:
        for dataset in (each for each in datasets if rows_on_board(each, task.game)):
            for states, part, games in _chunks(dataset, task, keys, is_held_out, share, generator):
                yield {**encode(states, part), "game_key": games}
                advance(len(games))


def joined(parts: Iterator[Examples]) -> Examples:
    """Return the parts as one, which is empty if there are none."""
    found = list(parts) or [{}]
    return {name: np.concatenate([part.pop(name) for part in found]) for name in list(found[0])}


def collect(
    task: Task, datasets: Sequence[StoredGames], split: Split, max_rows: int | None, seed: int
) -> tuple[Examples, Examples]:
    """Return the training and the held-out rows; a random sample, if there are over `max_rows`."""
    warn_of_other_boards(datasets, task.game)
    available = training_rows(task.game, datasets, split) + split.held_out_moves
    rows = min(rows_to_use(task, max_rows), available)
    check_memory(2 * rows * task.row_bytes, f"{rows:,} rows", "lower `max_rows`")
    share = sampled_share(available, rows_to_use(task, max_rows))
    training, held_out = (
        joined(stream(task, datasets, split, side, share, seed, task.examples))
        for side in (False, True)
    )
    if not training:
        raise no_rows(datasets, task.game)
    return training, held_out or subset(training, slice(0))


def unseen_rows(training: Examples, held_out: Examples) -> np.ndarray:
    """Return a mask of the held-out rows that occur in no orientation among the training rows."""
    return ~np.isin(held_out["identity"], training["identity"])
