"""Alak's rules, on bit masks: bit i stands for cell i.

A move is `origin * cells + landing`. The board's length is part of the state, so all boards share
their compiled code. `alak.reference` says the same things slowly.
"""

import numpy as np

from mcts.compiled.bits import bit_length, count_bits, lowest_bit, nth_bit
from mcts.compiled.jit import Array, Record, inline, signed, unsigned
from mcts.compiled.randomness import Stream, below

CELLS, PIECES = 14, 5  # of the standard game
FEWEST_CELLS, MOST_CELLS = 5, 32  # the two masks of the longest board fill a key
FEWEST_PIECES = 2  # a side with fewer has lost
_VALUE_OF_A_PIECE = 0.3  # in the standard game; less where a side can lead by more
_RECIPROCAL_BITS = 16  # enough for an exact quotient of every move on the longest board
MOST_NUMBERED_CELLS = 16
_BASE_THREE = np.array(
    [int(f"{byte:b}", 3) for byte in range(256)], np.uint16
)  # of the same digits

STATE = np.dtype(
    [
        ("own", np.int64),  # the pieces of the player to move
        ("enemy", np.int64),
        ("player", np.int64),
        ("plies_left", np.int64),
        ("reciprocal", np.int32),  # of `cells`, since multiplying is faster than dividing
        ("cells", np.int16),
        ("pieces", np.int8),  # that each side began with
        ("allows_suicide", np.int8),
    ]
)


def reciprocal_of(cells: int) -> int:
    return (1 << _RECIPROCAL_BITS) // cells + 1


@inline
def _stop_above(cell: int, run: int) -> int:
    """The bit of the first cell above `cell` that is not in `run`: a carry ripples there."""
    return (run + (2 << cell)) & ~run


@inline
def _stop_below(cell: int, run: int) -> int:
    """The bit of the first cell below `cell` that is not in `run`; 0 at the edge."""
    return 1 << bit_length(~run & ((1 << cell) - 1)) >> 1


@inline
def _between(low_bit: int, high_bit: int) -> int:
    return high_bit - 2 * low_bit


@inline
def victims(staying: int, enemy: int, landing: int) -> int:
    """The enemy pieces between the landing cell and one of the mover's pieces that stay put."""
    above, below = _stop_above(landing, enemy), _stop_below(landing, enemy)
    upper = _between(1 << landing, above) if above & staying else 0
    lower = _between(below, 1 << landing) if below & staying else 0
    return upper | lower


@inline
def flanked_run(staying: int, enemy: int, landing: int) -> int:
    """The run that the landing piece joins, if enemies are on both its ends; else 0."""
    above, below = _stop_above(landing, staying), _stop_below(landing, staying)
    return _between(below, above) if (above & enemy != 0) & (below & enemy != 0) else 0


@inline
def _is_allowed(state: Record, origin: int, landing: int) -> bool:
    staying = state.own ^ 1 << origin
    if not flanked_run(staying, state.enemy, landing):
        return True
    return state.allows_suicide != 0 or victims(staying, state.enemy, landing) != 0


@inline
def split(state: Record, move: int) -> tuple[int, int]:
    origin = signed(move) * state.reciprocal >> _RECIPROCAL_BITS
    return origin, move - origin * state.cells


@inline
def _empty_cells(state: Record) -> int:
    return (1 << state.cells) - 1 & ~(state.own | state.enemy)


@inline
def legal_moves(state: Record, moves: Array) -> int:
    count, pieces, cells, landings = 0, state.own, signed(state.cells), _empty_cells(state)
    while pieces:
        origin = lowest_bit(pieces)
        pieces &= pieces - 1
        empty = landings
        while empty:
            landing = lowest_bit(empty)
            empty &= empty - 1
            if _is_allowed(state, origin, landing):
                moves[count] = origin * cells + landing
                count += 1
    return count


def random_move(state: Record, stream: Stream, moves: Array) -> int:
    """Suicides are rare, so drawing again after one is cheaper than listing the moves."""
    empty = _empty_cells(state)
    while True:
        origin = nth_bit(state.own, below(stream, count_bits(state.own)))
        landing = nth_bit(empty, below(stream, count_bits(empty)))
        if _is_allowed(state, origin, landing):
            return origin * state.cells + landing


@inline
def play(state: Record, move: int) -> None:
    origin, landing = split(state, move)
    staying = state.own ^ 1 << origin
    killed = victims(staying, state.enemy, landing)
    moved = staying | 1 << landing
    if state.allows_suicide and not killed:
        moved &= ~flanked_run(staying, state.enemy, landing)
    state.own, state.enemy = state.enemy ^ killed, moved
    state.player ^= 1
    state.plies_left -= 1


def kills(state: Record, move: int) -> int:
    origin, landing = split(state, move)
    return count_bits(victims(state.own ^ 1 << origin, state.enemy, landing))


def to_move(state: Record) -> int:
    return state.player


@inline
def _has_lost(pieces: int) -> bool:
    return count_bits(pieces) < FEWEST_PIECES


def is_over(state: Record) -> bool:
    return _has_lost(state.own) | _has_lost(state.enemy) | (state.plies_left <= 0)


def result(state: Record) -> float:
    return 1.0 * _has_lost(state.enemy) - 1.0 * _has_lost(state.own)


def estimate(state: Record) -> float:
    value = _VALUE_OF_A_PIECE * (count_bits(state.own) - count_bits(state.enemy))
    if state.pieces > PIECES:
        value *= (PIECES - FEWEST_PIECES) / (state.pieces - FEWEST_PIECES)
    return value


def key(state: Record) -> np.uint64:
    return np.uint64(state.own << state.cells | state.enemy)


@inline
def _in_base_three(mask: int) -> int:
    return _BASE_THREE[unsigned(mask & 255)] + 3**8 * _BASE_THREE[unsigned(mask >> 8 & 255)]


def position_number(state: Record) -> int:
    """Read the board as a number in base three. It may have up to MOST_NUMBERED_CELLS."""
    return signed(_in_base_three(state.own) + 2 * _in_base_three(state.enemy))
