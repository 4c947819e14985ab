"""A game of Go in the terminal, as at a club: the rules are stated, and dead stones agreed on."""

from dataclasses import replace
from functools import cache, cached_property
from typing import TYPE_CHECKING

from alakgo._arguments import check_new_file, path_of
from alakgo._games import make_game
from alakgo._go.counts import count_words, rules_words
from alakgo._go.judges import final_count
from alakgo._messages import shown
from alakgo._playing.terminal import Files, Save, TerminalGame, ask_number, is_at_terminal
from alakgo._results.positions import lead_words
from go.game import colours
from go.judging.counting import Count, toggled
from go.judging.passing import Resigning
from go.rules import notation
from mcts.contract.game import State
from mcts.players.player import Player, Resigned
from mcts.support.errors import InputError
from training.arena.referee import GameLog
from training.support.manifests import Rules

if TYPE_CHECKING:
    from alakgo._go.records import Saver

_HANDICAP_KOMI = 0.5
_HOW_TO_AGREE = (
    "Press Enter to accept, type a stone to change its chain between dead and alive, or undo to "
    "play on."
)


class GoTerminalGame(TerminalGame):
    asks_for_budget = True
    _count: Count | None = None  # of the finished game

    @staticmethod
    def begin(name: str, rules: Rules, files: Files) -> tuple[State, Save]:
        is_new, has_komi = files.resume is None, rules.get("komi") is not None
        if is_new and rules.get("handicap") and not has_komi and rules.get("scoring") != "captures":
            rules = rules | {"komi": _HANDICAP_KOMI}
        game = make_game(name, **rules)
        if is_new and files.save:
            check_new_file(files.save, files.overwrite)  # before any question is asked
        if is_new and is_at_terminal() and rules.get("size") is None:
            game = make_game(name, **rules | {"size": ask_number("Board size", 9, 2, 19)})

        @cache
        def saver() -> "Saver":
            from alakgo._go.records import Saver  # late, since most games are never saved

            return Saver(game, files.comments)

        state = (
            saver().resume(files.resume, rules, files.encoding) if files.resume else game.start()
        )
        if files.save:
            saver().claim(files.save, files.overwrite)
        return state, lambda log, file: saver().save(log, path_of(file))

    @cached_property
    def _resigning(self) -> Resigning:
        return Resigning(self._seats.resign_below if None in self._players else 0)

    def _board(self) -> str:
        """Return the board, with star points as `+` and dead stones in lower case."""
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
        """Return an engine's move. Only a network knows a lost game well enough to resign it."""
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
                self._say(shown(error))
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
        elif (point := self.game.parse_move(line)) in colours(self.state).nonzero()[0]:
            self._count = toggled(self.state, counted, point)
            self._say(f"{self._board()}\n{count_words(self.state, self._count)}")
        else:
            raise InputError(f"there is no stone on '{line}'. {_HOW_TO_AGREE}")

    def _final_log(self) -> GameLog:
        log = super()._final_log()
        counted = self._count
        return replace(log, result=counted.result, margin=counted.margin) if counted else log
