"""The public functions that train, score and store models."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any

from alakgo._api import parameters as shared
from alakgo._api.parameters import PathLike, Source, argument
from training.selfplay.settings import SelfPlaySettings
from training.supervised.settings import SETTINGS, TrainSettings
from training.support.settings import Setting, checked, number, resolved, with_settings

if TYPE_CHECKING:
    import numpy as np

    from alakgo._report import Report
    from mcts.contract.game import State
    from training.models.model import Model
    from training.selfplay.run import Run

_TASK = argument("kills, prior or playout.", choices=lambda: ("kills", "prior", "playout"))


@checked
@with_settings(TrainSettings)
def train(
    task: Annotated[str, _TASK],
    data: Annotated[
        Source | Sequence[Source] | Any,
        argument("Datasets or runs; or a teacher, which plays its own."),
    ],
    output: shared.Output,
    *,
    init: Annotated[Source | None, Setting("A model to start from.")] = None,
    teacher: Annotated[Source | Any, Setting("A network whose opinions are learned.")] = None,
    overwrite: shared.Overwrite = False,
    **settings: Any,
) -> "Model":
    """Fit a kill classifier (`task="kills"`), a prior (`"prior"`) or a table (`"playout"`).

    `init` is a model to go on from. With a `teacher`, which may be a model of your own, a prior or
    a table learns that network's opinions of the data's positions. A network in place of the data
    is a teacher that plays its own games. The other keywords are the flags of `alakgo train`.
    """
    from alakgo._learning import training

    return training.train(
        task, data, output, resolved(TrainSettings, settings), init, teacher, overwrite
    )


_THRESHOLD = Setting("The probability at which a kill is believed.", check=number(0, 1))


@checked
def evaluate(
    model: Annotated[Source | Any, argument("A model: its folder, file or shipped name.")],
    data: shared.Data,
    *,
    where: shared.Where = None,
    unique: shared.Unique = False,
    max_rows: Annotated[int | None, SETTINGS["max_rows"]] = None,
    threshold: Annotated[float | None, _THRESHOLD] = None,
) -> "Report":
    """Score a model on a dataset, with the metrics of `train`. It may be one of your own.

    A kill classifier is also scored by how often G2G takes the largest kill with it, and
    with a `threshold` by each class's precision and recall there.
    """
    from alakgo._learning import training

    thresholds = [] if threshold is None else [threshold]
    return training.evaluate(model, data, where, unique, max_rows, *thresholds)


@checked
@with_settings(SelfPlaySettings)
def selfplay(
    game: shared.GameName,
    output: shared.Output,
    *,
    config: Annotated[PathLike | None, Setting("A TOML file of these options.")] = None,
    init: Annotated[Source | None, Setting("A model or another run to start from.")] = None,
    overwrite: shared.Overwrite = False,
    **rules: Any,
) -> "Run":
    """Learn a game from its rules alone, until the run at `output` is `minutes` (15) old.

    With `games` in place of minutes, the seed repeats a run exactly.
    The same call resumes, and one with a larger budget goes on. The other keywords are the run's
    settings and the game's rules. They override the TOML file `config`, whose keys are their names.
    """
    from alakgo._learning.selfplay import selfplay

    return selfplay(game, output, config, rules | {"init": init}, overwrite)


@checked
def encode(position: "State", task: str, *, model: Any = None, flat: bool = False) -> "np.ndarray":
    """Return a position's inputs, as `Dataset.to_numpy` gives them.

    For `"prior"` they are its planes, and for `"kills"` one view for each legal move, in their
    order. With a `model` they are what that one takes. `flat` is for scikit-learn.
    """
    from alakgo._learning import own_models

    return own_models.encode(position, task, model, flat)


@checked
def save_model(
    estimator: Any,
    path: PathLike,
    game: str | None = None,
    task: str | None = None,
    *,
    data: Source | None = None,
    overwrite: bool = False,
    **rules: Any,
) -> "Model":
    """Store a Keras model, a scikit-learn classifier or a bare model file as a `Model`.

    `task` is `"kills"` or `"prior"`; by default, the one whose inputs it takes. `data` is the
    dataset whose `to_numpy` or `to_tensorflow` it learned from: the card then has its scores on the
    held-out games, and `evaluate` leaves the other games out.
    """
    from alakgo._learning import own_models

    return own_models.save_model(estimator, path, game, task, data, overwrite, rules)
