"""Light playouts: uniformly random moves that fill no own eye and are no suicide.

They are the engine's inner loop, so they work on `go.playouts.playout_board`, under simple ko and a
move cap. Testing the one point that was drawn is faster than keeping the status of all
(`go.playouts.alternatives` has the other way, to measure it), and a sealed eye is not drawn at all.
Boards of up to 9 lines have `go.playouts.bitboard_playout` instead.
"""

import numpy as np

from go.board import board, point_sets
from go.board.layout import EMPTY, NOWHERE, colour_to_move, diagonals, move_of, neighbour_on
from go.playouts import playout_board
from go.playouts.playout_board import (
    BOTH_COLOURS,
    COLOUR_SHIFT,
    ENCLOSED,
    LONE_IN_ATARI,
    NAMES,
    Around,
    Chains,
    add_to_each,
    as_sealed,
    is_breathless,
    is_shut_in,
    read_around,
)
from go.rules import rules, scoring
from mcts.compiled.bits import lowest_bit, pick, rarely
from mcts.compiled.jit import Array, Record, called, inline, signed, unsigned
from mcts.compiled.randomness import Stream, below, next_word, roll
from mcts.compiled.raw_memory import local_array, local_like
from mcts.contract.verbs import Scratch

MOVES_A_POINT = 3  # the cap, which ends the rare cycle that simple ko allows


@inline
def _owners(state: Record, tallies: Array, point: int, names: Around) -> tuple[int, int]:
    """Return the colour bits of an enclosed point's eye, and of who alone could breathe there.

    The neighbours have lost their liberty there. Each helps its own colour, or if that was its
    last the other. The edge has the bits of both.
    """
    owner = helped = BOTH_COLOURS
    for name in names:
        owner &= signed(name)
        helped &= signed(name) ^ -signed(is_breathless(tallies[name]))
    return owner * board.is_true_eye(state, point, owner >> COLOUR_SHIFT), helped


@inline
def _unseal(
    state: Record, tallies: Array, eye: int, points: Array, count: int, seals: Array
) -> int:
    add_to_each(tallies, read_around(state, state.chain, signed(eye)), 1 - as_sealed(eye))
    points[unsigned(count)], seals[eye] = eye, 0
    return count + 1


@inline
def _settle(
    state: Record, chains: Chains, point: int, enemy: int, points: Array, count: int, seals: Array
) -> tuple[int, bool]:
    """Remove what a new stone captures, and unseal any eye that it leaves as a last liberty.

    Return the new count of candidates, and whether the last of them is a ko.
    """
    tallies, sides, taken, last = chains.tallies, 0, 0, unsigned(0)
    names = read_around(state, state.chain, signed(point))
    for side in range(4):
        sides |= is_shut_in(tallies[names[side]]) << side
    while sides:
        name = state.chain[neighbour_on(state, point, lowest_bit(sides))]
        sides &= sides - 1
        if is_breathless(tallies[name]) & (name & enemy != 0):
            last, count = unsigned(count), playout_board.remove(state, chains, name, points, count)
            taken += count - signed(last)
        else:
            suspect = playout_board.suspect_eye(tallies[name])
            if seals[suspect]:
                count = _unseal(state, tallies, suspect, points, count, seals)
    state.captures[unsigned((enemy ^ BOTH_COLOURS) >> COLOUR_SHIFT)] += taken
    if not rarely((taken == 1) & (tallies[state.chain[point]] == LONE_IN_ATARI)):
        return count, False
    points[last], points[unsigned(count - 1)] = points[unsigned(count - 1)], points[last]
    return count, True


@inline
def _play_on(
    state: Record, chains: Chains, points: Array, dice: Array, limit: int, trail: Array
) -> tuple[int, bool]:
    """Note up to `limit` moves' points in `trail`. Return how many, and whether the game ended.

    Of the `count` candidates in `points`, the first are `untried` in this turn. A refused one is
    swapped behind those, so that the choice is uniform, and a ko begins its turn there.
    """
    # A sealed eye has its owner's bits, and so have its diagonals, from where it can be spoiled.
    tallies, seals, corners = chains.tallies, local_like(state.chain), local_like(state.chain)
    own, plies, last_pass = colour_to_move(state) << COLOUR_SHIFT, 0, state.passes - 2
    point_sets.discard(state.stones[EMPTY], state.ko)
    untried = point_sets.members(state.stones[EMPTY], points)
    points[untried], count = state.ko, untried + (state.ko != NOWHERE)
    while plies < limit:
        enemy = own ^ BOTH_COLOURS
        if rarely(untried == 0):
            trail[plies] = NOWHERE
            if last_pass == plies - 1:
                return plies + 1, True
            last_pass, plies, untried, own = plies, plies + 1, count, enemy
            continue
        index = unsigned(roll(dice, untried))
        point = unsigned(points[index])
        names = read_around(state, state.chain, signed(point))
        add_to_each(tallies, names, -1)
        if rarely(tallies[point] == ENCLOSED):
            eye_owner, breather = _owners(state, tallies, point, names)
            if (eye_owner == own) | (breather == enemy):
                seals[point] = owner = eye_owner & breather
                for corner in diagonals(state, point):
                    corners[corner] |= owner
                add_to_each(tallies, names, pick(owner != 0, as_sealed(point), 1))
                untried, last = untried - 1, points[unsigned(count - 1)]
                points[index] = points[unsigned(untried)]
                points[unsigned(untried)] = pick(owner != 0, last, point)
                count -= owner != 0
                continue
        count -= 1
        points[index], trail[unsigned(plies)] = points[unsigned(count)], point
        playout_board.join(state, chains, point, own)
        if rarely(corners[point] & enemy != 0):
            for eye in diagonals(state, point):
                if seals[eye] == enemy:
                    count = _unseal(state, tallies, eye, points, count, seals)
        untried, (up, left, right, down) = count, read_around(state, state.chain, signed(point))
        if (
            rarely(is_shut_in(tallies[up]))
            or rarely(is_shut_in(tallies[left]))
            or rarely(is_shut_in(tallies[right]))
            or rarely(is_shut_in(tallies[down]))
        ):
            count, has_ko = _settle(state, chains, point, enemy, points, count, seals)
            untried = count - has_ko
        plies, own = plies + 1, enemy
    return plies, False


@called
def light_playout(
    state: Record, stream: Stream, cutoff: int, scratch: Scratch
) -> tuple[float, int]:
    player, empties = state.player, state.stones[EMPTY]
    while state.free_stones:  # with no white stone, any point will do
        chosen = point_sets.nth(empties, below(stream, point_sets.count(empties)))
        rules.play(state, move_of(state, chosen))
    chains = Chains(local_array(np.int64, NAMES), local_array(np.uint32, NAMES))
    points, dice = local_like(state.chain), local_array(np.uint64, 1)
    playout_board.begin(state, chains, points)
    dice[0], limit = next_word(stream), min(cutoff, MOVES_A_POINT * state.size * state.size)
    first, limit = state.player, limit * (state.passes < 2)
    plies, has_ended = _play_on(state, chains, points, dice, limit, scratch.trail)
    for ply in range(unsigned(plies)):
        scratch.trail[ply] = 2 * move_of(state, scratch.trail[ply]) + (first + signed(ply) & 1)
    # A point with an empty neighbour is always acceptable, so after two passes there is none.
    lead = scoring.settled_area_lead(state) if has_ended else scoring.area_lead(state)
    return scoring.value_of(scoring.margin_on_board(state, lead), player), plies
