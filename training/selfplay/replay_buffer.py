"""The newest searched positions, encoded, from which batches are drawn."""

import numpy as np

from mcts.contract.encoding import Encoding
from mcts.contract.game import Game
from training.data import encoders
from training.data.positions import final_owners, positions_at
from training.data.shards import Shard, flattened
from training.selfplay.values import returns, worth_in
from training.supervised.examples import policy_targets
from training.supervised.recipe import Batch

# Early games go stale fast, so the window starts small, and grows by a share of all positions.
_FIRST_SPAN, _SPAN_GROWTH = 10_000, 0.25
_ROWS_AT_ONCE = 4096


def _row_type(game: Game, encoding: Encoding) -> np.dtype:
    return np.dtype(
        [
            ("planes", np.uint8, (game.cell_count, -(-encoding.channels // 8))),  # eight a byte
            ("policy", np.float16, game.move_count),
            ("value", np.float16),
            ("score", np.float16),
            ("ownership", np.int8, game.cell_count),
        ]
    )


def bytes_a_row(game: Game, encoding: Encoding) -> int:
    return _row_type(game, encoding).itemsize


class Window:
    """A ring: once `capacity` rows have come, it takes no more memory."""

    def __init__(self, game: Game, encoding: Encoding, capacity: int, seed: int) -> None:
        self._game, self._encoding, self._symmetries = game, encoding, game.symmetries()
        self._rows = np.zeros(capacity, _row_type(game, encoding))
        self._generator = np.random.default_rng(seed)
        self.added = 0

    def span(self, positions: int) -> int:
        """How many rows are in use, in a run that has searched this many positions."""
        return min(int(_FIRST_SPAN + _SPAN_GROWTH * positions), len(self._rows))

    def add(self, shard: Shard) -> int:
        """Take in the searched positions of some whole games; return how many."""
        game, rows = self._game, shard.rows.filter(shard.rows["visits"].is_valid())
        steps, offsets = flattened(shard.games["steps"])
        owners = np.searchsorted(shard.games["game"].to_numpy(), rows["game"].to_numpy())
        values, ownership = returns(game, shard, rows, owners), final_owners(game, steps, offsets)
        scores = np.tanh(
            shard.games["margin"].fill_null(0).to_numpy() / worth_in(game).margin_scale
        )
        for first in range(0, len(rows), _ROWS_AT_ONCE):
            part, games = rows.slice(first, _ROWS_AT_ONCE), owners[first : first + _ROWS_AT_ONCE]
            states = positions_at(game, steps, offsets[games], part["ply"].to_numpy())
            signs = 1 - 2 * part["player"].to_numpy()
            places = (self.added + np.arange(len(part))) % len(self._rows)
            planes = encoders.planes(game, self._encoding, states)
            self._rows["planes"][places] = np.packbits(planes, axis=2)
            self._rows["policy"][places] = policy_targets(game, states, part)
            self._rows["value"][places] = values[first : first + _ROWS_AT_ONCE]
            self._rows["score"][places] = signs * scores[games]
            self._rows["ownership"][places] = signs[:, None] * ownership[games]
            self.added += len(part)
        return len(rows)

    def batch(self, size: int, positions: int) -> Batch:
        """Random rows under a random symmetry. Targets: policy, value, score and ownership."""
        ages = self._generator.integers(min(self.span(positions), self.added), size=size)
        rows = self._rows[(self.added - 1 - ages) % len(self._rows)]
        turn = self._symmetries[self._generator.integers(len(self._symmetries))]
        planes = np.unpackbits(rows["planes"][:, turn.cells], axis=2, count=self._encoding.channels)
        policy, ownership = rows["policy"][:, turn.moves], rows["ownership"][:, turn.cells]
        targets = policy, rows["value"], rows["score"], ownership
        return planes.astype(np.float32), np.column_stack(targets).astype(np.float32)
