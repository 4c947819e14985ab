"""Many named tuples of arrays in one, whose arrays have a row for each."""

import operator
from typing import Any

import numpy as np
from numba.core import types
from numba.extending import intrinsic


def zeroed_rows(item: Any, count: int) -> Any:
    """Return room for `count` of `item`. Its arrays start as zeros, and its numbers are shared."""
    if isinstance(item, tuple):
        return type(item)(*(zeroed_rows(part, count) for part in item))
    return np.zeros((count, *item.shape), item.dtype) if isinstance(item, np.ndarray) else item


def _row_type(kind: Any) -> Any:
    if isinstance(kind, types.BaseNamedTuple):
        return types.BaseTuple.from_types(list(map(_row_type, kind)), kind.instance_class)
    return kind.copy(ndim=kind.ndim - 1) if isinstance(kind, types.Array) else kind


@intrinsic
def row_of(typing: Any, rows: Any, index: Any) -> Any:
    """Return one of `zeroed_rows`, as views."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def row(kind: Any, value: Any) -> Any:
            if isinstance(kind, types.BaseNamedTuple):
                parts = [row(part, builder.extract_value(value, i)) for i, part in enumerate(kind)]
                return context.make_tuple(builder, _row_type(kind), parts)
            if isinstance(kind, types.Array):
                get = context.get_function(operator.getitem, _row_type(kind)(kind, types.intp))
                return get(builder, (value, values[1]))
            return value

        return row(rows, values[0])

    return _row_type(rows)(rows, types.intp), build
