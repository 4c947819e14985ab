"""The board as datasets store it, and the view from a move that a dense kill classifier sees."""

from go.board import board
from go.board.layout import EMPTY, NOWHERE, colour_to_move, point_at, point_of
from mcts.compiled.jit import Array, Record, signed

# A move's view is the square round it: own, enemy and empty points, and each side's chains in
# atari. What lies off the board is all zeros.
VIEW_RADIUS = 4
VIEW_SIDE = 2 * VIEW_RADIUS + 1
VIEW_CHANNELS = 5


def write_board(state: Record, cells: Array) -> None:
    sign = 1 - 2 * state.player
    for row in range(state.size):
        for column in range(state.size):
            colour = state.colour[point_at(state, row, column)]
            cells[row * state.size + column] = sign * board.sign_of(colour)


def write_move_view(state: Record, move: int, view: Array) -> None:
    row, column = divmod(move, state.size)
    for cell in range(len(view)):
        down, across = cell // VIEW_SIDE - VIEW_RADIUS, cell % VIEW_SIDE - VIEW_RADIUS
        if 0 <= row + down < state.size and 0 <= column + across < state.size:
            point = point_of(state, (row + down) * state.size + column + across)
            if state.colour[point] == EMPTY:
                view[cell, 2] = 1
            else:
                side = signed(state.colour[point] != colour_to_move(state))
                view[cell, side] = 1
                view[cell, 3 + side] = board.atari_point(state, state.chain[point]) != NOWHERE
