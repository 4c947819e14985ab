"""Counting: by area, as Tromp and Taylor define it, or by captures."""

from go.board import board
from go.board.layout import BLACK, EDGE, EMPTY, WHITE, neighbours, point_of, stride
from mcts.compiled.jit import Array, Record, inline, unsigned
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
    lead, row = 0, stride(state)
    for index in range(row, len(state.colour) - row):
        point, owner = unsigned(index), EDGE  # which has the bits of both colours
        for neighbour in neighbours(state, point):
            owner &= state.colour[neighbour]
        lead += board.sign_of(state.colour[point] | owner * (state.colour[point] == EMPTY))
    return lead


@inline
def margin_given(state: Record, lead: int) -> float:
    """Black's margin, if its lead in area is `lead`."""
    if state.scores_captures:
        return state.captures[BLACK] - state.captures[WHITE] - state.komi
    return lead - state.handicap - state.komi


@inline
def value_of(black_margin: float, player: int) -> float:
    value = 1.0 * (black_margin > 0) - 1.0 * (black_margin < 0)
    return -value if player else value


@inline
def margin(state: Record) -> float:
    return margin_given(state, area_lead(state))


def result(state: Record) -> float:
    return value_of(margin(state), state.player)


def estimate(state: Record) -> float:
    """Whoever leads as the board stands."""
    return value_of(margin(state), state.player)
