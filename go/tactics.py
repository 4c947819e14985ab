"""What a 3x3 pattern cannot see: answers to the last move, and the liberties that a move leaves."""

import numpy as np

from go import board, point_sets
from go.layout import EDGE, EMPTY, NOWHERE, neighbour_on, neighbours
from mcts.bits import local_like, lowest_bit
from mcts.jit import Array, Record, inline, signed, unsigned

# The answers: take the chain that has just moved; or, where it has put a chain in atari, take one
# of that chain's attackers, or extend it.
NO_ANSWER, TAKE_BACK, RESCUE, EXTEND_ONE, EXTEND_MORE = range(5)
ANSWER_KINDS = 5
MOST_ANSWERS = 8

# The kinds of self-atari, by the stones that it leaves in atari. Up to six can be a sacrifice that
# kills, since they may not leave room for two eyes; more can only lose a seki.
SAFE, GIVES_ONE, GIVES_FEW, GIVES_SEVERAL, GIVES_TOO_MANY = range(5)
SELF_ATARI_KINDS = 5
_KIND_BY_STONES = np.array(
    [SAFE, GIVES_ONE, *[GIVES_FEW] * 2, *[GIVES_SEVERAL] * 3, GIVES_TOO_MANY]
)


@inline
def _note(points: Array, kinds: Array, count: int, point: int, kind: int) -> int:
    is_new = point != NOWHERE and count < MOST_ANSWERS
    for index in range(count):
        is_new &= points[index] != point
    if is_new:
        points[count], kinds[count] = point, kind
    return count + is_new


@inline
def _note_rescues(state: Record, chain: int, points: Array, kinds: Array, count: int) -> int:
    stone, enemy = unsigned(chain), state.colour[chain] ^ EDGE
    for _ in range(state.stone_count[chain]):
        sides = board.ataris_around(state, stone, enemy)
        while sides:
            attacker = state.chain[neighbour_on(state, stone, lowest_bit(sides))]
            count = _note(points, kinds, count, board.only_liberty(state, attacker), RESCUE)
            sides &= sides - 1
        stone = unsigned(state.next_stone[stone])
    return count


@inline
def list_answers(state: Record, last: int, colour: int, points: Array, kinds: Array) -> int:
    """List `colour`'s answers to the stone on `last`, each point once, and return how many."""
    if state.colour[last] != colour ^ EDGE:
        return 0
    count = _note(points, kinds, 0, board.atari_point(state, state.chain[last]), TAKE_BACK)
    sides = board.ataris_around(state, last, colour)
    while sides:
        chain = unsigned(state.chain[neighbour_on(state, last, lowest_bit(sides))])
        sides &= sides - 1
        count = _note_rescues(state, chain, points, kinds, count)
        kind = EXTEND_ONE if state.stone_count[chain] == 1 else EXTEND_MORE
        count = _note(points, kinds, count, board.only_liberty(state, chain), kind)
    return count


@inline
def captures(state: Record, point: int, colour: int) -> bool:
    found = False
    for neighbour in neighbours(state, point):
        is_enemy = state.colour[neighbour] == colour ^ EDGE
        found |= is_enemy & board.is_last_liberty(state, state.chain[neighbour], point)
    return found


@inline
def self_atari(state: Record, point: int, colour: int) -> int:
    """The kind of self-atari that a move is. One that captures counts as SAFE."""
    if not board.joins_into_atari(state, point, colour) or captures(state, point, colour):
        return SAFE
    stones, around = 1, neighbours(state, point)
    for side in range(4):
        if state.colour[around[side]] == colour and board.is_first_side(state, point, side):
            stones += signed(state.stone_count[state.chain[around[side]]])
    return _KIND_BY_STONES[min(stones, len(_KIND_BY_STONES) - 1)]


@inline
def gather_liberties(state: Record, sets: Array) -> None:
    """Give `sets`, which is zeros with room for a set at every point, each chain's at its root."""
    words = len(state.used)
    for root in range(len(state.colour)):
        if board.is_stone(state.colour[root]) and state.chain[root] == root:
            board.add_liberties(state, state.chain[root], sets[root * words : (root + 1) * words])


@inline
def _add_gathered(state: Record, sets: Array, chain: int, points: Array) -> None:
    point_sets.update(points, sets[signed(chain) * len(state.used) :])


@inline
def liberty_count(state: Record, sets: Array, stone: int) -> int:
    liberties = local_like(state.used)
    _add_gathered(state, sets, state.chain[stone], liberties)
    return point_sets.count(liberties)


@inline
def liberties_after(state: Record, sets: Array, point: int, colour: int) -> int:
    """Of a stone on an empty point. What it would capture counts only where it touches that."""
    liberties = local_like(state.used)
    for neighbour in neighbours(state, point):
        found, chain = state.colour[neighbour], state.chain[neighbour]
        if found == colour:
            _add_gathered(state, sets, chain, liberties)
        elif found == EMPTY or (found != EDGE and board.is_last_liberty(state, chain, point)):
            point_sets.add(liberties, neighbour)
    point_sets.discard(liberties, point)
    return point_sets.count(liberties)
