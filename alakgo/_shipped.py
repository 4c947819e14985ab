"""The models that come with the package."""

from pathlib import Path

from mcts.errors import InputError
from mcts.game import Game
from training.model import TASK_NAMES, Model

_HERE = Path(__file__).parent
# A wheel carries them inside this package; a checkout has them beside it.
FOLDER = _HERE / "_models" if (_HERE / "_models").is_dir() else _HERE.parent / "models"


def find_model(path: str | None, game: Game, task: str) -> Model:
    """The model at `path` or, without one, the shipped model; checked against its use."""
    if path is None:
        board = "".join(str(game.rules[rule]) for rule in game.model_rules)
        folder = FOLDER / f"{game.name}{board}-{task}"
        if not folder.is_dir():
            where = "".join(f" at {rule} {game.rules[rule]}" for rule in game.model_rules)
            raise InputError(
                f"no {TASK_NAMES[task]} is shipped for {game.name}{where}; make one with "
                f"'train {task}' and give model=FOLDER"
            )
    model = Model(folder if path is None else Path(path).expanduser())
    model._check(game, task)
    return model
