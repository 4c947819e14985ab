"""Serves a player as a Go engine, on standard input and output."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, Any, NamedTuple, TextIO

from alakgo._arguments import seed_or_random
from alakgo._games import make_game
from alakgo._go.judges import shipped_forecast
from alakgo._go.records import as_go
from alakgo._players.building import entrant
from alakgo._players.search_options import with_room_to_analyse
from alakgo._players.specs import parse
from alakgo._players.tuning import chosen_player
from go.game import Go
from go.gtp.engine import Engine
from go.gtp.json_engine import JsonEngine
from go.gtp.protocol import LONGEST_LINE
from go.judging.finishing import with_last_moves
from mcts.compiled.randomness import new_stream
from mcts.contract.game import State
from mcts.support.errors import InputError
from training.support.manifests import Rules
from training.support.progress import log

_PLAYOUTS_FOR_CAPTURES = 10_000  # of the default player, where that is mcts
_FINISHER = "az:sims=100"


def finished(state: State) -> State:
    """Have the shipped network make a game's last moves, whoever the engine's player is."""
    return with_last_moves(
        shipped_forecast,
        lambda game: entrant(game, _FINISHER, leaves_dead_stones=True).build(),
        state,
    )


def _lines(source: IO[Any]) -> Iterator[str]:
    """Yield the lines of the input, without the tail of one that is too long for a command."""
    is_continued = False
    with suppress(OSError):  # an input that cannot be read has ended
        while chunk := source.readline(LONGEST_LINE):
            line = chunk.decode(errors="replace") if isinstance(chunk, bytes) else chunk
            if not is_continued:
                yield line
            is_continued = not line.endswith("\n")


@contextmanager
def _taken_over(descriptor: int, stand_in: int) -> Iterator[int]:
    """Yield a copy of a standard stream; whoever else uses the stream meanwhile gets another."""
    saved = os.dup(descriptor)
    os.dup2(stand_in, descriptor)
    try:
        yield os.dup(saved)
    finally:
        os.dup2(saved, descriptor)
        os.close(saved)


@contextmanager
def _channel() -> Iterator[tuple[IO[Any], TextIO]]:
    """Yield standard input and output, for the protocol alone.

    Whatever else is written to standard output, by C code too, goes to stderr meanwhile; and our
    own remarks stop, since some programs read stderr as part of the protocol. Whatever else looks
    at standard input finds it empty: on Windows, a library that does so as it loads, as
    `scipy.linalg` does, would wait behind our own read for ever.
    """
    if sys.stdin is not sys.__stdin__ or sys.stdout is not sys.__stdout__:
        yield sys.stdin, sys.stdout  # a caller has put streams of its own there
        return
    print(end="", flush=True)
    with ExitStack() as stack:
        stack.callback(log.setLevel, log.level)
        log.setLevel(logging.ERROR)
        nowhere = os.open(os.devnull, os.O_RDWR)
        stack.callback(os.close, nowhere)
        reading = stack.enter_context(_taken_over(0, nowhere))
        writing = stack.enter_context(_taken_over(1, 2 if sys.stderr else nowhere))
        # The input is unbuffered: a buffer's lock, held by the listening thread, would block exit.
        source = os.fdopen(reading, "rb", buffering=0)
        with os.fdopen(writing, "w", encoding="utf-8", newline="\n") as output:
            yield source, output


class EnginePlayer(NamedTuple):
    """The player behind the engine, which is built anew for each board."""

    named: str | None
    sims: int | None
    time: float | None
    move_timeout: float
    captures_all_dead: bool

    def on(self, board: Go) -> Any:
        spec = chosen_player(board, self.named, self.sims, self.time)
        if self.named is None:
            spec = spec.with_budget(_PLAYOUTS_FOR_CAPTURES, None)
        spec = with_room_to_analyse(board, spec)
        return entrant(board, spec, self.move_timeout, True, not self.captures_all_dead).build()


def serve(
    rules: Rules, player: EnginePlayer, in_json: bool, resign: float, seed: int | None
) -> None:
    game, seed = as_go(make_game("go", **rules), "gtp"), seed_or_random(seed)
    if game.handicap:
        raise InputError(f"`handicap` '{game.handicap}' is for the controller to set; leave it out")
    named = None if player.named is None else parse(player.named)
    if in_json and named and not named.searches:
        raise InputError(f"'{named.text}' does not search, as that protocol needs; give az or mcts")
    if any(stream is None or stream.closed for stream in (sys.stdin, sys.stdout)):
        raise InputError("standard input or output is closed; gtp talks on them, so open both")
    has_budget = (named and named.has_budget) or player.sims or player.time
    with _channel() as (source, output):
        if in_json:
            player.on(game).close()  # refuses a bad one at once
            JsonEngine(player.on, shipped_forecast, seed).serve(_lines(source), output)
        else:
            options = shipped_forecast, finished, new_stream(seed), resign, not has_budget
            Engine(game, player.on, *options).serve(_lines(source), output)
