"""Counting a board as it stands, with every stone alive: by area, territory or captures."""

import numpy as np

from go.board import board, point_sets
from go.board.layout import AREA, BLACK, EDGE, EMPTY, TERRITORY, WHITE, neighbours, point_of, stride
from mcts.compiled.jit import Array, Record, called, inline, signed, unsigned
from mcts.compiled.raw_memory import local_like


@inline
def write_reach(state: Record, owners: Array) -> None:
    """Give each point the bits of the colours that it is or reaches.

    They spread over the empty points, in sweeps down and up the board, until nothing changes.
    """
    empties, count = local_like(state.chain), 0
    for point in range(len(state.colour)):
        owners[point] = state.colour[point] * (state.colour[point] != EDGE)
        empties[unsigned(count)] = point
        count += state.colour[point] == EMPTY
    has_spread, is_downwards = True, True
    while has_spread:
        has_spread = False
        for index in range(count):
            point = unsigned(empties[unsigned(index if is_downwards else count - 1 - index)])
            reached = owners[point]
            for neighbour in neighbours(state, point):
                reached |= owners[neighbour]
            has_spread |= reached != owners[point]
            owners[point] = reached
        is_downwards = not is_downwards


def write_owners(state: Record, owners: Array) -> None:
    reach = local_like(state.colour)
    write_reach(state, reach)
    for cell in range(len(owners)):
        owners[cell] = board.sign_of(reach[point_of(state, cell)])


@inline
def area_lead(state: Record) -> int:
    """Black's points less White's."""
    owners, lead = local_like(state.colour), 0
    write_reach(state, owners)
    for point in range(len(owners)):
        lead += board.sign_of(owners[point])
    return lead


@inline
def settled_area_lead(state: Record) -> int:
    """`area_lead`, when no two empty points touch, as at the end of a playout."""
    lead, row = np.int16(0), stride(state)  # narrow, so that a vector holds more points
    for index in range(row, len(state.colour) - row):
        point, owner = unsigned(index), EDGE  # which has the bits of both colours
        for neighbour in neighbours(state, point):
            owner &= state.colour[neighbour]
        colour = state.colour[point]
        lead = np.int16(lead + board.sign_of(colour if colour else owner))
    return signed(lead)


@inline
def stone_lead(state: Record) -> int:
    lead = 0
    for colour in state.colour:
        lead += board.sign_of(colour)
    return lead


@inline
def compensation(state: Record) -> int:
    """Return the points that area scoring gives White for Black's handicap."""
    return max(state.handicap - state.unpaid_stones, 0)


@inline
def margin_given(state: Record, lead: int, stones: int) -> float:
    """Black's margin, if it leads by `lead` in area, and by `stones` of that in stones."""
    if state.scoring == AREA:
        return lead - compensation(state) - state.komi
    territory = lead - stones if state.scoring == TERRITORY else 0
    return territory + state.captures[BLACK] - state.captures[WHITE] - state.komi


@inline
def margin_on_board(state: Record, lead: int) -> float:
    """`margin_given`, where the record's own board is the one that is counted."""
    return margin_given(state, lead, stone_lead(state) if state.scoring == TERRITORY else 0)


@inline
def area_komi(state: Record) -> float:
    """Return the lead in area that Black needs at the end for a draw.

    Territory is area less the stones that were played. While the players take turns, Black's
    surplus of those stays as it is, or is one off: that depends on who fills the last dame.
    """
    if state.scoring != TERRITORY:
        return state.komi + compensation(state)
    on_board = point_sets.count(state.stones[BLACK]) - point_sets.count(state.stones[WHITE])
    played = on_board + state.captures[WHITE] - state.captures[BLACK]
    return state.komi + played + 0.5 - state.player


@inline
def value_of(black_margin: float, player: int) -> float:
    value = 1.0 * (black_margin > 0) - 1.0 * (black_margin < 0)
    return -value if player else value


@called
def margin(state: Record) -> float:
    return margin_on_board(state, area_lead(state))


def result(state: Record) -> float:
    return value_of(margin(state), state.player)


def estimate(state: Record) -> float:
    """Whoever leads as the board stands."""
    return value_of(margin(state), state.player)
