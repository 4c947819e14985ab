"""What a search with heavy playouts does unless it is told otherwise, to make them pay."""

from dataclasses import replace
from typing import Any

from alakgo._players.models import Models
from alakgo._players.playouts import can_bias_tree
from alakgo._players.specs import Spec
from mcts.contract.game import Game

# By game and playout, from matches at equal time. `c` is for a tree with the playout's priors.
# Go's G2G also defends, by the table that `models.py` picks; in Alak that gains nothing.
_TUNED: dict[tuple[str, str], dict[str, Any]] = {
    ("alak", "g2g"): {"c": 0.7, "cutoff": 2},
    ("alak", "prior"): {"c": 1.0, "cutoff": 2},
    ("go", "g2g"): {"c": 0.5, "playout_temperature": 1.5},
    ("go", "prior"): {"c": 1.5},
}
_SELECTS_ITS_OWN_WAY = {"prior", "widen", "uncertainty", "block_loops"}


def tuned(game: Game, spec: Spec, models: Models) -> Spec:
    """Return the player with the tuned value of each option that it leaves out."""
    if spec.name != "mcts" or not spec["tuned"]:
        return spec
    if not (options := dict(_TUNED.get((game.name, spec["playout"]), {}))):
        return spec
    is_free = not _SELECTS_ITS_OWN_WAY & {key for key, value in spec.given.items() if value}
    if is_free and can_bias_tree(models["playout"]):
        options["prior"] = "playout"
    elif spec["prior"] != "playout":
        del options["c"]
    return replace(spec, given=options | spec.given)
