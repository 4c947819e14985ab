"""The planes that look one move ahead or back, which a strong player's network sees."""

from go.board import liberties, point_sets, tactics
from go.board.layout import BLACK, EDGE, EMPTY, NOWHERE, WHITE, colour_to_move, move_of
from go.rules import scoring
from mcts.compiled.jit import Array, Record, inline, unsigned
from mcts.compiled.raw_memory import local_like
from mcts.contract.encoding import PlaneGroup

_OPTION = "tactic_planes"
_OWN_LEVELS, _ENEMY_LEVELS = 3, 2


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
    """No liberty at all, a suicide, is shown as one."""
    own, empties = colour_to_move(state), local_like(state.chain)
    for index in range(point_sets.members(state.stones[EMPTY], empties)):
        point = unsigned(empties[index])
        marks = planes[unsigned(move_of(state, point))]
        left = max(liberties.after_move(state, sets, point, own), 1)
        for level in range(_OWN_LEVELS):
            marks[level] = left == level + 1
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
