"""Playout policies: how a game is finished from a leaf.

A policy is a named tuple, whose class picks the code and whose fields hold any weights. To add
one, `implement` `pick_move` for its class.
"""

from typing import Any, NamedTuple, TypeAlias

from mcts.compiled.jit import Array, Record, general_kernel, generic, implement, kernel
from mcts.compiled.randomness import Stream, below
from mcts.contract import verbs
from mcts.contract.verbs import Scratch

Policy: TypeAlias = Any


@generic
def pick_move(policy: Policy, state: Record, stream: Stream, moves: Array) -> int:
    raise NotImplementedError


@generic
def play_out(
    policy: Policy, state: Record, stream: Stream, cutoff: int, scratch: Scratch
) -> tuple[float, int]:
    """Use up `state`; return its value for the player to move, and the number of moves made."""
    player, plies = verbs.to_move(state), 0
    while plies < cutoff and not verbs.is_over(state):
        verbs.play_on_trail(state, pick_move(policy, state, stream, scratch.moves), plies, scratch)
        plies += 1
    return verbs.value_for(state, player), plies


class Light(NamedTuple):
    """The game's own cheap playout. In most, and as a player in all, it is `Uniform`."""


class Uniform(NamedTuple):
    """Uniformly random moves."""


def _pick_at_random(policy: Policy, state: Record, stream: Stream, moves: Array) -> int:
    return verbs.random_move(state, stream, moves)


def _play_out_lightly(
    policy: Light, state: Record, stream: Stream, cutoff: int, scratch: Scratch
) -> tuple[float, int]:
    return verbs.light_playout(state, stream, cutoff, scratch)


class Greedy(NamedTuple):
    """The move with the most kills by the rules, at random among equals."""


def _pick_greedily(policy: Greedy, state: Record, stream: Stream, moves: Array) -> int:
    most = equals = 0
    for index in range(verbs.casual_moves(state, moves)):
        move = moves[index]
        kills = verbs.kills(state, move)
        if kills > most:
            most, equals = kills, 0
        if kills == most:
            moves[equals] = move
            equals += 1
    return moves[below(stream, equals)]


class NoPlayout(NamedTuple):
    """Calls every unfinished game even, which leaves only the cost of the tree."""


def _call_it_even(
    policy: NoPlayout, state: Record, stream: Stream, cutoff: int, scratch: Scratch
) -> tuple[float, int]:
    return 0.0, 0


implement(pick_move, Light, _pick_at_random)
implement(pick_move, Uniform, _pick_at_random)
implement(play_out, Light, _play_out_lightly)
implement(pick_move, Greedy, _pick_greedily)
implement(play_out, NoPlayout, _call_it_even)


@general_kernel
def choose_move(policy: Policy, state: Record, stream: Stream, moves: Array) -> int:
    return pick_move(policy, state, stream, moves)


@kernel
def run_playouts(
    policy: Policy,
    start: Record,
    state: Record,
    stream: Stream,
    cutoff: int,
    scratch: Scratch,
    count: int,
) -> tuple[float, int, int]:
    """Play `count` playouts from `start` in `state`; return their total value, wins and moves."""
    total, wins, plies = 0.0, 0, 0
    for _ in range(count):
        verbs.copy_state(state, start)
        value, length = play_out(policy, state, stream, cutoff, scratch)
        total += value
        wins += value > 0
        plies += length
    return total, wins, plies
