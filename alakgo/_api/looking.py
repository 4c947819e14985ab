"""`position`, `widget` and `report`."""

import os
import re
import secrets
from typing import Any

from alakgo._api.playing.analysis import open_position
from alakgo._api.stored import load
from alakgo._arguments import PathLike, check_new_file, check_seed, path_of
from alakgo._games import make_game
from alakgo._pages import write_page
from alakgo._pictures.scenes import has_board, state_of
from alakgo._players.specs import Spec, parse
from alakgo._records import is_file_name, recorded_game
from alakgo._report import Report
from mcts.compiled.randomness import MAX_SEED
from mcts.contract.game import State
from mcts.support.errors import InputError
from training.support.folders import PAGE
from training.support.locks import real


def position(
    game: str,
    text: PathLike = "",
    *,
    to_move: str | None = None,
    move: int | None = None,
    encoding: str | None = None,
    **rules: Any,
) -> State:
    """A position, written as for `analyze`; by default the initial one."""
    return open_position(make_game(game, **rules), str(text), to_move, move, rules, encoding)


def _is_record(game: Any) -> bool:
    """Whether this names a file. A game of one's own, `module:Class`, may have dots too."""
    if not isinstance(game, str):
        return hasattr(game, "__fspath__")
    is_file = game not in ("alak", "go") and os.path.isfile(game)  # noqa: PTH113 (never raises)
    return is_file or (is_file_name(game) and not re.fullmatch(r"[\w.]+:\w+", game))


def widget(
    game: Any,
    first: str | Spec = "human",
    second: str | Spec | None = None,
    *,
    analyst: str | Spec | None = None,
    seed: int | None = None,
    encoding: str | None = None,
    **rules: Any,
) -> Any:
    """A board to click on, in a notebook.

    `game` is `"alak"` or `"go"`, a position, a played game, or the path of an SGF file.
    By default the second player is `az` in a new game (`mcts` if no network fits), and
    a human in one that was given.
    """
    is_path = _is_record(game)
    is_new = isinstance(game, str) and not is_path
    if encoding is not None and not is_path:
        raise InputError(f"encoding='{encoding}' is for an SGF file; leave it out")
    if is_path:
        game = recorded_game(path_of(game), rules, encoding)
    elif is_new:
        game = position(game, **rules)
    elif rules:
        raise InputError(f"a position has its own rules; leave out {', '.join(rules)}")
    end = state_of(game)
    if not has_board(end.game):
        raise InputError(f"the widget is for alak and go, not {end.game.name}; use alakgo.play")
    from alakgo._widget.board import Board
    from alakgo._widget.session import Session, usual_engine

    seated = parse(first), parse(second or (usual_engine(end.game) if is_new else "human"))
    seed = secrets.randbelow(MAX_SEED) if seed is None else check_seed(seed)
    return Board(Session(game, seated, None if analyst is None else parse(analyst), seed))


def report(path: Any, output: PathLike | None = None, *, overwrite: bool = False) -> Report:
    """Write the HTML page of a pipeline, run, tournament, model or dataset.

    That of a pipeline or a run goes into its folder, unless `output` names a file.
    """
    is_path = isinstance(path, str) or hasattr(path, "__fspath__")
    item = load(path) if is_path else path
    kind = item.summary().get("kind") if hasattr(item, "summary") else None
    if kind not in ("pipeline", "run", "tournament", "model", "dataset"):
        raise InputError(f"a {type(path).__name__} has no page; give what alakgo.load opens")
    if "file" in item.summary():
        raise InputError(f"'{item.summary()['path']}' has no card to show; give it to save_model")
    own = path_of(item.summary()["path"]) / PAGE if kind in ("pipeline", "run") else None
    if output is not None and not (own and real(path_of(output)) == real(own)):
        file = check_new_file(path_of(output), overwrite)
    elif own:
        file = own
    else:
        raise InputError(
            f"a {kind}'s folder has no place for a page; give an .html file as `output`"
        )
    write_page(item, file)
    return Report(kind="export", path=str(file))
