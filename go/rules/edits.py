"""The steps of a game record that are not moves: set-up stones, and changes of turn.

Datasets store these numbers, so their meanings are fixed.
"""

from go.board import board, point_sets
from go.board.layout import BLACK, EDGE, EMPTY, NOWHERE, WHITE, point_at, point_of
from go.rules.repetition import record_position
from go.rules.rules import put_stone
from mcts.compiled.jit import Record, called, general_kernel, inline, signed, unsigned
from mcts.compiled.raw_memory import local_like

BLACK_TO_MOVE, WHITE_TO_MOVE = -1, -2
RESUME = -3  # play goes on after two passes, or past the move limit
HANDICAP_POINT = -4  # one more of Black's stones counts as a handicap stone
_FIRST_SET_UP = -16
_MORE_MOVES = 50  # no more than any board's move limit, by which searches size their arrays


def turn_step(player: int) -> int:
    return WHITE_TO_MOVE if player else BLACK_TO_MOVE


def set_up_step(move: int, colour: int) -> int:
    """Put a stone, or EMPTY, on the point of `move`."""
    return _FIRST_SET_UP - (3 * move + colour)


@inline
def is_set_up(step: int) -> bool:
    return step <= _FIRST_SET_UP


@inline
def read_set_up(step: int) -> tuple[int, int]:
    """The move and colour of a `set_up_step`."""
    return divmod(_FIRST_SET_UP - step, 3)


@inline
def _clear_board(state: Record) -> None:
    state.hash = 0
    for point in range(len(state.colour)):
        state.colour[point], state.stone_count[point] = EDGE, 0
        state.chain[point] = state.next_stone[point] = point
    for colour in range(3):
        point_sets.clear(state.stones[colour])
    for row in range(state.size):
        for column in range(state.size):
            state.colour[point_at(state, row, column)] = EMPTY
            point_sets.add(state.stones[EMPTY], point_at(state, row, column))
    point_sets.assign(state.playable[BLACK], state.stones[EMPTY])
    point_sets.assign(state.playable[WHITE], state.stones[EMPTY])
    board.clear_liberties(state)


@general_kernel
def begin_game(state: Record) -> None:
    """Finish a record of zeros that has its rules filled in."""
    _clear_board(state)
    record_position(state)


@inline
def _set_up(state: Record, changed: int, colour: int) -> None:
    """Change one point. Taking a stone away may split a chain, so all are then put down anew."""
    wanted = local_like(state.colour)
    if state.colour[changed] != EMPTY:
        for point in range(len(wanted)):
            wanted[point] = state.colour[point]
        _clear_board(state)
    wanted[changed] = colour
    for point in range(len(wanted)):
        if board.is_stone(wanted[point]):
            put_stone(state, unsigned(point), signed(wanted[point]), None)


@called
def edit(state: Record, step: int) -> None:
    if step == HANDICAP_POINT:
        state.handicap += 1
    elif step == RESUME:
        state.passes = 0
        state.move_limit = max(state.move_limit, state.plies + _MORE_MOVES)
    else:
        if is_set_up(step):
            move, colour = read_set_up(step)
            _set_up(state, point_of(state, move), colour)
        else:
            state.player = step == WHITE_TO_MOVE
        state.ko = NOWHERE
        record_position(state)
