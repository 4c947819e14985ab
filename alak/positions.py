"""Counts, lists and numbers the positions of an Alak board, as rows of (own, enemy) masks."""

import itertools
import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from alak.rules import FEWEST_PIECES
from mcts.compiled.bits import count_bits
from mcts.compiled.jit import Array, inline, kernel, unsigned


def count_positions(cells: int, pieces: int) -> int:
    """Return how many positions the game goes on in, without listing them."""
    # The boards so far, by the pieces of each side and the marks of their last two runs.
    boards = Counter({(0, 0, "__"): 1})
    for _ in range(cells):
        longer: Counter[tuple[int, int, str]] = Counter()
        for ((own, enemy, runs), count), mark in itertools.product(boards.items(), "_xo"):
            if runs + mark not in ("xox", "oxo"):
                last_runs = runs if mark == runs[1] else runs[1] + mark
                longer[own + (mark == "x"), enemy + (mark == "o"), last_runs] += count
        boards = Counter({key: count for key, count in longer.items() if max(key[:2]) <= pieces})
    return sum(count for key, count in boards.items() if min(key[:2]) >= FEWEST_PIECES)


def _masks(cells: int, counts: range) -> np.ndarray:
    bits = [1 << cell for cell in range(cells)]
    masks = [sum(some) for count in counts for some in itertools.combinations(bits, count)]
    return np.sort(np.array(masks, np.int64))


def placements(cells: int, own_counts: range, enemy_counts: range) -> np.ndarray:
    """Return the positions with those numbers of pieces and no flanked run."""
    enemies, rows = _masks(cells, enemy_counts), []
    for mask in _masks(cells, own_counts):
        enemy = enemies[enemies & mask == 0]
        # Adding a bit at the foot of a run carries to the cell past its head.
        own_flanked = (mask + (mask & enemy << 1)) & enemy
        enemy_flanked = (enemy + (enemy & mask << 1)) & mask
        enemy = enemy[own_flanked | enemy_flanked == 0]
        rows.append(np.column_stack([np.full_like(enemy, mask), enemy]))
    return np.concatenate(rows)


class Numbering(NamedTuple):
    """Gives each way to place the pieces an index below `size`, and leaves no gaps."""

    binomials: Array  # (cells + 1, pieces + 1)
    firsts: Array  # (pieces + 1, pieces + 1): the first index with so many own and enemy pieces
    size: int


def count_placements(cells: int, pieces: int) -> list[int]:
    """Return the ways to place each number of own pieces with each number of enemy ones."""
    counts = itertools.product(range(pieces + 1), repeat=2)
    return [math.comb(cells, own) * math.comb(cells - own, enemy) for own, enemy in counts]


def numbering(cells: int, pieces: int) -> Numbering:
    binomials = [[math.comb(n, k) for k in range(pieces + 1)] for n in range(cells + 1)]
    *firsts, size = itertools.accumulate(count_placements(cells, pieces), initial=0)
    return Numbering(np.array(binomials), np.reshape(firsts, (pieces + 1, -1)), size)


@inline
def _rank(binomials: Array, mask: int, skipped: int) -> int:
    """The place of `mask` among those with as many bits, if the cells `skipped` were not there."""
    rank = count = 0
    while mask:
        free_below, count = count_bits(mask - 1 & ~mask & ~skipped), count + 1
        rank += binomials[unsigned(free_below), unsigned(count)]
        mask &= mask - 1
    return rank


@inline
def index_of(numbers: Numbering, own: int, enemy: int) -> int:
    binomials, own_count, enemy_count = numbers.binomials, count_bits(own), count_bits(enemy)
    enemy_ways = binomials[unsigned(len(binomials) - 1 - own_count), unsigned(enemy_count)]
    within = _rank(binomials, own, 0) * enemy_ways + _rank(binomials, enemy, own)
    return numbers.firsts[unsigned(own_count), unsigned(enemy_count)] + within


@kernel
def _write_indices(numbers: Numbering, positions: Array, indices: Array) -> None:
    for row in range(len(positions)):
        indices[row] = index_of(numbers, positions[row, 0], positions[row, 1])


def indices_of(numbers: Numbering, positions: np.ndarray) -> np.ndarray:
    indices = np.empty(len(positions), np.int32)
    _write_indices(numbers, np.ascontiguousarray(positions, np.int64), indices)
    return indices
