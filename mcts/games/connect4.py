"""Connect Four, on bit masks: seven bits a column, from the bottom. The seventh stays empty."""

import numpy as np

from mcts.compiled.bits import count_bits, nth_bit
from mcts.compiled.jit import Array, Record, inline, signed
from mcts.compiled.randomness import Stream, below
from mcts.contract import verbs
from mcts.contract.encoding import Symmetry
from mcts.contract.game import Game, State
from mcts.contract.verbs import Scratch

ROWS, COLUMNS = 6, 7
STRIDE = ROWS + 1
BOTTOM = sum(1 << column * STRIDE for column in range(COLUMNS))
FULL = BOTTOM * ((1 << ROWS) - 1)
DIRECTIONS = (1, STRIDE - 1, STRIDE, STRIDE + 1)

# The discs of the player who just moved, and those of both.
STATE = np.dtype([("enemy_discs", np.int64), ("discs", np.int64), ("player", np.int64)])


@inline
def _has_four(discs: int) -> bool:
    fours = 0
    for step in DIRECTIONS:
        pairs = discs & discs >> step
        fours |= pairs & pairs >> 2 * step
    return fours != 0


@inline
def _has_room(state: Record, column: int) -> bool:
    return not state.discs >> column * STRIDE + ROWS - 1 & 1


def legal_moves(state: Record, moves: Array) -> int:
    count = 0
    for column in range(COLUMNS):
        moves[count] = column
        count += _has_room(state, column)
    return count


def random_move(state: Record, stream: Stream, moves: Array) -> int:
    while True:
        column = below(stream, COLUMNS)
        if _has_room(state, column):
            return column


def play(state: Record, move: int) -> None:
    """A bit added at the bottom of a column carries up to its first empty cell."""
    state.discs |= state.discs + (1 << move * STRIDE)
    state.enemy_discs ^= state.discs
    state.player ^= 1


def to_move(state: Record) -> int:
    return state.player


def is_over(state: Record) -> bool:
    return _has_four(state.enemy_discs) | (state.discs == FULL)


def result(state: Record) -> float:
    return -1.0 if _has_four(state.enemy_discs) else 0.0


def key(state: Record) -> np.uint64:
    """In each column, one player's discs under a bit that marks the height."""
    return np.uint64(state.enemy_discs + state.discs + BOTTOM)


def write_board(state: Record, board: Array) -> None:
    for cell in range(ROWS * COLUMNS):
        bit = cell % COLUMNS * STRIDE + ROWS - 1 - cell // COLUMNS
        board[cell] = (state.discs >> bit & 1) - 2 * (state.enemy_discs >> bit & 1)


@inline
def _completing(discs: int) -> int:
    """The cells that would make four with these, whether or not they are free."""
    cells = discs << 1 & discs << 2 & discs << 3
    for step in DIRECTIONS[1:]:
        two_before, two_after = discs << step & discs << 2 * step, discs >> step & discs >> 2 * step
        cells |= two_before & (discs << 3 * step | discs >> step)
        cells |= two_after & (discs >> 3 * step | discs << step)
    return cells & FULL


def light_playout(
    state: Record, stream: Stream, cutoff: int, scratch: Scratch
) -> tuple[float, int]:
    """Takes a win, or else blocks one, or else draws a column that hands none over.

    On uniform playouts a long search talks itself out of the middle column, the only winning start.
    """
    player, plies, has_ended = state.player, 0, verbs.is_over(state)
    wins = _completing(state.discs ^ state.enemy_discs)
    while plies < cutoff and not has_ended:
        free, threats = state.discs + BOTTOM & FULL, _completing(state.enemy_discs)
        cells = free & wins or free & threats or free & ~(threats >> 1) or free
        column = np.uint32(nth_bit(cells, below(stream, count_bits(cells)))) // np.uint32(STRIDE)
        verbs.play_on_trail(state, signed(column), plies, scratch)
        has_ended = (free & wins != 0) | (state.discs == FULL)
        plies, wins = plies + 1, threats
    return verbs.value_for(state, player), plies


verbs.register(
    STATE, legal_moves, random_move, light_playout, play, to_move, is_over, result, key, write_board
)


class ConnectFour(Game):
    """A move is a column, 1 to 7."""

    name = "connect4"
    dtype = STATE
    board_shape = (ROWS, COLUMNS)
    move_count = most_legal_moves = COLUMNS
    typical_legal_moves = 6
    typical_plies = 30
    max_plies = ROWS * COLUMNS
    key_is_complete = True

    def why_illegal(self, state: State, move: int) -> str:
        return "that column is full"

    def render(self, state: State) -> str:
        return f"{super().render(state)}\n{' '.join(map(self.move_text, range(COLUMNS)))}"

    def symmetries(self) -> list[Symmetry]:
        grid, moves = np.arange(self.cell_count).reshape(self.board_shape), np.arange(COLUMNS)
        return [Symmetry(grid.ravel(), moves), Symmetry(grid[:, ::-1].ravel(), moves[::-1])]
