"""Checks and conversions that several public functions share."""

import os
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias

from alakgo._games import flag
from mcts.compiled.randomness import MAX_SEED
from mcts.contract.game import Game
from mcts.support.errors import InputError, check_whole

PathLike: TypeAlias = str | os.PathLike[str]
MAX_GAMES = 10**9


def path_of(source: Any) -> Path:
    """A path as given, or that of a dataset, model, run or tournament."""
    if isinstance(source, Path):
        return source.expanduser()
    text = os.fspath(getattr(source, "path", source))
    if not text:
        raise InputError("a path is empty; name a file or folder")
    return Path(text).expanduser()


def as_list(items: Any) -> list[Any]:
    """Lets one item stand for a list of one."""
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]


def _word(value: Any) -> str:
    """A player that was made in Python has a text."""
    return str(getattr(value, "text", value))


def command_line(*words: str, **options: Any) -> str:
    """The command that does what a call with these keywords did."""
    line = ["alakgo", *words]
    for name, value in options.items():
        if isinstance(value, bool):
            line += [flag(name if value else f"no_{name}")] * (value or name != "free_handicap")
        elif name == "layers" and value is not None:
            line += [flag(name), ",".join(map(str, as_list(value)))]
        elif value is not None:
            line += [word for each in as_list(value) for word in (flag(name), _word(each))]
    return shlex.join(line)


def check_seed(seed: int) -> int:
    return check_whole("--seed", seed, 0, MAX_SEED)


def check_openings(game: Game, openings: int | None) -> int | None:
    return None if openings is None else check_whole("--openings", openings, 0, game.max_plies - 1)


def check_new_file(path: Path, overwrite: bool) -> Path:
    if path.is_dir():
        raise InputError(f"'{path}' is a folder; name a file")
    if path.exists() and not overwrite:
        raise InputError(f"'{path}' exists; name a new file, or add --overwrite")
    if not path.parent.is_dir():
        raise InputError(f"the folder of '{path}' does not exist; create it first")
    return path
