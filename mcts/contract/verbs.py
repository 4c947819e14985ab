"""The compiled half of the game contract: what kernels may ask of a state.

A state is one NumPy record, and a game `register`s its functions for that record's dtype. There
are two players, 0 and 1, and either may move twice in a row. A move is an integer below the
game's `move_count`. Every value is in [-1, 1], from the view of the player to move.

The Python half, with sizes, notation and symmetries, is `mcts.contract.game.Game`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mcts.compiled.jit import Array, Kind, Record, generic, implement, inline
from mcts.compiled.randomness import Stream, below, scramble
from mcts.compiled.raw_memory import bytes_of, copy_all_but

LEGAL, CANDIDATE, CASUAL = range(3)  # the lists of moves, each a part of the one before
UNDECIDED = -1  # a part of a move that has not been chosen yet
NOTHING = -1  # what a player observes of a move that it does not even notice


class Scratch(NamedTuple):
    """Working space, so that no verb needs to allocate."""

    moves: Array  # int32, room for the longest list of legal moves
    trail: Array  # int32, a playout's moves in order, each as `2 * move + player`


# Every game has these.


@generic
def legal_moves(state: Record, moves: Array) -> int:
    """Write the legal moves of a game that is not over, and return how many: at least one."""
    raise NotImplementedError


@generic
def play(state: Record, move: int) -> None:
    """Make a legal move, in place."""
    raise NotImplementedError


@generic
def to_move(state: Record) -> int:
    raise NotImplementedError


@generic
def is_over(state: Record) -> bool:
    raise NotImplementedError


@generic
def result(state: Record) -> float:
    """+1, 0 or -1, once the game is over."""
    raise NotImplementedError


@generic
def write_board(state: Record, board: Array) -> None:
    """Write each cell: +1 for the player to move, -1 for the opponent, 0 if empty."""
    raise NotImplementedError


# A game may add these.


@generic
def key(state: Record) -> np.uint64:
    """Identifies the position as the player to move sees it. By default, a hash of the record."""
    total = np.uint64(0)
    for byte in bytes_of(state):
        total = scramble(total + np.uint64(byte) + np.uint64(1))
    return total


@generic
def position_number(state: Record) -> int:
    """Return a number below the game's `position_numbers` that says as much as a complete key."""
    raise NotImplementedError


@generic
def write_planes(state: Record, layout: Array, planes: Array) -> None:
    """Set the ones of a network's input. `planes` is (cells, channels) and starts as zeros."""
    write_board(state, planes[:, 0])
    for cell in range(len(planes)):
        planes[cell, 1] = planes[cell, 0] > 1  # the opponent's -1 has wrapped round
        planes[cell, 0] = planes[cell, 0] == 1


@generic
def copy_state(target: Record, source: Record) -> None:
    """Copy a record. A game overrides it to skip what is not in use."""
    copy_all_but(target, source, 0)


@generic
def candidate_moves(state: Record, moves: Array) -> int:
    """The legal moves that a search should consider."""
    return legal_moves(state, moves)


@generic
def casual_moves(state: Record, moves: Array) -> int:
    """The moves that players without a search, and playouts, choose among."""
    return legal_moves(state, moves)


@generic
def random_move(state: Record, stream: Stream, moves: Array) -> int:
    """One of `casual_moves`, uniformly. A game overrides it to skip listing them."""
    return moves[below(stream, casual_moves(state, moves))]


@generic
def kills(state: Record, move: int) -> int:
    """How many enemy pieces the move would remove."""
    return 0


@generic
def write_move_view(state: Record, move: int, view: Array) -> None:
    """Set the ones of the position seen from a move, before anything is killed."""
    raise NotImplementedError


@generic
def estimate(state: Record) -> float:
    """Score a position in which a playout was cut off."""
    return 0.0


@generic
def margin(state: Record) -> float:
    """The first player's lead, in a game that keeps a score."""
    return 0.0


@generic
def write_owners(state: Record, owners: Array) -> None:
    """Write whom each cell counts for: +1 the first player, -1 the second, 0 neither."""


@generic
def write_move_features(
    state: Record, lexicon: Array, moves: Array, count: int, features: Array
) -> None:
    """Write a row of feature numbers for each of some candidate moves; see `features.py`."""
    raise NotImplementedError


@generic
def edit(state: Record, step: int) -> None:
    """Apply a step of a game record that is not a move. Such steps are negative."""


@generic
def light_playout(
    state: Record, stream: Stream, cutoff: int, scratch: Scratch
) -> tuple[float, int]:
    """Play up to `cutoff` random moves; return the value of the start, and the number of moves.

    The state is used up: a game may skip any book-keeping that its playouts do not need.
    """
    player, plies = to_move(state), 0
    while plies < cutoff and not is_over(state):
        play_on_trail(state, random_move(state, stream, scratch.moves), plies, scratch)
        plies += 1
    return value_for(state, player), plies


# A game whose moves are made of parts adds these three. `parts` has a value for each.


@generic
def part_choices(state: Record, parts: Array, part: int, choices: Array) -> int:
    """Write the values of an UNDECIDED part with which `parts` can still become a legal move.

    Return how many: 0 if it must wait for another part, which the first undecided one never does.
    """
    return 0


@generic
def join_parts(state: Record, parts: Array) -> int:
    """The move, once every part is decided."""
    return 0


@generic
def split_move(state: Record, move: int, parts: Array) -> None:
    """Write parts that join into this legal move."""


# A game of hidden information adds these two.


@generic
def resample(state: Record, stream: Stream) -> None:
    """Draw anew all that the player to move cannot see, from nothing but what it can."""


@generic
def observe(state: Record, move: int, player: int) -> int:
    """What `player` will learn from this move: a number below `observation_count`, or NOTHING."""
    return NOTHING


@generic
def list_moves(state: Record, which: int, moves: Array) -> int:
    if which == LEGAL:
        return legal_moves(state, moves)
    if which == CANDIDATE:
        return candidate_moves(state, moves)
    return casual_moves(state, moves)


def _list_legal_moves(state: Record, which: int, moves: Array) -> int:
    return legal_moves(state, moves)


@inline
def play_on_trail(state: Record, move: int, ply: int, scratch: Scratch) -> None:
    scratch.trail[ply] = 2 * move + to_move(state)
    play(state, move)


@inline
def value_for(state: Record, player: int) -> float:
    """The result, or else the estimate, from `player`'s view."""
    value = result(state) if is_over(state) else estimate(state)
    return value if to_move(state) == player else -value


_REQUIRED = (legal_moves, play, to_move, is_over, result, write_board)
_OPTIONAL = (
    *(key, write_planes, copy_state, candidate_moves, casual_moves, random_move, light_playout),
    *(kills, write_move_view, estimate, margin, write_owners, write_move_features, edit),
    position_number,
)
_GROUPS = (part_choices, join_parts, split_move), (resample, observe)  # all of one, or none
ALL: tuple[Any, ...] = (*_REQUIRED, *_OPTIONAL, *_GROUPS[0], *_GROUPS[1])


def register(dtype: Kind, *functions: Callable[..., Any]) -> None:
    """Implement the verbs for a game's state, each by the function of the same name."""
    verbs = {verb.__name__: verb for verb in ALL}
    names = {function.__name__ for function in functions}
    begun = [group for group in _GROUPS if any(verb.__name__ in names for verb in group)]
    needed = [verb.__name__ for group in (_REQUIRED, *begun) for verb in group]
    if missing := [name for name in needed if name not in names]:
        raise TypeError(f"a game must implement {', '.join(missing)}")
    if strangers := sorted(names - verbs.keys()):
        raise TypeError(f"not verbs of the game contract: {', '.join(strangers)}")
    for function in functions:
        implement(verbs[function.__name__], dtype, function)
    if not names & {"candidate_moves", "casual_moves"}:  # or one list would be compiled thrice
        implement(list_moves, dtype, _list_legal_moves)
