"""`play`."""

import secrets
import sys
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

from alakgo._api.arguments import PathLike, check_new_file, check_seed, path_of
from alakgo._api.playing.terminal import TerminalGame
from alakgo._games import make_game
from alakgo._players.building import entrant
from alakgo._players.specs import MOVE_TIMEOUT, Spec, parse
from alakgo._report import Report
from mcts.compiled.randomness import MAX_SEED, new_stream
from mcts.contract.game import Game
from mcts.search.settings import MAX_SIMULATIONS
from mcts.support.errors import InputError, check_whole
from mcts.support.files import write_bytes
from training.arena.played_game import verdict
from training.arena.referee import GameLog

_MOST_ASKED_PLAYOUTS = 100_000


def _ask_number(what: str, usual: int, low: int, high: int) -> int:
    while True:
        print(f"{what} [{usual}]: ", end="", flush=True)
        answer = sys.stdin.readline().strip() or str(usual)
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


def _saver(game: Game, comments: bool, own: list[Path]) -> Callable[[GameLog, str | Path], None]:
    """Saves the game as SGF. Only the files in `own`, and those that it makes, are replaced."""

    def save(log: GameLog, name: str | Path) -> None:
        from alakgo import _records as records  # here, so that Alak starts without loading Go

        go, file = records.as_go(game, "saving"), path_of(name)
        check_new_file(file, overwrite=file in own)
        write_bytes(file, records.sgf_of(go, log, go.komi, comments))
        own.append(file)

    return save


def play(
    game: str,
    *,
    first: str | Spec = "human",
    second: str | Spec = "mcts",
    playouts: int | None = None,
    verbose: bool = False,
    resume: PathLike | None = None,
    save: PathLike | None = None,
    comments: bool = False,
    overwrite: bool = False,
    seed: int | None = None,
    move_timeout: float = MOVE_TIMEOUT,
    **rules: Any,
) -> Report:
    """Play or watch one game on standard input and output. Without a seed each game differs.

    A game of Go can start from the SGF file `resume`, and is written to `save` after every move.
    """
    specs, chosen = [parse(first), parse(second)], make_game(game, **rules)
    if playouts is not None:
        check_whole("--playouts", playouts, 1, MAX_SIMULATIONS)
    file = None if save is None else path_of(save)
    if file:
        check_new_file(file, overwrite or (resume is not None and path_of(resume) == file))
    if game == "go" and sys.stdin.isatty():
        playouts = _ask_about_go(specs, playouts, rules, resume is not None)
        chosen = make_game(game, **rules)
    state = chosen.start()
    if resume is not None or file:
        from alakgo import _records as records

        records.as_go(chosen, "--save or --resume")
        if resume is not None:
            _, state = records.open_record(path_of(resume), None, rules)
    stream = new_stream(secrets.randbelow(MAX_SEED) if seed is None else check_seed(seed))
    specs = [spec.with_budget(playouts, None) for spec in specs]
    with ExitStack() as stack:
        players = [
            None
            if spec.name == "human"
            else stack.enter_context(closing(entrant(state.game, spec, move_timeout, True).build()))
            for spec in specs
        ]
        names, saver = (
            (specs[0].label, specs[1].label),
            _saver(state.game, comments, [file] if file else []),
        )
        terminal = TerminalGame(state, players, names, stream, verbose, saver, file)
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
