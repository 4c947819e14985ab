"""3x3 patterns: the code of an empty point, and the classes of codes that mean the same.

A code has two bits for the colour of each of the point's `surroundings`, then a bit for each of its
four neighbours that is in atari, then NEAR. So it also tells whether a move there captures, extends
a chain in atari, fills an own eye or is suicide.
"""

import functools
import itertools
from typing import Any, NamedTuple

import numpy as np

from go.board import board
from go.board.layout import BLACK, EDGE, EMPTY, WHITE, surroundings
from mcts.compiled.jit import Record, inline, signed

ATARI_SHIFT = 16
NEAR = 1 << 20  # the last move is among the surroundings
_STEPS = (-1, 0), (0, -1), (0, 1), (1, 0), (-1, -1), (-1, 1), (1, -1), (1, 1)  # `surroundings`


@inline
def shape_at(state: Record, point: int) -> int:
    """Return the part of a point's code that holds the colours around it."""
    code, around = 0, surroundings(state, point)
    for side in range(8):
        code |= signed(state.colour[around[side]]) << 2 * side
    return code


@inline
def code_at(state: Record, point: int) -> int:
    """Return an empty point's code, without NEAR."""
    code, around = shape_at(state, point), surroundings(state, point)
    for side in range(4):
        is_last = board.is_last_liberty(state, state.chain[around[side]], point)
        code |= (board.is_stone(state.colour[around[side]]) & is_last) << ATARI_SHIFT + side
    return code


@inline
def opposite(side: int) -> int:
    return 3 - side if side < 4 else 11 - side


@inline
def with_colours_swapped(code: Any) -> Any:
    """Exchange Black and White in a code, or in an array of codes."""
    low_bits = 0x5555
    return code & ~0xFFFF | (code & low_bits) << 1 | code >> 1 & low_bits


class Catalogue(NamedTuple):
    """Every code without NEAR that can occur, for Black to move. Classes count from 0."""

    codes: np.ndarray
    pattern: np.ndarray  # the class under the eight symmetries
    shape: np.ndarray  # the same, without the ataris
    ataris: np.ndarray  # 1 if it captures, plus 2 if it joins a chain in atari
    is_playable: np.ndarray  # neither suicide nor an own eye


def _possible_surroundings() -> tuple[np.ndarray, np.ndarray]:
    """Colours (codes, 8) and ataris (codes, 4). A diagonal is off the board when a side is."""
    kinds = np.array([(EMPTY, 0), (BLACK, 0), (BLACK, 1), (WHITE, 0), (WHITE, 1), (EDGE, 0)])
    sides = kinds[np.array(list(itertools.product(range(len(kinds)), repeat=4)))]
    corners = np.array(list(itertools.product(range(4), repeat=4)))
    is_off = sides[:, [0, 0, 3, 3], 0] == EDGE
    is_off |= sides[:, [1, 2, 1, 2], 0] == EDGE
    side, corner = np.nonzero((is_off[:, None] == (corners == EDGE)).all(axis=2))
    return np.hstack([sides[side, :, 0], corners[corner]]), sides[side, :, 1]


def _codes(colours: np.ndarray, ataris: np.ndarray) -> np.ndarray:
    return colours @ 4 ** np.arange(8) | ataris @ 2 ** np.arange(4) << ATARI_SHIFT


def _classes(colours: np.ndarray, ataris: np.ndarray) -> np.ndarray:
    images = []
    for down, across, is_flipped in itertools.product((1, -1), (1, -1), (False, True)):
        steps = [(down * row, across * column) for row, column in _STEPS]
        order = [_STEPS.index(step[::-1] if is_flipped else step) for step in steps]
        images.append(_codes(colours[:, order], ataris[:, order[:4]]))
    return np.unique(np.min(images, axis=0), return_inverse=True)[1]


@functools.cache
def catalogue() -> Catalogue:
    colours, ataris = _possible_surroundings()
    sides, corners, in_atari = colours[:, :4], colours[:, 4:], ataris == 1
    captures = ((sides == WHITE) & in_atari).any(axis=1)
    extends = ((sides == BLACK) & in_atari).any(axis=1)
    breathes = captures | ((sides == EMPTY) | (sides == BLACK) & ~in_atari).any(axis=1)
    flaws = (corners == WHITE).sum(axis=1) + (corners == EDGE).any(axis=1)
    is_eye = ((sides == BLACK) | (sides == EDGE)).all(axis=1) & (flaws < 2)
    return Catalogue(
        _codes(colours, ataris),
        pattern=_classes(colours, ataris),
        shape=_classes(colours, np.zeros_like(ataris)),
        ataris=captures + 2 * extends,
        is_playable=breathes & ~is_eye,
    )
