"""A search that a program steers."""

import threading
from concurrent.futures import Future
from typing import Any

from alakgo._arguments import check_seed
from alakgo._games import make_game
from alakgo._players.building import entrant
from alakgo._players.search_options import with_room_to_analyse
from alakgo._players.specs import MAX_SECONDS, Spec, parse
from alakgo._report import Report
from alakgo._results.positions import Thoughts, explained
from mcts.compiled.randomness import new_stream
from mcts.players.searching import SearchPlayer
from mcts.search.budget import Budget
from mcts.search.decision import Decision
from mcts.search.settings import MAX_SIMULATIONS
from mcts.support.errors import InputError, check_number, check_whole
from mcts.support.interrupts import in_background
from training.support.settings import checked


class EngineThoughts(Thoughts, tag_field="kind", tag="thoughts"):
    pass


class Engine:
    """A searching player and a position. Its tree is kept from call to call, and over moves."""

    @checked
    def __init__(
        self,
        game: str,
        player: str | Spec = "mcts",
        position: str = "",
        *,
        seed: int = 0,
        **rules: Any,
    ) -> None:
        chosen, spec = make_game(game, **rules), parse(player)
        if not spec.searches:
            raise InputError(f"'{spec.text}' does not search; give mcts or az")
        searcher = entrant(chosen, with_room_to_analyse(chosen, spec)).build()
        assert isinstance(searcher, SearchPlayer)
        searcher.warm_up(chosen)
        self._player, self._state = searcher, chosen.position(position)
        self._stream, self._is_stopped = new_stream(check_seed(seed)), threading.Event()
        self._running: Future[Decision] | None = None

    @property
    def result(self) -> int | None:
        """+1 if the first player has won, -1 if the second has, 0 if drawn; None until the end."""
        return self._state.result

    def legal_moves(self) -> list[str]:
        return list(map(self._state.game.move_text, self._state.legal_moves().tolist()))

    def play(self, move: str) -> None:
        """Make a move for either side. A search that is running stops, and its tree is kept."""
        number = self._state.check(move)
        self._halt()
        self._state.force(number)

    def think(self, sims: int | None = None, time: float | None = None) -> Report:
        """Search for so many simulations or seconds; by default, on the player's own budget."""
        if sims is not None:
            check_whole("sims", sims, 1, MAX_SIMULATIONS)
        if time is not None:
            check_number("time", time, 0.0001, MAX_SECONDS)
        self._get_ready()
        if sims is None and time is None:
            sims, time = self._player.allowance(self._state)
        return self._report(self._player.think(self._state, self._stream, Budget(sims, time)))

    def start(self) -> None:
        """Search on another thread, until `stop` or `play`."""
        self._get_ready()
        self._is_stopped.clear()

        def is_called_off() -> bool:
            return self._is_stopped.is_set() or not threading.main_thread().is_alive()

        budget = Budget(None, None, is_called_off)
        self._running = in_background(self._player.think, self._state, self._stream, budget)

    def stop(self) -> Report:
        """End the search that `start` began. There is always a move, however soon."""
        if (decision := self._halt()) is None:
            raise InputError("no search is running; call start first")
        return self._report(decision)

    def _halt(self) -> Decision | None:
        running, self._running = self._running, None
        self._is_stopped.set()
        return running.result() if running else None

    def _get_ready(self) -> None:
        if self._state.is_over:
            raise InputError("the game is over; there is no move to search for")
        self._halt()

    def _report(self, decision: Decision) -> Report:
        shown = explained(self._player, self._state, decision)
        return Report(EngineThoughts.of(self._state, shown))

    def __repr__(self) -> str:
        return repr(self._state)
