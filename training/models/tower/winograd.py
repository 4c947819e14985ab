"""The passes of a 3x3 convolution before and after its products. `tiles.py` has the algebra.

Between the passes the numbers lie in slots: a (tiles, channels) matrix for each point of a patch.
A point's product goes into the slot before its own, which was just read and is still in the cache.

Patches are rounded to int16 by a scale that follows the largest number of each position, so nothing
can overflow and nothing is calibrated.

A training batch outgrows the cache, so there each pass asks for the cells of the tile that is so
many `ahead`. Its tables must go on for that long. With `has_pairs`, patches are stored as bfloat16.
"""

from collections.abc import Callable

import numpy as np

from mcts.compiled.bfloats import paired, store_bfloats
from mcts.compiled.constant_matrices import two_sided_product
from mcts.compiled.integers import store_rounded
from mcts.compiled.jit import Array, Record, kernel, signed
from mcts.compiled.vectors import (
    LANES,
    gather,
    highest,
    load,
    load_spaced,
    maximum,
    minimum,
    prefetch_listed,
    scatter,
    slot_size,
    store,
    store_spaced,
    total,
    where_positive,
    zeros,
)
from training.models.tower.assembly import specialised
from training.models.tower.products import LARGEST_SHORT, TINY
from training.models.tower.tiles import AT_ONCE, TRANSFORMS


def slot_for(rows: int, depth: int, width: int) -> int:
    """Return a slot's size, which kernels are compiled for. So it is the same for most boards and
    for like widths: the room that is not used costs nothing."""
    return slot_size(max(rows, AT_ONCE) * max(64, 1 << (max(depth, width) - 1).bit_length()))


def product_fields(slots: int, slot: int, shape: tuple[int, ...]) -> dict[str, int]:
    """Return the fields that multiply each point's slot, by (points, depth, width) weights."""
    places = {"source": slots + slot, "target": slots, "slot": slot}
    return places | dict(zip(("count", "depth", "width"), shape, strict=True))


@kernel
def measure(step: Record, tables: Array, weights: Array, memory: Array) -> None:
    """Note the largest size of a number in each of the source's channels."""
    for channel in range(0, step.depth, LANES):
        high = low = zeros(1)
        for row in range(step.rows):
            numbers = load(memory, step.source + row * step.stride + channel)
            high, low = maximum(high, numbers), minimum(low, numbers)
        store(memory, step.notes + channel, maximum(high, 0 - low))


@specialised
def to_matrices(side: int, columns: int, has_pairs: bool) -> Callable[..., None]:
    transform, pack = two_sided_product(TRANSFORMS[side].kernel), 1 + has_pairs

    def transform_kernel(step: Record, tables: Array, weights: Array, memory: Array) -> None:
        """Turn a (9, depth, width) kernel into each point's matrix, in panels of `columns`."""
        width, place = signed(step.width), signed(step.factors)
        size = step.depth * width
        for panel in range(0, width, columns):
            for row in range(step.source + panel, step.source + size, pack * width):
                for first in range(row, row + columns, LANES):
                    points = transform(load_spaced(weights, first, size, 9))
                    if has_pairs:
                        others = transform(load_spaced(weights, first + width, size, 9))
                        points = paired(points, others)
                    store_spaced(weights, place, size // pack, points)
                    place += LANES

    return transform_kernel


@specialised
def to_points(
    side: int, slot: int, is_rounded: bool, ahead: int = 0, has_pairs: bool = False
) -> Callable[..., None]:
    points, transform = (side + 2) ** 2, two_sided_product(TRANSFORMS[side].patch)
    gain = abs(TRANSFORMS[side].patch).sum(axis=1).max() ** 2  # the most by which a number can grow
    pack, put = 1 + (is_rounded or has_pairs), store_bfloats if has_pairs else store_spaced

    def transform_patches(step: Record, tables: Array, weights: Array, memory: Array) -> None:
        """Transform each patch into the slots, and note what one unit there stands for."""
        depth, scale = signed(step.depth), np.float32(1)
        if is_rounded:
            largest, sizes = np.float32(TINY), memory[step.notes :]
            for channel in range(depth):  # which leaves out the spare lanes
                largest = max(largest, sizes[channel])
            memory[step.unit] = unit = largest * gain / LARGEST_SHORT
            scale = np.float32(1 / unit)
        place = step.slots + slot
        for tile in range(step.rows):
            sources = tables[step.sources + tile * points :]
            for channel in range(0, depth, LANES):
                if ahead:
                    prefetch_listed(memory, sources[ahead * points :], channel, points)
                patch = transform(gather(memory, sources, channel, points))
                if is_rounded:
                    store_rounded(memory, place, slot, patch * scale)
                else:
                    put(memory, place, slot, patch)
                place += LANES // pack

    return transform_patches


@specialised
def to_cells(side: int, slot: int, is_gated: bool, ahead: int = 0) -> Callable[..., None]:
    """It notes each channel's highest result. Or if it is gated, it gives 0 wherever the partner is
    not above 0, as the gradient of a ReLU does, and adds each channel's results to its note."""
    points, cells, transform = (side + 2) ** 2, side**2, two_sided_product(TRANSFORMS[side].output)

    def transform_products(step: Record, tables: Array, weights: Array, memory: Array) -> None:
        """Transform the products into each tile's cells, with their bias, addend and ReLU."""
        width, notes, place = signed(step.width), signed(step.notes), signed(step.slots)
        if not is_gated:
            for channel in range(0, width, LANES):
                store(memory, notes + channel, zeros(1))
        for tile in range(step.rows):
            addends = tables[step.addends + tile * cells :]
            targets = tables[step.targets + tile * cells :]
            for channel in range(0, width, LANES):
                if ahead:
                    prefetch_listed(memory, targets[ahead * cells :], channel, cells)
                    prefetch_listed(memory, addends[ahead * cells :], channel, cells)
                sums = transform(load_spaced(memory, place, slot, points))
                if step.addends >= 0:
                    sums = sums + gather(memory, addends, channel, cells)
                note = load(memory, notes + channel)
                if is_gated:
                    partners = tables[step.partners + tile * cells :]
                    sums = where_positive(gather(memory, partners, channel, cells), sums)
                    store(memory, notes + channel, note + total(sums))
                else:
                    sums = maximum(sums + load(weights, step.bias + channel), step.floor)
                    store(memory, notes + channel, maximum(note, highest(sums)))
                scatter(memory, targets, channel, sums)
                place += LANES

    return transform_products


@specialised
def from_cells(side: int, slot: int, ahead: int, has_pairs: bool) -> Callable[..., None]:
    cells, transform = side**2, two_sided_product(TRANSFORMS[side].output.T)
    pack, put = 1 + has_pairs, store_bfloats if has_pairs else store_spaced

    def transform_gradients(step: Record, tables: Array, weights: Array, memory: Array) -> None:
        """Take the gradients of each tile's cells back to its products, in the target's slots."""
        place = signed(step.target)
        for tile in range(step.rows):
            partners = tables[step.partners + tile * cells :]
            for channel in range(0, step.width, LANES):
                prefetch_listed(memory, partners[ahead * cells :], channel, cells)
                put(memory, place, slot, transform(gather(memory, partners, channel, cells)))
                place += LANES // pack

    return transform_gradients
