"""A playout that asks a compiled network at every move, for games too large to remember answers."""

from typing import Any, NamedTuple

import numpy as np

from mcts.compiled.arithmetic import softmax
from mcts.compiled.jit import Array, Record, implement, signed
from mcts.compiled.randomness import Stream, fraction
from mcts.contract import verbs
from mcts.search.evaluator import forward
from mcts.search.playouts import pick_move
from training.models.tasks import Prior


class NetworkPrior(NamedTuple):
    network: Any
    layout: Any
    planes: Array
    outputs: Array
    chances: Array  # (most_legal_moves,)
    temperature: float


def network_prior(task: Prior, compiled: Any, temperature: float) -> NetworkPrior:
    planes, outputs = np.zeros(task.input_shape, np.uint8), np.zeros(task.output_size, np.float32)
    chances = np.zeros(task.game.most_legal_moves)
    return NetworkPrior(compiled, task.encoding.layout, planes, outputs, chances, temperature)


def _draw_from_prior(policy: NetworkPrior, state: Record, stream: Stream, moves: Array) -> int:
    policy.planes.fill(0)
    verbs.write_planes(state, policy.layout, policy.planes)
    forward(policy.network, policy.planes, policy.outputs)
    count = verbs.casual_moves(state, moves)
    for index in range(count):
        policy.chances[index] = policy.outputs[moves[index]] / policy.temperature
    softmax(policy.chances, count)
    index, left = 0, fraction(stream) - policy.chances[0]
    while left >= 0 and index < count - 1:
        index += 1
        left -= policy.chances[index]
    return signed(moves[index])


implement(pick_move, NetworkPrior, _draw_from_prior)
