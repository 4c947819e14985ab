"""The Python half of the game contract: a game's sizes and notation, and its positions."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterable, Mapping
from types import MappingProxyType
from typing import Any, Literal, overload

import numpy as np

from mcts.compiled.jit import body_of
from mcts.contract import records, verbs
from mcts.contract.encoding import Encoding, Symmetry
from mcts.contract.features import Features
from mcts.support.errors import InputError, check_switch, unknown_name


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

    plane_names: tuple[str, ...] = ("mover", "opponent")  # of `verbs.write_planes`
    pass_move: int | None = None
    view_shape: tuple[int, int] | None = None  # (cells, channels) of `verbs.write_move_view`
    moves_are_cells = False  # move i is at cell i, then comes the pass: convolutions apply
    key_is_complete = False  # equal keys mean equal planes and moves: predictions can be cached
    position_numbers = 0  # of `verbs.position_number`, in a game that can list `every_position`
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
        """Return the planes that a network sees; by default there is no choice."""
        for option in options:
            raise unknown_name(f"{self.name} encoding option", option, [])
        return Encoding(self.plane_names)

    def selfplay_encoding(self) -> Encoding:
        """The planes that a strong player should see, though they may give kills away."""
        return self.encoding()

    def features(self) -> Features | None:
        """The local features of moves, in a game whose playouts can run on a table of them."""
        return None

    def every_position(self) -> np.ndarray:
        """Return a record for each position that the game can go on in, if it numbers them."""
        raise NotImplementedError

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
            raise InputError(f"`to_move` '{to_move}' goes with a board, not with a list of moves")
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

    def for_search(self, state: State) -> State:
        """Return the position to search in place of `state`: one with the same good moves."""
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

    @functools.cached_property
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


class State:
    """A position of any game, as `alakgo.position` returns it, and the steps that led to it."""

    def __init__(self, game: Game, record: np.void) -> None:
        self.game = game
        self.record = record
        self.origin = record.tobytes()
        self.steps: list[int] = []

    @property
    def to_move(self) -> int:
        return records.status(self.record)[0]

    @property
    def is_over(self) -> bool:
        return records.status(self.record)[1]

    @property
    def result(self) -> int | None:
        """+1 if the first player won, -1 if the second did, 0 if drawn; None until the end."""
        _, is_over, value, _ = records.status(self.record)
        return int(value) if is_over else None

    @property
    def margin(self) -> float | None:
        """The first player's lead as the board stands, in a game that keeps a score."""
        return records.margin(self.record) if self.game.has_score else None

    @property
    def key(self) -> int:
        return int(records.status(self.record)[3])

    @property
    def moves(self) -> list[int]:
        return [step for step in self.steps if step >= 0]

    def _listed(self, which: int) -> np.ndarray:
        moves = np.empty(self.game.most_legal_moves, np.int32)
        return moves[: records.list_moves(self.record, which, moves)]

    @overload
    def legal_moves(self, text: Literal[False] = False) -> np.ndarray: ...

    @overload
    def legal_moves(self, text: Literal[True]) -> list[str]: ...

    def legal_moves(self, text: bool = False) -> np.ndarray | list[str]:
        """Return the legal moves as numbers, or with `text` as they are typed."""
        moves = self._listed(verbs.LEGAL)
        if text is False or not check_switch("text", text):
            return moves
        return list(map(self.game.move_text, moves.tolist()))

    def candidate_moves(self) -> np.ndarray:
        return self._listed(verbs.CANDIDATE)

    def casual_moves(self) -> np.ndarray:
        return self._listed(verbs.CASUAL)

    def kills(self, move: int) -> int:
        return records.kills(self.record, int(move))

    def board(self) -> np.ndarray:
        """+1 for the player to move, -1 for the opponent, 0 where it is empty."""
        board = np.empty(self.game.cell_count, np.int8)
        records.write_board(self.record, board)
        return board.reshape(self.game.board_shape)

    def check(self, move: int | str) -> int:
        """Return the move as a number if it is legal, and else raise InputError with the reason."""
        number = self.game.parse_move(move) if isinstance(move, str) else int(move)
        if not 0 <= number < self.game.move_count:
            raise InputError(
                f"'{move}' is not a move: they run from 0 to {self.game.move_count - 1}"
            )
        if number not in self.legal_moves():
            reason = "the game is over" if self.is_over else self.game.why_illegal(self, number)
            raise InputError(f"'{self.game.move_text(number)}' is illegal: {reason}")
        return number

    def play(self, move: int | str) -> None:
        self.force(self.check(move))

    def force(self, step: int) -> None:
        """Take a step, a move or an edit, without asking whether it is legal."""
        records.make_step(self.record, int(step))
        self.steps.append(int(step))

    def undo(self) -> None:
        """Take back the last move, and whatever a record has set up since."""
        last = max((index for index, step in enumerate(self.steps) if step >= 0), default=None)
        if last is None:
            raise InputError("there is no move to undo")
        self.record, self.steps = self.rewound(last).record, self.steps[:last]

    def rewound(self, step_count: int) -> State:
        """The position after only the first `step_count` steps."""
        state = State(self.game, np.frombuffer(bytearray(self.origin), self.game.dtype)[0])
        for step in self.steps[:step_count]:
            state.force(step)
        return state

    def copy(self) -> State:
        state = State(self.game, records.clone(self.record))
        state.origin, state.steps = self.origin, list(self.steps)
        return state

    def __repr__(self) -> str:
        return self.game.render(self)


GameMaker = Callable[..., Game]  # from a name and rule options
