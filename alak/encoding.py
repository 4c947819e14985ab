"""What datasets and networks see of an Alak position. Nothing here knows what a kill is."""

from alak.rules import split
from mcts.compiled.jit import Array, Record

# A move's view is the whole board before the move, slid so that the landing cell is in the
# middle. What lies off the board is all zeros.
STAYING, ENEMY, MOVING, EMPTY = range(4)
VIEW_CHANNELS = 4


def view_cells(cells: int) -> int:
    return 2 * cells - 1


def write_board(state: Record, board: Array) -> None:
    for cell in range(state.cells):
        board[cell] = (state.own >> cell & 1) - (state.enemy >> cell & 1)


def write_planes(state: Record, layout: Array, planes: Array) -> None:
    for cell in range(state.cells):
        planes[cell, 0] = state.own >> cell & 1
        planes[cell, 1] = state.enemy >> cell & 1


def write_move_view(state: Record, move: int, view: Array) -> None:
    origin, landing = split(state, move)
    for cell in range(state.cells):
        if cell == origin:
            channel = MOVING
        elif state.own >> cell & 1:
            channel = STAYING
        else:
            channel = ENEMY if state.enemy >> cell & 1 else EMPTY
        view[cell - landing + state.cells - 1, channel] = 1
