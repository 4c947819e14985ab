"""What datasets and networks see of a position: Go's planes, its board, and a move's view.

A new plane is a `PlaneGroup` with an option of its own, at the end of `GROUPS`.
"""

from typing import Any

import numpy as np

from go.board import board, liberties
from go.board.layout import EMPTY, NOWHERE, PAST_POSITIONS, colour_to_move, point_at, point_of
from go.encoding import katago, stones, tactics
from mcts.compiled.jit import Array, Record, called, signed
from mcts.compiled.raw_memory import local_array
from mcts.contract.encoding import Encoding, encoding_of, write_groups
from mcts.support.errors import check_choice, check_whole

# These follow the stones. Only the tactics say what a move would capture, so they are not for a
# kill classifier.
GROUPS = [
    stones.TURN,
    stones.LIBERTIES,
    stones.KO,
    stones.LEGAL,
    tactics.LAST_MOVES,
    tactics.THREE_LIBERTIES,
    tactics.ENCLOSED,
    tactics.CAPTURES,
    tactics.LIBERTIES_AFTER,
    tactics.LADDERS,
    tactics.PASS_ALIVE,
    stones.KOMI,
]
_USUAL = {"liberty_planes": True, "ko_plane": True, "legal_plane": True, "tactic_planes": False}
_READING = str(tactics.LADDERS.option), str(tactics.PASS_ALIVE.option)
_LARGEST_WITHOUT_READING = 9
_SET_WORDS = liberties.WORDS_OF_ALL_SETS
# A move's view is the square round it: own, enemy and empty points, and each side's chains in
# atari. What lies off the board is all zeros.
VIEW_RADIUS = 4
VIEW_SIDE = 2 * VIEW_RADIUS + 1
VIEW_CHANNELS = 5


def switches() -> list[str]:
    """Return the options that turn groups on."""
    return list(dict.fromkeys(group.option for group in GROUPS if group.option))


def describe(history: int = 2, **asked: Any) -> Encoding:
    if asked == katago.OPTIONS:
        return encoding_of(katago.GROUPS, asked)
    options: dict[str, Any] = {"history": check_whole("`history`", history, 1, PAST_POSITIONS)}
    for name, is_on in (_USUAL | asked).items():
        options[check_choice("go encoding option", name, switches())] = bool(is_on)
    return encoding_of([stones.with_history(history), *GROUPS], options)


def reading_options(size: int) -> dict[str, bool]:
    """Return the options of the planes that read, which pay only on the larger boards."""
    return dict.fromkeys(_READING, True) if size > _LARGEST_WITHOUT_READING else {}


def for_selfplay(size: int) -> Encoding:
    """Return the planes for one board and one komi."""
    usual = [name for name in switches() if name not in (*_READING, stones.KOMI.option)]
    return describe(1, **dict.fromkeys(usual, True), **reading_options(size))


@called
def write_planes(state: Record, layout: Array, planes: Array) -> None:
    """Have the groups write their planes. They share every chain's set of liberties."""
    sets = local_array(np.uint64, _SET_WORDS)
    liberties.gather(state, sets)
    write_groups(layout[0], state, sets, planes)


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
