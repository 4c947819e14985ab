"""The GTP commands that set up, change and judge the board. None needs the engine's player."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from go.board.layout import BLACK, WHITE
from go.game import Go, colours, obstacle
from go.gtp.protocol import COLOURS, Refusal, expect, read_number, read_player, read_whole
from go.judging.counting import judged
from go.judging.forecast import Forecaster
from go.judging.shapes import Shapes
from go.rules import edits, rules
from go.rules.avoiding import Avoided, avoiding
from go.rules.rule_sets import MOST_UNSTATED_STONES, fixed_moves, most_fixed_stones, named_rules
from go.sgf.record import RULE_NAMES
from go.sgf.replay import state_of
from go.sgf.sources import first_game
from go.sgf.writing import result_text
from mcts.contract.game import State
from mcts.support.errors import InputError


class Board:
    """A method that takes `words` is the command of its name."""

    state: State

    def __init__(self, game: Go, forecaster: Forecaster, finish: Callable[[State], State]) -> None:
        self.game, self.forecaster, self._finish = game, forecaster, finish
        self.clear_board([])

    def _with_handicap_settled(self, player: int) -> State:
        """Return the position with the handicap that its first turns imply.

        No controller says which stones are one. Sabaki sends any position's black stones with
        `set_free_handicap`, and then the white ones in a row. gtp2ogs sends a handicap as Black's
        moves; nobody puts one on the edge.
        """
        state, steps, moves = self.state, self.state.steps, self.state.moves
        if self._is_handicap_settled:
            return state.copy()
        if count := steps.count(edits.HANDICAP_POINT):
            played = len(moves) - (0 if any(map(edits.is_set_up, steps)) else count)
            if played < 2 and player != state.to_move:
                return self.game.after_steps(step for step in steps if step != edits.HANDICAP_POINT)
        elif player == 1 and len(moves) > 1 and set(steps[1::2]) == {edits.BLACK_TO_MOVE}:
            lines = np.divmod(steps[::2], self.game.size)
            is_inside = np.min(lines) > 0 and np.max(lines) < self.game.size - 1
            if is_inside and len(moves) <= MOST_UNSTATED_STONES:
                return self.game.after_steps([edits.HANDICAP_POINT] * len(moves) + steps)
        return state.copy()

    def ready_for(self, player: int) -> State:
        """Return a copy of the position with `player` to move, even after two passes."""
        state = self._with_handicap_settled(player)
        if state.is_over:
            state.force(edits.RESUME)
        if state.to_move != player:
            state.force(edits.turn_step(player))
        return state

    def advance(self, state: State, move: int) -> None:
        """Make `move` in a state that `ready_for` gave."""
        self._undo_points.append((self.state.steps, len(self.state.steps)))
        state.force(move)
        self.state = state

    def warm_up(self) -> None:
        """Compile all that the commands need on a board of this size."""
        state = avoiding(self.game.start(), Avoided(0, [1]))
        judged(state, self.forecaster)
        obstacle(state, state.check(0))
        state.casual_moves(), state.margin, colours(state)

    def _vertices(self, moves: list[int]) -> str:
        return " ".join(map(self.game.move_text, moves))

    def _move(self, word: str) -> int:
        try:
            return self.game.parse_move(word)
        except InputError:
            is_vertex = word[0].isalpha() and word[1:].isdigit()
            raise Refusal("illegal move" if is_vertex else "syntax error") from None

    def clear_board(self, words: list[str]) -> None:
        self.state = self.game.start()
        self._undo_points: list[tuple[list[int], int]] = []  # some steps, and how many of them
        self._is_handicap_settled = False

    def _change(self, **options: Any) -> None:
        self.game = self.game.changed(**options)
        self.state = self.game.after_steps(self.state.steps)

    def komi(self, words: list[str]) -> None:
        self._change(komi=read_number(*expect(words, 1)))

    def set_rules(self, words: list[str]) -> None:
        if not (options := named_rules(*expect(words, 1))):
            raise Refusal("unknown rules")
        self._change(**options)

    def play(self, words: list[str]) -> None:
        """Play a move. A superko repeat is accepted, since the controller's rules may allow it."""
        colour, vertex = expect(words, 2)
        state, move = self.ready_for(read_player(colour)), self._move(vertex)
        if obstacle(state, move) not in (rules.LEGAL, rules.REPETITION):
            raise Refusal("illegal move")
        self.advance(state, move)

    def undo(self, words: list[str]) -> None:
        if not self._undo_points:
            raise Refusal("cannot undo")
        steps, count = self._undo_points.pop()
        self.state = self.game.after_steps(steps[:count])

    def showboard(self, words: list[str]) -> str:
        return f"\n{self.state}"

    def _check_empty(self) -> None:
        if colours(self.state).any():
            raise Refusal("board not empty")

    def _give_handicap(self, moves: list[int], is_settled: bool = True) -> str:
        self.clear_board([])
        self._is_handicap_settled = is_settled
        for move in moves:
            self.state.force(edits.set_up_step(move, BLACK))
            self.state.force(edits.HANDICAP_POINT)
        self.state.force(edits.WHITE_TO_MOVE)
        return self._vertices(moves)

    def _stone_count(self, words: list[str], most: int) -> int:
        count = read_whole(*expect(words, 1))
        self._check_empty()
        if not 2 <= count <= most:
            raise Refusal("invalid number of stones")
        return count

    def fixed_handicap(self, words: list[str]) -> str:
        count = self._stone_count(words, most_fixed_stones(self.game.size))
        return self._give_handicap(fixed_moves(self.game.size, count))

    def place_free_handicap(self, words: list[str]) -> str:
        """Place stones on the fixed points, and then as far as can be from others and the edge."""
        size = self.game.size
        count = self._stone_count(words, size * size - 1)
        fixed = min(count, most_fixed_stones(size))
        moves = fixed_moves(size, fixed) if fixed else []
        points = np.column_stack(np.divmod(np.arange(size * size), size))
        room = 1.5 * (np.minimum(points, size - 1 - points).min(axis=1) + 0.5)
        for index in range(count):
            moves += [int(room.argmax())] if index == len(moves) else []
            room = np.minimum(room, np.linalg.norm(points - points[moves[index]], axis=1))
        return self._give_handicap(moves)

    def set_free_handicap(self, words: list[str]) -> None:
        self._check_empty()
        try:
            moves = [self.game.parse_move(word) for word in words]
        except InputError:
            raise Refusal("bad vertex list") from None
        is_distinct = len(set(moves)) == len(moves)
        if (
            not is_distinct
            or self.game.pass_move in moves
            or not 2 <= len(moves) < self.game.cell_count
        ):
            raise Refusal("bad vertex list")
        self._give_handicap(moves, is_settled=False)

    def loadsgf(self, words: list[str]) -> str:
        """Load a record, up to a move if one is named. Komi and rules stay unless it has any."""
        expect(words, 1, 100)
        has_number = len(words) > 1 and words[-1].isascii() and words[-1].isdigit()
        moves = max(read_whole(words[-1]) - 1, 0) if has_number else None
        path = Path(" ".join(words[:-1] if has_number else words))
        options = {name: getattr(self.game, name) for name in RULE_NAMES}
        try:
            if not path.is_file():  # a pipe, or our own input, would never end
                raise Refusal("cannot load file")
            record = first_game(path).record
            komi = self.game.komi if record.komi is None else record.komi
            if self.game.scoring != "captures":
                for name in record.rules.keys() & {"scoring", "compensation", "suicide"}:
                    del options[name]
            state = state_of(record, moves, komi=komi, liberties=self.game.liberties, **options)
        except (InputError, OSError):
            raise Refusal("cannot load file") from None
        assert isinstance(state.game, Go)
        self.game, self.state = state.game, state
        self._undo_points = [(state.steps, at) for at, step in enumerate(state.steps) if step >= 0]
        self._is_handicap_settled = True
        return COLOURS[state.to_move]

    def final_score(self, words: list[str]) -> str:
        state = self._with_handicap_settled(self.state.to_move)
        counted = judged(self._finish(state), self.forecaster)
        return result_text(counted.result, counted.margin)

    def final_status_list(self, words: list[str]) -> str:
        (status,) = (word.lower() for word in expect(words, 1))
        if status not in ("alive", "dead", "seki"):
            raise Refusal("syntax error")
        counted, shapes = judged(self.state, self.forecaster), Shapes(self.state)
        chains = [*shapes.parts(shapes.points[BLACK]), *shapes.parts(shapes.points[WHITE])]
        return "\n".join(
            self._vertices(sorted(chain))
            for chain in sorted(chains, key=min)
            if counted.status(min(chain)) == status
        )
