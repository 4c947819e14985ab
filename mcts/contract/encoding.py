"""What a network sees of a position: a named list of planes, under a symmetry of the board."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from mcts.compiled.cache import note_implementation
from mcts.compiled.jit import Array, Record, generic, implement, inline, kind_of

Writer = Callable[..., None]


@dataclass(frozen=True)
class Encoding:
    """One way to turn positions into planes. A model's card stores the names and the options."""

    names: tuple[str, ...]
    options: Mapping[str, Any] = field(default_factory=dict)
    # What `verbs.write_planes` receives, if the game's planes can vary.
    layout: Any = field(default_factory=lambda: np.zeros(0, np.int64), compare=False)
    head_starts: tuple[float, ...] = ()  # for each plane, as in `PlaneGroup`

    @property
    def channels(self) -> int:
        return len(self.names)


class PlaneGroup(NamedTuple):
    """Planes that one `inline` function writes, as `write(state, shared, planes)`.

    It gets only its own planes, (cells, names), as zeros. `shared` is whatever the game has worked
    out once for all its groups.
    """

    names: tuple[str, ...]
    write: Writer
    option: str | None = None  # the encoding option that turns the group on; None for always
    # For planes that show komi: the share of the board that each gives the mover, where it is set.
    head_starts: tuple[float, ...] = ()


@generic
def write_groups(layout: Record, state: Record, shared: Any, planes: Array) -> None:
    """Have each group that `layout` gives room write its planes."""
    raise NotImplementedError


def _followed_by(earlier: Writer, step: tuple[int, Writer]) -> Writer:
    place, write = step

    def write_so_far(layout: Record, state: Record, shared: Any, planes: Array) -> None:
        earlier(layout, state, shared, planes)
        first, end = layout.offsets[place], layout.offsets[place + 1]
        if first < end:
            write(state, shared, planes[:, first:end])

    return inline(write_so_far)


@functools.cache
def _layout_type(writers: tuple[Writer, ...]) -> np.dtype:
    """All choices among one list of groups share a type, so that they share compiled code too."""
    tag = "_".join(write.__name__ for write in writers)
    dtype = np.dtype([("offsets", np.int64, (len(writers) + 1,)), (tag, np.int64)])
    nothing: Writer = inline(lambda layout, state, shared, planes: None)
    implement(write_groups, dtype, functools.reduce(_followed_by, enumerate(writers), nothing))
    for write in writers:
        note_implementation(kind_of(dtype), write.__name__, write)
    return dtype


def encoding_of(groups: Sequence[PlaneGroup], options: Mapping[str, Any]) -> Encoding:
    """Return the encoding made of those of `groups` that `options` turn on."""
    names = [
        each.names if each.option is None or options.get(each.option) else () for each in groups
    ]
    layout = np.zeros(1, _layout_type(tuple(group.write for group in groups)))
    layout["offsets"] = np.cumsum([0, *map(len, names)])
    head_starts = [
        (group.head_starts or (0.0,) * len(own))[: len(own)]
        for group, own in zip(groups, names, strict=True)
    ]
    return Encoding(sum(names, ()), options, layout, sum(head_starts, ()))


@dataclass(frozen=True)
class Symmetry:
    """A rotation or reflection: `board[cells]` is the new board, `policy[moves]` its policy."""

    cells: np.ndarray
    moves: np.ndarray
    view_cells: np.ndarray | None = None


def square_symmetries(side: int) -> list[np.ndarray]:
    """Return the eight symmetries of a square as index arrays, the identity first."""
    grid = np.arange(side * side).reshape(side, side)
    return [np.rot90(face, times).ravel() for face in (grid, grid.T) for times in range(4)]
