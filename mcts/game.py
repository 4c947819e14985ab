"""The Python half of the game contract: sizes, notation, encodings and symmetries."""

import functools
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any

import numpy as np

from mcts import verbs
from mcts.errors import InputError, unknown_name
from mcts.features import Features
from mcts.jit import body_of
from mcts.state import State


@dataclass(frozen=True)
class Encoding:
    """One way to turn positions into planes. A model's card stores the options."""

    channels: int
    options: Mapping[str, Any] = field(default_factory=dict)
    codes: tuple[int, ...] = ()  # the options as `verbs.write_planes` receives them
    names: tuple[str, ...] = ()  # of the planes, for pictures


@dataclass(frozen=True)
class Symmetry:
    """Index arrays: `board[cells]` is the transformed board, `policy[moves]` its policy."""

    cells: np.ndarray
    moves: np.ndarray
    view_cells: np.ndarray | None = None


def square_symmetries(side: int) -> list[np.ndarray]:
    """The eight turns and flips of a square, as index arrays; the identity comes first."""
    grid = np.arange(side * side).reshape(side, side)
    return [np.rot90(face, turns).ravel() for face in (grid, grid.T) for turns in range(4)]


class Game:
    """A game with its rule options fixed. It is immutable, and threads share it."""

    name: str
    player_names: tuple[str, str] = ("x", "o")
    dtype: np.dtype  # of a state
    board_shape: tuple[int, ...]
    move_count: int  # moves are 0 .. move_count - 1, the indices of a policy
    most_legal_moves: int
    typical_legal_moves: int
    typical_plies: int
    max_plies: int  # no game is longer

    pass_move: int | None = None
    view_shape: tuple[int, int] | None = None  # (cells, channels) of `verbs.write_move_view`
    moves_are_cells = False  # move i is at cell i, then comes the pass: convolutions apply
    key_is_complete = False  # equal keys mean equal planes and moves: answers can be remembered
    suits_rave = False  # a move is worth much the same whenever it is played
    # The rule options that a model must share with the game it is used in.
    model_rules: tuple[str, ...] = ()

    part_names: tuple[str, ...] = ()  # where a move is made of parts
    choice_count = 0  # a part's values are below this
    choices_are_cells = False
    observation_count = 0  # of `verbs.observe`
    given_rules: Mapping[str, Any] = MappingProxyType({})  # what it was built with

    @property
    def rules(self) -> dict[str, Any]:
        """The keyword arguments that build this game again. They are stored with data."""
        return dict(self.given_rules)

    def move_text(self, move: int) -> str:
        """By default, moves are counted from 1."""
        return str(move + 1)

    def parse_move(self, text: str) -> int:
        """The move that `text` names, legal or not. Raises InputError if it names none."""
        if (move := self._moves_by_text.get(text.strip().lower())) is None:
            first, last = self.move_text(0), self.move_text(self.move_count - 1)
            raise InputError(f"'{text}' is not a move: they run from {first} to {last}")
        return move

    def choice_text(self, choice: int) -> str:
        """The name of a part's value."""
        return str(choice + 1)

    @functools.cached_property
    def _moves_by_text(self) -> dict[str, int]:
        return {self.move_text(move).lower(): move for move in range(self.move_count)}

    def render(self, state: State) -> str:
        rows = self.marks(state).reshape(-1, self.board_shape[-1])
        return "\n".join(" ".join(row) for row in rows)

    def render_for(self, state: State, player: int) -> str:
        """As much as one player can see."""
        return self.render(state)

    def marks(self, state: State) -> np.ndarray:
        """The board, with a dot or the initial of its owner in each cell."""
        first, second = (name[0] for name in self.player_names)
        return np.array([".", first, second])[np.sign(state.board()) * (1 - 2 * state.to_move)]

    def symmetries(self) -> list[Symmetry]:
        """The transformations that keep the rules, the identity first."""
        return [Symmetry(np.arange(self.cell_count), np.arange(self.move_count))]

    def initial_record(self) -> np.void:
        """A new record of the initial position; by default, all zeros."""
        return np.zeros(1, self.dtype)[0]

    def encoding(self, **options: Any) -> Encoding:
        """By default, one plane for the mover's pieces and one for the opponent's."""
        for option in options:
            raise unknown_name(f"{self.name} encoding option", option, [])
        return Encoding(channels=2, names=("mover", "opponent"))

    def selfplay_encoding(self) -> Encoding:
        """The planes that a strong player should see, though they may give kills away."""
        return self.encoding()

    def features(self) -> Features | None:
        """The local features of moves, in a game whose playouts can run on a table of them."""
        return None

    def why_illegal(self, state: State, move: int) -> str:
        return "the rules do not allow it"

    def render_before_removal(self, state: State, move: int) -> str | None:
        """The board with a killing move made and its victims still there, if the game shows it."""
        return None

    def ending(self, plies: int, result: int) -> str:
        """How a game ended that was played out to this length and result."""
        return "finished"

    def position(self, text: str, to_move: str | None = None) -> State:
        """The position after the moves in `text`, which commas separate."""
        if to_move is not None:
            raise InputError(f"--to-move '{to_move}' goes with a board, not with a list of moves")
        state = self.start()
        for move in filter(None, map(str.strip, text.split(","))):
            state.play(move)
        return state

    def start(self) -> State:
        return State(self, self.initial_record())

    def after_steps(self, steps: Iterable[int]) -> State:
        """The position that stored steps lead to. They are trusted to be legal."""
        state = self.start()
        for step in steps:
            state.force(step)
        return state

    def scratch(self) -> verbs.Scratch:
        moves = np.zeros(self.most_legal_moves, np.int32)
        return verbs.Scratch(moves, trail=np.zeros(self.max_plies, np.int32))

    @property
    def cell_count(self) -> int:
        return math.prod(self.board_shape)

    @property
    def has_kills(self) -> bool:
        return body_of(verbs.kills, self.dtype) is not None

    @property
    def has_score(self) -> bool:
        return body_of(verbs.margin, self.dtype) is not None

    @property
    def has_ownership(self) -> bool:
        return body_of(verbs.write_owners, self.dtype) is not None

    @property
    def hides(self) -> bool:
        """Whether a player cannot see all of a position."""
        return body_of(verbs.resample, self.dtype) is not None

    @property
    def has_parts(self) -> bool:
        return body_of(verbs.join_parts, self.dtype) is not None

    def __repr__(self) -> str:
        options = ", ".join(f"{name}={value!r}" for name, value in self.rules.items())
        return f"{type(self).__name__}({options})"
