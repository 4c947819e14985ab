"""What KataGo's networks see of a position: version 7 of its inputs, under our rules.

The first 22 planes are KataGo's own, in its order. Its 19 global numbers are sums of the other
planes, each of which is the same at every point.
"""

import numpy as np

from go.board import board, ladders, liberties, point_sets
from go.board.layout import (
    BLACK,
    EDGE,
    EMPTY,
    MOST_POINTS,
    NOWHERE,
    PAST_POSITIONS,
    POSITIONAL,
    SIMPLE_KO,
    SITUATIONAL,
    TERRITORY,
    WHITE,
    colour_to_move,
    move_of,
    neighbours,
    point_of,
)
from go.board.unconditional_life import flood, mark_pass_alive
from go.rules import scoring
from go.rules.repetition import would_repeat
from mcts.compiled.jit import Array, Record, called, inline, signed, unsigned
from mcts.compiled.raw_memory import local_array, local_like
from mcts.contract.encoding import PlaneGroup

OPTIONS = {"katago": True}
_MOVES, _LADDER_BOARDS = 5, 3  # how many of the last moves, and of the last positions, are shown
_NO_MOVE = -1
_KOMI_BITS, _KOMI_BEYOND_THE_BOARD = 11, 20  # half points, in two's complement; and the most
_BOARD_BYTES = ladders.BOARD_BYTES


@inline
def _touches(state: Record, point: int, colour: int) -> bool:
    found = False
    for neighbour in neighbours(state, point):
        found |= state.colour[neighbour] == colour
    return found


@inline
def _katago_stones(state: Record, sets: Array, planes: Array) -> None:
    own = colour_to_move(state)
    for cell in range(len(planes)):
        point, marks = point_of(state, cell), planes[cell]
        colour = state.colour[point]
        count = liberties.of_stone(state, sets, point) * (colour != EMPTY)
        marks[0], marks[1], marks[2] = True, colour == own, colour == own ^ EDGE
        marks[3], marks[4], marks[5] = count == 1, count == 2, count == 3
        # To KataGo the suicide of a lone stone is no move at all, and so repeats nothing.
        is_move = point_sets.contains(state.playable[own], point)
        if is_move or (state.allows_suicide and colour == EMPTY and _touches(state, point, own)):
            marks[6] = point == state.ko or would_repeat(state, point)


@inline
def _recall(state: Record, moves: int, colour: int, stones: Array) -> None:
    """Write the set of a colour's stones as it was so many moves ago."""
    if moves == 0:
        point_sets.assign(stones, state.stones[colour])
    else:
        point_sets.assign(
            stones, state.past[(state.plies - moves) % PAST_POSITIONS, colour - BLACK]
        )


@inline
def _list_extra(state: Record, points: Array, others: Array, listed: Array) -> int:
    """List the points of one set that another lacks, and return how many there are."""
    extra = local_like(state.used)
    for word in range(len(extra)):
        extra[word] = points[word] & ~others[word]
    return point_sets.members(extra, listed)


@called
def _move_before(state: Record, age: int) -> tuple[int, int]:
    """Return the point of the move before the last `age`, and that of the one stone that it took.

    Either may be NOWHERE. The move is _NO_MOVE if it was out of turn, or the board was edited.
    """
    mover, listed = signed(BLACK + (state.player + age + 1) % 2), local_like(state.chain)
    own, enemies = local_like(state.used), local_like(state.used)
    own_after, enemies_after = local_like(state.used), local_like(state.used)
    _recall(state, age + 1, mover, own)
    _recall(state, age + 1, mover ^ EDGE, enemies)
    _recall(state, age, mover, own_after)
    _recall(state, age, mover ^ EDGE, enemies_after)
    played = taken = signed(NOWHERE)
    if _list_extra(state, enemies, enemies_after, listed) == 1:
        taken = signed(listed[0])
    for index in range(_list_extra(state, own, own_after, listed)):  # a suicide, on their liberty
        for point in neighbours(state, unsigned(listed[index])):
            is_stone = point_sets.contains(own, point) | point_sets.contains(enemies, point)
            if not is_stone and state.colour[point] != EDGE:
                played = signed(point)
    added = _list_extra(state, own_after, own, listed)
    if added:
        played = signed(listed[0])
    if age >= state.plies or added > 1 or _list_extra(state, enemies_after, enemies, listed):
        played = signed(_NO_MOVE)
    return played, taken


@inline
def _list_last_moves(state: Record, points: Array) -> int:
    """List the points of the moves that are shown, the last first, and return how many there are.

    No network has seen play go on after two passes, so the earlier of those ends the list.
    """
    for age in range(signed(_MOVES)):
        points[age] = point = _move_before(state, age)[0]
        if age == 0:
            is_shown = point == state.last_points[0] and (point != NOWHERE or state.passes > 0)
        else:
            is_shown = point != _NO_MOVE and (point != NOWHERE or points[age - 1] != NOWHERE)
        if not is_shown:
            return age
    return _MOVES


@inline
def _is_caught(
    state: Record, boards: Array, counts: Array, stone: int, escape: int, atari: int, ko: int
) -> bool:
    """Read a ladder, unless one stone on `escape` plainly gets the chain out of it."""
    room = joined = 0
    for point in neighbours(state, unsigned(escape)):
        room += (boards[point] == EMPTY) & (point != atari)
        joined = max(joined, counts[point] * (boards[point] == boards[stone]))
    if max(room, joined - 1 - (atari != NOWHERE)) >= ladders.ENOUGH:
        return False
    return ladders.is_captured(state, boards, stone, atari, ko)


@inline
def _write_colours(state: Record, age: int, colours: Array) -> None:
    stones, listed = local_like(state.used), local_like(state.chain)
    for point in range(len(colours)):
        colours[point] = EDGE if state.colour[point] == EDGE else EMPTY
    for colour in range(BLACK, WHITE + 1):
        _recall(state, age, colour, stones)
        for index in range(point_sets.members(stones, listed)):
            colours[listed[index]] = colour


@called
def _mark_ladders(state: Record, boards: Array, age: int, marks: Array) -> None:
    """Mark the stones that ladders caught `age` moves ago. The ataris get the attacker's colour."""
    colours, stones, free = boards[: len(marks)], local_like(state.chain), local_like(state.chain)
    counts, roots, weak = local_like(state.chain), local_like(state.chain), 0
    _write_colours(state, age, colours)
    for point in range(len(colours)):
        if board.is_stone(colours[point]) and not counts[point]:
            count, found = ladders.walk(state, colours, point, stones, free, signed(MOST_POINTS))
            for stone in stones[:count]:
                counts[stone] = found
            roots[weak], weak = point, weak + (0 < found < ladders.ENOUGH)
    ko = _move_before(state, age)[1] if age else signed(state.ko)
    for root in roots[:weak]:
        count, found = ladders.walk(
            state, colours, signed(root), stones, free, signed(ladders.ENOUGH)
        )
        for choice in range(found):
            atari = signed(free[choice]) if found == 2 else NOWHERE
            if _is_caught(state, boards, counts, signed(root), free[found - 1 - choice], atari, ko):
                marks[atari] |= colours[root] ^ EDGE
                for stone in stones[:count]:
                    marks[stone] = EDGE


@inline
def _katago_history(state: Record, sets: Array, planes: Array) -> None:
    boards, points = local_array(np.uint8, _BOARD_BYTES), local_array(np.int64, _MOVES)
    shown = _list_last_moves(state, points)
    for age in range(shown):
        if points[age] != NOWHERE:
            planes[move_of(state, points[age]), age] = 1
    for back in range(_LADDER_BOARDS):
        age, marks = min(back, shown), local_like(state.colour)
        _mark_ladders(state, boards, age, marks)
        for cell in range(len(planes)):
            point = point_of(state, cell)
            is_empty = boards[point] == EMPTY
            planes[cell, _MOVES + back] = (marks[point] != 0) & ~is_empty
            if back == 0:
                planes[cell, -1] = (marks[point] & colour_to_move(state) != 0) & is_empty


@called
def _mark_safe_area(state: Record, colour: int, owners: Array) -> None:
    """Give `colour` the regions inside its pass-alive chains that have no room for two eyes."""
    alive, is_met, points = (
        local_like(state.colour),
        local_like(state.colour),
        local_like(state.chain),
    )
    mark_pass_alive(state, colour, alive)
    for start in range(len(state.colour) * (alive.sum() > 0)):
        if state.colour[start] != colour ^ EDGE or is_met[start]:
            continue
        is_met[start], points[0], inner, is_safe = True, start, 0, True
        region = points[: flood(state, colour, is_met, points, 0, 1)]
        for point in region:
            inner += not _touches(state, unsigned(point), colour)
            for stone in neighbours(state, unsigned(point)):
                is_safe &= (state.colour[stone] != colour) | (alive[stone] != 0)
        if is_safe and inner < 2:
            for point in region:
                owners[point] = colour


@inline
def _katago_area(state: Record, sets: Array, planes: Array) -> None:
    """Count the board as it stands, but for the stones that can never live."""
    if state.scoring == TERRITORY:
        return
    own, owners = colour_to_move(state), local_like(state.colour)
    scoring.write_reach(state, owners)
    for colour in range(signed(BLACK), WHITE + 1):
        _mark_safe_area(state, colour, owners)
    for cell in range(len(planes)):
        owner = owners[point_of(state, cell)]
        planes[cell, 0], planes[cell, 1] = owner == own, owner == own ^ EDGE


@inline
def _movers_komi(state: Record) -> int:
    """Return the mover's komi in half points. By territory, each stone played costs a point.

    Networks know whole and half points, and any other fraction decides games as a half does.
    """
    komi = scoring.area_komi(state) - (state.scoring == TERRITORY) * (0.5 - state.player)
    most = state.size**2 + _KOMI_BEYOND_THE_BOARD
    komi = min(max(komi * (2 * state.player - 1), -most), most)
    return signed(np.floor(komi) + np.ceil(komi))


@inline
def _katago_globals(state: Record, sets: Array, planes: Array) -> None:
    points, facts = local_array(np.int64, _MOVES), planes[0]
    for age in range(_list_last_moves(state, points)):
        facts[age] = points[age] == NOWHERE
    halves, by_area = _movers_komi(state), state.scoring != TERRITORY
    # A full board's count has the parity of its points, so only every other komi can give a draw.
    past_a_draw, rules = (halves - 2 * state.size**2) % 4, facts[_MOVES:]
    rules[0], rules[1] = state.repetition == POSITIONAL, state.repetition == SITUATIONAL
    rules[2], rules[3] = state.allows_suicide, not by_area
    rules[4] = by_area and state.repetition != SIMPLE_KO
    rules[5], rules[6] = by_area and past_a_draw == 1, by_area and past_a_draw == 3
    for bit in range(_KOMI_BITS):
        rules[7 + bit] = halves >> bit & 1
    for plane in range(len(facts)):
        if facts[plane]:
            for cell in range(len(planes)):
                planes[cell, plane] = 1


_ENCORE = "encore {}"  # a phase of KataGo's territory rules that our games do not have
GROUPS = [
    PlaneGroup(
        (
            *("ones", "mover", "opponent", "1 liberty", "2 liberties", "3 liberties"),
            *("ko or superko", _ENCORE.format(1), _ENCORE.format(2)),
        ),
        _katago_stones,
    ),
    PlaneGroup(
        (
            *(f"move {age + 1} before" for age in range(_MOVES)),
            *(f"caught by a ladder, {age} before" for age in range(_LADDER_BOARDS)),
            "starts a ladder",
        ),
        _katago_history,
    ),
    PlaneGroup(
        ("mover's area", "opponent's area", _ENCORE.format(3), _ENCORE.format(4)), _katago_area
    ),
    PlaneGroup(
        (
            *(f"passed {age + 1} before" for age in range(_MOVES)),
            *("positional superko", "situational superko", "suicide", "territory"),
            *("sure of a result", "wins by komi's half", "loses by komi's half"),
            *(f"komi {2**bit / 2:g}" for bit in range(_KOMI_BITS - 1)),
            f"komi {-(2 ** (_KOMI_BITS - 2))}",
        ),
        _katago_globals,
    ),
]
