"""From datasets to arrays: the split by game, and the inputs and targets of each task."""

import hashlib
import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa

from mcts.contract.encoding import Encoding
from mcts.contract.game import Game
from mcts.contract.stepwise import Stepwise
from mcts.support.errors import InputError
from mcts.support.memory import check_memory
from training.data import encoders
from training.data.dataset import StoredGames
from training.data.encoders import ILLEGAL, KILL_CLASSES
from training.data.positions import positions_at
from training.data.shards import Shard, flattened, in_steps
from training.models.model import input_shape
from training.support.progress import log, progress

Examples = dict[str, np.ndarray]  # arrays with one entry for each row
Encoder = Callable[[np.ndarray, pa.Table], Examples]  # from states, and their rows

ANY_ROW = "any"  # in place of a task
HELD_OUT_SHARE = 0.1
_STATE_BYTES_AT_ONCE = 2**24
_MEMORY_FOR_EXAMPLES = 600 * 2**20


def subset(examples: Examples, rows: np.ndarray) -> Examples:
    return {name: values[rows] for name, values in examples.items()}


def _lots(steps: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """A number in [0, 1) for each game that depends on nothing but its moves."""
    games = np.split(steps.astype("<i4"), offsets[1:-1])
    digests = b"".join(hashlib.blake2b(game.tobytes(), digest_size=4).digest() for game in games)
    return np.frombuffer(digests, "<u4") / 2**32


def lots_of_rows(shard: Shard) -> np.ndarray:
    if not len(shard.rows):
        return np.zeros(0)
    owners = np.searchsorted(shard.games["game"].to_numpy(), shard.rows["game"].to_numpy())
    return _lots(*flattened(shard.games["steps"]))[owners]


def held_out_rows(examples: Examples) -> np.ndarray:
    """A mask of the rows of a tenth of the games.

    Lots come from the moves alone, so duplicate games fall on one side, and a game is held out
    in every dataset and under every seed. Only when that leaves a side empty does the line move.
    """
    lots = np.unique(examples["lot"])
    if len(lots) < 2:
        raise InputError("training needs at least 2 different games, one to hold out; add games")
    return examples["lot"] < np.clip(HELD_OUT_SHARE, np.nextafter(lots[0], 1), lots[-1])


def split(examples: Examples) -> tuple[Examples, Examples, np.ndarray]:
    """Use `examples` up. Return training rows, held-out ones, and which of these are unseen."""
    is_held_out = held_out_rows(examples)
    held_out = subset(examples, is_held_out)
    training = {name: examples.pop(name)[~is_held_out] for name in list(examples)}
    return training, held_out, ~np.isin(held_out["identity"], training["identity"])


def _suits(task: str, game: Game, rows: pa.Table) -> np.ndarray:
    """A pass has no place on the board for a kill classifier to look at. And where there are
    searches for a prior to learn from, it should not learn the random moves between them."""
    if task == "kills":
        return rows["action"].to_numpy() != game.pass_move
    if task == "prior" and "visits" in rows.column_names:
        return rows["visits"].is_valid().to_numpy()
    return np.ones(len(rows), bool)


def _chunks(
    dataset: StoredGames, game: Game, share: float, generator: np.random.Generator, task: str
) -> Iterator[tuple[np.ndarray, pa.Table, np.ndarray]]:
    """A share of the rows on `game`'s board size, with their states and their games' lots."""
    chunk = max(_STATE_BYTES_AT_ONCE // game.dtype.itemsize, 1)
    for shard in dataset._shards():
        if not len(shard.rows):
            continue
        if isinstance(game, Stepwise) and not dataset.manifest["rules"].get("stepwise"):
            shard = in_steps(game, shard)
        steps, offsets = flattened(shard.games["steps"])
        owners = np.searchsorted(shard.games["game"].to_numpy(), shard.rows["game"].to_numpy())
        fits = shard.games["size"].fill_null(0).to_numpy() == game.rules.get("size", 0)
        is_usable = fits[owners] & _suits(task, game, shard.rows)
        wanted = np.flatnonzero(is_usable & (generator.random(len(owners)) < share))
        lots, plies = _lots(steps, offsets), shard.rows["ply"].to_numpy()
        for first in range(0, len(wanted), chunk):
            rows = wanted[first : first + chunk]
            states = positions_at(game, steps, offsets[owners[rows]], plies[rows])
            yield states, shard.rows.take(rows), lots[owners[rows]]


def rows_on_board(dataset: StoredGames, game: Game) -> int:
    sizes = dataset.manifest.get("rows_by_size")
    if sizes is None:
        return (
            len(dataset) if dataset.manifest["rules"].get("size") == game.rules.get("size") else 0
        )
    return int(sizes.get(str(game.rules["size"]), 0))


def gather(
    task: str,
    datasets: Sequence[StoredGames],
    game: Game,
    encode: Encoder,
    max_rows: int,
    seed: int,
) -> Examples:
    """Encode the rows that suit `task`; a random sample of them, if there are over `max_rows`."""
    for dataset in datasets:
        if (other := dataset.manifest["game"]) != game.name:
            raise InputError(f"'{dataset.path}' holds games of {other}; give data for {game.name}")
    available = sum(rows_on_board(dataset, game) for dataset in datasets)
    if others := sum(map(len, datasets)) - available:
        log.warning(f"{others:,} rows are left out: their board is not {game.rules['size']} wide")
    if isinstance(game, Stepwise):
        whole = [each for each in datasets if not each.manifest["rules"].get("stepwise")]
        available += sum(map(len, whole)) * (len(game.whole.part_names) - 1)
    if available > max_rows:
        log.info(f"Using a sample of about {max_rows:,} of {available:,} rows; see --max-rows.")
    share, generator = max_rows / max(available, 1), np.random.default_rng(seed)
    parts: list[Examples] = []
    with progress("encoding", min(available, max_rows)) as advance:
        for dataset in datasets:
            shared = [*game.model_rules, *["stepwise"] * isinstance(game, Stepwise)]
            board = dataset._game(**{name: game.rules[name] for name in shared})
            for states, rows, lots in _chunks(dataset, board, share, generator, task):
                parts.append({**encode(states, rows), "lot": lots})
                advance(len(lots))
    if not parts:
        names = ", ".join(f"'{dataset.path}'" for dataset in datasets)
        raise InputError(f"{names}: no rows to use for {game!r}; give other data")
    return {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])}


def _row_bytes(game: Game, encoding: Encoding | None) -> int:
    return 32 + math.prod(input_shape(game, encoding)) + 2 * game.move_count * bool(encoding)


def rows_to_use(game: Game, encoding: Encoding | None, max_rows: int | None) -> int:
    return max_rows or _MEMORY_FOR_EXAMPLES // _row_bytes(game, encoding)


def collect(
    task: str,
    datasets: Sequence[StoredGames],
    game: Game,
    encoding: Encoding | None,
    max_rows: int | None,
    seed: int,
) -> Examples:
    """A network's examples; by default as many as fit in memory."""
    most = rows_to_use(game, encoding, max_rows)
    rows = min(most, sum(map(len, datasets)))
    check_memory(2 * rows * _row_bytes(game, encoding), f"{rows:,} rows", "lower --max-rows")
    encode = partial(_prior_examples if task == "prior" else _kill_examples, game, encoding)
    return gather(task, datasets, game, encode, most, seed)


def identities(game: Game, rows: pa.Table, with_move: bool) -> np.ndarray:
    """A hash of each row's board, and perhaps move, that is the same under every symmetry."""
    generator = np.random.default_rng(0)
    cell_codes = generator.integers(2**62, size=game.cell_count)
    move_codes = generator.integers(2**62, size=game.move_count) * with_move
    boards = flattened(rows["board"])[0].reshape(len(rows), -1).astype(np.int64)
    moves = rows["action"].to_numpy()
    hashes = [
        boards @ cell_codes[turn.cells] + move_codes[turn.moves][moves]
        for turn in game.symmetries()
    ]
    return np.min(hashes, axis=0)


def _kill_examples(
    game: Game, encoding: Encoding | None, states: np.ndarray, rows: pa.Table
) -> Examples:
    """Inputs are made from the state before the move, and the move: never from a row's result.

    With an encoding they are planes, and every legal move gets a label. Without one they are the
    view from the move that was played.
    """
    moves = rows["action"].to_numpy()
    examples = {
        "move": moves,
        "label": np.minimum(rows["kills"].to_numpy(), KILL_CLASSES - 1).astype(np.int8),
        "identity": identities(game, rows, with_move=encoding is None),
    }
    if encoding is None:
        return {**examples, "inputs": encoders.views(game, states, moves)}
    labels = encoders.kills_of_every_move(game, states)[:, : game.cell_count]
    inputs = encoders.planes(game, encoding, states)
    return {**examples, "inputs": inputs, "labels": np.minimum(labels, KILL_CLASSES - 1)}


def policy_targets(game: Game, states: np.ndarray, rows: pa.Table) -> np.ndarray:
    """The search's policy, or its visits, or else the move played. ILLEGAL marks the rest."""
    shares = np.zeros((len(rows), game.move_count), np.float32)
    if "visits" in rows.column_names:
        candidates, offsets = flattened(rows["candidates"])
        owners = np.repeat(np.arange(len(rows)), np.diff(offsets))
        weights = rows["policy" if "policy" in rows.column_names else "visits"]
        shares[owners, candidates] = weights.combine_chunks().flatten().to_numpy()
    else:
        shares[np.arange(len(rows)), rows["action"].to_numpy()] = 1
    is_illegal = ~encoders.legal_masks(game, states) & (shares == 0)
    return np.where(is_illegal, ILLEGAL, shares / shares.sum(axis=1, keepdims=True))


def _prior_examples(
    game: Game, encoding: Encoding | None, states: np.ndarray, rows: pa.Table
) -> Examples:
    """The value target is the outcome, averaged with the search's value where there is one."""
    assert encoding is not None
    value = outcome = np.array(rows["outcome"].to_numpy(), np.float32)  # NaN where unknown
    if "visits" in rows.column_names:
        value = (outcome + rows["value"].to_numpy()) / 2
    return {
        "inputs": encoders.planes(game, encoding, states),
        "policy": policy_targets(game, states, rows).astype(np.float16),
        "value": value.astype(np.float32),
        "outcome": outcome,
        "identity": identities(game, rows, with_move=False),
    }
