"""A heavy playout's sampling tables for every position of a small game, worked out once.

They are what the playout's memo would come to hold, so they change its speed and nothing else.
Equal tables are stored once, which lets the common ones stay in the processor's cache. A move
waits for memory twice; a denser index gained nothing.
"""

import contextlib
import threading
import time
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mcts.compiled.jit import Array, Record, body_of, implement, kernel, signed, unsigned
from mcts.compiled.sources import source_digest
from mcts.contract import verbs
from mcts.contract.game import Game
from mcts.search.playouts import Policy, pick_move
from mcts.support import interrupts
from mcts.support.cached_arrays import read_arrays, write_arrays
from mcts.support.files import cache_folder
from training.models import runtimes
from training.policies.sampling_tables import (
    TABLE_ENTRIES,
    Span,
    draw_from_table,
    fill_table,
    table_of,
)
from training.support.jobs import job_count, ordered_map
from training.support.progress import log

MOST_NUMBERS = 3**14  # a place can reach the tables of so many positions
MOST_SECONDS = 120.0
MOST_MEMOS = 3  # of one policy at once; each takes up to 128 MB
KEPT_FILES = 8
_LENGTH_BITS, _STEP = 6, 4  # of a place; a table begins at a multiple of so many bytes
ROOM = TABLE_ENTRIES + -TABLE_ENTRIES % _STEP
_POSITIONS_IN_A_SLICE, _MOST_THREADS = 256, 8
_TRIAL_SLICES = 8  # that are timed, to tell how long all would take

_lock = threading.Lock()
_in_use: weakref.WeakValueDictionary[tuple[Path, str], np.ndarray] = weakref.WeakValueDictionary()
_memos: weakref.WeakValueDictionary[tuple[Path, int], np.ndarray] = weakref.WeakValueDictionary()


class PolicyTables(NamedTuple):
    """The sampling table of every position. Nothing writes to them, so threads share them."""

    places: Array  # uint32, by `verbs.position_number`: where its table begins, and its length
    entries: Array  # uint8


def _look_up(known: PolicyTables, state: Record, moves: Array) -> Span:
    place = signed(known.places[unsigned(verbs.position_number(state))])
    first, length = _STEP * (place >> _LENGTH_BITS), place & (1 << _LENGTH_BITS) - 1
    return known.entries, unsigned(first), unsigned(length)


implement(table_of, PolicyTables, _look_up)
implement(pick_move, PolicyTables, draw_from_table)


@kernel
def _fill_rows(policy: Policy, states: Array, moves: Array, numbers: Array, rows: Array) -> None:
    for index in range(len(states)):
        numbers[index] = verbs.position_number(states[index])
        rows[index, 0] = fill_table(
            policy, states[index], moves, rows[index, 1 : 1 + TABLE_ENTRIES]
        )


def packed(game: Game, numbers: np.ndarray, rows: np.ndarray) -> PolicyTables:
    """Store each distinct table once, from rows that hold a table's length and its entries."""
    distinct, which = np.unique(rows.view(f"V{rows.shape[1]}").ravel(), return_inverse=True)
    rows = distinct.view(np.uint8).reshape(len(distinct), -1)
    lengths, entries = rows[:, 0].astype(np.int64), rows[:, 1:]
    steps = -(-lengths // _STEP)
    places = np.zeros(game.position_numbers, np.uint32)
    places[numbers] = ((steps.cumsum() - steps) << _LENGTH_BITS | lengths)[which]
    return PolicyTables(places, entries[np.arange(ROOM) < _STEP * steps[:, None]])


def _work_out(game: Game, build: Callable[[], Policy]) -> PolicyTables | None:
    """Fill the table of every position, or return None if the model is too slow for that."""
    states, policy = game.every_position(), build()
    numbers = np.zeros(len(states), np.int64)
    rows = np.zeros((len(states), 1 + ROOM), np.uint8)
    firsts = np.random.default_rng(0).permutation(range(0, len(states), _POSITIONS_IN_A_SLICE))

    def fill(work: tuple[Policy, np.ndarray]) -> float:
        moves, began = game.scratch().moves, time.thread_time()
        for part in (slice(first, first + _POSITIONS_IN_A_SLICE) for first in work[1]):
            interrupts.check()
            _fill_rows(work[0], states[part], moves, numbers[part], rows[part])
        return time.thread_time() - began

    _fill_rows(policy, states[:0], game.scratch().moves, numbers, rows)  # it may compile
    trial, rest = np.split(firsts, [_TRIAL_SLICES])
    if fill((policy, trial)) * len(firsts) / len(trial) > MOST_SECONDS * policy.cold_factor:
        log.warning("This model is too slow to ask about every position before it plays.")
        return None
    log.info(f"Asking the model about all {len(states):,} positions, once.")
    threads = min(job_count(None), _MOST_THREADS)
    list(ordered_map(fill, ((build(), each) for each in np.array_split(rest, threads)), threads))
    return packed(game, numbers, rows)


def _path(game: Game, policy: Policy) -> Path | None:
    """Name the file after the weights, the options, the rules, and the code that reads them."""
    import joblib

    numbering = body_of(verbs.position_number, game.dtype)
    modules = [__name__, type(game).__module__, type(policy).__module__]
    modules += [runtimes.__name__, numbering.__module__] if numbering else []
    rules = {name: value for name, value in game.rules.items() if name != "max_plies"}
    identity = getattr(policy.network, "identity", policy.network), policy.options
    digest = source_digest(modules, type(policy).__name__, joblib.hash(identity), rules)
    return cache_folder() / "policy-tables" / f"{game.name}-{digest}.npz" if digest else None


def _store(path: Path, known: PolicyTables) -> None:
    write_arrays(path, **known._asdict())
    with contextlib.suppress(OSError):
        files = sorted(path.parent.glob("[!.]*-*.npz"), key=lambda each: each.stat().st_mtime)
        for oldest in files[:-KEPT_FILES]:
            oldest.unlink()


def _known(path: Path) -> PolicyTables | None:
    """Return the arrays that another player is using, or else those in the file."""
    shared = [_in_use.get((path, name)) for name in PolicyTables._fields]
    if all(array is not None for array in shared):
        return PolicyTables(*shared)
    stored = read_arrays(path, *PolicyTables._fields)
    return PolicyTables(*stored) if stored else None


def can_tabulate(game: Game) -> bool:
    tables_fit = game.move_count <= 256 and game.most_legal_moves <= TABLE_ENTRIES
    return tables_fit and 0 < game.position_numbers <= MOST_NUMBERS


def with_tables(game: Game, build: Callable[[], Policy], has_clock: bool) -> Policy:
    """Return a playout that plays as those from `build` do: from policy tables if it can.

    Each call must give a new one. It has a memo, which asks only what the games need, so the tables
    are worked out only for a player with a clock, or in place of one memo too many.
    """
    policy = build()
    if not can_tabulate(game):
        return policy
    if not (path := _path(game, policy)):
        return policy
    with _lock:
        known = _known(path)
        is_crowded = sum(each == path for each, _ in _memos) == MOST_MEMOS
        if not known and (has_clock or is_crowded) and (known := _work_out(game, build)):
            _store(path, known)
        if not known:
            _memos[path, id(policy.memo)] = policy.memo
            return policy
        _in_use.update({(path, name): array for name, array in known._asdict().items()})
        return known
