"""Amazons, on 10x10: a queen moves, and then shoots an arrow that burns a cell for good.

Both go like a chess queen, and neither can cross anything. Whoever cannot move has lost. A move is
`(origin * CELLS + landing) * CELLS + target`, and those three are its parts.
"""

import re
from typing import Any

import numpy as np

from mcts.compiled.jit import Array, Record, inline, signed
from mcts.compiled.randomness import Stream, below
from mcts.compiled.raw_memory import local_array
from mcts.contract import verbs
from mcts.contract.encoding import Symmetry, square_symmetries
from mcts.contract.game import Game, State
from mcts.contract.verbs import UNDECIDED, Scratch
from mcts.games import grids
from mcts.support.errors import InputError

SIDE, CELLS, QUEENS = 10, 100, 4
MOST_REACHED = 35  # by a queen in the middle of an empty board
ORIGIN, LANDING, TARGET = range(3)
EMPTY, WHITE, BLACK, BURNT = range(4)
START = ("a4", "d1", "g1", "j4"), ("a7", "d10", "g10", "j7")
_MOBILITY_SCALE = 20.0  # the lead in reachable cells that an estimate counts as nearly won

# Points are cells on a board with a burnt rim, so that a line needs no test for the edge.
STRIDE = SIDE + 1
POINTS = (SIDE + 2) * STRIDE + 1
DIRECTIONS = np.array([-STRIDE - 1, -STRIDE, -STRIDE + 1, -1, 1, STRIDE - 1, STRIDE, STRIDE + 1])
POINT_OF = np.array([(cell // SIDE + 1) * STRIDE + cell % SIDE + 1 for cell in range(CELLS)])
CELL_OF = np.zeros(POINTS, np.int64)
CELL_OF[POINT_OF] = np.arange(CELLS)

STATE = np.dtype(
    [("points", np.int8, (POINTS,)), ("queens", np.int8, (2, QUEENS)), ("player", np.int8)]
)


@inline
def _reach(state: Record, start: int, vacated: int, cells: Array) -> int:
    """Write the cells in a free line from `start`, as if `vacated` were empty."""
    count, gap = 0, POINT_OF[vacated]
    for step in DIRECTIONS:
        point = POINT_OF[start] + step
        while state.points[point] == EMPTY or point == gap:
            cells[count] = CELL_OF[point]
            count += 1
            point += step
    return count


@inline
def _joined(origin: Any, landing: Any, target: Any) -> Any:
    """Of numbers, or of arrays."""
    return (origin * CELLS + landing) * CELLS + target


def legal_moves(state: Record, moves: Array) -> int:
    count, landings = 0, local_array(np.int32, MOST_REACHED)
    for origin in state.queens[state.player]:
        for landing in landings[: _reach(state, origin, origin, landings)]:
            shots = moves[count:]
            for index in range(_reach(state, landing, origin, shots)):
                shots[index] += _joined(origin, landing, 0)
                count += 1
    return count


@inline
def split_move(state: Record, move: int, parts: Array) -> None:
    parts[ORIGIN], parts[LANDING], parts[TARGET] = (
        move // CELLS**2,
        move // CELLS % CELLS,
        move % CELLS,
    )


def join_parts(state: Record, parts: Array) -> int:
    return _joined(parts[ORIGIN], parts[LANDING], parts[TARGET])


@inline
def _fits(parts: Array, part: int, cell: int) -> bool:
    return parts[part] == UNDECIDED or parts[part] == cell


def part_choices(state: Record, parts: Array, part: int, choices: Array) -> int:
    """Any part can come first. To begin with the target is to choose an aim, and then the means."""
    landings, targets = local_array(np.int32, MOST_REACHED), local_array(np.int32, MOST_REACHED)
    is_choice = local_array(np.uint8, CELLS)
    for origin in state.queens[state.player]:
        reached = _reach(state, origin, origin, landings) if _fits(parts, ORIGIN, origin) else 0
        for landing in landings[:reached]:
            if not _fits(parts, LANDING, landing):
                continue
            targets[0], shots = origin, 1  # an arrow can always go back, which may be all we need
            if part == TARGET or parts[TARGET] != UNDECIDED:
                shots = _reach(state, landing, origin, targets)
            for target in targets[:shots]:
                if _fits(parts, TARGET, target):
                    is_choice[
                        origin if part == ORIGIN else landing if part == LANDING else target
                    ] = 1
    count = 0
    for cell in range(CELLS):
        if is_choice[cell]:
            choices[count] = cell
            count += 1
    return count


def play(state: Record, move: int) -> None:
    parts, queens = local_array(np.int64, 3), state.queens[state.player]
    split_move(state, move, parts)
    for index in range(QUEENS):
        queens[index] = parts[LANDING] if queens[index] == parts[ORIGIN] else queens[index]
    state.points[POINT_OF[parts[ORIGIN]]] = EMPTY
    state.points[POINT_OF[parts[LANDING]]] = WHITE + state.player
    state.points[POINT_OF[parts[TARGET]]] = BURNT
    state.player ^= 1


def to_move(state: Record) -> int:
    return state.player


def is_over(state: Record) -> bool:
    for cell in state.queens[state.player]:
        for step in DIRECTIONS:
            if state.points[POINT_OF[cell] + step] == EMPTY:
                return False
    return True


def result(state: Record) -> float:
    return -1.0


def estimate(state: Record) -> float:
    lead, cells = 0, local_array(np.int32, MOST_REACHED)
    for player in range(2):
        for cell in state.queens[player]:
            lead += _reach(state, cell, cell, cells) * (1 if player == state.player else -1)
    return np.tanh(lead / _MOBILITY_SCALE)


def light_playout(
    state: Record, stream: Stream, cutoff: int, scratch: Scratch
) -> tuple[float, int]:
    """Draws part by part. That is not uniform over the moves, but it spares listing thousands."""
    player, plies, cells = state.player, 0, scratch.moves
    while plies < cutoff and not verbs.is_over(state):
        origin = count = 0
        while not count:
            origin = signed(state.queens[state.player, below(stream, QUEENS)])
            count = _reach(state, origin, origin, cells)
        landing = cells[below(stream, count)]
        target = cells[below(stream, _reach(state, landing, origin, cells))]
        verbs.play_on_trail(state, _joined(origin, landing, target), plies, scratch)
        plies += 1
    return verbs.value_for(state, player), plies


def write_board(state: Record, board: Array) -> None:
    """A burnt cell is 2."""
    for cell in range(CELLS):
        board[cell] = 2 * (state.points[POINT_OF[cell]] == BURNT)
    for side in range(2):
        for queen in state.queens[state.player ^ side]:
            board[queen] = 1 - 2 * side


def write_planes(state: Record, layout: Array, planes: Array) -> None:
    """For each side its queens and the cells that they reach; and the empty cells."""
    cells = local_array(np.int32, MOST_REACHED)
    for side in range(2):
        for queen in state.queens[state.player ^ side]:
            planes[queen, side] = 1
            for cell in cells[: _reach(state, queen, queen, cells)]:
                planes[cell, 2 + side] = 1
    for cell in range(CELLS):
        planes[cell, 4] = state.points[POINT_OF[cell]] == EMPTY


verbs.register(
    STATE,
    *(legal_moves, play, to_move, is_over, result, estimate, light_playout),
    *(part_choices, join_parts, split_move, write_board, write_planes),
)


class Amazons(Game):
    """A move is written d1-d7/g7: the queen goes from d1 to d7, and shoots at g7."""

    name = "amazons"
    player_names = ("white", "black")
    dtype = STATE
    plane_names = ("mover", "opponent", "mover reaches", "opponent reaches", "empty")
    board_shape = (SIDE, SIDE)
    move_count = CELLS**3
    most_legal_moves = QUEENS * MOST_REACHED**2
    typical_legal_moves = 400
    typical_plies = 70
    max_plies = CELLS - 2 * QUEENS
    key_is_complete = True
    part_names = ("queen", "landing", "arrow")
    choice_count = CELLS
    choices_are_cells = True

    def initial_record(self) -> np.void:
        record = super().initial_record()
        record["queens"] = [[grids.parse_cell(name, SIDE) for name in names] for names in START]
        record["points"] = BURNT
        record["points"][POINT_OF] = EMPTY
        record["points"][POINT_OF[record["queens"]]] = [[WHITE], [BLACK]]
        return record

    def choice_text(self, choice: int) -> str:
        return grids.cell_text(choice, SIDE)

    def move_text(self, move: int) -> str:
        cells = move // CELLS**2, move // CELLS % CELLS, move % CELLS
        return "{}-{}/{}".format(*map(self.choice_text, cells))

    def parse_move(self, text: str) -> int:
        if not (found := re.fullmatch(r"(\w\d+)[- ]*(\w\d+)[/( ]*(\w\d+)\)?", text.strip())):
            raise InputError(f"'{text}' is not a move: give queen, landing and arrow, as d1-d7/g7")
        return _joined(*(grids.parse_cell(name, SIDE) for name in found.groups()))

    def why_illegal(self, state: State, move: int) -> str:
        if state.board().flat[move // CELLS**2] != 1:
            return f"{self.choice_text(move // CELLS**2)} holds no queen of yours"
        can_land = move // CELLS in state.legal_moves() // CELLS
        return f"the {'arrow' if can_land else 'queen'} has no free straight line there"

    def render(self, state: State) -> str:
        marks = np.array(list(".WB#"))[state.record["points"][POINT_OF]]
        return grids.diagram(marks.reshape(self.board_shape))

    def symmetries(self) -> list[Symmetry]:
        maps = [cells.astype(np.int32) for cells in square_symmetries(SIDE)]
        return [Symmetry(cells, np.ravel(_joined(*np.ix_(cells, cells, cells)))) for cells in maps]
