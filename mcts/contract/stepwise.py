"""A game whose moves have parts, seen as one in which each part is a move of its own.

This is all there is to hierarchical expansion (Roelofs, 2015): the ordinary search, on this game.
Networks learn it too, since it has few moves. A *step* below `choice_count` gives the part that is
being decided its value. Where the order is free, a step from there on names the part to decide.
"""

import functools
from typing import Any

import numpy as np

from mcts.compiled.jit import Array, Record, called, inline, kernel, signed
from mcts.compiled.randomness import Stream, below, scramble
from mcts.compiled.raw_memory import local_like
from mcts.contract import verbs
from mcts.contract.encoding import Encoding
from mcts.contract.game import Game, State
from mcts.contract.symmetries import Symmetry
from mcts.contract.verbs import UNDECIDED, Scratch
from mcts.support.errors import InputError

_WHICH_PART = -1  # in place of the part that is being decided


@inline
def _is_between_moves(state: Record) -> bool:
    is_blank = True
    for value in state.parts:
        is_blank &= value == UNDECIDED
    return is_blank


@inline
def _go_on(state: Record) -> None:
    """Find what is to be decided next; if nothing is left, make the move."""
    first = left = 0
    for part in range(len(state.parts) - 1, -1, -1):
        if state.parts[part] == UNDECIDED:
            first, left = part, left + 1
    if not left:
        state.last_move = verbs.join_parts(state.whole, state.parts)
        verbs.play(state.whole, state.last_move)
        for part in range(len(state.parts)):
            state.parts[part] = UNDECIDED
    state.deciding = _WHICH_PART if state.is_free and left != 1 else first


@called
def legal_moves(state: Record, moves: Array) -> int:
    if state.deciding != _WHICH_PART:
        return verbs.part_choices(state.whole, state.parts, state.deciding, moves)
    ready, count = local_like(state.parts), 0
    for part in range(len(ready)):
        if state.parts[part] == UNDECIDED and verbs.part_choices(
            state.whole, state.parts, part, moves
        ):
            ready[count] = state.choice_count + part
            count += 1
    for index in range(count):
        moves[index] = ready[index]
    return count


@inline
def play(state: Record, move: int) -> None:
    if state.deciding == _WHICH_PART:
        state.deciding = move - state.choice_count
    else:
        state.parts[state.deciding] = move
        _go_on(state)


def light_playout(
    state: Record, stream: Stream, cutoff: int, scratch: Scratch
) -> tuple[float, int]:
    """Completes the move at random, and goes on in whole moves. It leaves no trail of steps."""
    player = verbs.to_move(state.whole)
    while not _is_between_moves(state):
        play(state, signed(scratch.moves[below(stream, legal_moves(state, scratch.moves))]))
    sign = 1.0 if verbs.to_move(state.whole) == player else -1.0
    return sign * verbs.light_playout(state.whole, stream, cutoff, scratch)[0], 0


def to_move(state: Record) -> int:
    return verbs.to_move(state.whole)


def is_over(state: Record) -> bool:
    return _is_between_moves(state) and verbs.is_over(state.whole)


def result(state: Record) -> float:
    return verbs.result(state.whole)


def estimate(state: Record) -> float:
    return verbs.estimate(state.whole)


def key(state: Record) -> np.uint64:
    total = verbs.key(state.whole)
    for value in state.parts:
        total = scramble(total + np.uint64(value + 2))
    return total + np.uint64(state.deciding + 1)


def write_board(state: Record, board: Array) -> None:
    verbs.write_board(state.whole, board)


def write_planes(state: Record, encoding: Array, planes: Array) -> None:
    """The game's own; and for each part, whether it is being decided, and then its value."""
    verbs.write_planes(state.whole, encoding, planes)
    cells = planes.shape[0]
    span = 1 + (state.choice_count + cells - 1) // cells
    for part in range(len(state.parts)):
        first, value = planes.shape[1] - (len(state.parts) - part) * span, state.parts[part]
        for cell in range(cells):
            planes[cell, first] = part == state.deciding
        if value != UNDECIDED:
            planes[value % cells, first + 1 + value // cells] = 1


@kernel
def _spell(state: Record, move: int, steps: Array) -> int:
    """Make a whole move, its parts in their usual order, and write the steps."""
    parts, count = local_like(state.parts), 0
    verbs.split_move(state.whole, move, parts)
    for part in range(len(parts)):
        if state.deciding == _WHICH_PART:
            steps[count], count = state.choice_count + part, count + 1
            state.deciding = part
        steps[count], count = parts[part], count + 1
        play(state, signed(parts[part]))
    return count


@functools.cache
def _registered_dtype(whole: np.dtype, part_count: int) -> np.dtype:
    facts = [(name, np.int64) for name in ("deciding", "last_move", "choice_count", "is_free")]
    dtype = np.dtype([*facts, ("parts", np.int64, (part_count,)), ("whole", whole)], align=True)
    verbs.register(
        dtype,
        *(legal_moves, play, to_move, is_over, result, estimate, key),
        *(light_playout, write_board, write_planes),
    )
    return dtype


class Stepwise(Game):
    def __init__(self, whole: Game, is_free: bool = False) -> None:
        if not whole.has_parts:
            raise InputError(f"the moves of {whole.name} have no parts; leave split out")
        self.whole, self._part_count = whole, len(whole.part_names)
        self.is_free = is_free and self._part_count > 1
        self.dtype = _registered_dtype(whole.dtype, self._part_count)
        for shared in ("name", "player_names", "board_shape", "key_is_complete", "model_rules"):
            setattr(self, shared, getattr(whole, shared))
        self._steps_a_move = self._steps_for(self._part_count)
        self.move_count = whole.choice_count + self._part_count * self.is_free
        self.most_legal_moves = max(whole.choice_count, self._part_count)
        self.typical_legal_moves = max(
            round(whole.typical_legal_moves ** (1 / self._part_count)), 2
        )
        self.typical_plies = whole.typical_plies * self._steps_a_move
        self.max_plies = whole.max_plies * self._steps_a_move
        self.moves_are_cells = whole.choices_are_cells

    def _steps_for(self, parts: int) -> int:
        return 2 * parts - 1 if self.is_free else parts

    @property
    def rules(self) -> dict[str, Any]:
        return {**self.whole.rules, "stepwise": True}

    def _record_of(self, whole: np.void) -> np.void:
        record = super().initial_record()
        record["whole"], record["parts"] = whole, UNDECIDED
        record["deciding"] = _WHICH_PART if self.is_free else 0
        record["choice_count"], record["is_free"] = self.whole.choice_count, self.is_free
        return record

    def initial_record(self) -> np.void:
        return self._record_of(self.whole.initial_record())

    def state_of(self, whole: State) -> State:
        return State(self, self._record_of(whole.record))

    def make_move(self, state: State, move: int) -> None:
        """Take the steps of a whole move."""
        steps = np.empty(self._steps_a_move, np.int64)
        state.steps += steps[: _spell(state.record, int(move), steps)].tolist()

    def steps_left(self, state: State) -> int:
        """Until the move that is being made is complete."""
        has_named_part = self.is_free and state.record["deciding"] != _WHICH_PART
        parts = int(np.sum(state.record["parts"] == UNDECIDED))
        return self._steps_for(parts) - (has_named_part and parts > 1)

    def move_ending_with(self, state: State, step: int) -> int:
        after = state.copy()
        after.force(step)
        return int(after.record["last_move"])

    def scratch(self) -> Scratch:
        moves = np.zeros(max(self.most_legal_moves, self.whole.most_legal_moves), np.int32)
        return super().scratch()._replace(moves=moves)

    def move_text(self, move: int) -> str:
        count = self.whole.choice_count
        return self.whole.choice_text(move) if move < count else self.whole.part_names[move - count]

    def render(self, state: State) -> str:
        parts = zip(self.whole.part_names, state.record["parts"].tolist(), strict=True)
        begun = [f"{name} {self.move_text(value)}" for name, value in parts if value != UNDECIDED]
        return "\n".join([self.whole.render(State(self.whole, state.record["whole"])), *begun])

    def encoding(self, **options: Any) -> Encoding:
        own = self.whole.encoding(**options)
        span = 1 + -(-self.whole.choice_count // self.cell_count)
        return Encoding(own.channels + self._part_count * span, own.options, own.codes)

    def symmetries(self) -> list[Symmetry]:
        if not self.moves_are_cells:
            return super().symmetries()
        named = np.arange(self.cell_count, self.move_count)
        turns = [turn.cells for turn in self.whole.symmetries()]
        return [Symmetry(cells, np.append(cells, named)) for cells in turns]
