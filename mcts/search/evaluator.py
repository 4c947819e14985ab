"""How compiled searches ask a network, which only Python can run.

A search leaves a position's planes in its slot of a *desk*, and returns. Python runs the network on
all the slots at once, and the search picks up its answer. Answers are cached by a hash of the
planes, which is right for any game. The hash also picks the symmetry that the network sees, so
that its errors in one orientation do not add up over a search.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mcts.compiled.jit import Array, Record, inline, kernel, signed, unsigned
from mcts.compiled.randomness import scramble
from mcts.compiled.raw_memory import copy_row
from mcts.contract import verbs
from mcts.contract.encoding import Encoding
from mcts.contract.game import Game

UNKNOWN = -1
_CACHE_BYTES = 2**24

# From uint8 planes (rows, cells, channels) to float32 (rows, moves + 1): a logit for every move of
# the game, and then the value before its tanh.
Predictor = Callable[[np.ndarray], np.ndarray]


class Desk(NamedTuple):
    encoding: Array  # the codes of an `Encoding`
    turns: Array  # (symmetries, cells + moves): each symmetry's `cells`, then its `moves`
    planes: Array  # (cells, channels): working space
    words: Array  # the same memory, as uint64
    questions: Array  # (slots, cells, channels)
    replies: Array  # (slots, moves + 1)
    asked: Array  # (slots,): the hash of each question
    hashes: Array  # (entries,): of the cache; 0 where it is empty
    answers: Array  # (entries, moves + 1): logits, then the value


@inline
def _hash_of(words: Array) -> np.uint64:
    total = np.uint64(0)
    for index in range(len(words)):  # no term waits for the one before it
        total += scramble(words[index] + scramble(index))
    return total | np.uint64(1)


@inline
def _entry_of(desk: Desk, planes_hash: np.uint64) -> int:
    return signed(planes_hash >> np.uint64(32)) & len(desk.hashes) - 1


@inline
def _turn_of(desk: Desk, planes_hash: np.uint64) -> int:
    return (signed(planes_hash >> np.uint64(1)) & 0xFFFF) * len(desk.turns) >> 16


@inline
def ask(desk: Desk, slot: int, state: Record) -> int:
    """The row of `desk.answers` for a position; or else UNKNOWN, with the question in `slot`."""
    for index in range(len(desk.words)):
        desk.words[index] = 0
    verbs.write_planes(state, desk.encoding, desk.planes)
    planes_hash = _hash_of(desk.words)
    if desk.hashes[_entry_of(desk, planes_hash)] == planes_hash:
        return _entry_of(desk, planes_hash)
    desk.asked[slot], turn = planes_hash, desk.turns[_turn_of(desk, planes_hash)]
    for cell in range(desk.planes.shape[0]):
        copy_row(desk.questions[slot, cell], desk.planes[unsigned(turn[cell])])
    return UNKNOWN


@inline
def take_reply(desk: Desk, slot: int) -> int:
    """Turn the reply in `slot` back and cache it; return its row of `desk.answers`."""
    planes_hash, reply = desk.asked[slot], desk.replies[slot]
    entry, turn = _entry_of(desk, planes_hash), desk.turns[_turn_of(desk, planes_hash)]
    cells, move_count = desk.planes.shape[0], len(reply) - 1
    for move in range(move_count):
        desk.answers[entry, unsigned(turn[cells + move])] = reply[move]
    desk.answers[entry, move_count] = np.tanh(reply[move_count])
    desk.hashes[entry] = planes_hash
    return entry


@kernel
def _ask(desk: Desk, state: Record) -> int:
    return ask(desk, 0, state)


@kernel
def _take_reply(desk: Desk) -> int:
    return take_reply(desk, 0)


class Evaluator:
    """A network with its desk, for one thread."""

    def __init__(self, game: Game, encoding: Encoding, network: Predictor, slots: int = 1) -> None:
        self._network = network
        self.evaluations = 0  # positions that the network has been shown
        shape, width = (game.cell_count, encoding.channels), game.move_count + 1
        words = np.zeros(-(-shape[0] * shape[1] // 8), np.uint64)
        entries = 1 << (_CACHE_BYTES // (4 * width) | 1).bit_length() - 1
        self.desk = Desk(
            encoding=np.array(encoding.codes, np.int64),
            turns=np.array([[*turn.cells, *turn.moves] for turn in game.symmetries()], np.uint32),
            planes=words.view(np.uint8)[: shape[0] * shape[1]].reshape(shape),
            words=words,
            questions=np.zeros((slots, *shape), np.uint8),
            replies=np.zeros((slots, width), np.float32),
            asked=np.zeros(slots, np.uint64),
            hashes=np.zeros(entries, np.uint64),
            answers=np.zeros((entries, width), np.float32),
        )

    def reply(self) -> None:
        self.desk.replies[:] = self._network(self.desk.questions)
        self.evaluations += len(self.desk.replies)

    def forget(self) -> None:
        self.desk.hashes.fill(0)

    def switch_to(self, network: Predictor) -> None:
        self._network = network
        self.forget()

    def __call__(self, record: np.void) -> tuple[np.ndarray, float]:
        """One position's logits, and its value for the player to move."""
        entry = _ask(self.desk, record)
        if entry == UNKNOWN:
            self.reply()
            entry = _take_reply(self.desk)
        return self.desk.answers[entry, :-1], float(self.desk.answers[entry, -1])
