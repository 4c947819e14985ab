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
    "alakgo._api.playing.arena": ("arena",),
    "alakgo._api.playing.analysis": ("analyze",),
    "alakgo._api.tools.bench": ("bench",),
    "alakgo._api.tools.check": ("check",),
    "alakgo._api.tools.doctor": ("doctor",),
    "alakgo._api.looking": ("position", "report", "widget"),
    "alakgo._api.tools.notebooks": ("notebooks",),
    "alakgo._api.playing.player": ("player",),
    "alakgo._api.playing.engine": ("Engine",),
    "alakgo._api.data.datasets": ("export", "generate"),
    "alakgo._api.playing.exact": ("grade", "solve"),
    "alakgo._api.playing.gtp": ("gtp",),
    "alakgo._api.data.importing": ("import_sgf",),
    "alakgo._api.learning.models": ("evaluate", "train"),
    "alakgo._api.pipeline.job": ("pipeline",),
    "alakgo._api.playing.play": ("play",),
    "alakgo._api.learning.selfplay": ("selfplay",),
    "alakgo._api.stored": ("info", "load"),
    "alakgo._players.specs": ("players",),
    "alakgo._report": ("Report",),
    "mcts.support.errors": ("InputError",),
    "training.supervised.views": ("Dataset",),
    "training.models.model": ("Model",),
    "training.arena.played_game": ("PlayedGame",),
    "training.selfplay.run": ("Run",),
    "training.arena.tournament": ("Tournament",),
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
    from alakgo._api.data.datasets import export, generate
    from alakgo._api.data.importing import import_sgf
    from alakgo._api.learning.models import evaluate, train
    from alakgo._api.learning.selfplay import selfplay
    from alakgo._api.looking import position, report, widget
    from alakgo._api.pipeline.job import pipeline
    from alakgo._api.playing.analysis import analyze
    from alakgo._api.playing.arena import arena
    from alakgo._api.playing.engine import Engine
    from alakgo._api.playing.exact import grade, solve
    from alakgo._api.playing.gtp import gtp
    from alakgo._api.playing.play import play
    from alakgo._api.playing.player import player
    from alakgo._api.stored import info, load
    from alakgo._api.tools.bench import bench
    from alakgo._api.tools.check import check
    from alakgo._api.tools.doctor import doctor
    from alakgo._api.tools.notebooks import notebooks
    from alakgo._players.specs import players
    from alakgo._report import Report
    from mcts.support.errors import InputError
    from training.arena.played_game import PlayedGame
    from training.arena.tournament import Tournament
    from training.models.model import Model
    from training.selfplay.run import Run
    from training.supervised.views import Dataset


def _start() -> None:
    refuse_shadows()  # before anything is imported from the packages that a file could hide
    from alakgo._messages import print_messages
    from alakgo._pages import register_with_ipython

    register_with_ipython()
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
