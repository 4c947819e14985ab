"""Go's rules on either board: turns, captures, ko, and which moves are legal."""

from typing import Any

import numpy as np

from go.board import board, point_sets
from go.board.layout import (
    AREA,
    BLACK,
    EDGE,
    EMPTY,
    NOWHERE,
    PAST_POSITIONS,
    WHITE,
    colour_to_move,
    move_of,
    neighbours,
    pass_move,
    point_of,
)
from go.rules.repetition import WHITE_TO_MOVE, ZOBRIST, record_position, would_repeat
from mcts.compiled.jit import Array, Record, called, inline, signed, unsigned
from mcts.compiled.randomness import Stream, below
from mcts.compiled.raw_memory import copy_all_but, local_array, local_like

LEGAL, OCCUPIED, KO, SUICIDE, REPETITION, HANDICAP_DUE = range(6)


@inline
def is_ko(state: Record, point: int, freed: int, freed_count: int) -> bool:
    """Whether the stone on `point` took one stone, on `freed`, and could be taken back there."""
    is_lone = state.stone_count[state.chain[point]] == 1
    return (freed_count == 1) & is_lone & board.is_last_liberty(state, point, freed)


@inline
def _review(state: Record, point: int) -> None:
    """Work out afresh for which colours an empty point is playable."""
    if board.touches_empty(state, point):
        for_black = for_white = True
    else:
        for_black = board.would_breathe(state, point, BLACK)
        for_white = board.would_breathe(state, point, WHITE)
    point_sets.include(state.playable[BLACK], point, for_black)
    point_sets.include(state.playable[WHITE], point, for_white)


@inline
def _update_playable(state: Record, played: int, freed: Array, freed_count: int) -> None:
    """Keep the sets of points where each colour's stone would be no suicide, without a scan.

    A point's status depends only on its neighbours' colours, and on which of their chains are in
    atari. So after a move only these can have changed: the points next to it, the points it freed,
    the last liberty of a chain that it put in atari, and, if it freed any, the former last ones.
    """
    point_sets.discard(state.playable[BLACK], played)
    point_sets.discard(state.playable[WHITE], played)
    point_sets.discard(state.urgent, played)
    stale = local_like(state.urgent)
    if freed_count:
        point_sets.update(stale, state.urgent)
    for index in range(freed_count):
        point_sets.add(stale, freed[index])
    # With a star in place of the sum, Python 3.14 would build a list, which needs the heap.
    for point in (played,) + neighbours(state, played):  # noqa: RUF005
        if state.colour[point] == EMPTY:
            if not board.touches_empty(state, point):  # or else it was, and is, open to both
                point_sets.add(stale, point)
        elif board.is_stone(state.colour[point]):
            liberty = board.atari_point(state, state.chain[point])
            if liberty != NOWHERE:
                point_sets.add(stale, liberty)
                point_sets.add(state.urgent, liberty)
    for index in range(point_sets.members(stale, freed)):
        _review(state, unsigned(freed[index]))


@inline
def put_stone(state: Record, point: int, colour: int, journal: Any) -> None:
    """`board.place`, with all the book-keeping that does not concern whose turn it is."""
    freed = local_like(state.chain)
    count = board.place(state, point, colour, freed, 0, journal)
    state.hash ^= ZOBRIST[colour, point]
    point_sets.add(state.stones[colour], point)
    point_sets.discard(state.stones[EMPTY], point)
    point_sets.add(state.used, point)
    loser = colour if state.colour[point] == EMPTY else colour ^ EDGE
    for index in range(count):
        state.hash ^= ZOBRIST[loser, freed[index]]
        point_sets.discard(state.stones[loser], freed[index])
        point_sets.add(state.stones[EMPTY], freed[index])
    state.captures[loser ^ EDGE] += count
    state.ko = freed[0] if is_ko(state, point, unsigned(freed[0]), count) else NOWHERE
    _update_playable(state, point, freed, count)


@inline
def play_journalled(state: Record, move: int, journal: Any) -> None:
    """Any move to an empty point can be played, as records need: a suicide removes itself."""
    before = state.past[state.plies % PAST_POSITIONS]
    point_sets.assign(before[0], state.stones[BLACK])
    point_sets.assign(before[1], state.stones[WHITE])
    if move == pass_move(state):
        state.passes += 1
        state.ko = NOWHERE
    else:
        state.passes = 0
        put_stone(state, point_of(state, move), colour_to_move(state), journal)
    state.last_points[1], state.last_points[0] = state.last_points[0], point_of(state, move)
    state.plies += 1
    state.free_stones = max(state.free_stones - 1, 0)
    if state.free_stones == 0:
        state.player ^= 1
    record_position(state)


@called
def play(state: Record, move: int) -> None:
    play_journalled(state, move, None)


@inline
def obstacle(state: Record, move: int) -> int:
    """LEGAL, or what forbids a move."""
    if move == pass_move(state):
        return HANDICAP_DUE if state.free_stones else LEGAL
    point = point_of(state, move)
    if state.colour[point] != EMPTY:
        return OCCUPIED
    if point == state.ko:
        return KO
    if not state.allows_suicide and not point_sets.contains(
        state.playable[colour_to_move(state)], point
    ):
        return SUICIDE
    return REPETITION if would_repeat(state, point) else LEGAL


@inline
def _copy_open_points(state: Record, points: Array) -> None:
    """The legal points, but for superko."""
    point_sets.assign(points, state.playable[colour_to_move(state)])
    if state.allows_suicide:
        point_sets.assign(points, state.stones[EMPTY])
    point_sets.discard(points, state.ko)


@inline
def _fills_eye(state: Record, point: int) -> bool:
    if board.touches_empty(state, point) or state.free_stones:
        return False
    return board.is_own_eye(state, point, colour_to_move(state))


@called
def list_stone_moves(state: Record, moves: Array, spares_eyes: bool) -> int:
    points, count = local_like(state.used), 0
    _copy_open_points(state, points)
    for index in range(point_sets.members(points, moves)):
        point = unsigned(moves[index])
        if not (spares_eyes and _fills_eye(state, point)) and not would_repeat(state, point):
            moves[unsigned(count)] = move_of(state, point)
            count += 1
    return count


@inline
def _and_pass(state: Record, moves: Array, count: int) -> int:
    moves[count] = pass_move(state)
    return count if state.free_stones else count + 1


def legal_moves(state: Record, moves: Array) -> int:
    return _and_pass(state, moves, list_stone_moves(state, moves, False))


@inline
def _without_avoided(state: Record, moves: Array, count: int) -> int:
    """Drop the avoided moves. If all are, the last stays: the pass, where that is legal."""
    kept = 0
    for index in range(count):
        moves[kept] = moves[index]
        kept += not point_sets.contains(state.avoided[state.player], point_of(state, moves[index]))
    return max(kept, 1)


def candidate_moves(state: Record, moves: Array) -> int:
    """List a search's moves: it fills no own eye, but may pass at any time."""
    count = _and_pass(state, moves, list_stone_moves(state, moves, True))
    if state.plies < state.avoided_until[state.player]:
        return _without_avoided(state, moves, count)
    return count


def casual_moves(state: Record, moves: Array) -> int:
    """List the moves that fill no own eye, or the pass if there is none."""
    count = list_stone_moves(state, moves, True)
    return count if count else _and_pass(state, moves, 0)


def random_move(state: Record, stream: Stream, moves: Array) -> int:
    """Draws without replacement until a move is acceptable, which has no bias."""
    points = local_like(state.used)
    _copy_open_points(state, points)
    for count in range(point_sets.count(points), 0, -1):
        point = point_sets.nth(points, below(stream, count))
        if not _fills_eye(state, point) and not would_repeat(state, point):
            return move_of(state, point)
        point_sets.discard(points, point)
    return pass_move(state)


def kills(state: Record, move: int) -> int:
    if move == pass_move(state):
        return 0
    chains, total = local_array(np.uint16, 4), 0
    for index in range(
        board.doomed_chains(state, point_of(state, move), colour_to_move(state) ^ EDGE, chains)
    ):
        total += signed(state.stone_count[chains[index]])
    return total


def copy_state(target: Record, source: Record) -> None:
    """Copy a record but for the unused end of its history, which is most of it."""
    unused = max(len(source.history) - source.positions, 0)
    copy_all_but(target, source, 8 * unused)


def to_move(state: Record) -> int:
    return state.player


def is_over(state: Record) -> bool:
    return (state.passes >= 2) | (state.plies >= state.move_limit)


def key(state: Record) -> np.uint64:
    """The stones, the turn, the ko, a pass just played, and the captures where they count.

    Not the history that superko needs.
    """
    lead = (signed(state.captures[BLACK]) - signed(state.captures[WHITE])) * (state.scoring != AREA)
    turn = WHITE_TO_MOVE * np.uint64(state.player + 2 * lead)
    return state.hash ^ turn ^ ZOBRIST[EMPTY, state.ko] * np.uint64(2 * state.passes + 1)
