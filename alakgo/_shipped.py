"""What comes with the package."""

from pathlib import Path

from mcts.contract.game import Game
from mcts.support.errors import InputError
from training.models.model import Model
from training.models.stored_model import StoredModel, misfit
from training.models.tasks import Task


def shipped_folder(name: str) -> Path:
    """Return `models` or `notebooks`: inside this package in a wheel, beside it in a checkout."""
    here = Path(__file__).parent
    return here / f"_{name}" if (here / f"_{name}").is_dir() else here.parent / name


def shipped_model(game: Game, task: type[Task], *kinds: str) -> StoredModel:
    """Return the first of `kinds` that fits. Folders are named by game, board and kind."""
    for kind in kinds or [task.name]:
        for model in map(Model, sorted(shipped_folder("models").glob(f"*-{kind}"))):
            if misfit(model, game) is None:
                return StoredModel(model, game)
    task.for_network(game)  # gives the better reason, if there is one
    where = "".join(f" at {rule} {game.rules[rule]}" for rule in game.model_rules)
    raise InputError(
        f"no {task.title} is shipped for {game.name}{where}; make one with "
        f"'train {task.name}' and give model=FOLDER"
    )
