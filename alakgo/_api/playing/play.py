"""`play`."""

import functools
import secrets
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from alakgo._api.playing.terminal import Seats, TerminalGame, is_at_terminal, typed_line
from alakgo._arguments import PathLike, check_budget, check_new_file, check_seed, path_of
from alakgo._games import make_game
from alakgo._players.building import entrant
from alakgo._players.levels import chosen_player
from alakgo._players.specs import MOVE_TIMEOUT, Spec, parse
from alakgo._report import Report
from mcts.compiled.randomness import MAX_SEED, new_stream
from mcts.contract.game import Game
from mcts.players.player import Player
from mcts.search.settings import MAX_SIMULATIONS
from mcts.support.errors import InputError, check_number, check_whole
from training.arena.played_game import verdict
from training.arena.referee import GameLog

if TYPE_CHECKING:
    from alakgo._api.playing.saving import Saver

_MOST_ASKED_PLAYOUTS = 100_000
_HANDICAP_KOMI = 0.5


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


def _ask_for_budget(game: Game, named: list[str | Spec | None]) -> int | None:
    """Ask for the simulations, if a player takes some and names none."""
    for each in named:
        if each is None or parse(each).with_budget(1, None) != parse(each):
            usual = chosen_player(game, each)["sims"]
            return _ask_number("Playouts a move", usual, 1, _MOST_ASKED_PLAYOUTS)
    return None


def _saver(game: Game, comments: bool) -> "Saver":
    from alakgo._api.playing.saving import Saver  # here, so that Alak starts without loading Go

    return Saver(game, comments)


def _terminal_for(game: Game) -> type[TerminalGame]:
    if game.name != "go":
        return TerminalGame
    from alakgo._api.playing.go_terminal import GoTerminalGame

    return GoTerminalGame


def _seats(
    stack: ExitStack, game: Game, specs: list[Spec], move_timeout: float, resign: float
) -> Seats:
    def build(spec: Spec) -> Player:
        player = stack.enter_context(closing(entrant(game, spec, move_timeout, True, True).build()))
        if spec.name in ("gnugo", "gtp"):
            player.warm_up(game)  # which refuses one that cannot start
        return player

    players = [None if spec.name == "human" else build(spec) for spec in specs]
    adviser = functools.cache(lambda: build(chosen_player(game, None)))
    return Seats(players, (specs[0].label, specs[1].label), adviser, resign)


def play(
    game: str,
    *,
    first: str | Spec = "human",
    second: str | Spec | None = None,
    playouts: int | None = None,
    sims: int | None = None,
    time: float | None = None,
    resign: float = 0.03,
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

    `second` is by default `az` in Go, and `mcts` in other games or if `playouts` are given.
    A game of Go can start from the SGF file `resume`, and is written to `save` after every move.
    All that the resumed record holds is kept. `encoding` is its own, where it would be misjudged.
    """
    named: list[str | Spec | None] = [parse(first), None if second is None else parse(second)]
    if game == "go" and rules.get("handicap") and rules.get("komi") is None and resume is None:
        rules["komi"] = None if rules.get("scoring") == "captures" else _HANDICAP_KOMI
    chosen, resign = make_game(game, **rules), check_number("`resign`", resign, 0, 1)
    check_budget(sims, time)
    if playouts is not None:
        if sims is not None:
            raise InputError("`playouts` and `sims` both set the simulations; keep one")
        sims, named[1] = check_whole("`playouts`", playouts, 1, MAX_SIMULATIONS), named[1] or "mcts"
    file = None if save is None else path_of(save)
    if file and resume is None:
        check_new_file(file, overwrite)  # before any question is asked
    is_asking = game == "go" and is_at_terminal()
    if is_asking and rules.get("size") is None and resume is None:
        rules["size"] = _ask_number("Board size", 9, 2, 19)
        chosen = make_game(game, **rules)
    state, saver = chosen.start(), functools.cache(lambda: _saver(chosen, comments))
    if resume is not None:
        state = saver().resume(path_of(resume), rules, encoding)
    if file:
        saver().claim(file, overwrite)
    if is_asking and sims is None and time is None:
        sims = _ask_for_budget(state.game, named)
    stream = new_stream(secrets.randbelow(MAX_SEED) if seed is None else check_seed(seed))
    specs = [chosen_player(state.game, each, sims, time) for each in named]

    def save_as(log: GameLog, name: str | Path) -> None:
        saver().save(log, path_of(name))

    with ExitStack() as stack:
        seats = _seats(stack, state.game, specs, move_timeout, resign)
        log = _terminal_for(state.game)(state, seats, stream, verbose, save_as, file).run()
    return Report(
        kind="game",
        players=list(seats.names),
        moves=[state.game.move_text(step) for step in log.steps if step >= 0],
        result=log.result,
        margin=log.margin,
        ending=log.ending,
        verdict=verdict(state.game, log),
    )
