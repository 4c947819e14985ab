"""Learned playouts that never leave compiled code: a dense network, and a memo by position.

The memo holds an *urn* for each position met so far: tickets that each name a move. A playout
move is then one look-up and one draw, and an entry fills just one cache line. An urn depends on
nothing but its position, so what the memo happens to hold changes only the speed.
"""

from typing import NamedTuple

import numpy as np

from mcts.compiled.jit import Array, Record, generic, implement, inline, signed, unsigned
from mcts.compiled.randomness import Stream, below, scramble
from mcts.contract import verbs
from mcts.contract.encoding import Encoding
from mcts.contract.game import Game
from mcts.search.playouts import Policy, pick_move
from training.data.encoders import KILL_CLASSES, codes_of
from training.models.dense import Dense, DenseNetwork, forward
from training.models.model import input_shape
from training.policies.g2g import shortlist

TICKETS = 54  # what fits in a cache line beside the key and the count
_CACHE_LINE = 64
_MEMO_BYTES = 2**27
_PROBES = 8


class CompiledG2G(NamedTuple):
    """One ticket for each move on the G2G shortlist."""

    memo: Array
    network: Dense
    inputs: Array
    chances: Array  # (most_legal_moves, KILL_CLASSES)
    threshold: float


class CompiledPrior(NamedTuple):
    """Tickets in proportion to the prior: each move's share is right to within one ticket."""

    memo: Array
    network: Dense
    inputs: Array
    chances: Array  # (most_legal_moves,)
    codes: Array
    temperature: float


def _new_memo(game: Game) -> np.ndarray:
    ticket = np.uint8 if game.move_count <= 256 else np.uint32
    tickets = max(TICKETS, game.most_legal_moves)
    entry = np.dtype([("key", np.uint64), ("count", np.uint16), ("tickets", ticket, tickets)])
    wanted = min(_MEMO_BYTES // entry.itemsize, 4 * 3**game.cell_count)
    size = entry.itemsize << wanted.bit_length() - 1  # a power of two of entries
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(entry)


def compiled_g2g(game: Game, network: DenseNetwork, threshold: float) -> CompiledG2G:
    inputs = np.zeros(input_shape(game, None), np.uint8)
    chances = np.zeros((game.most_legal_moves, KILL_CLASSES))
    return CompiledG2G(_new_memo(game), network.compiled, inputs, chances, threshold)


def compiled_prior(
    game: Game, network: DenseNetwork, encoding: Encoding, temperature: float
) -> CompiledPrior:
    inputs = np.zeros(input_shape(game, encoding), np.uint8)
    chances, codes = np.zeros(game.most_legal_moves), codes_of(encoding)
    return CompiledPrior(_new_memo(game), network.compiled, inputs, chances, codes, temperature)


@inline
def _clear(inputs: Array) -> None:
    for cell in range(inputs.shape[0]):
        for channel in range(inputs.shape[1]):
            inputs[cell, channel] = 0


@inline
def _softmax(values: Array, count: int) -> None:
    top, total = values[0], 0.0
    for index in range(count):
        top = max(top, values[index])
    for index in range(count):
        values[index] = np.exp(values[index] - top)
        total += values[index]
    for index in range(count):
        values[index] /= total


@generic
def _fill_urn(policy: Policy, state: Record, moves: Array, tickets: Array) -> int:
    raise NotImplementedError


def _fill_from_classifier(policy: CompiledG2G, state: Record, moves: Array, tickets: Array) -> int:
    count = verbs.casual_moves(state, moves)
    for index in range(count):
        _clear(policy.inputs)
        verbs.write_move_view(state, signed(moves[index]), policy.inputs)
        forward(policy.network, policy.inputs)
        for kills in range(policy.chances.shape[1]):
            policy.chances[index, kills] = policy.network.signals[0, kills]
        _softmax(policy.chances[index], policy.chances.shape[1])
    count = shortlist(policy.chances, moves, count, policy.threshold)
    for index in range(count):
        tickets[index] = moves[index]
    return count


def _fill_from_prior(policy: CompiledPrior, state: Record, moves: Array, tickets: Array) -> int:
    count = verbs.casual_moves(state, moves)
    _clear(policy.inputs)
    verbs.write_planes(state, policy.codes, policy.inputs)
    forward(policy.network, policy.inputs)
    for index in range(count):
        policy.chances[index] = policy.network.signals[0, moves[index]] / policy.temperature
    _softmax(policy.chances, count)
    # Evenly spaced marks along the cumulative prior. Their offset differs from one position to
    # the next, so that rounding favours no kind of move.
    offset = (scramble(verbs.key(state)) >> np.uint64(40)) / 2**24
    index, reached = 0, policy.chances[0]
    for ticket in range(len(tickets)):
        while reached <= (ticket + offset) / len(tickets) and index < count - 1:
            index += 1
            reached += policy.chances[index]
        tickets[ticket] = moves[index]
    return len(tickets)


@inline
def _entry_for(memo: Array, key: np.uint64) -> Record:
    """The entry that holds `key`, or else a free one, or else one to overwrite."""
    home, last = unsigned(scramble(key)), unsigned(len(memo) - 1)
    for probe in range(_PROBES):
        entry = memo[(home + unsigned(probe)) & last]
        if entry.key == key or entry.count == 0:
            return entry
    return memo[home & last]


def _draw_from_urn(policy: Policy, state: Record, stream: Stream, moves: Array) -> int:
    key = verbs.key(state)
    entry = _entry_for(policy.memo, key)
    if entry.key != key or entry.count == 0:
        entry.key, entry.count = key, _fill_urn(policy, state, moves, entry.tickets)
    return signed(entry.tickets[unsigned(below(stream, entry.count))])


implement(_fill_urn, CompiledG2G, _fill_from_classifier)
implement(_fill_urn, CompiledPrior, _fill_from_prior)
implement(pick_move, CompiledG2G, _draw_from_urn)
implement(pick_move, CompiledPrior, _draw_from_urn)
