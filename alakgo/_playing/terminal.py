"""A game in the terminal: shows the board, and takes moves and commands."""

import os
import select
import sys
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import ClassVar, NamedTuple, NoReturn

from alakgo._games import make_game
from alakgo._messages import shown
from alakgo._results.positions import Thoughts, explained
from alakgo._results.tables import printable
from mcts.compiled.randomness import Stream
from mcts.contract.game import State
from mcts.players.player import Forfeit, Player, Resigned
from mcts.search.decision import Decision
from mcts.support.errors import InputError, check_whole
from training.arena.referee import FORFEIT, RESIGNATION, GameLog
from training.support.manifests import Rules

Save = Callable[[GameLog, str | Path], None]
UNFINISHED = "unfinished"
_HELP = """Type a move, or one of:
  moves   list the legal moves
  board   show the board again
  hint    what an engine would play here
  undo    take back your last move
  wdyt    what the engine thought of its last move
  score   in Go, who leads and by how much
  save F  write a game of Go to the SGF file F
  resign  give the game up
  quit    leave the game unfinished
Enter makes the engine move at once."""


def is_at_terminal() -> bool:
    return sys.stdin is not None and not sys.stdin.closed and sys.stdin.isatty()


def typed_line() -> str:
    """Return the next line of standard input; nothing if that has ended, or is closed."""
    try:
        return "" if sys.stdin is None or sys.stdin.closed else sys.stdin.readline()
    except OSError:
        return ""


def ask_number(what: str, usual: int, low: int, high: int) -> int:
    while True:
        print(f"{what} [{usual}]: ", end="", flush=True)
        answer = typed_line().strip()[:100] or str(usual)
        try:
            value = int(answer) if answer.isdecimal() else answer
            return check_whole(what.lower(), value, low, high)
        except InputError as error:
            print(shown(error))


def _has_typed() -> bool:
    return bool(select.select([sys.stdin], [], [], 0)[0])


class _Quit(Exception):
    pass


class Seats(NamedTuple):
    players: Sequence[Player | None]  # None for a human
    names: tuple[str, str]
    adviser: Callable[[], Player]  # who gives the hints; it is built when first asked
    resign_below: float


class Files(NamedTuple):
    """The record that a game goes on from, and the one that it is saved to."""

    resume: Path | None
    encoding: str | None
    save: Path | None
    comments: bool
    overwrite: bool


class TerminalGame:
    """A game on standard input and output. With a `file`, it is saved after every turn."""

    asks_for_budget: ClassVar[bool] = False

    @staticmethod
    def begin(name: str, rules: Rules, files: Files) -> tuple[State, Save]:
        """Return the position that play begins in, and what saves the game."""

        def refuse(*_: object) -> NoReturn:
            raise InputError(f"saving or resuming is for go, whose games SGF holds, not for {name}")

        start = make_game(name, **rules).start()
        return refuse() if files.resume or files.save else (start, refuse)

    def __init__(
        self,
        state: State,
        seats: Seats,
        stream: Stream,
        verbose: bool,
        save: Save,
        file: Path | None,
    ) -> None:
        self.state, self.game, self._seats, players = state, state.game, seats, seats.players
        self._players, self._names, self._stream = players, seats.names, stream
        self._verbose, self._save, self._file = verbose, save, file
        self._decisions: dict[int, Decision] = {}  # the engines', by ply
        self._human_steps = self._earlier_human_steps()  # where in `state.steps` they are
        if None in players and is_at_terminal() and os.name == "posix":
            for player in filter(None, players):
                player.hurry = _has_typed

    @property
    def _is_secret(self) -> bool:
        return self.game.hides and None in self._players and not self.state.is_over

    def _board(self) -> str:
        """Return the board as text. Where it is partly hidden, it is as the human sees it."""
        if not self._is_secret:
            return repr(self.state)
        side = self.state.to_move
        return self.game.render_for(self.state, side if self._players[side] is None else 1 - side)

    def _earlier_human_steps(self) -> list[int]:
        walker, found = self.state.rewound(0), []
        for index, step in enumerate(self.state.steps):
            found += [index] if step >= 0 and self._players[walker.to_move] is None else []
            walker.force(step)
        return found

    def _say(self, text: object = "", end: str = "\n") -> None:
        print(text, end=end, flush=True)

    def log(self, result: int | None = None, ending: str = UNFINISHED) -> GameLog:
        margin = self.state.margin if self.state.is_over and result is not None else None
        return GameLog(self.state.steps, result, ending, self._names, margin, self._decisions)

    def run(self) -> GameLog:
        log = self._play()
        if self._file:
            self._save(log, self._file)
        return log

    def _play(self) -> GameLog:
        sides = self.game.player_names
        self._say(f"{sides[0]}: {self._names[0]}    {sides[1]}: {self._names[1]}")
        self._introduce()
        self._say(f"\n{self._board()}")
        try:
            while not (self.state.is_over and self._is_end_agreed()):
                self._turn()
                self._keep_saved()
        except _Quit:
            return self.log()
        except (Resigned, Forfeit) as stop:
            ending = RESIGNATION if isinstance(stop, Resigned) else f"{FORFEIT}: {stop}"
            return self.log(1 if self.state.to_move else -1, ending)
        return self._final_log()

    def _introduce(self) -> None:
        if None in self._players:
            self._say("Type help for the commands.")

    def _is_end_agreed(self) -> bool:
        """Return whether the game stays over. If not, it has been taken back to an earlier move."""
        return True

    def _final_log(self) -> GameLog:
        result = self.state.result
        return self.log(result, self.game.ending(len(self.state.moves), result or 0))

    def _turn(self) -> None:
        player, other = self._players[self.state.to_move], self._players[1 - self.state.to_move]
        with other.pondering(self.state, self._stream) if other else nullcontext():
            move = self._engine_move(player) if player else self._ask()
        if player is None:
            self._human_steps.append(len(self.state.steps))
        (self._play_unseen if self._is_secret else self._show_and_play)(move)

    def _engine_move(self, player: Player) -> int:
        decision = explained(player, self.state, player.choose(self.state, self._stream))
        self._decisions[len(self.state.moves)] = decision
        try:
            return self.state.check(decision.move)
        except InputError as error:
            raise Forfeit(f"illegal move: {error}") from None

    def _play_unseen(self, move: int) -> None:
        """Play a move in silence, since even the number of the opponent's may be a secret."""
        self.state.force(move)
        if self.state.is_over or self._players[self.state.to_move] is None:
            self._say(f"\n{self._board()}")

    def _show_and_play(self, move: int) -> None:
        state, game = self.state, self.game
        kills = state.kills(move)
        action = f"{game.player_names[state.to_move]} plays {game.move_text(move)}"
        self._say(
            f"\nRound {len(state.moves) // 2 + 1}: {action}"
            + (f" and kills {kills}" if kills else "")
        )
        if self._verbose and kills and (before := game.render_before_removal(state, move)):
            self._say(f"after the move:\n{before}\nafter the removal:")
        state.force(move)
        self._say(self._board())

    def _prompt(self, words: str) -> str:
        self._say(f"{words}> ", end="")
        line = typed_line()
        if not line or not is_at_terminal():
            self._say(printable(line.strip()))  # a terminal echoes by itself
        return line

    def _ask(self) -> int:
        """Take commands until a legal move comes."""
        while True:
            line = self._prompt(f"{self.game.player_names[self.state.to_move]} to move")
            if not line:
                raise _Quit
            try:
                if line.strip() and not self._obey(line.strip()):
                    return self.state.check(line.strip())
            except InputError as error:
                self._say(shown(error))

    def _obey(self, line: str) -> bool:
        """Carry out a command; False if the line is none."""
        word, _, name = line.partition(" ")
        match "save" if word.lower() == "save" else line.lower():
            case "save":
                self._save_as(name.strip() or self._file or "")
                self._say("Saved.")
            case "help" | "?":
                self._say(_HELP)
            case "moves":
                self._say(" ".join(map(self.game.move_text, self.state.legal_moves().tolist())))
            case "board":
                self._say(self._board())
            case "hint":
                self._say(Thoughts.of(self.state, self._advice()))
            case "score":
                self._tell_score()
            case "undo":
                self._undo()
            case "wdyt":
                self._tell_thoughts()
            case "resign":
                raise Resigned
            case "quit" | "exit":
                raise _Quit
            case _:
                return False
        return True

    def _advice(self) -> Decision:
        """Return the adviser's decision, on a stream of its own, so that asking changes no move."""
        adviser = self._seats.adviser()
        return explained(adviser, self.state, adviser.choose(self.state, self._stream.copy()))

    def _tell_score(self) -> None:
        raise InputError(f"score is for go; in {self.game.name}, hint gives a win rate")

    def _save_as(self, name: str | Path) -> None:
        """Save the game, and turn any failure into an InputError, which does not end it."""
        try:
            self._save(self.log(), name)
        except InputError:
            raise
        except (OSError, ValueError, RuntimeError) as error:
            reason = getattr(error, "strerror", None) or error
            raise InputError(f"cannot write '{name}': {reason}; name another file") from None

    def _keep_saved(self) -> None:
        """Save after a turn. A failure does not end a game whose human can name another file."""
        try:
            if self._file:
                self._save_as(self._file)
        except InputError as error:
            if None not in self._players:
                raise
            self._say(shown(f"Not saved: {error}, with the command save."))

    def _undo(self) -> None:
        if not self._human_steps:
            raise InputError("there is no move of yours to undo")
        self.state = self.state.rewound(self._human_steps.pop())
        plies = len(self.state.moves)
        self._decisions = {ply: thought for ply, thought in self._decisions.items() if ply < plies}
        self._say(self._board())

    def _tell_thoughts(self) -> None:
        if self._is_secret:
            raise InputError("that would give the engine's moves away")
        if not self._decisions:
            raise InputError("no engine has moved yet")
        ply = max(self._decisions)
        step = [index for index, step in enumerate(self.state.steps) if step >= 0][ply]
        self._say(Thoughts.of(self.state.rewound(step), self._decisions[ply]))
