"""What comes with the package."""

from collections.abc import Sequence
from pathlib import Path

from mcts.contract.game import Game
from mcts.support.errors import InputError
from training.models.model import TASK_NAMES, Model, features_of
from training.selfplay.run import open_model


def shipped_folder(name: str) -> Path:
    """A wheel carries `models` and `notebooks` inside this package; a checkout, beside it."""
    here = Path(__file__).parent
    return here / f"_{name}" if (here / f"_{name}").is_dir() else here.parent / name


def _shipped(game: Game, task: str, kinds: Sequence[str]) -> Model:
    """Folders are named by game, board and kind. Some cards allow other boards than their own."""
    for kind in kinds:
        for model in map(Model, sorted(shipped_folder("models").glob(f"*-{kind}"))):
            if model.card["game"] == game.name and model._misfit_rule(game) is None:
                return model
    if task == "playout":
        features_of(game)  # gives the better reason, if there is one
    where = "".join(f" at {rule} {game.rules[rule]}" for rule in game.model_rules)
    raise InputError(
        f"no {TASK_NAMES[task]} is shipped for {game.name}{where}; make one with "
        f"'train {task}' and give model=FOLDER"
    )


def find_model(
    path: str | None, game: Game, task: str, *kinds: str, or_table: bool = False
) -> Model:
    """The model or run at `path`, checked against its use; or else the first of `kinds` shipped."""
    if path is None:
        return _shipped(game, task, kinds or [task])
    model = open_model(Path(path).expanduser())
    model._check(game, "playout" if or_table and model._task == "playout" else task)
    return model
