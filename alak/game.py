"""Alak under the game contract, and what datasets and networks see of it, which shows no kill."""

import functools
from typing import Any

import numpy as np

from alak import notation, positions, rules
from alak.rules import CELLS, FEWEST_CELLS, FEWEST_PIECES, MOST_CELLS, PIECES
from mcts.compiled.jit import Array, Record
from mcts.contract import verbs
from mcts.contract.encoding import Symmetry
from mcts.contract.game import Game, State
from mcts.support.errors import check_choice, check_switch, check_whole

# Of the standard game's random games. Their length grows about as the square of the board's.
_RANDOM_PLIES, _LEGAL_SHARE = 46, 22 / 35
# A move's view is the whole board before the move, slid so that the landing cell is in the
# middle. What lies off the board is all zeros.
STAYING, ENEMY, MOVING, EMPTY = range(4)
VIEW_CHANNELS = 4


def view_cells(cells: int) -> int:
    return 2 * cells - 1


def write_board(state: Record, board: Array) -> None:
    for cell in range(state.cells):
        board[cell] = (state.own >> cell & 1) - (state.enemy >> cell & 1)


def write_planes(state: Record, layout: Array, planes: Array) -> None:
    for cell in range(state.cells):
        planes[cell, 0] = state.own >> cell & 1
        planes[cell, 1] = state.enemy >> cell & 1


def write_move_view(state: Record, move: int, view: Array) -> None:
    origin, landing = rules.split(state, move)
    for cell in range(state.cells):
        if cell == origin:
            channel = MOVING
        elif state.own >> cell & 1:
            channel = STAYING
        else:
            channel = ENEMY if state.enemy >> cell & 1 else EMPTY
        view[cell - landing + state.cells - 1, channel] = 1


verbs.register(
    rules.STATE,
    *(rules.legal_moves, rules.play, rules.to_move, rules.is_over, rules.result, rules.key),
    *(rules.random_move, rules.kills, rules.estimate, rules.position_number),
    *(write_board, write_planes, write_move_view),
)


class Alak(Game):
    name = "alak"
    player_names = ("x", "o")
    dtype = rules.STATE
    key_is_complete = True

    def __init__(
        self,
        suicide: bool = False,
        max_plies: int = 200,
        size: int = CELLS,
        pieces: int | None = None,
    ) -> None:
        self.suicide = check_switch("`suicide`", suicide)
        self.max_plies = check_whole("`max_plies`", max_plies, 1, 10_000)
        self.size = size = check_whole("`size`", size, FEWEST_CELLS, MOST_CELLS)
        if pieces is None:
            pieces = min(max(size // 2 - 1, FEWEST_PIECES), PIECES)
        # With a cell to spare, some move is always legal.
        self.pieces = check_whole(
            f"`pieces` on {size} cells", pieces, FEWEST_PIECES, (size - 1) // 2
        )
        self.cell_names = notation.CELL_NAMES[:size]
        self.board_shape, self.move_count = (size,), size * size
        self.view_shape = (view_cells(size), VIEW_CHANNELS)
        self.most_legal_moves = self.pieces * (size - self.pieces - FEWEST_PIECES)
        self.typical_legal_moves = max(round(_LEGAL_SHARE * self.most_legal_moves), 2)
        self.typical_plies = round(_RANDOM_PLIES * (size / CELLS) ** 2)
        self.model_rules = () if size == CELLS else ("size",)
        self.position_numbers = 3**size if size <= rules.MOST_NUMBERED_CELLS else 0

    @property
    def rules(self) -> dict[str, Any]:
        """The standard board goes without saying, so what was stored for it keeps matching."""
        rules: dict[str, Any] = {"suicide": self.suicide, "max_plies": self.max_plies}
        if self.size != CELLS:
            return rules | {"size": self.size, "pieces": self.pieces}
        return rules if self.pieces == PIECES else rules | {"pieces": self.pieces}

    @functools.cached_property
    def numbering(self) -> positions.Numbering:
        return positions.numbering(self.size, self.pieces)

    def initial_record(self) -> np.void:
        record, row = super().initial_record(), (1 << self.pieces) - 1
        record["own"], record["enemy"] = row, row << self.size - self.pieces
        record["cells"], record["pieces"] = self.size, self.pieces
        record["reciprocal"] = rules.reciprocal_of(self.size)
        record["plies_left"], record["allows_suicide"] = self.max_plies, self.suicide
        return record

    def every_position(self) -> np.ndarray:
        counts = range(FEWEST_PIECES, self.pieces + 1)
        masks = positions.placements(self.size, counts, counts)
        records = np.repeat(self.initial_record(), len(masks))
        records["own"], records["enemy"] = masks.T
        return records

    def state_of(self, own: int, enemy: int, player: int = 0) -> State:
        """The position with these masks of pieces, the first being those of `player`, to move."""
        record = self.initial_record()
        record["own"], record["enemy"], record["player"] = own, enemy, player
        return State(self, record)

    def position(self, text: str, to_move: str | None = None) -> State:
        """A board, or moves from the start. On a long board `o` also names a cell."""
        if "," in text or not set(text.lower()) & set("xo_") - set(self.cell_names):
            return super().position(text, to_move)
        side = check_choice("side to move", (to_move or "x").lower(), self.player_names)
        player = self.player_names.index(side)
        pieces = notation.parse_board(text, self.size, self.pieces)
        return self.state_of(pieces[player], pieces[1 - player], player)

    def ending(self, plies: int, result: int) -> str:
        return "finished" if result else "move limit"

    def move_text(self, move: int) -> str:
        return notation.move_text(move, self.size)

    def parse_move(self, text: str) -> int:
        return notation.parse_move(text, self.size, self.pieces)

    def board_text(self, state: State) -> str:
        pieces = int(state.record["own"]), int(state.record["enemy"])
        return notation.board_text(pieces[state.to_move], pieces[1 - state.to_move], self.size)

    def why_illegal(self, state: State, move: int) -> str:
        origin, landing = divmod(move, self.size)
        board, side = self.board_text(state), self.player_names[state.to_move]
        if board[origin] != side:
            return f"cell {self.cell_names[origin]} holds no piece of {side}"
        if board[landing] != "_":
            return f"cell {self.cell_names[landing]} is not empty"
        return "it is suicide (it kills nothing, and leaves your own run flanked)"

    def render(self, state: State) -> str:
        return f"{self.board_text(state)}\n{self.cell_names}"

    def render_before_removal(self, state: State, move: int) -> str:
        origin, landing = divmod(move, self.size)
        board = list(self.board_text(state))
        board[origin], board[landing] = "_", board[origin]
        return f"{''.join(board)}\n{self.cell_names}"

    def symmetries(self) -> list[Symmetry]:
        """Mirroring both cells of `origin * size + landing` reverses the list of moves."""
        counts = self.size, self.move_count, view_cells(self.size)
        same = [np.arange(count) for count in counts]
        return [Symmetry(*same), Symmetry(*(indices[::-1] for indices in same))]
