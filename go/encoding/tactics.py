"""The planes that look a move ahead or back, and those that take reading: ladders, and life."""

import numpy as np

from go.board import ladders, liberties, point_sets, tactics
from go.board.layout import (
    BLACK,
    EDGE,
    EMPTY,
    NOWHERE,
    WHITE,
    colour_to_move,
    move_of,
    neighbours,
    point_of,
)
from go.board.unconditional_life import mark_pass_alive
from go.encoding.stones import SIDES
from go.rules import scoring
from mcts.compiled.jit import Array, Record, inline, signed, unsigned
from mcts.compiled.raw_memory import local_array, local_like
from mcts.contract.encoding import PlaneGroup

_OPTION = "tactic_planes"
_OWN_LEVELS, _ENEMY_LEVELS = 3, 2
_BOARD_BYTES = ladders.BOARD_BYTES


@inline
def _last_moves(state: Record, sets: Array, planes: Array) -> None:
    for age in range(2):
        if state.last_points[age] != NOWHERE:
            planes[move_of(state, state.last_points[age]), age] = 1


@inline
def _three_liberties(state: Record, sets: Array, planes: Array) -> None:
    stones = local_like(state.chain)
    for colour in range(BLACK, WHITE + 1):
        for index in range(point_sets.members(state.stones[colour], stones)):
            stone = unsigned(stones[index])
            planes[unsigned(move_of(state, stone)), 0] = liberties.of_stone(state, sets, stone) == 3


@inline
def _enclosed(state: Record, sets: Array, planes: Array) -> None:
    own, reach, empties = colour_to_move(state), local_like(state.colour), local_like(state.chain)
    scoring.write_reach(state, reach)
    for index in range(point_sets.members(state.stones[EMPTY], empties)):
        point = unsigned(empties[index])
        marks = planes[unsigned(move_of(state, point))]
        marks[0], marks[1] = reach[point] == own, reach[point] == own ^ EDGE


@inline
def _captures(state: Record, sets: Array, planes: Array) -> None:
    own, points = colour_to_move(state), local_like(state.chain)
    for index in range(point_sets.members(state.urgent, points)):
        point = unsigned(points[index])
        if state.colour[point] == EMPTY:
            planes[unsigned(move_of(state, point)), 0] = tactics.captures(state, point, own)


@inline
def _liberties_after(state: Record, sets: Array, planes: Array) -> None:
    """Mark the liberties that either side's stone would have. A suicide is shown as one."""
    own, empties = colour_to_move(state), local_like(state.chain)
    for index in range(point_sets.members(state.stones[EMPTY], empties)):
        point = unsigned(empties[index])
        marks, least = planes[unsigned(move_of(state, point))], 0
        for neighbour in neighbours(state, point):
            least += state.colour[neighbour] == EMPTY
        if least > _OWN_LEVELS:
            continue
        left = max(liberties.after_move(state, sets, point, own), 1)
        for level in range(_OWN_LEVELS):
            marks[level] = left == level + 1
        if least > _ENEMY_LEVELS:
            continue
        left = max(liberties.after_move(state, sets, point, own ^ EDGE), 1)
        for level in range(_ENEMY_LEVELS):
            marks[_OWN_LEVELS + level] = left == level + 1


LAST_MOVES = PlaneGroup(("last move", "move before last"), _last_moves, _OPTION)
THREE_LIBERTIES = PlaneGroup(("just 3 liberties",), _three_liberties, _OPTION)
ENCLOSED = PlaneGroup(("enclosed by mover", "enclosed by opponent"), _enclosed, _OPTION)
CAPTURES = PlaneGroup(("captures",), _captures, _OPTION)
LIBERTIES_AFTER = PlaneGroup(
    (
        *(f"mover would have {count + 1}" for count in range(_OWN_LEVELS)),
        *(f"opponent would have {count + 1}" for count in range(_ENEMY_LEVELS)),
    ),
    _liberties_after,
    _OPTION,
)


@inline
def _runs_free(state: Record, sets: Array, colour: int, escape: int, atari: int) -> bool:
    """Whether one stone on `escape` gets a chain out of a ladder, so that none need be read."""
    found = local_like(state.used)
    liberties.joined_at(state, sets, escape, colour, found)
    point_sets.discard(found, escape)
    point_sets.discard(found, atari)
    return point_sets.count(found) >= ladders.ENOUGH


@inline
def _ladders(state: Record, sets: Array, planes: Array) -> None:
    boards = local_array(np.uint8, _BOARD_BYTES)
    stones, free = local_like(state.chain), local_like(state.chain)
    for point in range(len(state.colour)):
        boards[point] = state.colour[point]
    for colour in range(BLACK, WHITE + 1):
        for index in range(point_sets.members(state.stones[colour], stones)):
            root = signed(stones[index])
            if state.chain[root] != root or liberties.of_stone(state, sets, root) > 2:
                continue
            count, is_caught = liberties.list_of(state, sets, root, free), False
            for choice in range(count):
                atari = signed(free[choice]) if count == 2 else NOWHERE
                if _runs_free(state, sets, colour, unsigned(free[count - 1 - choice]), atari):
                    continue
                if ladders.is_captured(
                    state, boards, root, signed(atari), signed(ladders.IGNORING_KO)
                ):
                    is_caught = True
                    if atari and colour != colour_to_move(state):
                        planes[unsigned(move_of(state, atari)), 1] = 1
            stone = unsigned(root)
            for _ in range(state.stone_count[root] * is_caught):
                planes[unsigned(move_of(state, stone)), 0] = 1
                stone = unsigned(state.next_stone[stone])


@inline
def _pass_alive(state: Record, sets: Array, planes: Array) -> None:
    for side in range(2):
        marks = local_like(state.colour)
        mark_pass_alive(state, signed(BLACK + (side ^ state.player)), marks)
        for cell in range(len(planes)):
            planes[cell, side] = marks[point_of(state, cell)]


LADDERS = PlaneGroup(("caught by a ladder", "starts a ladder"), _ladders, "ladder_planes")
PASS_ALIVE = PlaneGroup(tuple(f"{side}: pass-alive" for side in SIDES), _pass_alive, "life_planes")
