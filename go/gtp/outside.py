"""Any GTP engine as a player."""

import os
import shlex
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from go.board.layout import BLACK, WHITE
from go.game import Go, colours, handicap_points
from go.gtp.connection import Connection
from go.gtp.protocol import COLOURS
from go.judging.settling import Claimant
from go.judging.shapes import Points
from go.rules import edits
from mcts.compiled.randomness import Stream, draw_below
from mcts.contract.game import Game, State
from mcts.players.player import Forfeit, Resigned
from mcts.search.decision import Decision
from mcts.support.errors import InputError

SEED_MARK = "{seed}"
_CLEANUP = "kgs-genmove_cleanup"
_GAMES_FOLDERS = "/usr/games", "/usr/local/games"  # where Debian puts GNU Go, often off the PATH
_GNUGO_SCORING = {
    "area": ("--chinese-rules", "--capture-all-dead"),
    "territory": ("--japanese-rules",),
}
_GNUGO_REPETITION = {
    "positional": "--positional-superko",
    "situational": "--situational-superko",
    "simple": "--simple-ko",
}


def find_program(name: str) -> str:
    places = os.pathsep.join([os.environ.get("PATH", os.defpath), *_GAMES_FOLDERS])
    if found := shutil.which(os.path.expanduser(name), path=places):  # noqa: PTH111 (keeps "./")
        return found
    raise InputError(
        f"the program '{name}' is not found, or not executable; install it or give its path"
    )


def split_command(command: str, is_windows: bool = os.name == "nt") -> list[str]:
    """Split a command into words. On Windows, backslashes and inner apostrophes are plain text."""
    words = shlex.shlex(command, posix=True)
    words.whitespace_split, words.commenters = True, ""
    if is_windows:
        words.escape, words.quotes = "", "\"'" if " '" in f" {command}" else '"'
    return list(words)


def command_words(command: str) -> list[str]:
    """Split as a shell would; but no shell ever sees it."""
    try:
        words = split_command(command)
    except ValueError as error:
        raise InputError(f"cannot split 'gtp:{command}' into words: {error}") from None
    if not words:
        raise InputError("'gtp:' has no command; write gtp:PROGRAM ARGUMENTS")
    return [find_program(words[0]), *words[1:]]


def gnugo_words(game: Go, level: int) -> list[str]:
    """Return GNU Go's command. By area it captures all dead stones, so that none need judging."""
    if game.scoring not in _GNUGO_SCORING:
        raise InputError(f"gnugo cannot play for '{game.scoring}'; use `scoring` area or territory")
    words = [find_program("gnugo"), "--mode", "gtp", "--level", str(level), "--seed", SEED_MARK]
    words += [*_GNUGO_SCORING[game.scoring], _GNUGO_REPETITION[game.repetition]]
    return words + ["--allow-all-suicide"] * game.suicide


def _script(state: State, pays_every_stone: bool = False) -> list[str]:
    """Return the commands that bring an engine to this position.

    An engine that `pays_every_stone` of a handicap gets a komi that takes the excess back.
    """
    game, steps = state.game, state.steps
    assert isinstance(game, Go)
    first_move = next((index for index, step in enumerate(steps) if step >= 0), len(steps))
    begun = game.handicap if game.free_handicap else first_move  # the steps before real play
    if any(map(edits.is_set_up, steps[begun:])):
        raise InputError("an outside engine cannot follow stones that are set up during a game")
    excess = (int(state.record["handicap"]) - handicap_points(state)) * pays_every_stone
    commands = [f"boardsize {game.size}", "clear_board", f"komi {game.komi - excess:g}"]
    if len(steps) < begun:
        return commands
    walker = state.rewound(begun)
    stones = colours(walker).tolist()
    black, white = (
        [game.move_text(move) for move, found in enumerate(stones) if found == colour]
        for colour in (BLACK, WHITE)
    )
    if walker.record["handicap"] == len(black) >= 2:
        commands.append(f"set_free_handicap {' '.join(black)}")
    else:
        commands += [f"play black {vertex}" for vertex in black]
    commands += [f"play white {vertex}" for vertex in white]
    for step in steps[begun:]:
        if step >= 0:
            commands.append(f"play {COLOURS[walker.to_move]} {game.move_text(step)}")
        walker.force(step)
    return commands


def _legal(state: State, move: int) -> int:
    """Check a move before the referee does, who has no engine's stderr to show."""
    try:
        return state.check(move)
    except InputError as error:
        raise Forfeit(f"illegal move: {error}") from None


class OutsidePlayer(Claimant):
    """Starts its engine when it is first needed, and anew after it has failed.

    A command with `{seed}` in it is started for each game, with a number from that game's stream.
    """

    def __init__(self, words: Sequence[str], timeout: float) -> None:
        self._words, self._timeout = words, timeout
        self._connection: Connection | None = None
        self._told: list[str] = []  # the script that the engine's board stands at
        self._handicap_moves: list[int] = []
        self._genmove = "genmove"

    def warm_up(self, game: Game) -> None:
        """Start the engine, and refuse one that cannot even set a board up."""
        try:
            with self._closing_on_failure():
                self._connect(seed=1)
                self._demand(_script(game.start())[0])
        except Forfeit as failure:
            raise InputError(
                f"the engine '{shlex.join(self._words)}' fails at its start ({failure}); "
                "mend its command, or if it is only slow, raise `move_timeout`"
            ) from None
        self.new_game()

    def _connect(self, seed: int) -> None:
        if self._connection is None:
            words = [word.replace(SEED_MARK, str(seed)) for word in self._words]
            self._connection = Connection(words, self._timeout)

    def new_game(self) -> None:
        self._told, self._handicap_moves, self._genmove = [], [], "genmove"
        if any(SEED_MARK in word for word in self._words):
            self.close()

    def close(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection, self._told = None, []

    @contextmanager
    def _closing_on_failure(self) -> Iterator[None]:
        try:
            yield
        except Forfeit as failure:
            connection = self._connection
            self.close()
            if words := connection and connection.last_words():
                raise Forfeit(f"{failure}; its stderr ends: {words}") from None
            raise

    def _demand(self, command: str) -> str:
        assert self._connection is not None
        is_success, text = self._connection.ask(command)
        if not is_success:
            raise Forfeit(f"refusal: it answers '{text[:60]}' to '{command}'")
        return text

    def _catch_up(self, state: State) -> None:
        script = _script(state, pays_every_stone="--chinese-rules" in self._words)  # as GNU Go does
        for command in script[len(self._told) if script[: len(self._told)] == self._told else 0 :]:
            self._demand(command)
        self._told = script

    def _read_move(self, state: State, word: str) -> int:
        try:
            return state.game.parse_move(word[:60])
        except InputError:
            raise Forfeit(f"illegal move: '{word[:60]}' is not a point of the board") from None

    def choose(self, state: State, stream: Stream) -> Decision:
        with self._closing_on_failure():
            self._connect(seed=1 + draw_below(stream.copy(), 2**31 - 1))
            if state.record["free_stones"]:
                return Decision(_legal(state, self._next_handicap_stone(state)))
            self._catch_up(state)
            colour = COLOURS[state.to_move]
            answer = self._demand(f"{self._genmove} {colour}")
            if answer.lower() == "resign":
                raise Resigned
            move = _legal(state, self._read_move(state, answer))
        self._told.append(f"play {colour} {state.game.move_text(move)}")
        return Decision(move)

    def _next_handicap_stone(self, state: State) -> int:
        if not state.steps:
            self._catch_up(state)
            vertices = self._demand(f"place_free_handicap {state.record['free_stones']}").split()
            self._handicap_moves = [self._read_move(state, vertex) for vertex in vertices]
            self._told = []
        if not self._handicap_moves:
            raise Forfeit("illegal move: it places too few handicap stones")
        return self._handicap_moves.pop(0)

    def _opinion(self, command: str, state: State | None = None) -> str | None:
        """Ask about a finished game. An engine that cannot answer, or dies, loses nothing."""
        if self._connection is None:
            return None
        try:
            with self._closing_on_failure():
                if state:
                    self._catch_up(state)
                is_success, text = self._connection.ask(command)
        except Forfeit as failure:
            if str(failure).startswith("refusal"):
                raise
            return None
        return text if is_success else None

    def judge(self, state: State) -> int | None:
        score = self._opinion("final_score", state) or ""
        return {"B": 1, "W": -1, "0": 0}.get(score[:1].upper())

    def dead_stones(self, state: State) -> Points | None:
        if (listed := self._opinion("final_status_list dead", state)) is None:
            return None
        stones = {state.game.move_text(move): move for move in colours(state).nonzero()[0].tolist()}
        named = set(listed.upper().split())
        return {stones[vertex] for vertex in named} if named <= stones.keys() else None

    def agrees_to_clean_up(self) -> bool:
        if self._opinion(f"known_command {_CLEANUP}") == "true":
            self._genmove = _CLEANUP
        return self._genmove == _CLEANUP
