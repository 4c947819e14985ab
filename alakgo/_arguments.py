"""Checks and conversions that several public functions share."""

import errno
import os
import secrets
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeAlias

from mcts.compiled.randomness import MAX_SEED
from mcts.contract.game import Game
from mcts.support.errors import InputError, check_number, check_whole
from training.models.libraries.interface import is_estimator
from training.support.settings import flag

PathLike: TypeAlias = str | os.PathLike[str]


def path_of(source: Any) -> Path:
    """Return a path as given, or that of a dataset, model, run or tournament."""
    given = source if isinstance(source, Path) else getattr(source, "path", source)
    if not isinstance(given, str | os.PathLike) or not isinstance(text := os.fspath(given), str):
        raise InputError(f"a {type(given).__name__} is not a path; name a file or folder")
    if not text:
        raise InputError("a path is empty; name a file or folder")
    try:
        path = Path(os.path.expanduser(text))  # noqa: PTH111 (leaves an unknown user as it is)
        path.lstat()
    except ValueError:
        raise InputError(f"{text!r} cannot be a path; name a file or folder") from None
    except OSError as error:
        if error.errno == errno.ENAMETOOLONG:
            raise InputError(f"'{text[:60]}...' is too long for a path; shorten it") from None
        if text.startswith("~") and str(path).startswith("~") and not Path(path.parts[0]).exists():
            raise InputError(f"'{text}' names no user's home; write the path in full") from None
    return path


def optional_path(source: Any) -> Path | None:
    return None if source is None else path_of(source)


def model_source(source: Any) -> Any:
    """Return a user's estimator as it is, and whatever else names a model as a path."""
    if is_estimator(source):
        return source
    if not isinstance(getattr(source, "path", source), str | os.PathLike):
        raise InputError(
            f"a {type(source).__name__} is not a model; give a Keras model, a scikit-learn "
            "classifier with predict_proba, or the path of a model or a run"
        )
    return path_of(source)


def as_list(items: Any) -> list[Any]:
    """Return some items as a list. One item stands for a list of one."""
    is_many = isinstance(items, Iterable) and getattr(items, "shape", None) != ()
    is_one = isinstance(items, str) or is_estimator(items)  # a forest is a sequence of trees
    return list(items) if is_many and not is_one else [items]


def command_line(*words: str, **options: Any) -> str:
    """Return the command that does what a call with these keywords did."""
    line = ["alakgo", *words]
    for name, value in options.items():
        if isinstance(value, bool):
            line += [flag(name if value else f"no_{name}")] * (value or name != "free_handicap")
        elif name in ("layers", "sizes") and value is not None:
            line += [flag(name), ",".join(map(str, as_list(value)))]
        elif value is not None:
            texts = (str(getattr(each, "text", each)) for each in as_list(value))  # as of a player
            line += [word for text in texts for word in (flag(name), text)]
    return shlex.join(line)


def times_of(given: Any) -> list[float]:
    """Return some thinking times in order. A text has them with commas between."""
    words = given.split(",") if isinstance(given, str) else [] if given is None else as_list(given)
    try:
        times = {check_number("each of `times`", float(word), 0.0001, 86_400) for word in words}
    except InputError:
        raise
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"`times` takes seconds, like 0.001,0.01, not '{given}'") from None
    return sorted(times)


def check_seed(seed: int) -> int:
    return check_whole("`seed`", seed, 0, MAX_SEED)


def seed_or_random(seed: int | None) -> int:
    return secrets.randbelow(MAX_SEED) if seed is None else seed


def check_openings(game: Game, openings: int | None) -> int | None:
    return None if openings is None else check_whole("`openings`", openings, 0, game.max_plies - 1)


def check_new_file(path: Path, overwrite: bool) -> Path:
    from training.support.claims import check_output  # late, so that `play` starts sooner

    check_output(path)
    if path.exists() and not path.is_file():
        raise InputError(f"'{path}' is a {'folder' if path.is_dir() else 'device'}; name a file")
    if path.exists() and not overwrite:
        raise InputError(f"'{path}' exists; name a new file, or add `overwrite`")
    if not path.parent.is_dir():
        raise InputError(f"the folder of '{path}' does not exist; create it first")
    return path
