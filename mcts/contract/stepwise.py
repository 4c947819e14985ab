"""A game whose moves have parts, seen as one in which each part is a move of its own.

This is all there is to hierarchical expansion (Roelofs, 2015): the ordinary search, on this game.
Networks learn it too, since it has few moves. A *step* gives the next part its value.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from mcts.compiled.jit import Array, Record, called, inline, kernel, signed
from mcts.compiled.randomness import Stream, scramble
from mcts.contract import verbs
from mcts.contract.encoding import Encoding, Symmetry
from mcts.contract.game import Game, State
from mcts.contract.verbs import UNDECIDED, Scratch
from mcts.support.errors import InputError


@inline
def _is_between_moves(state: Record) -> bool:
    is_blank = True
    for value in state.parts:
        is_blank &= value == UNDECIDED
    return is_blank


@inline
def decide_part(state: Record, value: int) -> int:
    """Go on to the first undecided part, or make the move; return how many parts are undecided."""
    state.parts[state.deciding], state.deciding, left = value, 0, 0
    for part in range(len(state.parts) - 1, -1, -1):
        if state.parts[part] == UNDECIDED:
            state.deciding, left = part, left + 1
    if not left:
        state.last_move = verbs.join_parts(state.whole, state.parts)
        verbs.play(state.whole, state.last_move)
        for part in range(len(state.parts)):
            state.parts[part] = UNDECIDED
    return left or len(state.parts)


@called
def legal_moves(state: Record, moves: Array) -> int:
    return verbs.part_choices(state.whole, state.parts, state.deciding, moves)


def play(state: Record, move: int) -> None:
    decide_part(state, move)


def light_playout(
    state: Record, stream: Stream, cutoff: int, scratch: Scratch
) -> tuple[float, int]:
    """Completes the move at random, and goes on in whole moves. It leaves no trail of steps."""
    player = verbs.to_move(state.whole)
    while not _is_between_moves(state):
        verbs.play(state, signed(verbs.random_move(state, stream, scratch.moves)))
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


class _PartPlanes(NamedTuple):
    whole: Any  # the layout of the game's own planes
    first: int  # of the parts' planes
    span: int  # of each part's: whether it is being decided, and then its value


def write_planes(state: Record, layout: _PartPlanes, planes: Array) -> None:
    verbs.write_planes(state.whole, layout.whole, planes)
    cells = planes.shape[0]
    for part in range(len(state.parts)):
        first, value = layout.first + part * layout.span, state.parts[part]
        for cell in range(cells):
            planes[cell, first] = part == state.deciding
        if value != UNDECIDED:
            planes[value % cells, first + 1 + value // cells] = 1


@kernel
def _split_move(state: Record, move: int, parts: Array) -> None:
    verbs.split_move(state.whole, move, parts)


@functools.cache
def _registered_dtype(whole: np.dtype, part_count: int, kind: type["Stepwise"]) -> np.dtype:
    facts = [(name, np.int64) for name in ("deciding", "last_move", "choice_count", kind.__name__)]
    dtype = np.dtype([*facts, ("parts", np.int64, (part_count,)), ("whole", whole)], align=True)
    shared = to_move, is_over, result, estimate, key, light_playout, write_board, write_planes
    verbs.register(dtype, *kind.order_verbs, *shared)
    return dtype


class Stepwise(Game):
    """The parts come in the game's own order."""

    order_verbs: tuple[Any, ...] = legal_moves, play
    first_decision = 0

    def __init__(self, whole: Game) -> None:
        if not whole.has_parts:
            raise InputError(f"the moves of {whole.name} have no parts; leave split out")
        self.whole, self._part_count = whole, len(whole.part_names)
        self.dtype = _registered_dtype(whole.dtype, self._part_count, type(self))  # type: ignore[arg-type]
        for shared in ("name", "player_names", "board_shape", "key_is_complete", "model_rules"):
            setattr(self, shared, getattr(whole, shared))
        self.move_count, self.moves_are_cells = whole.choice_count, whole.choices_are_cells
        self.most_legal_moves = max(whole.choice_count, self._part_count)
        self.typical_legal_moves = max(
            round(whole.typical_legal_moves ** (1 / self._part_count)), 2
        )
        steps_a_move = len(self._steps_of([0] * self._part_count))
        self.typical_plies = whole.typical_plies * steps_a_move
        self.max_plies = whole.max_plies * steps_a_move

    def _steps_of(self, parts: list[int]) -> list[int]:
        return parts

    @property
    def rules(self) -> dict[str, Any]:
        return {**self.whole.rules, "stepwise": True}

    def _record_of(self, whole: np.void) -> np.void:
        record = super().initial_record()
        record["whole"], record["parts"] = whole, UNDECIDED
        record["deciding"], record["choice_count"] = self.first_decision, self.whole.choice_count
        return record

    def initial_record(self) -> np.void:
        return self._record_of(self.whole.initial_record())

    def state_of(self, whole: State) -> State:
        return State(self, self._record_of(whole.record))

    def make_move(self, state: State, move: int) -> None:
        """Take the steps of a whole move."""
        parts = np.empty(self._part_count, np.int64)
        _split_move(state.record, int(move), parts)
        for step in self._steps_of(parts.tolist()):
            state.force(step)

    def steps_left(self, state: State) -> int:
        """Until the move that is being made is complete."""
        return int(np.sum(state.record["parts"] == UNDECIDED))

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
        roles = "deciding", *map(str, range(1, 1 - (-self.whole.choice_count // self.cell_count)))
        names = (f"{part}: {role}" for part in self.whole.part_names for role in roles)
        layout = _PartPlanes(own.layout, own.channels, len(roles))
        return Encoding((*own.names, *names), own.options, layout)

    def symmetries(self) -> list[Symmetry]:
        if not self.moves_are_cells:
            return super().symmetries()
        named = np.arange(self.cell_count, self.move_count)
        orders = [symmetry.cells for symmetry in self.whole.symmetries()]
        return [Symmetry(cells, np.append(cells, named)) for cells in orders]
