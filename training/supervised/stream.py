"""Streams a dataset's rows as a task's examples: in their order, or shuffled across the shards.

A stored row is small, and its example large. So a shuffled pass holds a *window* of shards as they
are stored, deals its rows at random into a few blocks, and encodes one block at a time.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from mcts.contract.game import Game
from mcts.support import interrupts
from training.data.columns import flattened
from training.data.dataset import StoredGames
from training.data.game_keys import game_keys
from training.data.positions import positions_at
from training.data.shards import LABEL_COLUMNS, ROWS, Shard, rows_table
from training.data.source import Source, size_of
from training.fitting.batches import Block, subset
from training.models.tasks import Examples, Task
from training.supervised.splitting import Side, Split, among
from training.support.jobs import ordered_map
from training.support.progress import log, progress

Part = tuple[Task, Examples]
Extra = Callable[[Task, np.ndarray, pa.Table], Examples]  # more arrays, from states and their rows

_COLUMNS = [name for name in (*ROWS.names, *LABEL_COLUMNS.names) if name not in ("board", "move")]
_STATE_BYTES_AT_ONCE = 2**23
_BLOCK_BYTES, _MOST_BLOCK_ROWS, _WINDOW_BYTES = 96 * 2**20, 2**16, 96 * 2**20
# Each block replays the whole window, which costs little beside encoding so few of its positions.
_FEWEST_BLOCKS, _CELLS_A_BLOCK = 8, 12


def with_identity(task: Task, states: np.ndarray, rows: pa.Table) -> Examples:
    return {"identity": task.identities(states, rows)}


class Replay(NamedTuple):
    """The rows of some games on one board, ready to be encoded."""

    game: Game
    games: pa.Table
    rows: pa.Table
    places: np.ndarray  # in `games`, by row

    @classmethod
    def of(cls, task: Task, game: Game, shard: Shard) -> Self:
        """Return the rows that a task can learn from, with what follows from their games' ends."""
        places = shard.game_places(shard.rows)
        rows = task.with_ends(game, shard.games, shard.rows, places)
        return cls(game, shard.games, rows, places).only(task.usable(rows))

    def only(self, mask: np.ndarray) -> Self:
        return (
            self
            if mask.all()
            else self._replace(rows=self.rows.filter(mask), places=self.places[mask])
        )

    def positions(self) -> Iterator[tuple[np.ndarray, pa.Table]]:
        """Yield the rows a few at a time, after their states."""
        (steps, offsets), komi = flattened(self.games["steps"]), self.games["komi"].to_numpy()
        count = max(_STATE_BYTES_AT_ONCE // self.game.dtype.itemsize, 1)
        for first in range(0, len(self.rows), count):
            interrupts.check()
            rows, at = self.rows.slice(first, count), self.places[first : first + count]
            yield (
                positions_at(self.game, steps, offsets[at], rows["ply"].to_numpy(), komi[at]),
                rows,
            )


def counted(what: str, parts: Iterable[Part], rows: float) -> Iterator[Part]:
    """Yield the parts, with a bar for about so many rows."""
    with progress(what, int(rows)) as advance:
        for part in parts:
            yield part
            advance(len(part[1]["inputs"]))


class InMemory(NamedTuple):
    """A stream that is small enough to be encoded only once."""

    block: Block

    def parts(self) -> Iterable[Part]:
        for task, examples in self.block.items():
            for first in range(0, len(examples["inputs"]), _MOST_BLOCK_ROWS):
                yield task, subset(examples, slice(first, first + _MOST_BLOCK_ROWS))

    def blocks(self, generator: np.random.Generator) -> Iterable[Block]:
        return [self.block]


@dataclass(frozen=True)
class Stream:
    data: StoredGames
    tasks: Sequence[Task]  # one for each board that is wanted
    side: Side | None = None
    is_scored: bool = False  # so its rows must stand for all moves alike, even if they were thinned
    share: float = 1.0  # of the rows, which `seed` samples
    seed: int = 0
    portion: tuple[int, int] = 0, 1  # which of how many disjoint ones it is
    needs_value: bool = False
    settles: bool = False  # dead stones, for the ownership of games that were counted with them
    extra: Extra | None = None
    jobs: int = 1  # threads that read and encode

    def _shards(self) -> list[tuple[Source, int, list[Task]]]:
        tasks = {task.game: task for task in self.tasks}
        return [
            (source, place, [tasks[game] for game in games])
            for source, games in self.data._on([*tasks])
            for place in range(len(source.facts.shards))
        ]

    def _replay(
        self, source: Source, place: int, task: Task, shard: Shard, generator: np.random.Generator
    ) -> Replay:
        """Moves that were thinned out are replayed to be scored. A search cannot be, and so there
        the moves that kill are thinned as much as the others were."""
        game, shard = source.own_game(task.game), source.on_board(task.game, shard)
        if self.side:
            shard = shard.only(self.side(game_keys(game, shard.games)))
        kept = source.quiet_share if self.is_scored and not source.is_spelled_for(game) else 1
        if kept < 1 and not (task.reads_searches and "candidates" in shard.rows.column_names):
            shard, kept = Shard(shard.games, rows_table(game, shard.games)), 1
        replay = Replay.of(
            task, game, source.with_owners(game, place, shard) if self.settles else shard
        )
        if min(kept, self.share) < 1:
            chances = self.share * np.where(replay.rows["kills"].to_numpy(), kept, 1)
            replay = replay.only(generator.random(len(chances)) < chances)
        return (
            replay.only(~np.isnan(replay.rows["return"].to_numpy())) if self.needs_value else replay
        )

    def replays(
        self, shuffling: np.random.Generator | None = None
    ) -> Iterator[tuple[Task, Replay]]:
        """Yield the rows by shard and board. Portions divide the shards, or if few, the games."""
        shards, (portion, portions) = self._shards(), self.portion
        by_game = len(shards) < _FEWEST_BLOCKS * portions
        numbers = np.arange(len(shards)) if by_game else np.arange(portion, len(shards), portions)

        def of_shard(number: int) -> list[tuple[Task, Replay]]:
            source, place, tasks = shards[number]
            shard, random = (
                source.shard(place, _COLUMNS),
                np.random.default_rng([self.seed, number]),
            )
            if by_game:
                shard = shard.only(shard.games["game"].to_numpy() % portions == portion)
            return [(task, self._replay(source, place, task, shard, random)) for task in tasks]

        order = (shuffling.permutation(numbers) if shuffling else numbers).tolist()
        for found in ordered_map(of_shard, order, self.jobs, ahead=2):
            yield from ((task, replay) for task, replay in found if len(replay.rows))

    def _encoded(self, task: Task, replay: Replay) -> Iterator[Part]:
        for states, rows in replay.positions():
            yield (
                task,
                task.examples(states, rows)
                | (self.extra(task, states, rows) if self.extra else {}),
            )

    def parts(self) -> Iterator[Part]:
        """Yield every row once, in the order in which they are stored."""
        return (part for each in self.replays() for part in self._encoded(*each))

    def _block(
        self, dealt: list[tuple[Task, Replay]], room: Block, advance: Callable[[int], object] = int
    ) -> Block:
        """Encode rows into the `room` of the last block, since fresh memory is slow to touch."""
        counts, placed = Counter[Task](), []
        for task, replay in dealt:
            placed.append((task, replay, counts[task]))
            counts[task] += len(replay.rows)
        for task in [each for each in room if not 0 < counts[each] <= len(room[each]["inputs"])]:
            del room[task]

        def fill(piece: tuple[Task, Replay, int]) -> int:
            task, replay, at = piece
            for _, part in self._encoded(task, replay):
                size = counts[task] * 9 // 8
                arrays = room.get(task) or room.setdefault(
                    task, {k: np.empty((size, *v.shape[1:]), v.dtype) for k, v in part.items()}
                )
                for name, values in part.items():
                    arrays[name][at : at + len(values)] = values
                at += len(values)
            return len(replay.rows)

        for rows in ordered_map(fill, placed, self.jobs):
            advance(rows)
        return {task: subset(room[task], slice(count)) for task, count in counts.items() if count}

    def _dealt(
        self,
        window: list[tuple[Task, Replay]],
        count: int,
        generator: np.random.Generator,
        room: Block,
    ) -> Iterator[Block]:
        hands = [
            generator.integers(count, size=len(each.rows), dtype=np.int16) for _, each in window
        ]
        for number in range(count):
            pairs = zip(window, hands, strict=True)
            yield self._block(
                [(task, each.only(hand == number)) for (task, each), hand in pairs], room
            )

    def blocks(self, generator: np.random.Generator) -> Iterator[Block]:
        """Yield every row once, in blocks from a whole window. Each overwrites the last."""
        most = max(_FEWEST_BLOCKS, self.tasks[0].game.cell_count // _CELLS_A_BLOCK)
        window, blocks, size = [], 0.0, 0
        room: Block = {}
        for task, replay in self.replays(generator):
            window.append((task, replay))
            blocks += len(replay.rows) * max(task.row_bytes / _BLOCK_BYTES, 1 / _MOST_BLOCK_ROWS)
            size += replay.rows.nbytes
            if blocks >= most or size >= _WINDOW_BYTES:
                yield from self._dealt(window, int(np.ceil(blocks)), generator, room)
                window, blocks, size = [], 0.0, 0
        yield from self._dealt(window, int(np.ceil(blocks)), generator, room)

    def row_bytes(self) -> float:
        """Return the mean size of an encoded row."""
        rows = [self.data._rows_by_size[size_of(task.game)] for task in self.tasks]
        return float(np.dot(rows, [task.row_bytes for task in self.tasks])) / max(sum(rows), 1)

    def in_memory(self, rows: float) -> InMemory:
        """Encode it all, with a bar for about so many rows."""
        with progress("encoding", int(rows)) as advance:
            return InMemory(self._block(list(self.replays()), {}, advance))


def rows_on(data: StoredGames, games: Sequence[Game]) -> int:
    """Return a dataset's rows on some boards, and warn of those on others."""
    rows = sum(data._rows_by_size[size_of(game)] for game in games)
    if others := len(data) - rows:
        log.warning(
            f"{others:,} rows are left out: their board is not {games[0].board_shape[0]} wide"
        )
    return rows


class Sides(NamedTuple):
    """A dataset's two streams, each with about how many rows it has."""

    training: Stream
    training_rows: float
    held_out: Stream
    held_out_rows: float


def sides(
    data: StoredGames, tasks: Sequence[Task], split: Split, max_rows: int | None, seed: int
) -> Sides:
    """Return the sides of a split; of a random sample, if together they have over `max_rows`."""
    stored, moves = rows_on(data, [task.game for task in tasks]), split.training_moves
    if any(source.quiet_share < 1 for source in data._sources):
        moves = moves * stored // max(moves + split.held_out_moves, 1)
    available = moves + split.held_out_moves
    if (share := min((max_rows or available) / max(available, 1), 1)) < 1:
        log.info(f"Using a sample of about {max_rows:,} of {available:,} rows.")
    training = Stream(data, tasks, among(split.training), False, share, seed, extra=with_identity)
    held_out = replace(training, side=among(split.held_out), is_scored=True)
    return Sides(training, share * moves, held_out, share * split.held_out_moves)
