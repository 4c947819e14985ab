"""Who will own each point, judged by playing the position out many times."""

import numpy as np

from go.board import board, point_sets
from go.board.layout import EMPTY, colour_to_move, move_of, neighbours, pass_move, point_of
from go.playouts.light_playout import MOVES_A_POINT
from go.rules import scoring
from mcts.compiled.jit import Array, Record, general_kernel, inline, signed, unsigned
from mcts.compiled.randomness import Stream, below, new_stream
from mcts.compiled.raw_memory import local_like
from mcts.contract import verbs
from mcts.contract.game import State

PLAYOUTS = 600
_LARGEST_SACRIFICE = 4


@inline
def _stones_sacrificed(state: Record, point: int, move: int) -> int:
    """Count the own stones that a move puts in atari. Too many is how playouts lose a seki."""
    liberties, joined, stones = local_like(state.used), local_like(state.used), 1
    for neighbour in neighbours(state, point):
        chain = unsigned(state.chain[neighbour])
        if state.colour[neighbour] == EMPTY:
            point_sets.add(liberties, neighbour)
        elif state.colour[neighbour] == colour_to_move(state):
            board.add_liberties(state, chain, liberties)
            stones += signed(state.stone_count[chain]) * (not point_sets.contains(joined, chain))
            point_sets.add(joined, chain)
    point_sets.discard(liberties, point)
    is_atari = point_sets.count(liberties) < 2 and not verbs.kills(state, move)
    return stones * is_atari


@inline
def _careful_move(state: Record, stream: Stream) -> int:
    """Draw a move that spoils no eye or seki; more often than not, a capture or an escape."""
    points = local_like(state.used)
    for urgent_only in (True, False):
        point_sets.assign(points, state.playable[colour_to_move(state)])
        point_sets.discard(points, state.ko)
        for word in range(len(points) if urgent_only else 0):
            points[word] &= state.urgent[word]
        if urgent_only and below(stream, 4) == 0:
            continue
        for count in range(point_sets.count(points), 0, -1):
            point = point_sets.nth(points, below(stream, count))
            move = move_of(state, point)
            is_eye = board.is_own_eye(state, point, colour_to_move(state))
            if not is_eye and _stones_sacrificed(state, point, move) <= _LARGEST_SACRIFICE:
                return move
            point_sets.discard(points, point)
    return pass_move(state)


@general_kernel
def _add_owners(start: Record, state: Record, stream: Stream, count: int, totals: Array) -> None:
    for playout in range(count):
        verbs.copy_state(state, start)
        state.passes, state.ko, state.free_stones, state.player = 0, 0, 0, playout % 2
        for _ in range(MOVES_A_POINT * len(totals)):
            verbs.play(state, _careful_move(state, stream))
            if state.passes == 2:
                break
        owners = local_like(state.colour)
        scoring.write_reach(state, owners)
        for move in range(len(totals)):
            totals[move] += board.sign_of(owners[point_of(state, move)])


def mean_ownership(state: State) -> np.ndarray:
    """Return each point's mean owner after many playouts, from +1 for Black to -1 for White."""
    totals = np.zeros(state.game.cell_count)
    _add_owners(state.record, state.game.initial_record(), new_stream(0), PLAYOUTS, totals)
    return totals / PLAYOUTS
