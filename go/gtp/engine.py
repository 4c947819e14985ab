"""Serves a player over GTP."""

import queue
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import nullcontext, suppress
from functools import partial
from typing import TextIO

import numpy as np

from go.board.layout import BLACK
from go.game import Go, colours
from go.gtp import analysis, protocol
from go.gtp.analysis import Wishes
from go.gtp.board_commands import Board
from go.gtp.clock import Clock
from go.gtp.protocol import Refusal, expect, read_number, read_player, read_whole
from go.judging.counting import judged
from go.judging.forecast import Forecaster, in_points
from go.judging.passing import Resigning
from go.rules.avoiding import avoiding
from mcts.compiled.randomness import Stream, draw_below, new_stream
from mcts.contract.game import State
from mcts.players.player import Forfeit, Player, Resigned
from mcts.players.searching import SearchPlayer
from mcts.search.budget import Budget, Request, never
from mcts.search.decision import Decision
from mcts.support.errors import InputError

_BOARD_COMMANDS = (
    *("komi", "play", "undo", "showboard", "loadsgf", "final_score", "final_status_list"),
    *("fixed_handicap", "place_free_handicap", "set_free_handicap"),
)
# These come before a game, so they wait for the compiler, and no move has to.
_PREPARATIONS = (
    *("boardsize", "clear_board", "loadsgf", "kgs-rules"),
    *("time_settings", "kgs-time_settings"),
)
_GOGUI_COMMANDS = "string/Final score/final_score\nplist/Dead stones/final_status_list dead"
_INTERRUPT = "# interrupt"  # GoGui's request for a move at once; to GTP it is only a comment
_POLL_SECONDS = 0.05


class Engine:
    """`make_player` raises InputError for a board that it cannot play on.

    The `forecaster` finds dead stones, and the leads of a player that knows none.
    `finish` gives the position that `final_score` counts.
    With `uses_all_time`, a game clock lifts a search's own budget; without, it can only lower it.
    """

    def __init__(
        self,
        game: Go,
        make_player: Callable[[Go], Player],
        forecaster: Forecaster,
        finish: Callable[[State], State],
        stream: Stream,
        resign_below: float,
        uses_all_time: bool,
    ) -> None:
        self.board = Board(game, forecaster, finish)
        self._make_player, self._stream = make_player, stream
        self._resigning, self._uses_all_time = Resigning(resign_below), uses_all_time
        self._player, self._player_game, self._is_warm = make_player(game), game, False
        self._clocks: list[Clock | None] = [None, None]
        self._is_unlimited = False  # by the controller's own word
        self._lines: queue.Queue[str | None] = queue.Queue(maxsize=1000)
        self._is_hurried = threading.Event()
        self._last_side: int | None = None  # that it was asked to move for, in this game
        self._commands: dict[str, Callable[[list[str]], str | None]] = {
            "protocol_version": lambda _: "2",
            "name": lambda _: "alakgo",
            "version": lambda _: analysis.VERSION,
            "known_command": lambda words: str(expect(words, 1)[0] in self._commands).lower(),
            "list_commands": lambda _: "\n".join(self._commands),
            "quit": lambda _: None,
            "boardsize": self._boardsize,
            "clear_board": self._clear_board,
            **{name: getattr(self.board, name) for name in _BOARD_COMMANDS},
            "genmove": lambda words: self._genmove(read_player(*expect(words, 1))),
            "kgs-genmove_cleanup": lambda words: self._genmove(
                read_player(*expect(words, 1)), True
            ),
            "kgs-rules": self.board.set_rules,
            "time_settings": self._time_settings,
            "kgs-time_settings": self._kgs_time_settings,
            "time_left": self._time_left,
            "lz-analyze": self._analyze,
            "lz-genmove_analyze": self._genmove_analyze,
            "kata-analyze": partial(self._analyze, in_points=True),
            "kata-genmove_analyze": partial(self._genmove_analyze, in_points=True),
            "gogui-analyze_commands": lambda _: _GOGUI_COMMANDS,
            "gogui-interrupt": lambda _: None,
        }

    def serve(self, lines: Iterable[str], output: TextIO) -> None:
        """Answer until `quit`, or the end of the input."""
        self._output = output
        threading.Thread(target=self._listen, args=(lines,), daemon=True).start()
        try:
            while (line := self._next_line()) is not None:
                if line.strip() == _INTERRUPT:
                    self._is_hurried.clear()
                elif command := protocol.parse_line(line):
                    self._answer(command)
                    if command.name == "quit":
                        break
        finally:
            self._player.close()

    def _next_line(self) -> str | None:
        state = self.board.state
        is_their_turn = self._last_side == 1 - state.to_move
        is_idle = self._lines.empty() and self.board.game.size == self._player_game.size
        ponders = is_their_turn and is_idle
        with self._player.pondering(state, self._stream) if ponders else nullcontext():
            return self._lines.get()

    def _listen(self, lines: Iterable[str]) -> None:
        """Queue the input's lines, on a thread, so that a search can see that one has come."""
        try:
            for line in lines:
                if line.strip() == _INTERRUPT:
                    self._is_hurried.set()
                self._lines.put(line)
        finally:
            self._lines.put(None)

    def _write(self, text: str) -> None:
        self._output.write(text)
        self._output.flush()

    def _answer(self, command: protocol.Command) -> None:
        self._number, self._is_streaming = command.number, False
        self._report: Request = never
        try:
            if command.name not in self._commands:
                raise Refusal("unknown command")
            is_success, text = True, self._commands[command.name](command.words) or ""
            if command.name in _PREPARATIONS:
                with suppress(InputError):  # the first request for a move will say it
                    self._warm_player()
        except (Refusal, InputError, Forfeit) as error:
            is_success, text = False, " ".join(str(error).split())
        if self._is_streaming:
            self._write(f"{text}\n\n" if is_success and text else "\n")
        else:
            self._write(protocol.reply(is_success, command.number, text))

    def _begin_stream(self) -> None:
        self._is_streaming = True
        self._write(f"={self._number}\n")

    def _fit_player(self, game: Go) -> None:
        if (game.size, game.scoring) != (self._player_game.size, self._player_game.scoring):
            old, self._player = self._player, self._make_player(game)
            self._player_game, self._is_warm = game, False
            old.close()

    def _warm_player(self) -> Player:
        self._fit_player(self.board.game)
        if not self._is_warm:
            self._player.warm_up(self.board.game)  # first, while another process compiles planes
            self.board.warm_up()
            draw_below(new_stream(0), 2**31)  # as pondering does
            self._is_warm = True
        return self._player

    def _boardsize(self, words: list[str]) -> None:
        try:
            game = self.board.game.changed(size=read_whole(*expect(words, 1)))
            self._fit_player(game)
        except InputError:
            raise Refusal("unacceptable size") from None
        self.board.game = game
        self._clear_board([])

    def _clear_board(self, words: list[str]) -> None:
        self.board.clear_board(words)
        self._player.new_game()
        self._resigning.new_game()
        self._last_side = None
        for clock in filter(None, self._clocks):
            clock.reset()

    def _set_clocks(self, main: float, period: float, stones: int, counts_periods: bool) -> None:
        if min(main, period, stones) < 0:
            raise Refusal("syntax error")
        self._is_unlimited = stones == 0 if period else main == 0
        settings = main, period, stones * (period > 0), counts_periods
        self._clocks = [None if self._is_unlimited else Clock(*settings) for _ in protocol.COLOURS]

    def _time_settings(self, words: list[str]) -> None:
        main, period, stones = expect(words, 3)
        self._set_clocks(read_number(main), read_number(period), read_whole(stones), False)

    def _kgs_time_settings(self, words: list[str]) -> None:
        match [word.lower() for word in words]:
            case ["none"]:
                self._time_settings(["0", "1", "0"])
            case ["absolute", main]:
                self._time_settings([main, "0", "0"])
            case ["canadian", *rest]:
                self._time_settings(rest)
            case ["byoyomi", main, period, periods]:
                seconds = read_number(period) * (read_whole(periods) > 0)
                self._set_clocks(read_number(main), seconds, 1, counts_periods=True)
            case _:
                raise Refusal("syntax error")

    def _time_left(self, words: list[str]) -> None:
        colour, seconds, stones = expect(words, 3)
        player, left = read_player(colour), max(read_number(seconds), 0.0)
        clock = self._clocks[player] or Clock(left)
        clock.tell(left, read_whole(stones))
        self._clocks[player] = None if self._is_unlimited else clock

    def _think(self, state: State) -> Decision:
        player, clock = self._warm_player(), self._clocks[state.to_move]
        began, self._last_side = time.perf_counter(), state.to_move
        player.hurry = lambda: self._report() or self._is_hurried.is_set()
        if clock is None or not isinstance(player, SearchPlayer):
            return player.choose(state, self._stream)
        simulations, seconds = None, clock.allowance(int(np.sum(state.board() == 0)))
        if not self._uses_all_time:
            simulations, own_seconds = player.allowance(state)
            seconds = min(seconds, own_seconds or seconds)
        decision = player.think(state, self._stream, Budget(simulations, seconds, player.hurry))
        clock.spend(time.perf_counter() - began)
        return decision

    def _cleaning_move(self, state: State, decision: Decision) -> int:
        """Return the best move but a pass, while the opponent has dead stones on the board."""
        theirs = colours(state) != BLACK + state.to_move
        if not theirs[list(judged(state, self.board.forecaster).dead)].any():
            return decision.move
        liked = [candidate.move for candidate in decision.candidates]
        moves = [*liked, *state.casual_moves().tolist()]
        return next((move for move in moves if move != decision.move), decision.move)

    def _tell(self, state: State, decision: Decision, wishes: Wishes) -> None:
        if wishes.in_points:
            shown = in_points(
                self.board.forecaster, self._player, state, decision, wishes.most_moves
            )
        else:
            shown = self._player.explain(state, decision, wishes.most_moves)
        self._write(analysis.info_line(state.game, shown, wishes))

    def _genmove(self, side: int, cleans_up: bool = False, wishes: Wishes | None = None) -> str:
        state = self.board.ready_for(side)
        try:
            decision = self._think(avoiding(state, *wishes.avoided) if wishes else state)
        except Resigned:
            return "resign"
        if wishes:
            self._tell(state, decision, wishes)
        if not cleans_up and self._resigning.is_due(state, self._player.explain(state, decision)):
            return "resign"
        move = state.check(decision.move)
        if cleans_up and move == state.game.pass_move:
            move = self._cleaning_move(state, decision)
        self.board.advance(state, move)
        return state.game.move_text(move)

    def _genmove_analyze(self, words: list[str], in_points: bool = False) -> str:
        wishes = analysis.read_wishes(words, self.board.state, in_points)
        if isinstance(player := self._warm_player(), SearchPlayer):
            state = avoiding(self.board.ready_for(wishes.player), *wishes.avoided)
            tell = partial(self._tell, state, wishes=wishes)
            self._report = analysis.while_searching(player, state, wishes.interval, tell)
        self._begin_stream()
        return f"play {self._genmove(wishes.player, wishes=wishes)}"

    def _analyze(self, words: list[str], in_points: bool = False) -> None:
        """Report until any line arrives."""
        wishes = analysis.read_wishes(words, self.board.state, in_points)
        state = avoiding(self.board.ready_for(wishes.player), *wishes.avoided)
        player = self._warm_player()
        self._begin_stream()
        search = player.search if isinstance(player, SearchPlayer) else None
        if search:
            search.move_to(state, self._stream)
        else:
            try:
                decision = player.choose(state, self._stream)
            except Resigned:
                return
        next_report = 0.0
        while not next_report or self._lines.empty():
            if search:
                search.run(seconds=_POLL_SECONDS)
            if not search or search.is_solved:
                time.sleep(_POLL_SECONDS)
            if time.monotonic() >= next_report:
                next_report = time.monotonic() + wishes.interval
                if isinstance(player, SearchPlayer):
                    decision = player.so_far(state, player.search.decision(analysis.SHOWN_MOVES))
                self._tell(state, decision, wishes)
