"""Runs a player in a process of its own, where it can hang, crash or change whatever it likes.

That guards a tournament against accidents. It is no sandbox: the process has the user's rights.
"""

import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable
from concurrent import futures
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil
from joblib.externals import loky

from alakgo._players.building import entrant
from alakgo._players.packing import pack
from alakgo._players.specs import Spec
from alakgo._profile import profile_of
from alakgo._user_code import told
from mcts.compiled.randomness import Stream
from mcts.contract.game import Game, State
from mcts.players.player import Forfeit, Player, Resigned
from mcts.search.decision import Decision
from mcts.support import interrupts
from mcts.support.errors import InputError
from training.arena.referee import Entrant

MOST_HANGS = 3  # after so many a player is not asked again, or it could take hours
LEAST_SECONDS_TO_START = 120.0  # for importing and compiling
_BYTES_A_PROCESS = 200 * 2**20
_SECONDS_BETWEEN_LOOKS = 0.1

_served: tuple[Game, Player]  # in a player's own process


def _leave_with(parent: int) -> None:
    with suppress(psutil.Error):
        psutil.Process(parent).wait()
    os._exit(1)


def _serve(packed: bytes, parent: int) -> Entrant:
    """Build the player in this process, and return what the tournament must know of it."""
    global _served
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_leave_with, args=(parent,), daemon=True).start()
    os.dup2(2, 1)  # so that what it prints is no part of the result
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    sys.path.append(str(Path.cwd()))
    game, spec = pickle.loads(packed)
    found, state = entrant(game, spec), game.start()
    _served = game, found.build()
    _served[1].warm_up(game)
    # What a function may ask of a position is compiled now, and not on its clock.
    state.board(), state.margin, game.has_kills and state.kills(state.legal_moves()[0])
    state.play(state.legal_moves()[0])
    return replace(found, build=Player, final_margin=None)


def _begin_game() -> None:
    _served[1].new_game()


def _choose(steps: list[int], stream: Stream) -> tuple[Decision, Stream]:
    game, player = _served
    return player.choose(game.after_steps(steps), stream), stream


class IsolatedPlayer(Player):
    """After a hang or a crash it starts afresh with the next game."""

    def __init__(self, packed: bytes, timeout: float, hangs: list[str]) -> None:
        self._packed, self._timeout, self._hangs = packed, timeout, hangs
        self._process: Any = None

    def _ask(self, seconds: float, task: Callable[..., Any], *arguments: Any) -> Any:
        deadline = time.monotonic() + seconds
        try:
            reply = self._process.submit(task, *arguments)
            while not futures.wait([reply], _SECONDS_BETWEEN_LOOKS).done:
                interrupts.check()
                if time.monotonic() > deadline:
                    self._hangs.append(reason := f"no reply in {seconds:g} s")
                    self.close()
                    raise Forfeit(reason)
            return reply.result()
        except futures.BrokenExecutor:
            self.close()
            raise Forfeit("its process crashed or was ended") from None
        except (InputError, Forfeit, Resigned):
            raise
        except Exception as error:  # it may have changed anything in its process
            self.close()
            raise Forfeit(f"its process failed with {told(error)}") from error

    def start(self) -> Entrant:
        self._process = loky.ProcessPoolExecutor(1)
        try:
            seconds = max(self._timeout, LEAST_SECONDS_TO_START)
            return self._ask(seconds, _serve, self._packed, os.getpid())
        except BaseException:
            self.close()
            raise

    def warm_up(self, game: Game) -> None:
        """Do nothing, since starting does that."""

    def new_game(self) -> None:
        if len(self._hangs) >= MOST_HANGS:
            raise Forfeit(f"{self._hangs[0]}, {MOST_HANGS} times")
        if not self._process:
            self.start()
        self._ask(self._timeout, _begin_game)

    def choose(self, state: State, stream: Stream) -> Decision:
        decision, stream[:] = self._ask(self._timeout, _choose, state.steps, stream)
        return decision

    def close(self) -> None:
        if process := self._process:
            self._process = None
            process.shutdown(kill_workers=True)


def isolated(game: Game, spec: Spec, timeout: float, stack: ExitStack) -> Entrant:
    """Return the recipe for such players. Not even their code is imported in this process."""
    arguments = pack((game, spec)), timeout, list[str]()
    stack.callback((first := IsolatedPlayer(*arguments)).close)
    found, unused = first.start(), [first]
    return replace(
        found,
        build=lambda: unused.pop() if unused else IsolatedPlayer(*arguments),
        searches_in_python=False,
        memory=found.memory + _BYTES_A_PROCESS,
        final_margin=profile_of(game.name).final_margin(),
    )
