"""How a Go position lies in memory.

The board is one padded line: each row ends in an edge point, and a row of them lies above and
below, so every stone has four neighbours at fixed distances. A *point* is an index into that
line. A *move* is `row * size + column` from the top left, and `size * size` is the pass.

A record has room for 9, 13 or 19 lines, and a smaller board just has more edge. The compiler
thus knows the distance between rows, and there are three boards to compile instead of eighteen.
They are one family, so code that need not be the fastest is compiled just once.
"""

import functools

import numpy as np

from mcts.compiled.bits import pick
from mcts.compiled.jit import Record, inline, signed, unsigned

SMALLEST, LARGEST = 2, 19
CAPACITIES = 9, 13, 19
EMPTY, BLACK, WHITE, EDGE = range(4)  # player 0 is BLACK, and `colour ^ EDGE` is the other colour
NOWHERE = 0  # an edge point
SIMPLE_KO, POSITIONAL, SITUATIONAL = range(3)
AREA, CAPTURES, TERRITORY = range(3)
PAST_POSITIONS = 8  # kept for the history planes


def points_for(capacity: int) -> int:
    return (capacity + 2) * (capacity + 1) + 1


MOST_POINTS = points_for(LARGEST)


def capacity_for(size: int) -> int:
    return min(capacity for capacity in CAPACITIES if capacity >= size)


def _conversion_tables() -> tuple[np.ndarray, np.ndarray]:
    """By board size: the point of each move, and the move of each point."""
    points, moves = np.zeros((2, LARGEST + 1, MOST_POINTS), np.uint16)
    for size in range(SMALLEST, LARGEST + 1):
        rows, columns = np.divmod(np.arange(size * size), size)
        points[size, : size * size] = (rows + 1) * (capacity_for(size) + 1) + columns + 1
        moves[size, points[size, : size * size + 1]] = np.arange(size * size + 1)
    return points, moves


_POINT_OF, _MOVE_OF = _conversion_tables()


def move_limit(size: int) -> int:
    """A game this long is scored as it stands. Only a simple-ko cycle gets near it."""
    return 5 * size * size + 50


@functools.cache
def state_dtype(capacity: int, has_exact_liberties: bool) -> np.dtype:
    points = points_for(capacity)
    words = -(-points // 64)  # of a set of points
    return np.dtype(
        [
            # The rules, which never change.
            ("size", np.int64),
            ("komi", np.float64),
            ("repetition", np.int64),
            ("allows_suicide", np.int64),
            ("scoring", np.int64),
            ("move_limit", np.int64),
            ("unpaid_stones", np.int64),  # of a handicap: so many earn White no point
            # The ledger: all that follows, up to `liberties`. The journal saves it whole.
            ("player", np.int64),
            ("plies", np.int64),
            ("passes", np.int64),  # in a row
            ("ko", np.int64),  # the point that may not be retaken now, or NOWHERE
            ("last_points", np.int64, 2),  # of the last move and the one before; NOWHERE if a pass
            ("handicap", np.int64),  # stones
            ("free_stones", np.int64),  # that Black has yet to place
            ("captures", np.int64, 3),  # by colour: the stones that it has taken
            ("hash", np.uint64),  # of the stones alone
            ("positions", np.int64),  # how many `history` has been given
            ("stones", np.uint64, (3, words)),  # sets of points, by colour; EMPTY too
            ("playable", np.uint64, (3, words)),  # by colour: empty, and no suicide
            ("urgent", np.uint64, words),  # holds the last liberty of every chain in atari
            ("used", np.uint64, words),  # has ever held a stone
            ("past", np.uint64, (PAST_POSITIONS, 2, words)),  # stones before each move, in a ring
            # The board. A chain is named by one of its points, its root.
            ("liberties", np.uint64, (points, words) if has_exact_liberties else points),  # by root
            ("chain", np.uint16, points),  # the root; an empty point is its own
            ("next_stone", np.uint16, points),  # a circular list of each chain
            ("stone_count", np.uint16, points),  # by root
            ("colour", np.uint8, points),
            # By player: the points that a search leaves out until that ply. NOWHERE is the pass.
            ("avoided", np.uint64, (2, words)),
            ("avoided_until", np.int64, 2),
            ("history", np.uint64, 1 << move_limit(capacity).bit_length()),  # hashes, in a ring
        ],
        align=True,
    )


@inline
def stride(state: Record) -> int:
    """Return the distance from a point to the one below, which the type makes a constant."""
    return signed(np.sqrt(len(state.colour)))


@inline
def neighbours(state: Record, point: int) -> tuple[int, int, int, int]:
    """Return the four adjacent points, unsigned: numba checks each signed index for a minus."""
    row = stride(state)
    return unsigned(point - row), unsigned(point - 1), unsigned(point + 1), unsigned(point + row)


@inline
def neighbour_on(state: Record, point: int, side: int) -> int:
    """`neighbours(state, point)[side]`, which as written would compile to a jump table."""
    up, left, right, down = neighbours(state, point)
    return pick(side < 2, pick(side == 0, up, left), pick(side == 2, right, down))


@inline
def diagonals(state: Record, point: int) -> tuple[int, int, int, int]:
    above, below = signed(point) - stride(state), signed(point) + stride(state)
    return unsigned(above - 1), unsigned(above + 1), unsigned(below - 1), unsigned(below + 1)


@inline
def surroundings(state: Record, point: int) -> tuple[int, ...]:
    return neighbours(state, point) + diagonals(state, point)


@inline
def point_at(state: Record, row: int, column: int) -> int:
    return unsigned((row + 1) * stride(state) + column + 1)


@inline
def point_of(state: Record, move: int) -> int:
    return unsigned(_POINT_OF[unsigned(state.size), unsigned(move)])


@inline
def move_of(state: Record, point: int) -> int:
    """Return the move that plays on a point; NOWHERE gives the pass."""
    return signed(_MOVE_OF[unsigned(state.size), unsigned(point)])


@inline
def pass_move(state: Record) -> int:
    return state.size * state.size


@inline
def colour_to_move(state: Record) -> int:
    return BLACK + (state.player & 1)
