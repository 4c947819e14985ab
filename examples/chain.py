"""The chain of the MCTS-T paper, for one player: of two doors, one leads on, fifty times over.

Only the end of the chain pays. The wrong door ends the game, or in `LoopedChain` leads back to the
start. Random play all but never arrives, so there is nothing for UCT to climb.
"""

import numpy as np

from alakgo.contract import Game, register

LENGTH = 50
MOST_TURNS = 4 * LENGTH
RIGHT_DOOR = np.random.default_rng(0).integers(2, size=LENGTH)
FIELDS = [("place", np.int64), ("turns", np.int64), ("loops", np.int64)]


def legal_moves(state, moves):
    moves[0], moves[1] = 0, 1
    return 2


def play(state, move):
    is_right = move == RIGHT_DOOR[state.place]
    state.place = state.place + 1 if is_right else 0
    state.turns = state.turns + 1 if is_right or state.loops else MOST_TURNS


def to_move(state):
    return 0


def is_over(state):
    return state.place == LENGTH or state.turns == MOST_TURNS


def result(state):
    return 1.0 if state.place == LENGTH else 0.0


def key(state):
    """Without the turns, so that coming back to a place is a loop."""
    return np.uint64(state.place)


def write_board(state, board):
    for place in range(LENGTH + 1):
        board[place] = place == state.place


class Chain(Game):
    dtype = register(FIELDS, legal_moves, play, to_move, is_over, result, key, write_board)
    board_shape = (LENGTH + 1,)
    move_count = most_legal_moves = typical_legal_moves = 2
    typical_plies = LENGTH
    max_plies = MOST_TURNS
    key_is_complete = True


class LoopedChain(Chain):
    def initial_record(self):
        record = super().initial_record()
        record["loops"] = 1
        return record
