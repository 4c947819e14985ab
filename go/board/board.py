"""The one interface of the two boards, `go.board.pseudo_board` and `go.board.exact_board`.

A board knows stones, chains and liberties. Turns, ko and the score are `go.rules.rules`.
"""

from typing import Any

import numpy as np

from go.board.layout import BLACK, EDGE, EMPTY, NOWHERE, WHITE, diagonals, neighbours
from mcts.compiled.jit import Array, Record, generic, inline, unsigned

# What a diagonal point does to an eye, by the eye's colour and its own. An enemy counts 2, and
# the two or three diagonals that an edge takes count 1 each: together, about one enemy.
_FLAW = np.array([[0, 0, 0, 0], [0, 0, 2, 1], [0, 2, 0, 1]], np.uint8)
_FALSE_EYE = 4
# Whom a neighbour gives breath: its own colour, or if it is on its last liberty the other.
_HELPS = np.array([[0, BLACK, WHITE, 0], [0, WHITE, BLACK, 0]], np.uint8)


@generic
def clear_liberties(state: Record) -> None:
    """Set the liberties of an empty board."""
    raise NotImplementedError


@generic
def place(state: Record, point: int, colour: int, freed: Array, count: int, journal: Any) -> int:
    """Put a stone on an empty point, and remove what it captures or, failing that, a suicide.

    Removed points are appended to the `count` that `freed` holds; the new count is returned.
    `journal` is None, or on the exact board may be a `go.board.journal.Journal`.
    """
    raise NotImplementedError


@generic
def touches_empty(state: Record, point: int) -> bool:
    """Whether an empty point has an empty neighbour."""
    raise NotImplementedError


@generic
def is_last_liberty(state: Record, chain: int, liberty: int) -> bool:
    """Whether a chain has no liberty but this one of its own."""
    raise NotImplementedError


@generic
def is_in_atari(state: Record, chain: int) -> bool:
    raise NotImplementedError


@generic
def only_liberty(state: Record, chain: int) -> int:
    """Return the one liberty of a chain in atari."""
    raise NotImplementedError


@generic
def joins_into_atari(state: Record, point: int, colour: int) -> bool:
    """Whether a stone on this empty point would have just one liberty, if it captured nothing."""
    raise NotImplementedError


@generic
def add_liberties(state: Record, chain: int, points: Array) -> None:
    """Add a chain's liberties to a set of points."""
    raise NotImplementedError


@inline
def is_stone(colour: int) -> bool:
    return (colour != EMPTY) & (colour != EDGE)


@inline
def atari_point(state: Record, chain: int) -> int:
    """A chain's liberty if it has just one, and else NOWHERE."""
    return only_liberty(state, chain) if is_in_atari(state, chain) else unsigned(NOWHERE)


@inline
def ataris_around(state: Record, point: int, colour: int) -> int:
    """A bit for each side on which a point has a stone of `colour` in atari."""
    sides, around = 0, neighbours(state, point)
    for side in range(4):
        is_there = state.colour[around[side]] == colour
        sides |= (is_there & is_in_atari(state, state.chain[around[side]])) << side
    return sides


@inline
def would_breathe(state: Record, point: int, colour: int) -> bool:
    """Whether a stone on a point with no empty neighbour is still not suicide.

    It must join a chain with another liberty, or capture. Written with `&` and `|`, since branches
    on the colours of a random position are mispredicted half the time.
    """
    helped = 0
    for neighbour in neighbours(state, point):
        is_last = is_last_liberty(state, state.chain[neighbour], point)
        helped |= _HELPS[unsigned(is_last), state.colour[neighbour]]
    return helped & colour != 0


@inline
def is_true_eye(state: Record, point: int, owner: int) -> bool:
    """Whether the enemy of the neighbours' `owner` has under two diagonals; the edge is as one."""
    flaws = 0
    for diagonal in diagonals(state, point):
        flaws += _FLAW[unsigned(owner), state.colour[diagonal]]
    return flaws < _FALSE_EYE


@inline
def is_own_eye(state: Record, point: int, colour: int) -> bool:
    owner = EDGE  # which has the bits of both colours
    for neighbour in neighbours(state, point):
        owner &= state.colour[neighbour]
    return (owner == colour) & is_true_eye(state, point, owner)


@inline
def doomed_chains(state: Record, point: int, colour: int, chains: Array) -> int:
    """List the chains of `colour` whose last liberty is `point`, and return how many."""
    count = 0
    for neighbour in neighbours(state, point):
        chain = state.chain[neighbour]
        if state.colour[neighbour] == colour and is_last_liberty(state, chain, point):
            is_new = True
            for index in range(count):
                is_new &= chains[index] != chain
            chains[count] = chain
            count += is_new
    return count


@inline
def is_first_side(state: Record, point: int, side: int) -> bool:
    """Whether the chain on this side of a point lies on no earlier side."""
    around, is_first = neighbours(state, point), True
    for earlier in range(side):
        is_first &= state.chain[around[earlier]] != state.chain[around[side]]
    return is_first


@inline
def sign_of(colour: int) -> int:
    """+1 for Black, -1 for White, 0 for anything else."""
    return (colour & BLACK) - (colour >> 1)
