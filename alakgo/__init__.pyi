# The public names, for lazy_loader and for type checkers. lazy_loader follows only relative
# imports, so a class of another package is taken from a module of this one that uses it.

from . import plot as plot
from ._analysis.sources import PlayedGame as PlayedGame
from ._api.data import export as export
from ._api.data import generate as generate
from ._api.data import import_sgf as import_sgf
from ._api.data import label as label
from ._api.learning import encode as encode
from ._api.learning import evaluate as evaluate
from ._api.learning import save_model as save_model
from ._api.learning import selfplay as selfplay
from ._api.learning import train as train
from ._api.matches import arena as arena
from ._api.matches import compare as compare
from ._api.matches import grade as grade
from ._api.matches import pipeline as pipeline
from ._api.matches import tune as tune
from ._api.playing import gtp as gtp
from ._api.playing import play as play
from ._api.playing import player as player
from ._api.playing import players as players
from ._api.playing import widget as widget
from ._api.positions import analyze as analyze
from ._api.positions import position as position
from ._api.positions import solve as solve
from ._api.tools import bench as bench
from ._api.tools import check as check
from ._api.tools import doctor as doctor
from ._api.tools import info as info
from ._api.tools import load as load
from ._api.tools import notebooks as notebooks
from ._api.tools import report as report
from ._datasets import Dataset as Dataset
from ._games import InputError as InputError
from ._playing.comparing import Comparison as Comparison
from ._playing.engine import Engine as Engine
from ._report import Report as Report
from ._stored import Model as Model
from ._stored import Run as Run
from ._stored import Tournament as Tournament

__version__: str
