# The public names, for lazy_loader and for type checkers. lazy_loader follows only relative
# imports, so a class of another package is taken from a module of this one that uses it.

from . import plot as plot
from ._alak.exact import grade as grade
from ._alak.exact import solve as solve
from ._api.data import export as export
from ._api.data import generate as generate
from ._api.data import import_sgf as import_sgf
from ._api.learning import encode as encode
from ._api.learning import evaluate as evaluate
from ._api.learning import save_model as save_model
from ._api.learning import selfplay as selfplay
from ._api.learning import train as train
from ._api.looking import position as position
from ._api.looking import report as report
from ._api.looking import widget as widget
from ._api.pipeline.job import pipeline as pipeline
from ._api.playing.analysis import analyze as analyze
from ._api.playing.arena import arena as arena
from ._api.playing.comparing import Comparison as Comparison
from ._api.playing.comparing import compare as compare
from ._api.playing.engine import Engine as Engine
from ._api.playing.gtp import gtp as gtp
from ._api.playing.play import play as play
from ._api.playing.player import player as player
from ._api.stored import Dataset as Dataset
from ._api.stored import Model as Model
from ._api.stored import Run as Run
from ._api.stored import Tournament as Tournament
from ._api.stored import info as info
from ._api.stored import load as load
from ._api.tools.bench import bench as bench
from ._api.tools.check import check as check
from ._api.tools.doctor import doctor as doctor
from ._api.tools.notebooks import notebooks as notebooks
from ._games import InputError as InputError
from ._pictures.scenes import PlayedGame as PlayedGame
from ._players.specs import players as players
from ._report import Report as Report

__version__: str
