"""A search's leaf as plain Python sees it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from mcts.compiled.jit import Array, entry_of, general_kernel, kernel
from mcts.contract import verbs
from mcts.contract.game import Game, State
from mcts.contract.records import clone

ILLEGAL = -1
_NO_MOVE = -1
_ALL_BUT_THE_SIGN, _INFINITE = 2**63 - 1, 0x7FF << 52  # in a float64
_LEAST_WEIGHT = 1e-30  # which has a logarithm


@general_kernel
def _show(records: Array, legal: Array, count: int, move: int, trail: Array, ply: int) -> int:
    """Make any move, if it is among the first `count` of `legal`, and copy the first record to the
    second. Return the number of moves that are then legal, and list them."""
    state = records[0]
    if count:
        is_legal = False
        for index in range(count):
            is_legal |= legal[index] == move
        if not is_legal:
            return ILLEGAL
        trail[ply] = 2 * move + verbs.to_move(state)
        verbs.play(state, move)
    verbs.copy_state(records[1], state)
    return 0 if verbs.is_over(state) else verbs.list_moves(state, verbs.LEGAL, legal)


@kernel
def _write_logits(weights: Array, bits: Array, moves: Array, logits: Array) -> bool:
    """Return whether the weights are finite, and 0 or more but not all 0. Kernels assume that no
    number is NaN, so their `bits` must tell."""
    has_any = False
    for index in range(len(weights)):
        size = bits[index] & _ALL_BUT_THE_SIGN
        if size >= _INFINITE or (size and bits[index] < 0):
            return False
        has_any |= size > 0
        logits[moves[index]] = np.log(weights[index] + _LEAST_WEIGHT)
    return has_any


class Leaf(State):
    """One object for every position that a thread shows, with a copy that may be changed freely.

    Making a `State` each time would cost more than all the rest of a playout's move.
    """

    _steps: list[int] | None  # None until they are asked for

    def __init__(self, game: Game, trail: np.ndarray, history: Callable[[], list[int]]) -> None:
        """`history` gives the steps to the position that was last shown, if they are needed."""
        self._records = np.array([game.initial_record()] * 2)
        super().__init__(game, self._records[1])
        self._copy, self._trail, self._history = self.record, trail, history
        self._legal, self._count, self.plies = game.scratch().moves, 0, 0
        self._logits = np.zeros(game.move_count, np.float32)
        self._step = entry_of(_show, self._records, self._legal, 0, 0, trail, 0)

    @property
    def real(self) -> np.void:
        """The record that is shown, which only the search changes."""
        return self._records[0]

    @property
    def steps(self) -> list[int]:
        if self._steps is None:
            self._steps = self._history() + (self._trail[: self.plies] >> 1).tolist()
        return self._steps

    @steps.setter
    def steps(self, steps: list[int]) -> None:
        self._steps = steps

    def show(self, record: np.void | None = None) -> int:
        """Show a record, or what `real` now holds, and return its number of legal moves."""
        if record is not None:
            self._records[0] = record
        self.record, self._steps, self.plies = self._copy, None, 0
        self._count = self._step(self._records, self._legal, 0, _NO_MOVE, self._trail, 0)
        return self._count

    def advance(self, move: int) -> int:
        """As `show`, after a move of a playout, or else return ILLEGAL."""
        count = self._step(self._records, self._legal, self._count, move, self._trail, self.plies)
        if count != ILLEGAL:
            self.record, self._steps, self._count = self._copy, None, count
            self.plies += 1
        return count

    def as_shown(self) -> State:
        """Return a position like the one that was shown, whatever has been done to this since."""
        self._steps, state = None, State(self.game, clone(self.real))
        state.origin, state.steps = self.origin, self.steps
        return state

    @property
    def shown_moves(self) -> np.ndarray:
        return self._legal[: self._count]

    def legal_moves(self, text: bool = False) -> Any:
        if self._steps is None and text is False:  # or else a move may have been made
            return self._legal[: self._count].copy()
        return super().legal_moves(text)  # type: ignore[call-overload]

    def logits_of(self, weights: np.ndarray) -> np.ndarray | None:
        """Return logits for all moves from the legal ones' weights, if those are any good."""
        is_good = _write_logits(weights, weights.view(np.int64), self._legal, self._logits)
        return self._logits if is_good else None


class Functions(NamedTuple):
    """Plain Python in a search. Each is given a leaf that has just been shown."""

    playout: Callable[[Leaf, int, np.ndarray], None] | None = None  # with a cutoff and a stream
    value: Callable[[Leaf], float] | None = None  # for the player to move
    prior: Callable[[Leaf], np.ndarray] | None = None  # a float32 logit for every move of the game
