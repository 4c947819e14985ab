"""The list of Go's planes. A new one is a `PlaneGroup` with an option of its own, at its end."""

from typing import Any

import numpy as np

from go.board import liberties
from go.board.layout import PAST_POSITIONS
from go.encoding import komi, reading, stones, tactics
from mcts.compiled.jit import Array, Record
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
    reading.LADDERS,
    reading.PASS_ALIVE,
    komi.KOMI,
]
_USUAL = {"liberty_planes": True, "ko_plane": True, "legal_plane": True, "tactic_planes": False}
_READING = str(reading.LADDERS.option), str(reading.PASS_ALIVE.option)
_LARGEST_WITHOUT_READING = 9
_SET_WORDS = liberties.WORDS_OF_ALL_SETS


def switches() -> list[str]:
    """Return the options that turn groups on."""
    return list(dict.fromkeys(group.option for group in GROUPS if group.option))


def describe(history: int = 2, **asked: Any) -> Encoding:
    options: dict[str, Any] = {"history": check_whole("`history`", history, 1, PAST_POSITIONS)}
    for name, is_on in (_USUAL | asked).items():
        options[check_choice("go encoding option", name, switches())] = bool(is_on)
    return encoding_of([stones.with_history(history), *GROUPS], options)


def reading_options(size: int) -> dict[str, bool]:
    """On a small board, reading costs a young network more time than it saves."""
    return dict.fromkeys(_READING, True) if size > _LARGEST_WITHOUT_READING else {}


def for_selfplay(size: int) -> Encoding:
    """Return the planes for one board and one komi."""
    usual = [name for name in switches() if name not in (*_READING, komi.KOMI.option)]
    return describe(1, **dict.fromkeys(usual, True), **reading_options(size))


def write_planes(state: Record, layout: Array, planes: Array) -> None:
    """The groups share every chain's set of liberties."""
    sets = local_array(np.uint64, _SET_WORDS)
    liberties.gather(state, sets)
    write_groups(layout[0], state, sets, planes)
