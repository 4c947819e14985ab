"""Learned playouts that never leave compiled code: a compiled network, and a memo by position.

The memo holds a *sampling table* for each position met so far, whose entries each name a move. A
playout move is then one look-up and one draw, in just one cache line. A table depends on nothing
but its position, so what the memo happens to hold changes only the speed.
"""

from typing import Any, NamedTuple

import numpy as np

from mcts.compiled.arithmetic import softmax
from mcts.compiled.jit import Array, Record, generic, implement, inline, signed, unsigned
from mcts.compiled.randomness import Stream, below, scramble
from mcts.contract import verbs
from mcts.contract.game import Game
from mcts.search.evaluator import forward
from mcts.search.playouts import Policy, pick_move
from training.data.encoders import KILL_CLASSES
from training.models.tasks import Prior, Task
from training.policies.g2g import shortlist

TABLE_ENTRIES = 54  # what fits in a cache line beside the key and the count
_CACHE_LINE = 64
_MEMO_BYTES = 2**27
_PROBES = 8


class CompiledG2G(NamedTuple):
    """One entry for each move on the G2G shortlist."""

    memo: Array
    network: Any
    inputs: Array
    outputs: Array
    chances: Array  # (most_legal_moves, KILL_CLASSES)
    threshold: float


class CompiledPrior(NamedTuple):
    """Entries in proportion to the prior: each move's share is right to within one entry."""

    memo: Array
    network: Any
    inputs: Array
    outputs: Array
    chances: Array  # (most_legal_moves,)
    layout: Array
    temperature: float


def _new_memo(game: Game) -> np.ndarray:
    entry = np.uint8 if game.move_count <= 256 else np.uint32
    entries = max(TABLE_ENTRIES, game.most_legal_moves)
    slot = np.dtype([("key", np.uint64), ("count", np.uint16), ("entries", entry, entries)])
    wanted = min(_MEMO_BYTES // slot.itemsize, 4 * 3**game.cell_count)
    size = slot.itemsize << wanted.bit_length() - 1  # a power of two of slots
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(slot)


def _working_space(task: Task) -> tuple[np.ndarray, np.ndarray]:
    return np.zeros(task.input_shape, np.uint8), np.zeros(task.output_size, np.float32)


def compiled_g2g(task: Task, network: Any, threshold: float) -> CompiledG2G:
    """`network` is the `compiled` form of one."""
    chances = np.zeros((task.game.most_legal_moves, KILL_CLASSES))
    return CompiledG2G(_new_memo(task.game), network, *_working_space(task), chances, threshold)


def compiled_prior(task: Prior, network: Any, temperature: float) -> CompiledPrior:
    memo, chances = _new_memo(task.game), np.zeros(task.game.most_legal_moves)
    inputs, outputs = _working_space(task)
    return CompiledPrior(memo, network, inputs, outputs, chances, task.encoding.layout, temperature)


@generic
def _fill_table(policy: Policy, state: Record, moves: Array, entries: Array) -> int:
    raise NotImplementedError


def _fill_from_classifier(policy: CompiledG2G, state: Record, moves: Array, entries: Array) -> int:
    count = verbs.casual_moves(state, moves)
    for index in range(count):
        policy.inputs.fill(0)
        verbs.write_move_view(state, signed(moves[index]), policy.inputs)
        forward(policy.network, policy.inputs, policy.outputs)
        for kills in range(policy.chances.shape[1]):
            policy.chances[index, kills] = policy.outputs[kills]
        softmax(policy.chances[index], policy.chances.shape[1])
    count = shortlist(policy.chances, moves, count, policy.threshold)
    for index in range(count):
        entries[index] = moves[index]
    return count


def _fill_from_prior(policy: CompiledPrior, state: Record, moves: Array, entries: Array) -> int:
    count = verbs.casual_moves(state, moves)
    policy.inputs.fill(0)
    verbs.write_planes(state, policy.layout, policy.inputs)
    forward(policy.network, policy.inputs, policy.outputs)
    for index in range(count):
        policy.chances[index] = policy.outputs[moves[index]] / policy.temperature
    softmax(policy.chances, count)
    # Evenly spaced marks along the cumulative prior. Their offset differs from one position to
    # the next, so that rounding favours no kind of move.
    offset = (scramble(verbs.key(state)) >> np.uint64(40)) / 2**24
    index, reached = 0, policy.chances[0]
    for entry in range(len(entries)):
        while reached <= (entry + offset) / len(entries) and index < count - 1:
            index += 1
            reached += policy.chances[index]
        entries[entry] = moves[index]
    return len(entries)


@inline
def _slot_for(memo: Array, key: np.uint64) -> Record:
    """The slot that holds `key`, or else a free one, or else one to overwrite."""
    home, last = unsigned(scramble(key)), unsigned(len(memo) - 1)
    for probe in range(_PROBES):
        slot = memo[(home + unsigned(probe)) & last]
        if slot.key == key or slot.count == 0:
            return slot
    return memo[home & last]


def _draw_from_table(policy: Policy, state: Record, stream: Stream, moves: Array) -> int:
    key = verbs.key(state)
    slot = _slot_for(policy.memo, key)
    if slot.key != key or slot.count == 0:
        slot.key, slot.count = key, _fill_table(policy, state, moves, slot.entries)
    return signed(slot.entries[unsigned(below(stream, slot.count))])


implement(_fill_table, CompiledG2G, _fill_from_classifier)
implement(_fill_table, CompiledPrior, _fill_from_prior)
implement(pick_move, CompiledG2G, _draw_from_table)
implement(pick_move, CompiledPrior, _draw_from_table)
