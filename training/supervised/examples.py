"""From datasets to a task's examples, and their split by game."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

import numpy as np
import pyarrow as pa

from mcts.contract.game import Game
from mcts.contract.stepwise import Stepwise
from mcts.support.errors import InputError
from mcts.support.memory import check_memory
from training.data.columns import flattened
from training.data.dataset import StoredGames
from training.data.positions import positions_at
from training.data.shards import Shard, in_steps
from training.models.tasks import Examples, Task
from training.support.progress import log, progress

Encoder = Callable[[np.ndarray, pa.Table], Examples]  # from states, and their rows

HELD_OUT_SHARE = 0.1
_STATE_BYTES_AT_ONCE = 2**24
_MEMORY_FOR_EXAMPLES = 600 * 2**20


def subset(examples: Examples, rows: np.ndarray | slice) -> Examples:
    return {name: values[rows] for name, values in examples.items()}


def _as_learned(dataset: StoredGames, game: Game | None, shard: Shard) -> Shard:
    is_whole = not dataset.manifest["rules"].get("stepwise")
    return in_steps(game, shard) if is_whole and isinstance(game, Stepwise) else shard


def _split_keys(shard: Shard) -> np.ndarray:
    """Return a number in [0, 1) for each game that depends on nothing but its moves."""
    steps, offsets = flattened(shard.games["steps"])
    games = np.split(steps.astype("<i4"), offsets[1:-1])
    digests = b"".join(hashlib.blake2b(game.tobytes(), digest_size=4).digest() for game in games)
    return np.frombuffer(digests, "<u4") / 2**32


def keys_of_stored_rows(dataset: StoredGames, shards: Sequence[Shard]) -> np.ndarray:
    """Return each row's split key, though training may see a row for each part of its move."""
    game = None
    with suppress(InputError):  # a game that cannot be made is not trained on either
        game = dataset._game(stepwise=True)
    keys = [
        _split_keys(_as_learned(dataset, game, shard))[shard.game_places(shard.rows)]
        for shard in shards
    ]
    return np.concatenate(keys)


def held_out_line(keys: np.ndarray) -> float:
    """Return the split key under which lie a tenth of the games.

    Keys come from the moves alone, so duplicate games fall on one side, and a game is held out
    in every dataset and under every seed. Only when that leaves a side empty does the line move.
    """
    if not len(keys) or keys.min() == keys.max():
        raise InputError("training needs at least 2 different games, one to hold out; add games")
    return float(np.clip(HELD_OUT_SHARE, np.nextafter(keys.min(), 1), keys.max()))


def held_out_rows(keys: np.ndarray) -> np.ndarray:
    return keys < held_out_line(keys)


def split(examples: Examples) -> tuple[Examples, Examples, np.ndarray]:
    """Use `examples` up. Return training rows, held-out ones, and which of these are unseen."""
    is_held_out = held_out_rows(examples["split_key"])
    held_out = subset(examples, is_held_out)
    training = {name: examples.pop(name)[~is_held_out] for name in list(examples)}
    return training, held_out, ~np.isin(held_out["identity"], training["identity"])


def _chunks(
    dataset: StoredGames, task: Task, share: float, generator: np.random.Generator
) -> Iterator[tuple[np.ndarray, pa.Table, np.ndarray]]:
    """Yield a share of the rows that suit `task`, with their states and their split keys."""
    shared = [*task.game.model_rules, *["stepwise"] * isinstance(task.game, Stepwise)]
    game = dataset._game(**{name: task.game.rules[name] for name in shared})
    chunk = max(_STATE_BYTES_AT_ONCE // game.dtype.itemsize, 1)
    for shard in dataset._shards():
        if not len(shard.rows):
            continue
        shard = _as_learned(dataset, game, shard)
        (steps, offsets), places = flattened(shard.games["steps"]), shard.game_places(shard.rows)
        fits = shard.games["size"].fill_null(0).to_numpy() == game.rules.get("size", 0)
        is_usable = fits[places] & task.usable(shard.rows)
        wanted = np.flatnonzero(is_usable & (generator.random(len(places)) < share))
        keys, plies = _split_keys(shard)[places], shard.rows["ply"].to_numpy()
        komi = shard.games["komi"].to_numpy()[places]
        for first in range(0, len(wanted), chunk):
            rows = wanted[first : first + chunk]
            states = positions_at(game, steps, offsets[places[rows]], plies[rows], komi[rows])
            yield states, shard.rows.take(rows), keys[rows]


def rows_on_board(dataset: StoredGames, game: Game) -> int:
    if (sizes := dataset.manifest.get("rows_by_size")) is not None:
        return int(sizes.get(str(game.rules["size"]), 0))
    return len(dataset) if dataset.manifest["rules"].get("size") == game.rules.get("size") else 0


def rows_to_use(task: Task, max_rows: int | None) -> int:
    """By default, as many as fit in memory."""
    return max_rows or _MEMORY_FOR_EXAMPLES // task.row_bytes


def stream(
    task: Task, datasets: Sequence[StoredGames], max_rows: int | None, seed: int, encode: Encoder
) -> Iterator[Examples]:
    """Yield the rows that suit `task`, in parts; a random sample, if there are over `max_rows`."""
    game, most, is_empty = task.game, rows_to_use(task, max_rows), True
    for dataset in datasets:
        if (other := dataset.manifest["game"]) != game.name:
            raise InputError(f"'{dataset.path}' holds games of {other}; give data for {game.name}")
    available = sum(rows_on_board(dataset, game) for dataset in datasets)
    if others := sum(map(len, datasets)) - available:
        log.warning(f"{others:,} rows are left out: their board is not {game.board_shape[0]} wide")
    if isinstance(game, Stepwise):
        whole = [each for each in datasets if not each.manifest["rules"].get("stepwise")]
        available += sum(map(len, whole)) * (len(game.whole.part_names) - 1)
    if available > most:
        log.info(f"Using a sample of about {most:,} of {available:,} rows; see --max-rows.")
    share, generator = most / max(available, 1), np.random.default_rng(seed)
    with progress("encoding", min(available, most)) as advance:
        for dataset in (each for each in datasets if rows_on_board(each, game)):
            for states, rows, keys in _chunks(dataset, task, share, generator):
                yield {**encode(states, rows), "split_key": keys}
                is_empty = False
                advance(len(keys))
    if is_empty:
        names = ", ".join(f"'{dataset.path}'" for dataset in datasets)
        raise InputError(f"{names}: no rows to use for {game!r}; give other data")


def collect(
    task: Task,
    datasets: Sequence[StoredGames],
    max_rows: int | None,
    seed: int,
    encode: Encoder | None = None,
) -> Examples:
    """Return all of `stream` at once, by default as the task encodes it."""
    rows = min(rows_to_use(task, max_rows), sum(map(len, datasets)))
    check_memory(2 * rows * task.row_bytes, f"{rows:,} rows", "lower --max-rows")
    parts = list(stream(task, datasets, max_rows, seed, encode or task.examples))
    return {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])}
