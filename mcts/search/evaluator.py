"""How compiled searches have a network evaluate their leaves, a batch at a time.

A search leaves a position's planes in its slot of the batch, and waits. The network runs on all the
slots at once, and each search picks up its outputs. They are cached by a hash of the planes, which
is right for any game. The hash also picks the symmetry that the network sees, so that its errors in
one orientation do not add up over a search.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mcts.compiled.jit import (
    Array,
    Record,
    general_kernel,
    generic,
    inline,
    kernel,
    signed,
    unsigned,
)
from mcts.compiled.randomness import scramble
from mcts.compiled.raw_memory import copy_row
from mcts.contract import verbs
from mcts.contract.encoding import Encoding
from mcts.contract.game import Game

UNKNOWN = -1
IDLE = -1  # in place of a depth: no leaf waits in the slot
_CACHE_BYTES = 2**24

# From uint8 planes (rows, cells, channels) to float32 (rows, moves + 1): a logit for every move of
# the game, and then the value before its tanh.
Predictor = Callable[[np.ndarray], np.ndarray]
_REQUEST = np.dtype([("hash", np.uint64), ("depth", np.int64)])


class Batch(NamedTuple):
    layout: Any  # that of an `Encoding`
    symmetries: Array  # (count, cells + moves): each symmetry's `cells`, then its `moves`
    planes: Array  # (cells, channels): working space
    words: Array  # the same memory, as uint64
    inputs: Array  # (slots, cells, channels)
    outputs: Array  # (slots, moves + 1)
    requests: Array  # (slots,): the hash of the inputs, and the depth of the leaf that waits
    waiting: Array  # (slots,): working space
    evaluations: Array  # (1,): positions that the network has been shown
    hashes: Array  # (entries,): of the cache; 0 where it is empty
    cache: Array  # (entries, moves + 1): logits, then the value


@inline
def softmax(values: Array, count: int) -> None:
    """Replace the first `count` of `values`, which are logits, by their probabilities."""
    top, total = values[0], 0.0
    for index in range(count):
        top = max(top, values[index])
    for index in range(count):
        values[index] = np.exp(values[index] - top)
        total += values[index]
    for index in range(count):
        values[index] /= total


@inline
def _hash_of(words: Array) -> np.uint64:
    total = np.uint64(0)
    for index in range(len(words)):  # no term waits for the one before it
        total += scramble(words[index] + scramble(index))
    return total | np.uint64(1)


@inline
def _entry_of(batch: Batch, planes_hash: np.uint64) -> int:
    return signed(planes_hash >> np.uint64(32)) & len(batch.hashes) - 1


@inline
def _symmetry_of(batch: Batch, planes_hash: np.uint64) -> int:
    return (signed(planes_hash >> np.uint64(1)) & 0xFFFF) * len(batch.symmetries) >> 16


@inline
def is_waiting(batch: Batch, slot: int) -> bool:
    return batch.requests[slot].depth != IDLE


@inline
def request(batch: Batch, slot: int, state: Record, depth: int) -> int:
    """Return a position's row of `batch.cache`; or else UNKNOWN, and leave it waiting in `slot`."""
    for index in range(len(batch.words)):
        batch.words[index] = 0
    verbs.write_planes(state, batch.layout, batch.planes)
    planes_hash = _hash_of(batch.words)
    if batch.hashes[_entry_of(batch, planes_hash)] == planes_hash:
        return _entry_of(batch, planes_hash)
    batch.requests[slot].hash, batch.requests[slot].depth = planes_hash, depth
    order = batch.symmetries[_symmetry_of(batch, planes_hash)]
    for cell in range(batch.planes.shape[0]):
        copy_row(batch.inputs[slot, cell], batch.planes[unsigned(order[cell])])
    return UNKNOWN


@inline
def collect(batch: Batch, slot: int) -> int:
    """Undo the symmetry of the outputs in `slot`, and cache them; return their row there."""
    planes_hash, outputs = batch.requests[slot].hash, batch.outputs[slot]
    entry, order = _entry_of(batch, planes_hash), batch.symmetries[_symmetry_of(batch, planes_hash)]
    cells, move_count = batch.planes.shape[0], len(outputs) - 1
    for move in range(move_count):
        batch.cache[entry, unsigned(order[cells + move])] = outputs[move]
    batch.cache[entry, move_count] = np.tanh(outputs[move_count])
    batch.hashes[entry], batch.requests[slot].depth = planes_hash, IDLE
    return entry


@generic
def forward(network: Any, inputs: Array, outputs: Array) -> None:
    """Run a network's `compiled` form on one position."""
    raise NotImplementedError


@generic
def forward_rows(network: Any, inputs: Array, outputs: Array, rows: Array) -> None:
    """Run a network's `compiled` form on some rows of a batch."""
    for row in rows:
        forward(network, inputs[row], outputs[row])


@inline
def run_compiled(network: Any, batch: Batch) -> bool:
    """Run a network's `compiled` form on the leaves that wait. False if it has none."""
    if network is None:
        return False
    count = 0
    for slot in range(len(batch.requests)):
        batch.waiting[count] = slot
        count += is_waiting(batch, slot)
    forward_rows(network, batch.inputs, batch.outputs, batch.waiting[:count])
    batch.evaluations[0] += count
    return True


@general_kernel
def _request(batch: Batch, state: Record) -> int:
    return request(batch, 0, state, 0)


@kernel
def _collect(batch: Batch) -> int:
    return collect(batch, 0)


class Evaluator:
    """A network with its batch and its cache, for one thread."""

    def __init__(self, game: Game, encoding: Encoding, network: Predictor, slots: int = 1) -> None:
        self._network = network
        shape, width = (game.cell_count, encoding.channels), game.move_count + 1
        words = np.zeros(-(-shape[0] * shape[1] // 8), np.uint64)
        entries = 1 << (_CACHE_BYTES // (4 * width) | 1).bit_length() - 1
        self.batch = Batch(
            layout=encoding.layout,
            symmetries=np.array([[*s.cells, *s.moves] for s in game.symmetries()], np.uint32),
            planes=words.view(np.uint8)[: shape[0] * shape[1]].reshape(shape),
            words=words,
            inputs=np.zeros((slots, *shape), np.uint8),
            outputs=np.zeros((slots, width), np.float32),
            requests=np.array([(0, IDLE)] * slots, _REQUEST),
            waiting=np.zeros(slots, np.int64),
            evaluations=np.zeros(1, np.int64),
            hashes=np.zeros(entries, np.uint64),
            cache=np.zeros((entries, width), np.float32),
        )

    @property
    def compiled(self) -> Any:
        """The network as `forward` takes it, or None if only Python can run it."""
        return getattr(self._network, "compiled", None)

    @property
    def evaluations(self) -> int:
        return int(self.batch.evaluations[0])

    def run(self) -> None:
        """Run the network on the batch."""
        self.batch.outputs[:] = self._network(self.batch.inputs)
        self.batch.evaluations[0] += len(self.batch.outputs)

    def abandon_leaves(self) -> None:
        """Empty the slots, after a search that was cut short."""
        self.batch.requests["depth"] = IDLE

    def forget(self) -> None:
        self.batch.hashes.fill(0)

    def switch_to(self, network: Predictor) -> None:
        self._network = network
        self.forget()

    def __call__(self, record: np.void) -> tuple[np.ndarray, float]:
        """Return one position's logits, and its value for the player to move."""
        entry = _request(self.batch, record)
        if entry == UNKNOWN:
            self.run()
            entry = _collect(self.batch)
        return self.batch.cache[entry, :-1], float(self.batch.cache[entry, -1])
