"""Examines the installation. Any part of it may be broken, so each is imported in a guard."""

import contextlib
import functools
import importlib.metadata
import platform
import tempfile
from collections.abc import Callable
from typing import Any

from msgspec import Struct

from alakgo import __version__
from alakgo._report import Report
from alakgo._results.tables import listed
from mcts.support.errors import InputError
from mcts.support.files import cache_folder
from training.support.frameworks import gpus
from training.support.jobs import job_count, processor

_ENGINES = "gnugo", "pachi", "katago", "leelaz"
_TOOLS = {"test", "lint"}  # extras for working on alakgo


class Installation(Struct, kw_only=True, tag_field="kind", tag="doctor"):
    """What an installation has. Whatever could not be examined is None."""

    version: str
    python: str
    platform: str
    processor: str
    cores: int
    packages: dict[str, str | None]
    cache: str
    cache_megabytes: float | None
    gpus: list[str] | None
    engines: dict[str, str | None] | None
    models: list[str] | None
    problems: list[str]

    def __str__(self) -> str:
        size, gpus = self.cache_megabytes, self.gpus
        facts = {
            "python": f"{self.python} on {self.platform}",
            "processor": f"{self.processor}, {self.cores} cores",
            "GPU": "unknown" if gpus is None else ", ".join(gpus) or "none that Keras can use",
            "cache": self.cache + ("" if size is None else f" ({size:,.0f} MB)"),
            "models": ", ".join(self.models or ["none"]),
            **{name: version or "not installed" for name, version in self.packages.items()},
            **{name: path or "not found" for name, path in (self.engines or {}).items()},
        }
        verdicts = [f"problem: {problem}" for problem in self.problems] or ["No problem found."]
        return "\n".join([listed(f"alakgo {self.version}", facts), "", *verdicts])


def _version(package: str) -> str | None:
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        return importlib.metadata.version(package)
    return None


def _packages(problems: list[str]) -> dict[str, str | None]:
    """Map each package that alakgo can use to its version, and note those that will not do."""
    from packaging.requirements import Requirement
    from packaging.specifiers import SpecifierSet

    metadata = importlib.metadata.metadata("alakgo")
    if (python := platform.python_version()) not in SpecifierSet(metadata["Requires-Python"]):
        problems.append(
            f"Python is {python}, and alakgo needs {metadata['Requires-Python']}; "
            "install alakgo with such a Python"
        )
    extras = set(metadata.get_all("Provides-Extra", [])) - _TOOLS
    versions = {}
    for wanted in map(Requirement, metadata.get_all("Requires-Dist", [])):
        name, bounds, marker = wanted.name, wanted.specifier, wanted.marker
        is_required = not marker or marker.evaluate({"extra": ""})
        if marker and not is_required and not any(marker.evaluate({"extra": e}) for e in extras):
            continue
        versions[name] = version = _version(name)
        if not version and is_required:
            problems.append(f"{name} is missing; install alakgo again")
        elif version and not bounds.contains(version, prereleases=True):
            problems.append(
                f'{name} is {version}, and alakgo needs {bounds}; pip install "{name}{bounds}"'
            )
    return versions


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
    from training.models.model import Model
    from training.models.model_files import ModelFiles

    models = [Model(card.parent) for card in sorted(shipped_folder("models").glob("*/card.json"))]
    for model in models:
        ModelFiles(model).verify()
    if not models:
        raise InputError("there are none")
    return [model.path.name for model in models]


def _load_in_keras(name: str) -> None:
    from alakgo._shipped import shipped_folder
    from training.models.libraries.keras_files import keras_model
    from training.models.model import Model
    from training.models.model_files import ModelFiles
    from training.models.runtimes.in_libraries import InKeras

    if InKeras.file in list(files := ModelFiles(Model(shipped_folder("models") / name))):
        keras_model(files[InKeras.file])


def doctor() -> Report:
    problems: list[str] = []

    def tried(look: Callable[[], Any], fault: str, remedy: str = "install alakgo again") -> Any:
        try:
            return look()
        except Exception as error:  # a broken library can raise anything
            problems.append(f"{fault} ({str(error).partition(chr(10))[0]}); {remedy}")
            return None

    packages = tried(lambda: _packages(problems), "its list of packages cannot be read") or {}
    devices = tried(gpus, "Keras does not load, so nothing can be trained with it")
    models = tried(_models, "the shipped models do not open")
    for name in models if models and devices is not None else ():
        load = functools.partial(_load_in_keras, name)
        tried(load, f"Keras cannot load the shipped model {name}", "pip install --upgrade keras")
    cache_remedy = "set ALAKGO_CACHE to another, or every run compiles again"
    found = Installation(
        version=__version__,
        python=platform.python_version(),
        platform=platform.platform(),
        processor=processor(),
        cores=job_count(None),
        packages=packages,
        cache=str(cache_folder()),
        cache_megabytes=tried(_cache_megabytes, "the cache folder cannot be written", cache_remedy),
        gpus=devices,
        engines=tried(_engines, "the Go code does not load"),
        models=models,
        problems=problems,
    )
    return Report(found)
