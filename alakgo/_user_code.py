"""Imports a user's own games and functions, and names their errors."""

import importlib
import operator
import sys
import traceback
from pathlib import Path
from typing import Any

from mcts.support.errors import InputError


def told(error: BaseException) -> str:
    """Name an error of a user's code, and the last line of theirs on the way to it."""
    ours = Path(__file__).parents[1]
    packages = [ours / name for name in ("alakgo", "training", "alak", "go", "mcts")]
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not any(map(Path(frame.filename).is_relative_to, packages))
        and not any(word in frame.filename for word in ("site-packages", "importlib"))
    ]
    place = f" (line {frames[-1].lineno} of {Path(frames[-1].filename).name})" if frames else ""
    return f"{type(error).__name__}: {' '.join(str(error).split())[:200]}{place}"


def imported(address: str, role: str, remedy: str) -> Any:
    """Return what `module:name` names, from the current folder if it is not installed."""
    module, _, name = address.partition(":")
    sys.path.append(folder := str(Path.cwd()))  # last, so that it hides no installed package
    try:
        return operator.attrgetter(name)(importlib.import_module(module))
    except (Exception, SystemExit) as error:  # a user's file can raise anything
        raise InputError(f"cannot import {role} '{address}': {told(error)}; {remedy}") from error
    finally:
        sys.path[:] = [each for each in sys.path if each is not folder]  # and no equal one
