"""What datasets and networks see of a Go position.

Planes, in order: the mover's and the opponent's stones now and in each earlier position of the
history; ones; Black to move; the opponent has just passed; then, if asked for, each side's chains
with 1, 2 and more liberties; the ko point; the legal points; the tactics. Only the tactics say what
a move would capture, so they are not for a kill classifier.
"""

import numpy as np

from go.board import board, liberties, point_sets, tactics
from go.board.layout import (
    BLACK,
    EDGE,
    EMPTY,
    NOWHERE,
    PAST_POSITIONS,
    colour_to_move,
    move_of,
    point_at,
    point_of,
)
from go.board.liberties import WORDS_OF_ALL_SETS
from go.rules import scoring
from go.rules.rules import list_stone_moves
from mcts.compiled.jit import Array, Record, inline, signed, unsigned
from mcts.compiled.raw_memory import local_array, local_like
from mcts.contract.encoding import Encoding
from mcts.support.errors import check_whole

# The tactic planes: the last two moves; chains with three liberties; empty points that reach only
# the mover, or only the opponent; moves that capture; moves that leave the mover at most 1, 2 or 3
# liberties; points where the opponent would have at most 1, or 2.
_LAST_MOVES, _THREE_LIBERTIES, _ENCLOSED, _CAPTURES, _OWN_AFTER, _ENEMY_AFTER = 0, 2, 3, 5, 6, 9
_TACTIC_PLANES = 11
LIBERTY_LEVELS = 3
_FIXED_PLANES = 3
_SIDES, _LIBERTY_NAMES = ("mover", "opponent"), ("1 liberty", "2 liberties", "3 or more")
# A move's view is the square round it: own, enemy and empty points, and each side's chains in
# atari. What lies off the board is all zeros.
VIEW_RADIUS = 4
VIEW_SIDE = 2 * VIEW_RADIUS + 1
VIEW_CHANNELS = 5


def describe(
    history: int = 2,
    liberty_planes: bool = True,
    ko_plane: bool = True,
    legal_plane: bool = True,
    tactic_planes: bool = False,
) -> Encoding:
    history = check_whole("--history", history, 1, PAST_POSITIONS)
    extras = {"liberty_planes": liberty_planes, "ko_plane": ko_plane, "legal_plane": legal_plane}
    extras = {name: bool(on) for name, on in {**extras, "tactic_planes": tactic_planes}.items()}
    names = [f"{side}, {age} before" if age else side for age in range(history) for side in _SIDES]
    names += ["ones", "black to move", "just passed"]
    if liberty_planes:
        names += [f"{side}: {level}" for side in _SIDES for level in _LIBERTY_NAMES]
    names += ["ko"] * extras["ko_plane"] + ["legal"] * extras["legal_plane"]
    names += [f"tactic {number + 1}" for number in range(_TACTIC_PLANES * extras["tactic_planes"])]
    codes = history, *map(int, extras.values())
    return Encoding(len(names), {"history": history, **extras}, codes, tuple(names))


def write_board(state: Record, cells: Array) -> None:
    sign = 1 - 2 * state.player
    for row in range(state.size):
        for column in range(state.size):
            colour = state.colour[point_at(state, row, column)]
            cells[row * state.size + column] = sign * board.sign_of(colour)


@inline
def _mark(state: Record, points: Array, planes: Array, channel: int) -> None:
    listed = local_like(state.chain)
    for index in range(point_sets.members(points, listed)):
        planes[move_of(state, listed[index]), channel] = 1


@inline
def _mark_liberties(state: Record, sets: Array, planes: Array, first: int, third: int) -> None:
    """`first` is the first of the liberty planes, and `third` the tactic one; -1 for none."""
    stones = local_like(state.chain)
    for side in range(2):
        for index in range(point_sets.members(state.stones[BLACK + (side ^ state.player)], stones)):
            count = liberties.of_stone(state, sets, unsigned(stones[index]))
            marks = planes[unsigned(move_of(state, stones[index]))]
            if first >= 0:
                marks[unsigned(first + LIBERTY_LEVELS * side + min(count, LIBERTY_LEVELS) - 1)] = 1
            if third >= 0:
                marks[unsigned(third)] = count == 3


@inline
def _mark_tactics(state: Record, sets: Array, planes: Array, first: int) -> None:
    own, reach, empties = colour_to_move(state), local_like(state.colour), local_like(state.chain)
    scoring.write_reach(state, reach)
    for age in range(2):
        if state.last_points[age] != NOWHERE:
            planes[move_of(state, state.last_points[age]), first + _LAST_MOVES + age] = 1
    for index in range(point_sets.members(state.stones[EMPTY], empties)):
        point = unsigned(empties[index])
        marks = planes[unsigned(move_of(state, point)), first:]
        marks[_ENCLOSED], marks[_ENCLOSED + 1] = reach[point] == own, reach[point] == own ^ EDGE
        if point_sets.contains(state.urgent, point):
            marks[_CAPTURES] = tactics.captures(state, point, own)
        left = max(liberties.after_move(state, sets, point, own), 1)
        for level in range(3):
            marks[_OWN_AFTER + level] = left == level + 1
        left = max(liberties.after_move(state, sets, point, own ^ EDGE), 1)
        for level in range(2):
            marks[_ENEMY_AFTER + level] = left == level + 1


def write_planes(state: Record, encoding: Array, planes: Array) -> None:
    history, has_liberties, has_ko, has_legal = encoding[0], encoding[1], encoding[2], encoding[3]
    for side in range(2):
        owner = side ^ state.player
        _mark(state, state.stones[BLACK + owner], planes, side)
        for age in range(1, min(history, state.plies + 1)):
            _mark(
                state,
                state.past[(state.plies - age) % PAST_POSITIONS, owner],
                planes,
                2 * age + side,
            )
    channel = 2 * history
    for cell in range(len(planes)):
        planes[cell, channel] = 1
        planes[cell, channel + 1] = state.player == 0
        planes[cell, channel + 2] = state.passes > 0
    channel += _FIXED_PLANES
    has_tactics, sets = encoding[4], local_array(np.uint64, WORDS_OF_ALL_SETS)
    if has_liberties or has_tactics:
        liberties.gather(state, sets)
        third = planes.shape[1] - _TACTIC_PLANES + _THREE_LIBERTIES if has_tactics else -1
        _mark_liberties(state, sets, planes, channel if has_liberties else -1, third)
    channel += 2 * LIBERTY_LEVELS * has_liberties
    if has_ko and state.ko != NOWHERE:
        planes[move_of(state, state.ko), channel] = 1
    if has_legal:
        moves = local_like(state.chain)
        for index in range(list_stone_moves(state, moves, False)):
            planes[moves[index], channel + has_ko] = 1
    if has_tactics:
        _mark_tactics(state, sets, planes, channel + has_ko + has_legal)


def write_move_view(state: Record, move: int, view: Array) -> None:
    row, column = divmod(move, state.size)
    for cell in range(len(view)):
        down, across = cell // VIEW_SIDE - VIEW_RADIUS, cell % VIEW_SIDE - VIEW_RADIUS
        if 0 <= row + down < state.size and 0 <= column + across < state.size:
            point = point_of(state, (row + down) * state.size + column + across)
            if state.colour[point] == EMPTY:
                view[cell, 2] = 1
            else:
                side = signed(state.colour[point] != colour_to_move(state))
                view[cell, side] = 1
                view[cell, 3 + side] = board.atari_point(state, state.chain[point]) != NOWHERE
