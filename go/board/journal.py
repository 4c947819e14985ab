"""The exact board's journal, which lets a move be taken back bit for bit.

It is a stack of words. A move pushes the ledger, the slot of the history that it will fill, each
point before it is changed, and last the height at which it began.
"""

from typing import Any, NamedTuple

import numpy as np

from go.board.layout import LARGEST, state_dtype
from mcts.compiled.jit import Array, Record, generic, implement, inline, signed, unsigned
from mcts.compiled.raw_memory import words_of

_LEDGER_START = state_dtype(LARGEST, True).fields["player"][1] // 8  # type: ignore[index]
_SAVES_A_MOVE = 32  # a bound on the average: a stone is relabelled log(n) times and removed once


class Journal(NamedTuple):
    words: Array
    height: Array  # (1,)
    ledger_end: int  # the word of the record at which the board begins


def new_journal(dtype: np.dtype, moves: int) -> Journal:
    """Room for `moves` moves that have not been taken back, from any position."""
    assert dtype.fields is not None
    points, set_words = dtype["liberties"].shape
    ledger_end = dtype.fields["liberties"][1] // 8
    size = moves * (ledger_end + 2) + (moves + points) * _SAVES_A_MOVE * (set_words + 2)
    return Journal(np.empty(size, np.uint64), np.zeros(1, np.int64), ledger_end)


@inline
def _push(journal: Journal, word: Any) -> None:
    journal.words[unsigned(journal.height[0])] = word
    journal.height[0] += 1


@inline
def _pop(journal: Journal) -> Any:
    journal.height[0] -= 1
    return journal.words[unsigned(journal.height[0])]


@generic
def remember(journal: Any, state: Record, point: int) -> None:
    """Save all that the board holds for a point. With None for a journal this is no code at all."""


def _remember(journal: Journal, state: Record, point: int) -> None:
    for word in state.liberties[point]:
        _push(journal, word)
    links = signed(state.chain[point]) << 16 | signed(state.next_stone[point])
    _push(
        journal, links << 32 | signed(state.stone_count[point]) << 16 | signed(state.colour[point])
    )
    _push(journal, point)


implement(remember, Journal, _remember)


@inline
def begin_move(journal: Journal, state: Record) -> int:
    """Return the height to give to `end_move`."""
    record = words_of(state)
    for word in range(_LEDGER_START, journal.ledger_end):
        _push(journal, record[unsigned(word)])
    _push(journal, state.history[state.positions % len(state.history)])
    return journal.height[0]


@inline
def end_move(journal: Journal, height: int) -> None:
    _push(journal, height)


@inline
def undo(journal: Journal, state: Record) -> None:
    height = signed(_pop(journal))
    while journal.height[0] > height:
        point, packed = _pop(journal), signed(_pop(journal))
        state.chain[point], state.next_stone[point] = packed >> 48, packed >> 32 & 0xFFFF
        state.stone_count[point], state.colour[point] = packed >> 16 & 0xFFFF, packed & 0xFFFF
        for word in range(state.liberties.shape[1] - 1, -1, -1):
            state.liberties[point, word] = _pop(journal)
    old_hash, record = _pop(journal), words_of(state)
    for word in range(journal.ledger_end - 1, _LEDGER_START - 1, -1):
        record[unsigned(word)] = _pop(journal)
    state.history[state.positions % len(state.history)] = old_hash
