"""Chooses games by a condition on the table of games, which pandas evaluates."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from mcts.support.errors import InputError, check_choice
from training.data.columns import move_counts
from training.data.shards import GAMES, RANKS, RECORD_COLUMNS, conformed

if TYPE_CHECKING:
    import pandas as pd

RESULTS = {"known": (1, 0, -1), "decisive": (1, -1), "black": (1,), "white": (-1,), "draw": (0,)}
_STORED = pa.schema(each for each in (*GAMES, *RECORD_COLUMNS) if not pa.types.is_list(each.type))
COLUMNS = [*_STORED.names, "dataset", "moves", "rank"]
_SIDES = "first", "second"


def with_dataset(games: pa.Table, name: str) -> pa.Table:
    return games.append_column(
        "dataset", pa.repeat(name.encode(errors="replace").decode(), len(games))
    )


def as_frame(games: pa.Table) -> pd.DataFrame:
    """Return games as a DataFrame in which ranks are ordered, and an unknown date matches none."""
    import pandas as pd

    kinds = {f"{side}_rank": pd.CategoricalDtype(RANKS, ordered=True) for side in _SIDES}
    kinds["date"] = pd.StringDtype()
    return games.to_pandas().astype(
        {name: kinds[name] for name in kinds if name in games.column_names}
    )


def _keyword_condition(name: str, value: Any) -> str:
    values = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    if name in ("player", "players"):
        return " or ".join(f"{side}_player in {values!r}" for side in _SIDES)
    if name.endswith("rank"):
        values = [check_choice("rank", str(each).lower(), RANKS) for each in values]
    if name in ("min_rank", "max_rank"):
        sign = ">=" if name == "min_rank" else "<="
        return " and ".join(f"{side}_rank {sign} {each!r}" for side in _SIDES for each in values)
    if name == "date":  # a year, a month or a day
        return " or ".join(f"date.str.startswith({str(each)!r})" for each in values)
    if name == "result" and isinstance(value, str):
        values = list(RESULTS[check_choice("result", value, RESULTS)])
    check_choice("thing to filter by", name, [*COLUMNS, "players", "min_rank", "max_rank"])
    return f"{name} == {values[0]!r}" if len(values) == 1 else f"{name} in {values!r}"


def condition_of(text: str | None, keywords: Mapping[str, Any]) -> str:
    """Return one condition that says all that a text and some keywords do."""
    parts = [text] * bool(text) + [_keyword_condition(*each) for each in keywords.items()]
    if not parts:
        raise InputError("the filter says nothing; give a condition, such as size=9 or 'komi > 6'")
    return " and ".join(f"({each})" if len(parts) > 1 else f"{each}" for each in parts)


def matching(games: pa.Table, condition: str, dataset: str) -> np.ndarray:
    """Return the numbers of the games that meet a condition. `rank` is the weaker player's."""
    frame = as_frame(with_dataset(conformed(games, _STORED), dataset))
    first, second = frame["first_rank"], frame["second_rank"]
    frame["rank"] = first.where((first <= second) | first.isna(), second)
    frame["moves"] = move_counts(games)
    try:
        found = frame.eval(condition, engine="python", local_dict={}, global_dict={})
        if getattr(found, "ndim", 0) != 1 or found.convert_dtypes().dtype.kind != "b":
            raise ValueError("it is not true or false of each game")
    except Exception as error:  # pandas passes on whatever a user's expression raises
        cause = str(error).partition("\n")[0][:200]
        raise InputError(
            f"cannot filter by '{condition}': {cause}; compare {', '.join(COLUMNS)}, as in komi > 6"
        ) from None
    return games["game"].to_numpy()[found.astype("boolean").fillna(False).to_numpy(bool)]


def no_match(name: str, condition: str) -> InputError:
    needs_records = re.search(r"(rank|date)\b", condition)
    hint = " (only games that this version imported have ranks and dates)" * bool(needs_records)
    return InputError(f"no game of '{name}' has {condition}{hint}; loosen the filter")
