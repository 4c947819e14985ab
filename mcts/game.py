"""The Python half of the game contract: sizes, notation, encodings and symmetries."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from mcts import verbs
from mcts.errors import InputError, unknown_name
from mcts.features import Features
from mcts.jit import is_implemented
from mcts.state import State


@dataclass(frozen=True)
class Encoding:
    """One way to turn positions into planes. A model's card stores the options."""

    channels: int
    options: Mapping[str, Any] = field(default_factory=dict)
    codes: tuple[int, ...] = ()  # the options as `verbs.write_planes` receives them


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


class Game(ABC):
    """A game with its rule options fixed. It is immutable, and threads share it."""

    name: str
    player_names: ClassVar[tuple[str, str]]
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
    model_rules: ClassVar[tuple[str, ...]] = ()

    @property
    def rules(self) -> dict[str, Any]:
        """The keyword arguments that build this game again. They are stored with data."""
        return {}

    @abstractmethod
    def move_text(self, move: int) -> str: ...

    @abstractmethod
    def parse_move(self, text: str) -> int:
        """The move that `text` names, legal or not. Raises InputError if it names none."""

    @abstractmethod
    def render(self, state: State) -> str: ...

    @abstractmethod
    def symmetries(self) -> list[Symmetry]:
        """The transformations that keep the rules, the identity first."""

    def initial_record(self) -> np.void:
        """A new record of the initial position; by default, all zeros."""
        return np.zeros(1, self.dtype)[0]

    def encoding(self, **options: Any) -> Encoding:
        """By default, one plane for the mover's pieces and one for the opponent's."""
        for option in options:
            raise unknown_name(f"{self.name} encoding option", option, [])
        return Encoding(channels=2)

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

    def scratch(self) -> verbs.Scratch:
        moves = np.zeros(self.most_legal_moves, np.int32)
        return verbs.Scratch(moves, trail=np.zeros(self.max_plies, np.int32))

    @property
    def cell_count(self) -> int:
        return math.prod(self.board_shape)

    @property
    def has_kills(self) -> bool:
        return is_implemented(verbs.kills, self.dtype)

    @property
    def has_score(self) -> bool:
        return is_implemented(verbs.margin, self.dtype)

    @property
    def has_ownership(self) -> bool:
        return is_implemented(verbs.write_owners, self.dtype)

    def __repr__(self) -> str:
        options = ", ".join(f"{name}={value!r}" for name, value in self.rules.items())
        return f"{type(self).__name__}({options})"
