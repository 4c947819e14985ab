"""Products of vectors with a small constant matrix, written out as the few sums that they need."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

from mcts.compiled.vectors import FUSED, LANES, VECTOR, Group, Vectors, grouped, members


def _shared_terms(matrix: np.ndarray) -> tuple[list[list[float]], list[list[float]]]:
    """Find sums of two terms that several rows have in common, to work each out only once.

    Return the factors of those sums, and then of the rows. Each sum is a further term.
    """
    shared: list[list[float]] = []
    while True:
        users = defaultdict(list)
        for index, row in enumerate(matrix):
            for one, other in itertools.combinations(np.flatnonzero(row), 2):
                users[one, other, row[one] / row[other]].append(index)
        (one, other, ratio), rows = max(users.items(), key=lambda item: len(item[1]))
        if len(rows) == 1:
            return shared, matrix.tolist()
        terms = np.eye(matrix.shape[1])
        shared.append((ratio * terms[one] + terms[other]).tolist())
        matrix = np.pad(matrix, [(0, 0), (0, 1)])
        matrix[rows, -1] = matrix[rows, other]
        matrix[rows, one] = matrix[rows, other] = 0


def _weighted_sum(builder: Any, factors: Sequence[float], vectors: Sequence[Any]) -> Any:
    """It skips factors of 0, and begins with one of 1 or -1, for which LLVM drops the product."""
    total, kind = VECTOR(None), ir.FunctionType(VECTOR, [VECTOR] * 3)
    # Fused from the start, since LLVM would share a product between two sums, and fuse neither.
    fused = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fmuladd.v{LANES}f32")
    terms = sorted(zip(factors, vectors, strict=True), key=lambda term: abs(term[0]) != 1)
    for factor, vector in terms:
        if factor:
            total = builder.call(fused, [vector, VECTOR([factor] * LANES), total], fastmath=FUSED)
    return total


def two_sided_product(matrix: np.ndarray) -> Callable[[Vectors], Vectors]:
    """Make the function `matrix @ square @ matrix.T`, for a square of vectors listed row by row."""
    (shared, rows), side = _shared_terms(matrix), matrix.shape[1]

    def times(builder: Any, column: Sequence[Any]) -> list[Any]:
        terms = list(column)
        for factors in shared:
            terms.append(_weighted_sum(builder, factors, terms))
        return [_weighted_sum(builder, factors, terms) for factors in rows]

    @intrinsic
    def apply(typing: Any, square: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            vectors = members(builder, values[0])
            columns = [times(builder, vectors[column::side]) for column in range(side)]
            whole = [times(builder, row) for row in zip(*columns, strict=True)]
            return grouped(builder, itertools.chain(*whole))

        return Group(len(rows) ** 2)(Group(side**2)), build

    return apply
