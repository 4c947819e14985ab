"""`doctor`. It has to work where other things are broken, so it imports each in a guard."""

import contextlib
import importlib.metadata
import platform
import re
import tempfile
from collections.abc import Callable
from typing import Any

from alakgo import __version__
from alakgo._report import Report
from mcts.support.errors import InputError
from mcts.support.files import cache_folder
from training.support.frameworks import gpus
from training.support.jobs import job_count, processor

_ENGINES = "gnugo", "pachi", "katago", "leelaz"


def _version(package: str) -> str | None:
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        return importlib.metadata.version(package)
    return None


def _requirements() -> dict[str, bool]:
    """Map each package that alakgo can use to whether it is required. Tools are left out."""
    lines = importlib.metadata.requires("alakgo") or []
    usable = (line for line in lines if not re.search("extra == .(test|lint)", line))
    return {re.split(r"[^\w.-]", line)[0]: "extra ==" not in line for line in usable}


def _cache_megabytes() -> float:
    cache_folder().mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=cache_folder()).close()
    return sum(file.stat().st_size for file in cache_folder().rglob("*") if file.is_file()) / 1e6


def _engines() -> dict[str, str | None]:
    from go.gtp.outside import find_program

    found: dict[str, str | None] = dict.fromkeys(_ENGINES)
    for name in _ENGINES:
        with contextlib.suppress(InputError):
            found[name] = str(find_program(name))
    return found


def _models() -> list[str]:
    from alakgo._shipped import shipped_folder
    from training.models.model import Model, ModelFiles

    models = [Model(card.parent) for card in sorted(shipped_folder("models").glob("*/card.json"))]
    for model in models:
        ModelFiles(model).verify()
    if not models:
        raise InputError("there are none")
    return [model.path.name for model in models]


def doctor() -> Report:
    """Report what this installation has, and in `problems` what is wrong with it."""
    problems: list[str] = []

    def tried(look: Callable[[], Any], fault: str, remedy: str = "install alakgo again") -> Any:
        try:
            return look()
        except Exception as error:  # a broken library can raise anything
            problems.append(f"{fault} ({str(error).partition(chr(10))[0]}); {remedy}")
            return None

    wanted = tried(_requirements, "its list of packages cannot be read") or {}
    packages = {name: _version(name) for name in wanted}
    missing = (name for name, is_required in wanted.items() if is_required and not packages[name])
    problems += [f"{name} is missing; install alakgo again" for name in missing]
    cache_remedy = "set ALAKGO_CACHE to another, or every run compiles again"
    return Report(
        kind="doctor",
        version=__version__,
        python=platform.python_version(),
        platform=platform.platform(),
        processor=processor(),
        cores=job_count(None),
        packages=packages,
        cache=str(cache_folder()),
        cache_megabytes=tried(_cache_megabytes, "the cache folder cannot be written", cache_remedy),
        gpus=tried(gpus, "Keras does not load, so nothing can be trained with it"),
        engines=tried(_engines, "the Go code does not load"),
        models=tried(_models, "the shipped models do not open"),
        problems=problems,
    )
