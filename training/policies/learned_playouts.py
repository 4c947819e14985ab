"""Learned playouts that never leave compiled code: each fills a sampling table, or draws a move."""

from typing import Any, NamedTuple

import numpy as np

from mcts.compiled.jit import Array, Record, called, implement, inline, signed
from mcts.compiled.randomness import Stream, fraction, scramble
from mcts.contract import verbs
from mcts.search.evaluator import forward, softmax
from mcts.search.playouts import pick_move
from training.data.encoders import KILL_CLASSES
from training.models.tasks import Prior, Task
from training.policies import g2g
from training.policies.sampling_tables import draw_from_table, fill_table, new_memo, slot_for


class CompiledG2G(NamedTuple):
    """One entry for each move on the G2G shortlist."""

    memo: Array
    network: Any
    inputs: Array
    outputs: Array
    chances: Array  # (most_legal_moves, KILL_CLASSES)
    threshold: float
    defends: bool
    threats: Array  # a memo: one more than the most that the player to move is sure to kill
    after: Array  # (1,): the state after a move
    replies: Array
    gains: Array

    @property
    def options(self) -> tuple[Any, ...]:
        return self.threshold, self.defends

    @property
    def cold_factor(self) -> float:
        """How many times as long a table takes while the memos are empty."""
        return len(self.replies) / 4 if self.defends else 1


class NetworkPrior(NamedTuple):
    """Asks a prior at every move, for games that are too large for a memo."""

    network: Any
    inputs: Array
    outputs: Array
    chances: Array  # (most_legal_moves,)
    layout: Any
    temperature: float


class CompiledPrior(NamedTuple):
    """Entries in proportion to the prior: each move's share is right to within one entry."""

    memo: Array
    prior: NetworkPrior

    @property
    def network(self) -> Any:
        return self.prior.network

    @property
    def options(self) -> tuple[Any, ...]:
        return self.prior.layout, self.prior.temperature

    @property
    def cold_factor(self) -> float:
        return 1


def _working_space(task: Task) -> tuple[np.ndarray, np.ndarray]:
    return np.zeros(task.input_shape, np.uint8), np.zeros(task.output_size, np.float32)


def compiled_g2g(task: Task, network: Any, threshold: float, defends: bool) -> CompiledG2G:
    """Return the G2G playout of a classifier, which is given in its `compiled` form."""
    game, most = task.game, task.game.most_legal_moves
    asking = new_memo(game), network, *_working_space(task), np.zeros((most, KILL_CLASSES))
    defending = new_memo(game, has_tables=False), np.zeros(1, game.dtype), game.scratch().moves
    return CompiledG2G(*asking, threshold, defends, *defending, np.zeros(most, np.int64))


def network_prior(task: Prior, network: Any, temperature: float) -> NetworkPrior:
    chances = np.zeros(task.game.most_legal_moves)
    return NetworkPrior(network, *_working_space(task), chances, task.encoding.layout, temperature)


def compiled_prior(task: Prior, network: Any, temperature: float) -> CompiledPrior:
    return CompiledPrior(new_memo(task.game), network_prior(task, network, temperature))


@called
def _classify(policy: CompiledG2G, state: Record, moves: Array) -> int:
    """List the moves, write their `policy.chances`, and return how many there are."""
    count = verbs.casual_moves(state, moves)
    for index in range(count):
        policy.inputs.fill(0)
        verbs.write_move_view(state, signed(moves[index]), policy.inputs)
        forward(policy.network, policy.inputs, policy.outputs)
        for kills in range(policy.chances.shape[1]):
            policy.chances[index, kills] = policy.outputs[kills]
        softmax(policy.chances[index], policy.chances.shape[1])
    return count


@inline
def _threat_after(policy: CompiledG2G, state: Record, move: int) -> int:
    """Return the most that the classifier is sure the opponent could kill in reply."""
    after = policy.after[0]
    if not g2g.lets_opponent_reply(state, move, after):
        return 0
    key = verbs.key(after)
    slot = slot_for(policy.threats, key)
    if slot.key != key or slot.count == 0:
        count = _classify(policy, after, policy.replies)
        slot.key, slot.count = key, 1 + g2g.most_sure_kills(policy.chances, count, policy.threshold)
    return signed(slot.count) - 1


def _fill_from_classifier(policy: CompiledG2G, state: Record, moves: Array, entries: Array) -> int:
    count, gains = _classify(policy, state, moves), policy.gains
    if policy.defends:
        for index in range(count):
            gains[index] = g2g.sure_kills(policy.chances[index], policy.threshold)
        for index in range(count):
            threat = _threat_after(policy, state, signed(moves[index]))
            gains[index] = g2g.gain(gains[index], threat)
        count = g2g.keep_best(gains, moves, count)
    else:
        count = g2g.shortlist(policy.chances, moves, count, policy.threshold)
    for index in range(count):
        entries[index] = moves[index]
    return count


@inline
def _weigh_moves(policy: NetworkPrior, state: Record, moves: Array) -> int:
    """List the moves, write their `policy.chances`, and return how many there are."""
    count = verbs.casual_moves(state, moves)
    policy.inputs.fill(0)
    verbs.write_planes(state, policy.layout, policy.inputs)
    forward(policy.network, policy.inputs, policy.outputs)
    for index in range(count):
        policy.chances[index] = policy.outputs[moves[index]] / policy.temperature
    softmax(policy.chances, count)
    return count


def _draw_from_prior(policy: NetworkPrior, state: Record, stream: Stream, moves: Array) -> int:
    count = _weigh_moves(policy, state, moves)
    index, left = 0, fraction(stream) - policy.chances[0]
    while left >= 0 and index < count - 1:
        index += 1
        left -= policy.chances[index]
    return signed(moves[index])


def _fill_from_prior(policy: CompiledPrior, state: Record, moves: Array, entries: Array) -> int:
    count, chances = _weigh_moves(policy.prior, state, moves), policy.prior.chances
    # Evenly spaced marks along the cumulative prior. Their offset differs from one position to
    # the next, so that rounding favours no kind of move.
    offset = (scramble(verbs.key(state)) >> np.uint64(40)) / 2**24
    index, reached = 0, chances[0]
    for entry in range(len(entries)):
        while reached <= (entry + offset) / len(entries) and index < count - 1:
            index += 1
            reached += chances[index]
        entries[entry] = moves[index]
    return len(entries)


implement(fill_table, CompiledG2G, _fill_from_classifier)
implement(fill_table, CompiledPrior, _fill_from_prior)
implement(pick_move, CompiledG2G, draw_from_table)
implement(pick_move, CompiledPrior, draw_from_table)
implement(pick_move, NetworkPrior, _draw_from_prior)
