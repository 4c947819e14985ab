"""Which models a player uses: shipped ones, stored ones, or a user's own."""

from pathlib import Path
from typing import Any

from alakgo._players.specs import Spec
from alakgo._shipped import find_model
from mcts.contract.game import Game
from mcts.support.errors import InputError, unknown_name
from training.models.model import Model
from training.models.own_model import OwnModel

Models = dict[str, Model | OwnModel]  # by role: the player's `model`, a `playout` and a `prior`

# For each player or playout: what its model is, and what is shipped for it in order of preference.
_NEEDS = {
    "g2g": ("kills", "kills"),
    "policy": ("prior", "selfplay", "prior"),
    "az": ("prior", "selfplay", "prior"),
}
_PLAYOUT_NEEDS = {
    "g2g": ("kills", "g2g-table", "kills"),
    "prior": ("prior", "prior-table", "prior"),
    "patterns": ("playout", "patterns"),
}


def uses_models(spec: Spec) -> bool:
    has_prior = spec.given.get("prior", "none") not in ("none", "uniform")
    return spec.name in _NEEDS or spec.given.get("playout") in _PLAYOUT_NEEDS or has_prior


def _find(
    source: Any, game: Game, task: str, *kinds: str, or_table: bool = False
) -> Model | OwnModel:
    if source is None or isinstance(source, str):
        return find_model(source, game, task, *kinds, or_table=or_table)
    return OwnModel(source, game, task)


def models_of(game: Game, spec: Spec) -> Models:
    """In `mcts`, `model=` is the playout's."""
    models: Models = {}
    if spec.name in _NEEDS:
        models["model"] = _find(spec["model"], game, *_NEEDS[spec.name])
    if spec.searches and spec["playout"] in _PLAYOUT_NEEDS:
        path = spec["model"] if spec.name == "mcts" else None
        models["playout"] = _find(path, game, *_PLAYOUT_NEEDS[spec["playout"]], or_table=True)
    elif spec.name == "mcts" and "model" in spec.given:
        raise InputError(
            f"'{spec.text}' would not use its model; add playout=g2g, prior or patterns"
        )
    prior = spec["prior"] if spec.name == "mcts" else "none"
    if prior == "patterns":
        is_own = spec["playout"] == "patterns"
        models["prior"] = models["playout"] if is_own else find_model(None, game, "playout", prior)
    elif prior not in ("none", "uniform"):
        path = None if prior == "shipped" else prior
        if isinstance(path, str) and path.isalpha() and not Path(path).exists():
            raise unknown_name(
                "prior", path, ("none", "uniform", "patterns", "shipped", "a folder")
            )
        models["prior"] = _find(path, game, *_NEEDS["az"], or_table=True)
    return models
