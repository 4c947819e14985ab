"""A game with 8,388,608 moves a turn, to show moves that are made of parts.

A move picks one of four locks and sets its seven dials, each to one of eight digits. A right digit
scores as many points as the lock's worth. After two turns each, the higher total wins.

The first part is an *aim* that the move does not contain: a cheap lock, or a dear one.
"""

import numpy as np

from alakgo import InputError
from alakgo.contract import UNDECIDED, Game, below, register

LOCKS, DIALS, DIGITS, PLIES = 4, 7, 8, 4
SETTINGS = DIGITS**DIALS
MOVES = LOCKS * SETTINGS
AIM, LOCK, FIRST_DIAL = range(3)
WORTH = np.array([2, 3, 4, 5])
CODES = np.random.default_rng(0).integers(DIGITS, size=(PLIES, LOCKS, DIALS))
FIELDS = [("lead", np.int64), ("ply", np.int64)]


def legal_moves(state, moves):
    for move in range(MOVES):
        moves[move] = move
    return MOVES


def random_move(state, stream, moves):
    return below(stream, MOVES)


def part_choices(state, parts, part, choices):
    if part == LOCK:
        choices[0], choices[1] = 2 * parts[AIM], 2 * parts[AIM] + 1
        return 0 if parts[AIM] == UNDECIDED else 2
    count = 2 if part == AIM else DIGITS
    for choice in range(count):
        choices[choice] = choice
    return 0 if part >= FIRST_DIAL and parts[LOCK] == UNDECIDED else count


def join_parts(state, parts):
    move = parts[LOCK]
    for dial in range(DIALS):
        move = move * DIGITS + parts[FIRST_DIAL + dial]
    return move


def split_move(state, move, parts):
    parts[LOCK], parts[AIM] = move // SETTINGS, move // SETTINGS // 2
    for dial in range(DIALS):
        parts[FIRST_DIAL + dial] = move // DIGITS ** (DIALS - 1 - dial) % DIGITS


def play(state, move):
    lock, points = move // SETTINGS, 0
    for dial in range(DIALS):
        digit = move // DIGITS ** (DIALS - 1 - dial) % DIGITS
        points += WORTH[lock] * (digit == CODES[state.ply, lock, dial])
    state.lead = -(state.lead + points)  # it is always that of the player to move
    state.ply += 1


def to_move(state):
    return state.ply % 2


def is_over(state):
    return state.ply == PLIES


def result(state):
    return 1.0 * np.sign(state.lead)


def write_board(state, board):
    board[0] = np.sign(state.lead)


class Locks(Game):
    dtype = register(
        FIELDS,
        *(legal_moves, random_move, play, to_move, is_over, result, write_board),
        *(part_choices, join_parts, split_move),
    )
    board_shape = (1,)
    move_count = most_legal_moves = typical_legal_moves = MOVES
    typical_plies = max_plies = PLIES
    part_names = ("aim", "lock", *(f"dial{dial + 1}" for dial in range(DIALS)))
    choice_count = DIGITS

    def move_text(self, move):
        """The lock, and then the digits: eight in base 8."""
        return f"{move:08o}"

    def parse_move(self, text):
        try:
            return int(text, 8)
        except ValueError:
            raise InputError(f"'{text}' is not a move: type eight digits from 0 to 7") from None
