"""Phantom tic-tac-toe: neither player sees the other's marks.

Whoever tries a taken cell is told so, and tries again. The opponent does not learn of that.
"""

import numpy as np

from mcts.compiled.bits import count_bits, nth_bit
from mcts.compiled.jit import Array, Record
from mcts.compiled.randomness import Stream, below
from mcts.contract import verbs
from mcts.contract.encoding import Symmetry, square_symmetries
from mcts.contract.game import Game, State
from mcts.games.tictactoe import CELLS, FULL, has_line

PLACED, BLOCKED = range(2)  # what a player can observe

# Bit masks, by player: its marks, and the opponent's that it has run into.
STATE = np.dtype([("marks", np.int64, (2,)), ("found", np.int64, (2,)), ("player", np.int64)])


def legal_moves(state: Record, moves: Array) -> int:
    count, known = 0, state.marks[state.player] | state.found[state.player]
    for cell in range(CELLS):
        if not known >> cell & 1:
            moves[count] = cell
            count += 1
    return count


def play(state: Record, move: int) -> None:
    if state.marks[1 - state.player] >> move & 1:
        state.found[state.player] |= 1 << move
    else:
        state.marks[state.player] |= 1 << move
        state.player ^= 1


def observe(state: Record, move: int, player: int) -> int:
    if not state.marks[1 - state.player] >> move & 1:
        return PLACED
    return BLOCKED if player == state.player else verbs.NOTHING


def resample(state: Record, stream: Stream) -> None:
    """The mover knows how many marks the opponent has, and that they make no line."""
    player, enemy = state.player, 1 - state.player
    count = count_bits(state.marks[player]) + player
    while True:
        marks = state.found[player]
        while count_bits(marks) < count:
            empty = FULL & ~(marks | state.marks[player])
            marks |= 1 << nth_bit(empty, below(stream, count_bits(empty)))
        if not has_line(marks):
            state.marks[enemy], state.found[enemy] = marks, 0
            return


def to_move(state: Record) -> int:
    return state.player


def is_over(state: Record) -> bool:
    return has_line(state.marks[1 - state.player]) or state.marks[0] | state.marks[1] == FULL


def result(state: Record) -> float:
    return -1.0 if has_line(state.marks[1 - state.player]) else 0.0


def write_board(state: Record, board: Array) -> None:
    """Only what the mover has seen."""
    own, found = state.marks[state.player], state.found[state.player]
    for cell in range(CELLS):
        board[cell] = (own >> cell & 1) - (found >> cell & 1)


verbs.register(STATE, legal_moves, play, observe, resample, to_move, is_over, result, write_board)


class Phantom(Game):
    """Cells are 1 to 9, row by row from the top left."""

    name = "phantom"
    dtype = STATE
    board_shape = (3, 3)
    move_count = most_legal_moves = CELLS
    typical_legal_moves = 6
    typical_plies = 11
    max_plies = 2 * CELLS - 1
    observation_count = 2

    def why_illegal(self, state: State, move: int) -> str:
        return "you know that cell to be taken"

    def _diagram(self, masks: list[int]) -> str:
        cells = [str(cell + 1) for cell in range(CELLS)]
        for name, mask in zip(self.player_names, masks, strict=True):
            cells = [name if mask >> cell & 1 else text for cell, text in enumerate(cells)]
        return "\n".join(" ".join(cells[row : row + 3]) for row in (0, 3, 6))

    def render(self, state: State) -> str:
        return self._diagram(state.record["marks"].tolist())

    def render_for(self, state: State, player: int) -> str:
        masks = state.record["marks"].tolist()
        masks[1 - player] = int(state.record["found"][player])
        return self._diagram(masks)

    def symmetries(self) -> list[Symmetry]:
        return [Symmetry(cells, moves=cells) for cells in square_symmetries(3)]
