"""The planes that show komi: a binary number, the same at every point.

It is the share of the board that the mover is given, so that it weighs the same against ownership
on any board. It is the komi in terms of area, so it also shows a handicap and territory scoring.
"""

from go.rules.scoring import area_komi
from mcts.compiled.jit import Array, Record, inline, signed
from mcts.contract.encoding import PlaneGroup

_BITS, _PARTS = 8, 512  # in two's complement; so it reaches a quarter of the board either way
_MOST = 2 ** (_BITS - 1) - 1


@inline
def _komi(state: Record, sets: Array, planes: Array) -> None:
    points = area_komi(state) * (2 * state.player - 1)
    parts = signed(round(min(max(points * _PARTS / len(planes), -_MOST), _MOST)))
    for cell in range(len(planes)):
        for bit in range(_BITS):
            planes[cell, bit] = parts >> bit & 1


KOMI = PlaneGroup(
    (*(f"komi {2**bit}/{_PARTS}" for bit in range(_BITS - 1)), f"komi -{_MOST + 1}/{_PARTS}"),
    _komi,
    "komi_planes",
    head_starts=(*(2**bit / _PARTS for bit in range(_BITS - 1)), -(_MOST + 1) / _PARTS),
)
