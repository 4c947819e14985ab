"""Light playouts on boards of up to 9 lines, whose points fit in one bitboard.

They are those of `light_playout`, but nearly without branches: the set of acceptable points is
worked out whole, so that few draws are refused. A chain is known by its *halo*, its stones and the
points beside them. Its liberties are the empty part of that, so a capture has none to hand back.
"""

from typing import NamedTuple

import numpy as np

from go.board import point_sets
from go.board.board import sign_of
from go.board.layout import EDGE, EMPTY, NOWHERE, colour_to_move, move_of, neighbours
from go.playouts.light_playout import MOVES_A_POINT
from go.rules import scoring
from mcts.compiled.bitboards import (
    CELLS,
    Bitboard,
    fill,
    if_single,
    is_empty,
    load,
    local_bitboards,
    nothing,
    nth,
    size,
    table_of,
)
from mcts.compiled.jit import Array, Record, called, inline, unsigned
from mcts.compiled.randomness import Stream, next_word, roll
from mcts.compiled.raw_memory import local_array, local_like
from mcts.contract.verbs import Scratch

CAPACITY = 9
_ROW = CAPACITY + 1


def _shapes(*steps: int) -> np.ndarray:
    return table_of([point + step for step in steps] for point in range(CELLS))


_STONE, _CROSS = _shapes(0), _shapes(-_ROW, -1, 0, 1, _ROW)
_CORNERS = _shapes(-_ROW - 1, -_ROW + 1, _ROW - 1, _ROW + 1)


class _Army(NamedTuple):
    """One colour's stones, and what they do to the points around them."""

    stones: Bitboard
    near: Bitboard  # beside one of them
    flawed: Bitboard  # diagonal to one, or on the rim
    spoiled: Bitboard  # flawed twice over, and so no eye of the other colour's


@inline
def _beside(points: Bitboard) -> Bitboard:
    return points << 1 | points >> 1 | points << _ROW | points >> _ROW


@inline
def _army_of(stones: Bitboard, rim: Bitboard) -> _Army:
    flawed, spoiled = rim, nothing()
    for corners in (stones << _ROW - 1, stones << _ROW + 1, stones >> _ROW - 1, stones >> _ROW + 1):
        flawed, spoiled = flawed | corners, spoiled | (flawed & corners)
    return _Army(stones, _beside(stones), flawed, spoiled)


@inline
def _joined(army: _Army, point: int) -> _Army:
    stone, cross, corners = load(_STONE[point]), load(_CROSS[point]), load(_CORNERS[point])
    spoiled = army.spoiled | (army.flawed & corners)
    return _Army(army.stones | stone, army.near | cross, army.flawed | corners, spoiled)


@inline
def _note_chains(state: Record, colour: int, names: Array, halos: Array) -> None:
    """Give each stone its chain's name, which is one of the chain's points; 0 names no chain."""
    stones = local_like(state.chain)
    count = point_sets.members(state.stones[colour], stones)
    for index in range(count):
        names[stones[index]] = state.chain[stones[index]]
        halos[state.chain[stones[index]]] = nothing()
    for index in range(count):
        halos[state.chain[stones[index]]] |= load(_CROSS[stones[index]])


@inline
def _breathless(state: Record, point: int, names: Array, halos: Array, empty: Bitboard) -> Bitboard:
    """The halos of the chains beside a point that have no liberty."""
    found = nothing()
    for neighbour in neighbours(state, point):
        name = unsigned(names[neighbour])
        found |= halos[name * unsigned(is_empty(halos[name] & empty))]
    return found


@inline
def _area(stones: Bitboard, empty: Bitboard) -> int:
    """With all the empty points that the stones reach. Those that both sides reach cancel out."""
    area = front = stones
    while True:
        front = _beside(front) & (empty - area)
        if is_empty(front):
            return size(area)
        area |= front


@called
def light_playout(
    state: Record, stream: Stream, cutoff: int, scratch: Scratch
) -> tuple[float, int]:
    colour, empty = colour_to_move(state), load(state.stones[EMPTY])
    board = empty | load(state.stones[colour]) | load(state.stones[colour ^ EDGE])
    rim = board - ((board << _ROW + 1) & (board >> _ROW + 1))
    own = _army_of(load(state.stones[colour]), rim)
    enemy = _army_of(load(state.stones[colour ^ EDGE]), rim)
    own_names, enemy_names = local_array(np.uint8, CELLS), local_array(np.uint8, CELLS)
    halos, dice = local_bitboards(), local_array(np.uint64, 1)
    halos[0], dice[0] = nothing(), next_word(stream)
    _note_chains(state, colour, own_names, halos)
    _note_chains(state, colour ^ EDGE, enemy_names, halos)
    targets = enemy_targets = load(state.urgent)  # hold every point where a side can capture
    suicides = nothing()  # that this turn's draws have come upon
    ko, free_stones = load(_STONE[unsigned(state.ko)]), state.free_stones
    limit, passes, plies = min(cutoff, MOVES_A_POINT * state.size * state.size), state.passes, 0

    while passes < 2 and plies < limit:
        no_eyes, may_breathe = enemy.near | enemy.spoiled, (own.near - suicides) | targets
        choices = (empty - ko) & (_beside(empty) | (no_eyes & may_breathe))
        count = size(choices)
        if count:
            point = nth(choices, roll(dice, count))
            stone, halo = load(_STONE[point]), load(_CROSS[point])
            left, threats, next_ko = empty - stone, nothing(), nothing()
            for neighbour in neighbours(state, point):
                halo |= halos[own_names[neighbour]]
                threats |= if_single(halos[enemy_names[neighbour]] & left)
            if not is_empty(stone & targets):
                targets -= stone
                dead = _breathless(state, point, enemy_names, halos, left) & enemy.stones
                taken = size(dead)
                if taken:
                    fill(enemy_names, dead, 0)
                    state.captures[unsigned(colour)] += taken
                    enemy, left = _army_of(enemy.stones - dead, rim), left | dead
                    if taken + size(halo & (left | own.stones)) == 2:  # a lone stone took one
                        next_ko = dead
            if is_empty(halo & left):
                suicides |= stone
                continue
            own, empty, ko, passes = _joined(own, point), left, next_ko, 0
            halos[point] = halo
            fill(own_names, halo & own.stones, point)
            targets |= threats
            enemy_targets = (enemy_targets - stone) | if_single(halo & left)
            if free_stones > 1:
                free_stones -= 1
                continue
        else:
            point, ko, passes, free_stones = unsigned(NOWHERE), nothing(), passes + 1, 0
        scratch.trail[unsigned(plies)] = 2 * move_of(state, point) + (colour >> 1)
        plies += 1
        colour ^= EDGE
        own, enemy, own_names, enemy_names = enemy, own, enemy_names, own_names
        targets, enemy_targets, suicides = enemy_targets, targets, nothing()

    lead = (_area(own.stones, empty) - _area(enemy.stones, empty)) * sign_of(colour)
    stones = (size(own.stones) - size(enemy.stones)) * sign_of(colour)
    return scoring.value_of(scoring.margin_given(state, lead, stones), state.player), plies
