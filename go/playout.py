"""Light playouts: uniformly random moves that fill no own eye and are no suicide.

They are the engine's inner loop, so they work on the bare board, under simple ko and a move cap.
Hashes and the sets of playable points are left behind: testing the one point that was drawn is
faster than keeping the status of all (`go.alternatives` has the other way, to measure it).
Boards of up to 9 lines have `go.bitboard_playout` instead.
"""

import numpy as np

from go import board, scoring
from go.layout import EDGE, EMPTY, NOWHERE, WHITE, colour_to_move, move_of
from go.rules import is_ko
from mcts.bits import local_array, local_like
from mcts.jit import Array, Record, inline, unsigned
from mcts.randomness import Stream, next_word, roll
from mcts.verbs import Scratch

MOVES_A_POINT = 3  # the cap, which ends the rare cycle that simple ko allows


@inline
def _is_acceptable(state: Record, point: int, colour: int) -> bool:
    if board.touches_empty(state, point):
        return True
    return not board.is_own_eye(state, point, colour) and board.would_breathe(state, point, colour)


@inline
def _draw(state: Record, dice: Array, colour: int, empties: Array, count: int, has_ko: bool) -> int:
    """Take an acceptable point out of the list of empty ones; NOWHERE if there is none.

    A refused point is swapped behind those still to be drawn, so that the choice is uniform.
    The ko point, having just been freed, is there already.
    """
    untried = count - has_ko
    spare = unsigned(roll(dice, untried))
    while untried:
        # Rolled one ahead, the next index is ready when a refusal takes the processor by surprise.
        index, spare = spare, unsigned(roll(dice, untried - 1))
        point = unsigned(empties[index])
        if _is_acceptable(state, point, colour):
            empties[index] = empties[unsigned(count - 1)]
            return point
        untried -= 1
        empties[index], empties[unsigned(untried)] = empties[unsigned(untried)], point
    return unsigned(NOWHERE)


@inline
def _list_empties(state: Record, empties: Array) -> int:
    """List the empty points, the ko point last, and return how many."""
    count, ko = 0, state.ko
    for point in range(len(state.colour)):
        empties[unsigned(count)] = point
        count += (state.colour[point] == EMPTY) & (point != ko)
    empties[count] = ko
    return count + (ko != NOWHERE)


@inline
def _place_handicap(state: Record, dice: Array, empties: Array, count: int) -> int:
    """With no white stone on the board, any point will do."""
    for _ in range(state.free_stones):
        index, count = unsigned(roll(dice, count)), count - 1
        point, empties[index] = unsigned(empties[index]), empties[count]
        count = board.place(state, point, colour_to_move(state), empties, count, None)
    return count


def light_playout(
    state: Record, stream: Stream, cutoff: int, scratch: Scratch
) -> tuple[float, int]:
    empties, dice = local_like(state.chain), local_array(np.uint64, 1)
    count, dice[0] = _list_empties(state, empties), next_word(stream)
    limit = min(cutoff, MOVES_A_POINT * state.size * state.size)
    colour, has_ko, passes, plies = colour_to_move(state), state.ko != NOWHERE, state.passes, 0
    if state.free_stones:
        count = _place_handicap(state, dice, empties, count)
        colour = WHITE
    while passes < 2 and plies < limit:
        point = _draw(state, dice, colour, empties, count, has_ko)
        scratch.trail[unsigned(plies)] = 2 * move_of(state, point) + (colour >> 1)
        has_ko = False
        if point == NOWHERE:
            passes += 1
        else:
            passes, before = 0, count - 1
            count = board.place(state, point, colour, empties, before, None)
            if count > before:
                state.captures[unsigned(colour)] += count - before
                has_ko = is_ko(state, point, unsigned(empties[unsigned(before)]), count - before)
        plies += 1
        colour ^= EDGE
    if passes == 2:  # a point with an empty neighbour is always acceptable, so there is none
        lead = scoring.settled_area_lead(state, empties, count)
    else:
        lead = scoring.area_lead(state)
    return scoring.value_of(scoring.margin_given(state, lead), state.player), plies
