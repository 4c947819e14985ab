"""Imports a user's own games, functions and files, and names their errors."""

import hashlib
import importlib.util
import operator
import os
import re
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

from mcts.support.errors import InputError

ADDRESS = r"[^\W\d][\w.]*:[^\W\d][\w.]*"
FILE_MODULES = "users_file_"  # how their names begin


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


def _module_in(file: Path) -> ModuleType:
    """Run a file as a module, under a name that no other has."""
    name = FILE_MODULES + hashlib.sha256(os.fsencode(file.resolve())).hexdigest()[:16]
    spec = importlib.util.spec_from_file_location(name, file)
    assert spec and spec.loader
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def imported(address: str | Path, role: str, remedy: str) -> Any:
    """Return the module of a file, or what `module:name` names, perhaps in the current folder."""
    folder = str(address.resolve().parent if isinstance(address, Path) else Path.cwd())
    sys.path.append(folder)  # last, so that it hides no installed package
    try:
        if isinstance(address, Path):
            return _module_in(address)
        module, _, name = address.partition(":")
        return operator.attrgetter(name)(importlib.import_module(module))
    except (Exception, SystemExit) as error:  # a user's file can raise anything
        raise InputError(f"cannot import {role} '{address}': {told(error)}; {remedy}") from error
    finally:
        sys.path[:] = [each for each in sys.path if each is not folder]  # and no equal one


def is_address(text: object) -> bool:
    """Return whether a text names something as `module:name` does, and is no path."""
    return isinstance(text, str) and bool(re.fullmatch(ADDRESS, text)) and not os.path.lexists(text)
