"""Both passes of training through 3x3 convolutions, by the same kernels that play."""

from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np

from mcts.compiled import bfloats
from mcts.compiled.jit import kernel as compiled
from mcts.compiled.vectors import aligned_zeros, whole
from training.models.tower import products, program, tiles, winograd
from training.models.tower.assembly import Code, Pool, room_for
from training.models.tower.operation import Operation
from training.models.tower.tape import Tape

Place = tuple[int, ...]  # a batch's start in memory, and its steps by position, row and column
_TILES_AT_ONCE = 36  # fewer than in play, since the gradients need room in the cache too
_AHEAD = 3  # tiles
_MOST_POINTS = (max(tiles.TRANSFORMS) + 2) ** 2
_run: Callable[..., None] = compiled(program.run)


class Gradients(NamedTuple):
    of_source: np.ndarray
    sums: np.ndarray  # of that one by channel, if it was gated
    of_kernel: np.ndarray


class _Pass(NamedTuple):
    """All that a convolution's instructions depend on."""

    shape: tuple[int, ...]  # of the result: positions, rows, columns and padded channels
    depth: int
    target: Place
    source: Place
    addend: Place
    floor: float = -np.inf
    partner: Place | None = None  # going backwards, the forward pass's source
    is_gated: bool = False
    is_wanted: bool = True  # or else only the kernel's gradient is

    @property
    def side(self) -> int:
        return tiles.best_side(self.shape[1:3])

    @property
    def block(self) -> products.Block:
        rows = self.shape[0] * tiles.count(self.shape[1:3])
        return products.Block.best(min(rows, _TILES_AT_ONCE), self.shape[-1])


class BatchConvolution:
    """The convolutions of one tape, which all work in one array and leave their results there.

    They share one array of weights too, so that it stays in the cache. It holds the bias, the
    kernel, a matrix for each point, and the gradients of those. Products are of bfloat16 where that
    is faster.
    """

    def __init__(self, positions: int, steps: Sequence[Operation]) -> None:
        tensors, pool = [*steps, *(step.source for step in steps)], Pool(np.float32)
        widest = whole(max(tensor.shape[-1] for tensor in tensors))
        room = positions * max(map(room_for, tensors))
        self._zeros, self._discard, self._sums = (pool.reserve(widest) for _ in range(3))
        self._slots = pool.reserve((2 * _MOST_POINTS + 1) * winograd.slot_for(0, widest, widest))
        self._results = {step: pool.reserve(positions * room_for(step)) for step in steps}
        # Of the rooms for gradients, only the first few are ever used.
        rooms = [pool.reserve(room) for _ in range(3 + len(steps))]
        self._copies, self._rooms = rooms[:3], rooms[3:]
        self._memory, self._positions, self._has_pairs = pool.joined(), positions, bfloats.ARE_FAST
        self._weights = aligned_zeros(widest * (1 + (9 + 2 * _MOST_POINTS) * widest))
        self._address, self._codes = (
            self._memory.ctypes.data,
            dict[Hashable, tuple[np.ndarray, ...]](),
        )

    def _array(self, start: int, shape: tuple[int, ...]) -> np.ndarray:
        return np.ndarray(shape, np.float32, self._memory, 4 * start)

    def _tensor(self, start: int, step: Operation) -> np.ndarray:
        return self._array(start, (self._positions, *step.shape[:-1], whole(step.shape[-1])))

    def _place_of(self, tensor: np.ndarray | None, copy: int = 0) -> Place:
        """Return where a batch lies, after putting it in the numbered `copy` if it is elsewhere."""
        if tensor is None:
            return self._zeros, 0, 0, 0
        start = (tensor.ctypes.data - self._address) // 4
        if not 0 <= start < len(self._memory):
            inside = self._array(start := self._copies[copy], tensor.shape)
            inside[...], tensor = tensor, inside
        steps = zip(tensor.strides[:-1], tensor.shape, strict=False)
        return start, *(stride // 4 * (length > 1) for stride, length in steps)

    def _code_for(self, job: _Pass) -> tuple[np.ndarray, ...]:
        code, side, depth, width = Code(), job.side, job.depth, job.shape[-1]
        cells, points = np.moveaxis(np.indices(job.shape[:-1]), 0, -1), (side + 2) ** 2
        covers = {
            key: tiles.cover(place[0] + cells @ place[1:], side, margin, outside)
            for key, place, margin, outside in (
                ("sources", job.source, 1, self._zeros),
                ("addends", job.addend, 0, self._zeros),
                ("targets", job.target, 0, self._discard),
                ("partners", job.partner, 0, self._zeros),
            )
            if place
        }
        starts, count = (
            {key: code.tables.add(covers[key]) for key in covers},
            len(covers["sources"]),
        )
        slots, slot = self._slots, winograd.slot_for(0, depth, width)
        fields = {"depth": depth, "width": width, "slots": slots, "notes": self._sums}
        has_pairs, pack = self._has_pairs, 1 + self._has_pairs
        lanes = whole(depth, pack) // pack
        matrices = winograd.product_fields(slots, slot, (points, lanes, width)) | {"slots": slots}
        others = matrices | {"target": slots + (points + 1) * slot, "stride": whole(depth)}
        outer = products.outer_multiplier(
            *products.Block.best(whole(depth), width, False), has_pairs
        )
        factors = width + 9 * lanes * pack * width
        if job.is_wanted:
            transform = winograd.to_matrices(side, job.block.columns, has_pairs)
            code.add(transform, source=width, factors=factors, depth=lanes * pack, width=width)
        at_once = tiles.AT_ONCE - tiles.AT_ONCE % job.block.height if has_pairs else _TILES_AT_ONCE
        for first in range(0, count, at_once):
            group = {key: starts[key] + first * covers[key].shape[1] for key in covers}
            group["rows"] = rows = min(at_once, count - first)
            code.add(winograd.to_points(side, slot, False, _AHEAD, has_pairs), **fields | group)
            if job.partner:
                code.add(winograd.from_cells(side, slot, _AHEAD, has_pairs), **others | group)
                code.add(outer, factors=factors + points * lanes * width, rows=rows, **others)
            if job.is_wanted:  # a last group that is less than a block is filled with older rows
                rows = max(rows, job.block.height)
                code.add(
                    job.block.multiplier(_TILES_AT_ONCE, whole(depth) // pack, has_pairs=has_pairs),
                    factors=factors,
                    rows=rows,
                    **matrices,
                )
                code.add(
                    winograd.to_cells(side, slot, job.is_gated, _AHEAD),
                    floor=job.floor,
                    **fields | group,
                )
        code.tables.reserve(_AHEAD * points)
        return code.arrays()

    def _run(self, job: _Pass, kernel: np.ndarray, bias: np.ndarray | float) -> np.ndarray:
        """Work out a pass, and return the gradient of each point's matrix if it has a partner."""
        width, points, pack = job.shape[-1], (job.side + 2) ** 2, 1 + self._has_pairs
        depth, filters = whole(job.depth, pack), kernel.shape[-1]
        self._weights[: width * (1 + 9 * depth)], self._weights[:filters] = 0, bias
        own = self._weights[width:][: 9 * depth * width].reshape(3, 3, depth, width)
        own[..., : job.depth, :filters] = kernel
        end = width + own.size + points * depth // pack * width
        gradients = self._weights[end:][: points * whole(job.depth) * width * bool(job.partner)]
        gradients.fill(0)
        if job not in self._codes:
            self._codes[job] = self._code_for(job)
        _run(*self._codes[job], self._weights, self._memory, 1)
        return gradients.reshape(points, -1)

    def forward(
        self,
        step: Operation,
        kernel: np.ndarray,
        bias: np.ndarray,
        source: np.ndarray,
        addend: np.ndarray | None,
        floor: float,
    ) -> np.ndarray:
        """Return a step's result, which holds until that step runs again."""
        result = self._tensor(self._results[step], step)
        places = self._place_of(result), self._place_of(source), self._place_of(addend, 1)
        self._run(_Pass(result.shape, source.shape[-1], *places, floor), kernel, bias)
        return result[..., : step.shape[-1]]

    def backward(
        self,
        tape: Tape,
        source: Operation,
        kernel: np.ndarray,
        gradient: np.ndarray,
        is_gated: bool,
    ) -> Gradients:
        """Convolve a `gradient` with a mirrored kernel, and add what `source` has had so far.

        If it `is_gated`, the sum goes on through the source's ReLU.
        """
        rooms = (self._tensor(start, source) for start in self._rooms)
        result = next(e for e in rooms if not (tape.holds(e) or np.may_share_memory(e, gradient)))
        places = (
            self._place_of(result),
            self._place_of(gradient),
            self._place_of(tape.take(source), 1),
        )
        depth, width, partner = (
            gradient.shape[-1],
            source.shape[-1],
            self._place_of(tape[source], 2),
        )
        job = _Pass(
            result.shape, depth, *places, -np.inf, partner, is_gated, source in tape.learning
        )
        (sums := self._array(self._sums, (width,))).fill(0)
        of_kernel = tiles.KERNEL_TRANSFORMS[job.side].T @ self._run(job, kernel, 0)
        of_kernel = of_kernel.reshape(3, 3, -1, result.shape[-1])[..., :depth, :width]
        return Gradients(result[..., :width], sums.copy(), of_kernel)
