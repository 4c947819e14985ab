"""A game of Go in the terminal, as at a club: the rules are stated, and dead stones agreed on."""

from dataclasses import replace
from functools import cached_property

from alakgo._api.playing.terminal import TerminalGame
from alakgo._players.go_judges import final_count
from alakgo._text.counts import count_words, lead_words, rules_words
from alakgo._text.tables import printable
from go.game import colours
from go.judging.counting import Count, toggled
from go.judging.passing import Resigning
from go.rules import notation
from mcts.players.player import Player, Resigned
from mcts.support.errors import InputError
from training.arena.referee import GameLog

_HOW_TO_AGREE = (
    "Press Enter to accept, type a stone to change its chain between dead and alive, or undo to "
    "play on."
)


class GoTerminalGame(TerminalGame):
    _count: Count | None = None  # of the finished game

    @cached_property
    def _resigning(self) -> Resigning:
        return Resigning(self._seats.resign_below if None in self._players else 0)

    def _board(self) -> str:
        """Star points are `+`, and stones that count as dead are in lower case."""
        size, moves = self.game.board_shape[0], self.state.moves
        marks = [".XO"[colour] for colour in colours(self.state)]
        for point in notation.star_points(size):
            marks[point] = marks[point].replace(".", "+")
        for stone in self._count.dead if self._count else ():
            marks[stone] = marks[stone].lower()
        captures = repr(self.state).splitlines()[-1]
        return f"{notation.diagram(marks, size, moves[-1] if moves else None)}\n{captures}"

    def _introduce(self) -> None:
        self._say(rules_words(self.state))
        super()._introduce()

    def _engine_move(self, player: Player) -> int:
        """Only a network knows a lost game well enough to resign it."""
        move = super()._engine_move(player)
        decision = self._decisions[len(self.state.moves)]
        if decision.lead is not None and self._resigning.is_due(self.state, decision):
            raise Resigned
        return move

    def _tell_score(self) -> None:
        advice, names = self._advice(), self.game.player_names
        if advice.lead is None:
            return self._say(count_words(self.state, None))
        lead = lead_words(names, advice.lead * (1 - 2 * self.state.to_move))
        chance = f"{names[self.state.to_move]}'s win rate is {advice.win_rate:.0%}"
        return self._say(f"By the engine's estimate {lead}, komi included; {chance}.")

    def _is_end_agreed(self) -> bool:
        if self.game.rules["scoring"] == "captures":
            return True
        self._count = final_count(self.state)
        self._show_count()
        if None in self._players:
            self._say(_HOW_TO_AGREE)
        while None in self._players and self._count:
            line = self._prompt("dead stones").strip()
            if line.lower() in ("", "quit", "exit", "pass", "done"):
                break
            try:
                self._correct(self._count, line)
            except InputError as error:
                self._say(printable(error))
        return self._count is not None

    def _show_count(self) -> None:
        if self._count and self._count.dead:
            self._say(f"\n{self._board()}")
        self._say(f"\n{count_words(self.state, self._count)}")

    def _correct(self, counted: Count, line: str) -> None:
        word = line.partition(" ")[0]
        if word.lower() == "undo":
            self._count = None
            try:
                self._undo()
            except InputError:
                self._count = counted
                raise
        elif word.lower() == "save":
            self._obey(line)
        elif word.lower() in ("help", "?", "board", "score"):
            self._say(f"{self._board()}\n{count_words(self.state, counted)}\n{_HOW_TO_AGREE}")
        elif (point := self.game.parse_move(line)) < self.game.cell_count and colours(self.state)[
            point
        ]:
            self._count = toggled(self.state, counted, point)
            self._say(f"{self._board()}\n{count_words(self.state, self._count)}")
        else:
            raise InputError(f"there is no stone on '{line}'. {_HOW_TO_AGREE}")

    def _final_log(self) -> GameLog:
        log = super()._final_log()
        return (
            replace(log, result=self._count.result, margin=self._count.margin)
            if self._count
            else log
        )
