"""The shapes that a model can have, and the one reader of what a card says of its own."""

from dataclasses import replace

from mcts.contract.game import Game
from mcts.support.errors import check_choice
from training.models.architectures.architecture import Architecture, Built, Dense, Table
from training.models.architectures.own import Own
from training.models.architectures.towers import BLOCKS, KillTower, Tower
from training.models.tasks import TASKS, Task
from training.models.tasks.prior import POOLED_HEADS
from training.support.manifests import Manifest

__all__ = ["BLOCKS", "Architecture", "Built", "Dense", "Own", "architecture_of", "usual_kind"]
ARCHITECTURES: list[type[Architecture]] = [Tower, KillTower, Dense, Table]


def usual_kind(task: type[Task], game: Game, backend: str = "keras") -> type[Architecture]:
    """Return the first kind of architecture that can learn this task in this game."""
    may_convolve = game.moves_are_cells and backend == "keras"
    kinds = (kind for kind in ARCHITECTURES if may_convolve or not kind.is_convolutional)
    return next(kind for kind in kinds if task in kind.recipes)


def architecture_of(card: Manifest) -> Architecture:
    """Return a stored model's architecture. A card that names no block is of residual ones."""
    if card.get("own"):
        return Own.described(card)
    task = TASKS[card["task"]]
    kinds = {kind.name: kind for kind in ARCHITECTURES if task in kind.recipes}
    kind = kinds[check_choice("architecture", card["architecture"], kinds)]
    found = kind.checked(card["layers"], card.get("block"))
    if not isinstance(found, Tower):
        return found
    pooled = (check_choice("head", name, POOLED_HEADS) for name in card["pooled_heads"])
    return replace(found, pooled_heads=tuple(pooled))
