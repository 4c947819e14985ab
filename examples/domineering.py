"""Domineering: one player lays dominoes upright, the other flat. Whoever cannot lay one loses."""

import numpy as np

from alakgo.contract import Game, inline, register

SIDE = 6
CELLS = SIDE * SIDE


@inline
def other_half(state, cell):
    """The cell below or to the right, if the mover's domino fits on both; else -1."""
    if state.player == 0:
        other = cell + SIDE if cell + SIDE < CELLS else -1
    else:
        other = cell + 1 if (cell + 1) % SIDE else -1
    return other if other >= 0 and state.cells[cell] == state.cells[other] == 0 else -1


def legal_moves(state, moves):
    count = 0
    for cell in range(CELLS):
        if other_half(state, cell) >= 0:
            moves[count] = cell
            count += 1
    return count


def play(state, move):
    other = other_half(state, move)
    state.cells[move] = state.cells[other] = 1 - 2 * state.player
    state.player = 1 - state.player


def to_move(state):
    return state.player


def is_over(state):
    cell = 0
    while cell < CELLS and other_half(state, cell) < 0:
        cell += 1
    return cell == CELLS


def result(state):
    return -1.0  # for the player to move, who cannot


def write_board(state, board):
    for cell in range(CELLS):
        board[cell] = state.cells[cell] * (1 - 2 * state.player)


FIELDS = [("cells", np.int8, (CELLS,)), ("player", np.int8)]


class Domineering(Game):
    dtype = register(FIELDS, legal_moves, play, to_move, is_over, result, write_board)
    player_names = ("upright", "flat")
    board_shape = (SIDE, SIDE)
    move_count = most_legal_moves = CELLS
    typical_legal_moves = 12
    typical_plies = 13
    max_plies = CELLS // 2

    def move_text(self, move):
        """A domino is named by its upper or left cell: a1 is the top left."""
        return f"{'abcdef'[move % SIDE]}{move // SIDE + 1}"
