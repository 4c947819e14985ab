"""The newest searched positions, encoded, from which batches are drawn."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from training.data.shards import Shard
from training.models.tasks import Prior
from training.models.tasks.task import Batch, Head, side_by_side
from training.supervised.stream import Replay

# Early games go stale fast, so the window starts small, and grows by a share of all positions.
_FIRST_SPAN, _SPAN_GROWTH, _TOWER_SPAN_GROWTH = 10_000, 0.25, 0.12
_MOST_GAMES = 2**40


def row_type(task: Prior) -> np.dtype:
    """Return a row's layout: its game, its planes at eight a byte, and each head's targets."""
    planes = "planes", np.uint8, (task.game.cell_count, -(-task.encoding.channels // 8))
    targets = ((head.name, np.float16, (head.size,)) for head in task.taught_heads)
    return np.dtype([("game", np.int64), planes, *targets])


def span(positions: int, is_convolutional: bool) -> int:
    """Return how many of the newest rows to train from, after searching so many positions."""
    return int(_FIRST_SPAN + (_TOWER_SPAN_GROWTH if is_convolutional else _SPAN_GROWTH) * positions)


class ReplayBuffer:
    """A ring: once `capacity` rows have come, it takes no more memory."""

    def __init__(self, task: Prior, capacity: int) -> None:
        self._task = task
        self._rows = np.zeros(capacity, row_type(task))
        self.added = 0

    def _places(self, ages: np.ndarray) -> np.ndarray:
        return (self.added - 1 - ages) % len(self._rows)

    def held(self, most: int) -> int:
        return min(most, self.added, len(self._rows))

    def rows_since(self, game: int, most: int) -> int:
        """Count the rows of this game and later ones, up to `most`. Games come in order."""
        games, newest = self._rows["game"], self.added - 1
        return bisect_left(
            range(self.held(most)), True, key=lambda age: games[(newest - age) % len(games)] < game
        )

    def clear(self) -> None:
        """Fresh zeros take no memory until they are written."""
        self._rows, self.added = np.zeros(len(self._rows), self._rows.dtype), 0

    def add(self, shard: Shard) -> int:
        """Take in the searched positions of some whole games; return how many."""
        task, before = self._task, self.added
        for states, rows in Replay.of(task, task.game, shard).positions():
            found = task.examples(states, rows)
            found |= {
                "game": rows["game"].to_numpy(),
                "planes": np.packbits(found["inputs"], axis=2),
            }
            places = (self.added + np.arange(len(rows))) % len(self._rows)
            for name in self._rows.dtype.names or ():
                self._rows[name][places] = found[name].reshape(-1, *self._rows.dtype[name].shape)
            self.added += len(rows)
        return self.added - before

    def batch(
        self, size: int, newest: int, heads: Sequence[Head], generator: np.random.Generator
    ) -> Batch:
        """Return some of the `newest` rows, augmented, with these heads' targets."""
        rows = self._rows[self._places(generator.integers(self.held(newest), size=size))]
        bits = np.unpackbits(rows["planes"].ravel())  # far faster than along an axis
        examples = {"inputs": bits.reshape(*rows["planes"].shape[:2], -1)}
        examples |= {head.name: rows[head.name] for head in heads}
        symmetries = generator.integers(self._task.symmetry_count, size=size)
        found = self._task.augmented(examples, [*examples], np.arange(size), symmetries)
        return side_by_side(found | {"inputs": found["inputs"][..., : self._task.input_shape[-1]]})


def window_rows(buffers: Sequence[ReplayBuffer], rows: int) -> np.ndarray:
    """Return how many each buffer has of about the newest `rows` of them all."""
    if len(buffers) == 1:
        return np.array([buffers[0].held(rows)])

    def since(game: int) -> list[int]:
        return [buffer.rows_since(game, rows) for buffer in buffers]

    too_new = bisect_left(range(_MOST_GAMES), True, key=lambda game: sum(since(game)) < rows)
    return np.array(since(too_new - 1))
