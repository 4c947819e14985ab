"""What a 3x3 pattern cannot see: answers to the last move, and the liberties that a move leaves."""

import numpy as np

from go.board import board
from go.board.layout import EDGE, NOWHERE, neighbour_on, neighbours
from mcts.compiled.bits import lowest_bit
from mcts.compiled.jit import Array, Record, inline, signed, unsigned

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
