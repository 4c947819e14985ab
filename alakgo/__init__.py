"""Learned policies and Monte Carlo tree search for Go and Alak.

Each command of the `alakgo` program is a function of the same name here. The names in `__all__`
and in `alakgo.contract` are the whole public API; every other module of this project is private.
"""

import importlib
from typing import TYPE_CHECKING, Any

from alakgo._shadows import refuse_shadows

__version__ = "0.1.0"

# Names are imported on first use, so that `alakgo --help` loads neither numba nor pandas.
_HOMES = {
    "alakgo._api.arena": ("arena",),
    "alakgo._api.analysis": ("analyze",),
    "alakgo._api.bench": ("bench",),
    "alakgo._api.check": ("check",),
    "alakgo._api.doctor": ("doctor",),
    "alakgo._api.looking": ("position", "report", "widget"),
    "alakgo._api.notebooks": ("notebooks",),
    "alakgo._api.player": ("player",),
    "alakgo._api.engine": ("Engine",),
    "alakgo._api.datasets": ("export", "generate"),
    "alakgo._api.exact": ("grade", "solve"),
    "alakgo._api.gtp": ("gtp",),
    "alakgo._api.importing": ("import_sgf",),
    "alakgo._api.models": ("evaluate", "train"),
    "alakgo._api.pipeline": ("pipeline",),
    "alakgo._api.play": ("play",),
    "alakgo._api.selfplay": ("selfplay",),
    "alakgo._api.stored": ("info", "load"),
    "alakgo._players.specs": ("players",),
    "alakgo._report": ("Report",),
    "mcts.errors": ("InputError",),
    "training.dataset": ("Dataset",),
    "training.model": ("Model",),
    "training.played_game": ("PlayedGame",),
    "training.selfplay.run": ("Run",),
    "training.tournament": ("Tournament",),
}
__all__ = [
    "Dataset",
    "Engine",
    "InputError",
    "Model",
    "PlayedGame",
    "Report",
    "Run",
    "Tournament",
    "analyze",
    "arena",
    "bench",
    "check",
    "doctor",
    "evaluate",
    "export",
    "generate",
    "grade",
    "gtp",
    "import_sgf",
    "info",
    "load",
    "notebooks",
    "pipeline",
    "play",
    "player",
    "players",
    "plot",
    "position",
    "report",
    "selfplay",
    "solve",
    "train",
    "widget",
]

if TYPE_CHECKING:
    from alakgo import plot
    from alakgo._api.analysis import analyze
    from alakgo._api.arena import arena
    from alakgo._api.bench import bench
    from alakgo._api.check import check
    from alakgo._api.datasets import export, generate
    from alakgo._api.doctor import doctor
    from alakgo._api.engine import Engine
    from alakgo._api.exact import grade, solve
    from alakgo._api.gtp import gtp
    from alakgo._api.importing import import_sgf
    from alakgo._api.looking import position, report, widget
    from alakgo._api.models import evaluate, train
    from alakgo._api.notebooks import notebooks
    from alakgo._api.pipeline import pipeline
    from alakgo._api.play import play
    from alakgo._api.player import player
    from alakgo._api.selfplay import selfplay
    from alakgo._api.stored import info, load
    from alakgo._players.specs import players
    from alakgo._report import Report
    from mcts.errors import InputError
    from training.dataset import Dataset
    from training.model import Model
    from training.played_game import PlayedGame
    from training.selfplay.run import Run
    from training.tournament import Tournament


def _start() -> None:
    refuse_shadows()  # before anything is imported from the packages that a file could hide
    from alakgo._messages import print_messages
    from alakgo._pages import paint
    from mcts.drawn import Drawn

    Drawn.paint = paint
    print_messages()


_start()


def __getattr__(name: str) -> Any:
    if name == "plot":
        return importlib.import_module("alakgo.plot")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(importlib.import_module(home), name)
    raise AttributeError(f"module 'alakgo' has no attribute '{name}'")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
