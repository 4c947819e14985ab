"""Plays one game between two players, and checks every move."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field

from mcts.compiled.randomness import Stream
from mcts.contract.game import Game, State
from mcts.players.player import Forfeit, Player, Resigned
from mcts.search.decision import Decision
from mcts.support import interrupts
from mcts.support.errors import InputError
from mcts.support.memory import check_memory, physical_memory
from training.support.jobs import Result, job_count, ordered_map
from training.support.progress import progress

FORFEIT = "forfeit"
RESIGNATION = "resignation"
# Counts a finished game with its players, or gives None if it has resumed it over a dispute.
FinalMargin = Callable[[State, Sequence[Player]], float | None]
Errors = tuple[type[Exception], ...]


@dataclass(frozen=True)
class Entrant:
    """A named recipe for a player: each thread builds its own."""

    name: str
    build: Callable[[], Player]
    identity: str = ""  # changes when a model behind the name does
    threads: int = 1  # that it thinks on
    memory: int = 0  # about the bytes of one player
    final_margin: FinalMargin | None = None  # where the board may not count as it stands
    options: dict[str, str] = field(default_factory=dict)  # as it really plays, tuning included
    full_name: str = ""  # with what tuning has added to `name`
    searches_in_python: bool = False  # so a second game at once would only slow the first


class Broken(Player):
    """Stands in for a player that cannot be made, and forfeits each game for that reason."""

    def __init__(self, reason: object) -> None:
        self._reason = str(reason)

    def warm_up(self, game: Game) -> None:
        """Do nothing, since no game is at stake yet."""

    def new_game(self) -> None:
        raise Forfeit(self._reason)

    def choose(self, state: State, stream: Stream) -> Decision:
        raise Forfeit(self._reason)


def jobs_for(entrants: Sequence[Entrant], jobs: int | None) -> int:
    """Return how many games to play at once: by default, all that cores and memory allow."""
    count = job_count(jobs, max(each.threads for each in entrants))
    needed = max(sum(each.memory for each in entrants), 1)
    if jobs is None:
        count = 1 if any(each.searches_in_python for each in entrants) else count
        return max(min(count, physical_memory() // needed), 1)
    check_memory(count * needed, f"{count} such searches at once", "lower `jobs` or their sims")
    return count


@contextmanager
def must_move(name: str) -> Iterator[None]:
    """Turn a player's forfeit or resignation into an InputError, where only a move will do."""
    try:
        yield
    except (Forfeit, Resigned) as stop:
        reason = str(stop) or "it resigns"
        raise InputError(f"'{name}' gives no move ({reason}); try another player") from None


@dataclass
class GameLog:
    """One game, from the game's initial position."""

    steps: list[int]
    result: int | None  # +1 if the first player won; None if unknown
    ending: str  # "finished", "move limit", "resignation", "forfeit: why", ...
    players: tuple[str, str]
    margin: float | None = None
    decisions: dict[int, Decision] = field(default_factory=dict)  # by ply
    seconds: list[float] = field(default_factory=lambda: [0.0, 0.0])  # each side's thinking
    turns: list[int] = field(default_factory=lambda: [0, 0])  # the moves that it was spent on
    simulations: list[int] = field(default_factory=lambda: [0, 0])  # in those moves
    disputed: bool = False  # a player's own count names another winner

    @property
    def is_forfeit(self) -> bool:
        return self.ending.startswith(FORFEIT)

    @property
    def loser(self) -> str:
        return self.players[self.result == 1]


def _is_hopeless(own: Decision, opponents: Decision | None, resign: float) -> bool:
    """Whether a player's win rate is under `resign`, and by its opponent's last decision too."""
    if own.win_rate is None or opponents is None or opponents.win_rate is None:
        return False
    return max(own.win_rate, 1 - opponents.win_rate) < resign


def play_game(
    state: State,
    players: Sequence[Player],
    names: tuple[str, str],
    stream: Stream,
    final_margin: FinalMargin | None = None,
    resign: float | None = None,
    errors: Errors = (),
) -> GameLog:
    """Play `state` to its end. Whoever breaks down, moves illegally or raises `errors` loses."""
    log = GameLog(state.steps, None, "", names)
    stops: Errors = Forfeit, Resigned, *errors
    ply, side, last = len(state.moves), 0, dict[int, Decision]()
    try:
        for side in (0, 1):
            players[side].new_game()
        while True:
            while not state.is_over:
                interrupts.check()
                side, began = state.to_move, time.perf_counter()
                decision = last[side] = players[side].choose(state, stream)
                log.seconds[side] += time.perf_counter() - began
                log.turns[side] += 1
                log.simulations[side] += decision.simulations
                if resign and _is_hopeless(decision, last.get(1 - side), resign):
                    raise Resigned
                try:
                    state.play(decision.move)
                except InputError as error:
                    raise Forfeit(f"illegal move: {error}") from None
                log.decisions[ply] = decision
                ply += 1
            opinions = set()
            for side in (0, 1):
                opinions.add(players[side].judge(state))
            margin = final_margin(state, players) if final_margin else state.margin
            if state.is_over:
                break
    except stops as stop:
        log.result = 1 if side else -1
        log.ending = RESIGNATION if isinstance(stop, Resigned) else f"{FORFEIT}: {stop}"
        return log
    result = (margin > 0) - (margin < 0) if final_margin and margin is not None else state.result
    log.result, log.margin, log.disputed = result, margin, not opinions <= {None, result}
    log.ending = state.game.ending(ply, result or 0)
    return log


class Roster:
    """Lends each thread players of its own, built and warmed up when first needed."""

    def __init__(self, game: Game, entrants: Sequence[Entrant], errors: Errors = ()) -> None:
        """A player that raises one of `errors`, even as it is built, forfeits its game."""
        self.game, self.entrants, self.errors = game, entrants, errors
        self._lock = threading.Lock()
        self._everyone: list[Player] = []
        self._idle: list[list[Player]] = [[] for _ in entrants]

    def __enter__(self) -> "Roster":
        """Build one of each player, so that a bad one is refused before the first game."""
        try:
            self.samples = [self._build(index) for index in range(len(self.entrants))]
        except BaseException:
            self.__exit__()
            raise
        self._idle = [[player] for player in self.samples]
        return self

    def __exit__(self, *_: object) -> None:
        for player in self._everyone:
            player.close()

    def _build(self, index: int) -> Player:
        try:
            self._everyone.append(player := self.entrants[index].build())
            player.warm_up(self.game)
        except self.errors as error:
            return Broken(error)
        return player

    @contextmanager
    def borrow(self, index: int) -> Iterator[Player]:
        with self._lock:
            player = self._idle[index].pop() if self._idle[index] else self._build(index)
        try:
            yield player
        finally:
            self._idle[index].append(player)

    def play(
        self, state: State, first: int, second: int, stream: Stream, resign: float | None = None
    ) -> GameLog:
        names = self.entrants[first].name, self.entrants[second].name
        with self.borrow(first) as first_player, self.borrow(second) as second_player:
            players, count = (first_player, second_player), self.entrants[first].final_margin
            return play_game(state, players, names, stream, count, resign, self.errors)


def ask_about_each(
    game: Game,
    entrant: Entrant,
    ask: Callable[[Player, int], Result],
    count: int,
    jobs: int | None,
    what: str = "positions",
) -> list[Result]:
    """Return `ask(player, number)` for `count` numbers, on threads, each from a fresh start."""
    jobs = jobs_for([entrant], jobs)
    with Roster(game, [entrant]) as roster, progress(what, count) as advance:

        def work(number: int) -> Result:
            with roster.borrow(0) as player, must_move(entrant.name):
                player.new_game()
                found = ask(player, number)
            advance(1)
            return found

        with closing(ordered_map(work, range(count), jobs)) as results:
            return list(results)
