"""`play`."""

import functools
import secrets
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from alakgo._api.arguments import PathLike, check_new_file, check_seed, path_of
from alakgo._api.playing.terminal import TerminalGame, is_at_terminal, typed_line
from alakgo._games import make_game
from alakgo._players.building import entrant
from alakgo._players.specs import MOVE_TIMEOUT, Spec, parse
from alakgo._report import Report
from mcts.compiled.randomness import MAX_SEED, new_stream
from mcts.contract.game import Game
from mcts.search.settings import MAX_SIMULATIONS
from mcts.support.errors import InputError, check_whole
from training.arena.played_game import verdict
from training.arena.referee import GameLog

if TYPE_CHECKING:
    from alakgo._api.playing.saving import Saver

_MOST_ASKED_PLAYOUTS = 100_000


def _ask_number(what: str, usual: int, low: int, high: int) -> int:
    while True:
        print(f"{what} [{usual}]: ", end="", flush=True)
        answer = typed_line().strip()[:100] or str(usual)
        try:
            return check_whole(
                what.lower(), int(answer) if answer.isdecimal() else answer, low, high
            )
        except InputError as error:
            print(error)


def _ask_about_go(
    specs: list[Spec], playouts: int | None, rules: dict[str, Any], is_resumed: bool
) -> int | None:
    """Ask a person at a terminal for what was not given. Fills in `rules`; returns the playouts."""
    if rules.get("size") is None and not is_resumed:
        rules["size"] = _ask_number("Board size", 9, 2, 19)
    open_budgets = [spec for spec in specs if spec.with_budget(1, None) is not spec]
    if playouts is None and open_budgets:
        return _ask_number("Playouts a move", open_budgets[0]["sims"], 1, _MOST_ASKED_PLAYOUTS)
    return playouts


def _saver(game: Game, comments: bool) -> "Saver":
    from alakgo._api.playing.saving import Saver  # here, so that Alak starts without loading Go

    return Saver(game, comments)


def play(
    game: str,
    *,
    first: str | Spec = "human",
    second: str | Spec = "mcts",
    playouts: int | None = None,
    verbose: bool = False,
    resume: PathLike | None = None,
    encoding: str | None = None,
    save: PathLike | None = None,
    comments: bool = False,
    overwrite: bool = False,
    seed: int | None = None,
    move_timeout: float = MOVE_TIMEOUT,
    **rules: Any,
) -> Report:
    """Play or watch one game on standard input and output. Without a seed each game differs.

    A game of Go can start from the SGF file `resume`, and is written to `save` after every move.
    All that the resumed record holds is kept. `encoding` is its own, where it would be misjudged.
    """
    specs, chosen = [parse(first), parse(second)], make_game(game, **rules)
    if playouts is not None:
        check_whole("--playouts", playouts, 1, MAX_SIMULATIONS)
    file = None if save is None else path_of(save)
    if file and resume is None:
        check_new_file(file, overwrite)  # before any question is asked
    if game == "go" and is_at_terminal():
        playouts = _ask_about_go(specs, playouts, rules, resume is not None)
        chosen = make_game(game, **rules)
    state, saver = chosen.start(), functools.cache(lambda: _saver(chosen, comments))
    if resume is not None:
        state = saver().resume(path_of(resume), rules, encoding)
    if file:
        saver().claim(file, overwrite)
    stream = new_stream(secrets.randbelow(MAX_SEED) if seed is None else check_seed(seed))
    specs = [spec.with_budget(playouts, None) for spec in specs]
    with ExitStack() as stack:
        players = [
            None
            if spec.name == "human"
            else stack.enter_context(closing(entrant(state.game, spec, move_timeout, True).build()))
            for spec in specs
        ]
        for spec, player in zip(specs, players, strict=True):
            if player and spec.name in ("gnugo", "gtp"):
                player.warm_up(state.game)  # which refuses one that cannot start
        names = specs[0].label, specs[1].label

        def save_as(log: GameLog, name: str | Path) -> None:
            saver().save(log, path_of(name))

        terminal = TerminalGame(state, players, names, stream, verbose, save_as, file)
        log = terminal.run()
    return Report(
        kind="game",
        players=list(names),
        moves=[state.game.move_text(step) for step in log.steps if step >= 0],
        result=log.result,
        margin=log.margin,
        ending=log.ending,
        verdict=verdict(state.game, log),
    )
