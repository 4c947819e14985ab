"""Alak under the game contract."""

from typing import Any

import numpy as np

from alak import encoding, notation, rules
from alak.rules import CELLS
from mcts.contract import verbs
from mcts.contract.game import Game, State
from mcts.contract.symmetries import Symmetry
from mcts.support.errors import check_choice, check_switch, check_whole

verbs.register(
    rules.STATE,
    *(rules.legal_moves, rules.play, rules.to_move, rules.is_over, rules.result, rules.key),
    *(rules.random_move, rules.kills, rules.estimate),
    *(encoding.write_board, encoding.write_planes, encoding.write_move_view),
)


class Alak(Game):
    name = "alak"
    player_names = ("x", "o")
    dtype = rules.STATE
    board_shape = (CELLS,)
    view_shape = (encoding.VIEW_CELLS, encoding.VIEW_CHANNELS)
    move_count = CELLS * CELLS
    most_legal_moves = rules.MOST_LEGAL_MOVES
    typical_legal_moves = 22
    typical_plies = 46
    key_is_complete = True

    def __init__(self, suicide: bool = False, max_plies: int = 200) -> None:
        self.suicide = check_switch("--suicide", suicide)
        self.max_plies = check_whole("--max-plies", max_plies, 1, 10_000)

    @property
    def rules(self) -> dict[str, Any]:
        return {"suicide": self.suicide, "max_plies": self.max_plies}

    def initial_record(self) -> np.void:
        record = super().initial_record()
        record["own"], record["enemy"] = notation.parse_board(notation.START)
        record["plies_left"], record["allows_suicide"] = self.max_plies, self.suicide
        return record

    def state_of(self, own: int, enemy: int, player: int = 0) -> State:
        """The position with these masks of pieces, the first being those of `player`, to move."""
        record = self.initial_record()
        record["own"], record["enemy"], record["player"] = own, enemy, player
        return State(self, record)

    def position(self, text: str, to_move: str | None = None) -> State:
        """A board, or moves from the start."""
        if "," in text or not set(text.lower()) & set("xo_"):
            return super().position(text, to_move)
        side = check_choice("side to move", (to_move or "x").lower(), self.player_names)
        player = self.player_names.index(side)
        pieces = notation.parse_board(text)
        return self.state_of(pieces[player], pieces[1 - player], player)

    def ending(self, plies: int, result: int) -> str:
        return "finished" if result else "move limit"

    def move_text(self, move: int) -> str:
        return notation.move_text(move)

    def parse_move(self, text: str) -> int:
        return notation.parse_move(text)

    def board_text(self, state: State) -> str:
        pieces = int(state.record["own"]), int(state.record["enemy"])
        return notation.board_text(pieces[state.to_move], pieces[1 - state.to_move])

    def why_illegal(self, state: State, move: int) -> str:
        origin, landing = divmod(move, CELLS)
        board, side = self.board_text(state), self.player_names[state.to_move]
        if board[origin] != side:
            return f"cell {notation.CELL_NAMES[origin]} holds no piece of {side}"
        if board[landing] != "_":
            return f"cell {notation.CELL_NAMES[landing]} is not empty"
        return "it is suicide (it kills nothing, and leaves your own run flanked)"

    def render(self, state: State) -> str:
        return f"{self.board_text(state)}\n{notation.CELL_NAMES}"

    def render_before_removal(self, state: State, move: int) -> str:
        origin, landing = divmod(move, CELLS)
        board = list(self.board_text(state))
        board[origin], board[landing] = "_", board[origin]
        return f"{''.join(board)}\n{notation.CELL_NAMES}"

    def symmetries(self) -> list[Symmetry]:
        """Mirroring both cells of `origin * CELLS + landing` reverses the list of moves."""
        same = np.arange(CELLS), np.arange(self.move_count), np.arange(encoding.VIEW_CELLS)
        return [Symmetry(*same), Symmetry(*(indices[::-1] for indices in same))]
