"""Matrix products, in blocks whose sums stay in registers. Networks spend most time here.

An instruction has `count` products, whose sources and targets are a `slot` apart. Each multiplies
the (rows, depth) matrices of some boards by one (depth, width) matrix of weights, which lies in
panels of a few columns. The factors are float32, bfloat16, int16 or bytes, and the results float32.
"""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mcts.compiled import integers
from mcts.compiled.bfloats import add_bfloat_products, load_paired
from mcts.compiled.integers import BYTE_ZERO, LARGEST_BYTE, as_floats
from mcts.compiled.jit import Array, Record, inline, kernel, signed, unsigned
from mcts.compiled.vectors import (
    LANES,
    LINE,
    REGISTERS,
    add_outer_product,
    load_block,
    load_spaced,
    prefetch,
    store,
    store_block,
    store_spaced,
    zeros,
)
from training.models.tower.assembly import specialised

LARGEST_SHORT = 2**15 - 2  # of a rounded number; one is spare for the errors of float32
TINY = 1e-20  # stands in for a scale of 0
_LARGEST_SUM = 2**16  # of the sizes of a column's int16 weights: so their sums fit in an int32
_TALLEST, _MOST_ROWS = 13, 36  # of a block, and of a matrix that gets a block of its own
_SUMS_IN_FLIGHT = 10  # with fewer, each waits for its last product
_AHEAD = 1024  # weights are asked for so far beyond the next panel, since they outgrow the cache
_ROW_VECTORS = 4  # the sums that a single row keeps going
ROW_PANEL = _ROW_VECTORS * LANES
_ADDERS = {32: add_outer_product, 16: integers.add_pair_products, 8: integers.add_byte_products}


class Block(NamedTuple):
    """The part of a product that is summed at once."""

    height: int  # in rows
    across: int  # in vectors

    @classmethod
    @functools.cache
    def best(cls, rows: int, width: int, may_overlap: bool = True) -> "Block":
        """Return the block that covers a (rows, width) product in the fewest steps."""
        rows = min(rows, _MOST_ROWS) if may_overlap else rows

        def cost(block: Block) -> float:
            steps = max(math.prod(block) + (sum(block) + 5) / 3, _SUMS_IN_FLIGHT)  # loads cost less
            return math.ceil(rows / block.height) * steps / block.across

        blocks = (
            cls(height, across)
            for height in range(1, min(rows, _TALLEST) + 1)
            for across in range(1, (REGISTERS - 1) // (height + 1) + 1)
            if width % (across * LANES) == 0 and (may_overlap or rows % height == 0)
        )
        return min(blocks, key=cost)

    @property
    def columns(self) -> int:
        return self.across * LANES

    def multiplier(self, rows: int, stride: int, bits: int = 32, has_pairs: bool = False) -> Any:
        """Return the kernel for boards of so many rows, which lie so many lanes apart.

        If it `has_pairs`, each lane holds two bfloat16 in place of a float32.
        """
        lines = math.ceil((1 + (bits < 32)) * self.columns / LINE / math.ceil(rows / self.height))
        return _multiplier(*self, stride, bits, lines, has_pairs)


def in_panels(matrices: np.ndarray, columns: int) -> np.ndarray:
    """Put (count, depth, width) weights in the order in which a product reads them."""
    return matrices.reshape(*matrices.shape[:2], -1, columns).swapaxes(1, 2)


def rounded(matrices: np.ndarray, bits: int) -> np.ndarray:
    """Round (count, depth, width) weights, and pack a few rows into each one of lanes.

    Such rows come in twos. Before them are each column's unit, and the sums to start from.
    """
    (count, depth, width), pack, sizes = matrices.shape, 32 // bits, np.abs(matrices)
    units = sizes.max(axis=1, keepdims=True) / (LARGEST_BYTE if bits == 8 else LARGEST_SHORT) + TINY
    if bits == 16:  # rounding may add up to a half to each weight
        units = np.maximum(units, sizes.sum(axis=1, keepdims=True) / (_LARGEST_SUM - depth))
    whole = np.zeros((count, depth + -depth % (2 * pack), width), f"int{bits}")
    whole[:, :depth] = np.rint(matrices / units)
    starts = whole.sum(axis=1, keepdims=True, dtype=np.int32) * (-BYTE_ZERO if bits == 8 else 0)
    packed = np.ascontiguousarray(whole.reshape(count, -1, pack, width).swapaxes(2, 3))
    return np.hstack([units, starts.view(np.float32), packed.view(np.float32)[..., 0]])


@kernel
def narrow(step: Record, tables: Array, weights: Array, memory: Array) -> None:
    """Round the int16 of each source to bytes, by a scale of its own, and note their units."""
    size, slot = signed(step.rows) * step.stride, signed(step.slot)
    last, unit = size - 2 * LANES, memory[step.notes]  # the last two vectors may overlap others
    for index in range(step.count):
        source, target = step.source + index * slot, step.target + index * slot
        ends = load_spaced(memory, source + last, LANES, 2)
        sizes = integers.larger_sizes(zeros(1), ends)
        for first in range(source, source + last, 2 * LANES):
            sizes = integers.larger_sizes(sizes, load_spaced(memory, first, LANES, 2))
        largest = np.float32(max(integers.largest_of(sizes), BYTE_ZERO))
        factor = np.int16(np.float32(2**15 * LARGEST_BYTE) / largest)
        memory[unsigned(step.unit + index)] = unit * np.float32(2**15) / np.float32(factor)
        store(memory, target + (last >> 1), integers.as_bytes(ends, factor))
        for first in range(source, source + last, 2 * LANES):
            store(memory, target, integers.as_bytes(load_spaced(memory, first, LANES, 2), factor))
            target += LANES


@specialised
def _multiplier(
    height: int, across: int, stride: int, bits: int, lines: int, has_pairs: bool
) -> Callable[..., None]:
    """A rounded source has a unit for each board, and in bytes for each board and product."""
    add_products = add_bfloat_products if has_pairs else _ADDERS[bits]
    size, columns = height * across, across * LANES
    is_rounded, is_in_bytes = bits < 32, bits == 8
    head, steps = 2 * is_rounded, 1 + is_rounded  # in rows of weights

    def multiply(step: Record, tables: Array, weights: Array, memory: Array) -> None:
        rows, width, boards = signed(step.rows), signed(step.width), signed(step.boards)
        panel, depth = signed(step.factors), signed(step.depth)
        # While its blocks use one panel of weights, they share out the asking for the next.
        pace = -(-steps * depth * columns // ((depth - head) * boards * -(-rows // height)))
        for index in range(step.count):
            source, target = step.source + index * step.slot, step.target + index * step.slot
            for column in range(0, width, columns):
                ahead = panel + depth * columns + _AHEAD
                for board in range(boards):
                    unit = step.unit + (board * step.count + index if is_in_bytes else board)
                    for first in range(0, rows, height):
                        row = board * rows + min(first, rows - height)  # the last may overlap
                        start, sums = source + row * stride - head, zeros(size)
                        if is_in_bytes:
                            sums = load_block(weights, panel + columns, 0, height, across)
                        for lane in range(head, depth, steps):
                            prefetch(weights, ahead, lines)
                            ahead += pace
                            factors = load_spaced(weights, panel + lane * columns, LANES, across)
                            sums = add_products(sums, memory, start + lane, stride, factors)
                            if is_rounded:
                                factors = load_spaced(
                                    weights, panel + (lane + 1) * columns, LANES, across
                                )
                                sums = add_products(sums, memory, start + lane + 1, stride, factors)
                        if is_rounded:
                            scales = load_spaced(weights, panel, LANES, across)
                            sums = as_floats(sums) * (scales * memory[unsigned(unit)])
                        store_block(memory, target + row * width + column, width, height, sums)
                panel += depth * columns

    return multiply


@inline
def _pair_rows(memory: Array, source: int, target: int, rows: int, width: int) -> None:
    """Put each two rows of bfloat16 into one row of lanes. An odd one is paired with zeros."""
    half = width >> 1
    for lane in range(0, half if rows & 1 else 0, LANES):
        store(memory, source + rows * half + lane, zeros(1))
    for row in range(0, rows, 2):
        for lane in range(row * half, (row + 1) * half, LANES // 2):
            store(memory, target, load_paired(memory, source + lane, source + lane + half))
            target += LANES


@specialised
def outer_multiplier(height: int, across: int, has_pairs: bool) -> Callable[..., None]:
    """If it `has_pairs`, both factors are bfloat16, and it works in the first of the `slots`."""
    add_products = add_bfloat_products if has_pairs else add_outer_product

    def add_outer_products(step: Record, tables: Array, weights: Array, memory: Array) -> None:
        """Add each source's transpose times its target to a (stride, width) matrix of weights."""
        rows, stride, width = signed(step.rows), signed(step.stride), signed(step.width)
        depth = (rows + 1) >> 1 if has_pairs else rows
        for index in range(step.count):
            source, target = step.source + index * step.slot, step.target + index * step.slot
            if has_pairs:
                _pair_rows(memory, source, signed(step.slots), rows, stride)
                _pair_rows(memory, target, step.slots + depth * stride, rows, width)
                source, target = signed(step.slots), step.slots + depth * stride
            for column in range(0, width, across * LANES):
                for channel in range(0, stride, height):
                    start = step.factors + (index * stride + channel) * width + column
                    sums = load_block(weights, start, width, height, across)
                    for row in range(depth):
                        others = load_spaced(memory, target + row * width + column, LANES, across)
                        sums = add_products(
                            sums, memory, source + row * stride + channel, 1, others
                        )
                    store_block(weights, start, width, height, sums)

    return add_outer_products


@kernel
def multiply_row(step: Record, tables: Array, weights: Array, memory: Array) -> None:
    """Multiply a single row. That mostly waits for the weights, so it skips those of inputs of 0.

    It lists the other inputs' channels first, since a jump for each would be mispredicted.
    """
    source, listed, count = signed(step.source), signed(step.slots), 0
    for channel in range(step.depth):
        memory[unsigned(listed + count)] = channel
        count += memory[unsigned(source + channel)] != 0
    for column in range(0, step.width, ROW_PANEL):
        sums, panel = zeros(_ROW_VECTORS), step.factors + column * step.depth
        for index in range(count):
            channel = signed(memory[unsigned(listed + index)])
            factors = load_spaced(weights, panel + channel * ROW_PANEL, LANES, _ROW_VECTORS)
            sums = sums + factors * memory[unsigned(source + channel)]
        store_spaced(memory, step.target + column, LANES, sums)
