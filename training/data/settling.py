"""Finds who owns each cell in the stored games that were counted with dead stones on the board.

That takes a network some milliseconds a game. So it is done only for games whose ownership is
asked for, and the cache keeps what was found.
"""

from collections.abc import Callable
from typing import Protocol

import numpy as np
import pyarrow as pa

from mcts.contract.game import Game, State
from mcts.support import interrupts
from mcts.support.cached_arrays import read_arrays, write_arrays
from mcts.support.files import cache_folder
from training.data.columns import flattened
from training.data.positions import final_counts
from training.support.manifests import digest_of

_PLAYED_OUT = "finished", "unknown"  # the endings of games that may have been


class Judge(Protocol):
    def identity(self, game: Game) -> str:
        """Return what changes when its judgements on a board may."""

    def owners(self, end: State, margin: float | None) -> np.ndarray | None:
        """Return whom each cell counts for, unless that does not bear out the stated margin."""


JudgeMaker = Callable[[str], Judge | None]  # from a game's name


def unsettled(game: Game, games: pa.Table) -> np.ndarray:
    """Return a mask of the games that were played out, but counted unlike their last board."""
    (steps, offsets), margins = flattened(games["steps"]), games["margin"].to_numpy()
    counted, _ = final_counts(game, steps, offsets, games["komi"].to_numpy())
    last_two = np.append([-1, -1], steps)[offsets[1:, None] + [0, 1]]
    has_passed = (last_two == game.pass_move).all(axis=1) & (np.diff(offsets) >= 2)
    may_be_over = np.isin(games["ending"].fill_null("").to_numpy(), _PLAYED_OUT)
    return may_be_over & np.where(np.isnan(margins), has_passed, ~np.isclose(counted, margins))


def with_owners(
    game: Game, games: pa.Table, judge: Callable[[], Judge | None], shard: str
) -> pa.Table:
    """Return games with the column `owners`, if any need it. `shard` is the digest of theirs."""
    if not len(places := np.flatnonzero(unsettled(game, games))) or not (judging := judge()):
        return games
    name = digest_of(repr((shard, game, judging.identity(game))).encode())
    path, stored = cache_folder() / "owners" / f"{name}.npz", games.take(places).to_pylist()
    keys = [
        digest_of(repr((each["steps"], each["komi"], each["margin"])).encode()) for each in stored
    ]
    known = dict(zip(*read_arrays(path, "keys", "owners") or (), strict=True))
    if missing := {key: each for key, each in zip(keys, stored, strict=True) if key not in known}:
        for key, each in missing.items():
            interrupts.check()
            end = game.after_steps(each["steps"])
            end.record["komi"] = end.record["komi"] if each["komi"] is None else each["komi"]
            owners = judging.owners(end, each["margin"])
            known[key] = np.zeros(game.cell_count) if owners is None else owners
        write_arrays(path, keys=np.array([*known]), owners=np.array([*known.values()], np.int8))
    column: list[np.ndarray | None] = [None] * len(games)
    for place, key in zip(places, keys, strict=True):
        column[place] = known[key].astype(np.int8) if known[key].any() else None
    return games.append_column("owners", pa.array(column, pa.list_(pa.int8())))
