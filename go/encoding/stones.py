"""The planes that show a position as it stands: stones, turn, liberties, ko, legality and komi."""

import numpy as np

from go.board import liberties, point_sets
from go.board.layout import BLACK, MOST_POINTS, NOWHERE, PAST_POSITIONS, move_of
from go.rules.rules import list_stone_moves
from go.rules.scoring import area_komi
from mcts.compiled.jit import Array, Record, inline, signed, unsigned
from mcts.compiled.raw_memory import local_array, local_like
from mcts.contract.encoding import PlaneGroup

SIDES = "mover", "opponent"
_LEVELS = "1 liberty", "2 liberties", "3 or more"
# Komi is a binary number, the same at every point: the share of the board that the mover is given,
# so that it weighs the same against ownership on any board. It is the komi in terms of area, so it
# also shows a handicap and territory scoring.
_BITS, _PARTS = 8, 512  # in two's complement; so it reaches a quarter of the board either way
_MOST = 2 ** (_BITS - 1) - 1


@inline
def _mark(state: Record, points: Array, plane: Array) -> None:
    listed = local_like(state.chain)
    for index in range(point_sets.members(points, listed)):
        plane[unsigned(move_of(state, listed[index]))] = 1


@inline
def _stones(state: Record, sets: Array, planes: Array) -> None:
    for side in range(2):
        owner = side ^ state.player
        _mark(state, state.stones[BLACK + owner], planes[:, side])
        for age in range(1, min(planes.shape[1] // 2, state.plies + 1)):
            earlier = state.past[(state.plies - age) % PAST_POSITIONS, owner]
            _mark(state, earlier, planes[:, 2 * age + side])


@inline
def _turn(state: Record, sets: Array, planes: Array) -> None:
    facts = True, state.player == 0, state.passes > 0
    for cell in range(len(planes)):
        planes[cell, 0], planes[cell, 1], planes[cell, 2] = facts


@inline
def _liberties(state: Record, sets: Array, planes: Array) -> None:
    stones, levels = local_like(state.chain), len(_LEVELS)
    for side in range(2):
        for index in range(point_sets.members(state.stones[BLACK + (side ^ state.player)], stones)):
            level = min(liberties.of_stone(state, sets, unsigned(stones[index])), levels) - 1
            planes[unsigned(move_of(state, stones[index])), unsigned(levels * side + level)] = 1


@inline
def _ko(state: Record, sets: Array, planes: Array) -> None:
    if state.ko != NOWHERE:
        planes[move_of(state, state.ko), 0] = 1


@inline
def _legal(state: Record, sets: Array, planes: Array) -> None:
    moves = local_array(np.int32, MOST_POINTS)  # as a search lists them, so that code is shared
    for index in range(list_stone_moves(state, moves, False)):
        planes[unsigned(moves[index]), 0] = 1


def with_history(positions: int) -> PlaneGroup:
    """Return the planes of each side's stones, now and before each of the last moves."""
    names = (f"{side}, {age} before" if age else side for age in range(positions) for side in SIDES)
    return PlaneGroup(tuple(names), _stones)


TURN = PlaneGroup(("ones", "black to move", "just passed"), _turn)
LIBERTIES = PlaneGroup(
    tuple(f"{side}: {level}" for side in SIDES for level in _LEVELS), _liberties, "liberty_planes"
)
KO = PlaneGroup(("ko",), _ko, "ko_plane")
LEGAL = PlaneGroup(("legal",), _legal, "legal_plane")


@inline
def _komi(state: Record, sets: Array, planes: Array) -> None:
    points = area_komi(state) * (2 * state.player - 1)
    parts = signed(round(min(max(points * _PARTS / len(planes), -_MOST), _MOST)))
    for cell in range(len(planes)):
        for bit in range(_BITS):
            planes[cell, bit] = parts >> bit & 1


KOMI = PlaneGroup(
    (*(f"komi {2**bit}/{_PARTS}" for bit in range(_BITS - 1)), f"komi -{_MOST + 1}/{_PARTS}"),
    _komi,
    "komi_planes",
    head_starts=(*(2**bit / _PARTS for bit in range(_BITS - 1)), -(_MOST + 1) / _PARTS),
)
