"""Light playouts: uniformly random moves that fill no own eye and are no suicide.

They are the engine's inner loop, so they work on the bare board, under simple ko and a move cap.
Hashes and the sets of playable points are left behind: testing the one point that was drawn is
faster than keeping the status of all (`go.playouts.alternatives` has the other way, to measure it).
Boards of up to 9 lines have `go.playouts.bitboard_playout` instead.

Late in a game most empty points are eyes that neither colour may fill. Such a point is *sealed*
when it is drawn: it leaves the list of candidates until a move may have changed that.
"""

import numpy as np

from go.board import board
from go.board.layout import (
    EDGE,
    EMPTY,
    NOWHERE,
    WHITE,
    colour_to_move,
    diagonals,
    move_of,
    neighbours,
)
from go.rules import scoring
from go.rules.rules import is_ko
from mcts.compiled.bits import pick
from mcts.compiled.jit import Array, Record, called, inline, unsigned
from mcts.compiled.randomness import Stream, next_word, roll
from mcts.compiled.raw_memory import local_array, local_like
from mcts.contract.verbs import Scratch

MOVES_A_POINT = 3  # the cap, which ends the rare cycle that simple ko allows
_LATE = 5  # sealing pays once fewer than one point in so many is a candidate


@inline
def _takers(state: Record, point: int) -> int:
    """The bits of the colours that may play on an empty point."""
    if board.touches_empty(state, point):
        return EDGE
    return board.breathers(state, point) & ~board.eye_owner(state, point)


@inline
def _draw(
    state: Record, dice: Array, colour: int, points: Array, count: int, sealed: Array, is_late: bool
) -> tuple[int, int]:
    """Take an acceptable point out of the candidates, or else NOWHERE; and say how many are left.

    A refused point is swapped behind those still to be drawn, so that the choice is uniform.
    """
    untried = count
    while untried:
        index = unsigned(roll(dice, untried))
        point, last = unsigned(points[index]), points[unsigned(count - 1)]
        takers = _takers(state, point)
        if takers & colour:
            points[index] = last
            return point, count - 1
        untried -= 1
        is_sealed = sealed[point] = is_late & (takers == 0)
        points[index] = points[unsigned(untried)]
        points[unsigned(untried)] = pick(is_sealed, last, point)
        count -= is_sealed
    return unsigned(NOWHERE), count


@inline
def _unseal(state: Record, played: int, points: Array, count: int, sealed: Array) -> int:
    """A stone opens an eye only from a diagonal, or by leaving it as a chain's last liberty."""
    up, left, right, down = neighbours(state, played)
    suspects = (
        *diagonals(state, played),
        board.suspect_point(state, state.chain[up]),
        board.suspect_point(state, state.chain[left]),
        board.suspect_point(state, state.chain[right]),
        board.suspect_point(state, state.chain[down]),
    )
    is_any_sealed = 0
    for suspect in suspects:
        is_any_sealed |= sealed[suspect]
    if is_any_sealed:
        for suspect in suspects:
            points[unsigned(count)] = suspect
            count += sealed[suspect]
            sealed[suspect] = 0
    return count


@inline
def _list_candidates(state: Record, points: Array) -> int:
    """List the empty points but for the ko, and return how many."""
    count, ko = 0, state.ko
    for point in range(len(state.colour)):
        points[unsigned(count)] = point
        count += (state.colour[point] == EMPTY) & (point != ko)
    return count


@inline
def _place_handicap(state: Record, dice: Array, points: Array, count: int) -> int:
    """Place the free handicap stones at random: with no white stone, any point will do."""
    for _ in range(state.free_stones):
        index, count = unsigned(roll(dice, count)), count - 1
        point, points[index] = unsigned(points[index]), points[count]
        count = board.place(state, point, colour_to_move(state), points, count, None)
    return count


@called
def light_playout(
    state: Record, stream: Stream, cutoff: int, scratch: Scratch
) -> tuple[float, int]:
    points, sealed = local_like(state.chain), local_like(state.colour)
    count, dice, is_late = _list_candidates(state, points), local_array(np.uint64, 1), False
    dice[0], limit = next_word(stream), min(cutoff, MOVES_A_POINT * state.size * state.size)
    colour, ko, passes, plies = colour_to_move(state), unsigned(state.ko), state.passes, 0
    if state.free_stones:
        count = _place_handicap(state, dice, points, count)
        colour = WHITE
    while passes < 2 and plies < limit:
        is_late |= count < len(state.colour) // _LATE
        point, count = _draw(state, dice, colour, points, count, sealed, is_late)
        scratch.trail[unsigned(plies)] = 2 * move_of(state, point) + (colour >> 1)
        points[unsigned(count)] = ko  # it has sat out its one turn
        count, ko = count + (ko != NOWHERE), unsigned(NOWHERE)
        if point == NOWHERE:
            passes += 1
        else:
            passes, before = 0, count
            count = board.place(state, point, colour, points, before, None)
            if count > before:
                state.captures[unsigned(colour)] += count - before
                freed = unsigned(points[unsigned(before)])
                has_ko = is_ko(state, point, freed, count - before)
                count, ko = count - has_ko, pick(has_ko, freed, ko)
            if is_late:
                count = _unseal(state, point, points, count, sealed)
        plies += 1
        colour ^= EDGE
    # A point with an empty neighbour is always acceptable, so after two passes there is none.
    lead = scoring.settled_area_lead(state) if passes == 2 else scoring.area_lead(state)
    return scoring.value_of(scoring.margin_on_board(state, lead), state.player), plies
