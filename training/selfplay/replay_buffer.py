"""The newest searched positions, encoded, from which batches are drawn."""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

from training.data import encoders
from training.data.columns import flattened, policy_targets
from training.data.positions import final_owners, positions_at
from training.data.shards import Shard
from training.models.tasks import Prior
from training.models.tasks.prior import OUTCOMES
from training.models.tasks.task import Batch, Head
from training.selfplay.values import returns, valuation_in

# Early games go stale fast, so the window starts small, and grows by a share of all positions.
_FIRST_SPAN, _SPAN_GROWTH, _TOWER_SPAN_GROWTH = 10_000, 0.25, 0.12
_ROWS_AT_ONCE, _MOST_GAMES = 4096, 2**40


def row_type(task: Prior) -> np.dtype:
    """The planes, and each head's targets under its name."""
    game, encoding = task.game, task.encoding
    return np.dtype(
        [
            ("game", np.int64),
            ("planes", np.uint8, (game.cell_count, -(-encoding.channels // 8))),  # eight a byte
            ("policy", np.float16, game.move_count),
            ("value", np.float16),
            ("score", np.float16),
            ("outcome", np.bool_, len(OUTCOMES)),
            ("ownership", np.int8, game.cell_count),
        ]
    )


def span(positions: int, is_tower: bool) -> int:
    """Return how many of the newest rows to train from, after searching so many positions."""
    return int(_FIRST_SPAN + (_TOWER_SPAN_GROWTH if is_tower else _SPAN_GROWTH) * positions)


class ReplayBuffer:
    """A ring: once `capacity` rows have come, it takes no more memory."""

    def __init__(self, task: Prior, capacity: int) -> None:
        self._task, self._symmetries = task, task.game.symmetries()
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
        game, rows = self._task.game, shard.rows.filter(shard.rows["visits"].is_valid())
        steps, offsets = flattened(shard.games["steps"])
        values, ownership = returns(game, shard, rows), final_owners(game, steps, offsets)
        margins, game_places = (
            shard.games["margin"].fill_null(0).to_numpy(),
            shard.game_places(rows),
        )
        results = shard.games["result"].fill_null(0).to_numpy()
        komi = shard.games["komi"].to_numpy()
        scores = np.tanh(margins / valuation_in(game).margin_scale)
        for first in range(0, len(rows), _ROWS_AT_ONCE):
            part, games = (
                rows.slice(first, _ROWS_AT_ONCE),
                game_places[first : first + _ROWS_AT_ONCE],
            )
            states = positions_at(game, steps, offsets[games], part["ply"].to_numpy(), komi[games])
            signs = 1 - 2 * part["player"].to_numpy()
            places = (self.added + np.arange(len(part))) % len(self._rows)
            planes = encoders.planes(game, self._task.encoding, states)
            self._rows["game"][places] = part["game"].to_numpy()
            self._rows["planes"][places] = np.packbits(planes, axis=2)
            self._rows["policy"][places] = policy_targets(game, states, part)
            self._rows["value"][places] = values[first : first + _ROWS_AT_ONCE]
            self._rows["score"][places] = signs * scores[games]
            self._rows["outcome"][places] = (signs * results[games])[:, None] == [
                *OUTCOMES.values()
            ]
            self._rows["ownership"][places] = signs[:, None] * ownership[games]
            self.added += len(part)
        return len(rows)

    def batch(
        self, size: int, newest: int, heads: Sequence[Head], generator: np.random.Generator
    ) -> Batch:
        """Return some of the `newest` rows under a random symmetry, with these heads' targets."""
        rows = self._rows[self._places(generator.integers(self.held(newest), size=size))]
        examples = {head.name: rows[head.name] for head in heads}
        channels = self._task.input_shape[-1]
        bits = np.unpackbits(rows["planes"].ravel())  # far faster than along an axis
        examples["inputs"] = bits.reshape(*rows["planes"].shape[:2], -1)[..., :channels]
        symmetry = self._symmetries[generator.integers(len(self._symmetries))]
        return self._task.batch(examples, heads, symmetry)


def window_rows(buffers: Sequence[ReplayBuffer], rows: int) -> np.ndarray:
    """Return how many each buffer has of about the newest `rows` of them all."""
    if len(buffers) == 1:
        return np.array([buffers[0].held(rows)])

    def since(game: int) -> list[int]:
        return [buffer.rows_since(game, rows) for buffer in buffers]

    too_new = bisect_left(range(_MOST_GAMES), True, key=lambda game: sum(since(game)) < rows)
    return np.array(since(too_new - 1))
