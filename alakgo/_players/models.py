"""Which models a player uses: shipped ones, stored ones, or a user's own."""

from pathlib import Path
from typing import Any

from alakgo._named_models import in_game
from alakgo._players.specs import Spec
from alakgo._shipped import shipped_model
from mcts.contract.game import Game
from mcts.support.errors import InputError, unknown_name
from training.models.own_model import OwnModel
from training.models.stored_model import StoredModel
from training.models.tasks import Kills, PlayoutTable, Prior, Task

Models = dict[str, StoredModel | OwnModel]  # by role: the player's `model`, a `playout`, a `prior`
# The tasks whose models will do, and the kinds of shipped one in order of preference.
_Need = tuple[tuple[type[Task], ...], tuple[str, ...]]

_PRIOR: _Need = (Prior,), ("distilled", "selfplay", "prior")
_FOR_LEVELS: _Need = (Prior,), _PRIOR[1][1:]  # which keep their strength as the default improves
_NEEDS: dict[str, _Need] = {"g2g": ((Kills,), ("kills",)), "policy": _PRIOR, "az": _PRIOR}
_PLAYOUT_NEEDS: dict[str, _Need] = {
    "g2g": ((Kills, PlayoutTable), ("g2g-table", "kills")),
    "prior": ((Prior, PlayoutTable), ("prior-table", "selfplay")),
    "patterns": ((PlayoutTable,), ("patterns",)),
}
_NAMES_NO_MODEL = "none", "uniform", "playout"  # of `prior=`


def uses_models(spec: Spec) -> bool:
    has_prior = spec.given.get("prior", "none") not in _NAMES_NO_MODEL
    has_prior = has_prior and "prior" not in spec.functions
    return spec.name in _NEEDS or spec.given.get("playout") in _PLAYOUT_NEEDS or has_prior


def _find(source: Any, game: Game, need: _Need) -> StoredModel | OwnModel:
    tasks, kinds = need
    if source is None:
        return shipped_model(game, tasks[0], *kinds)
    return in_game(source, game, *tasks)


def _playout_need(spec: Spec) -> _Need:
    tasks, kinds = _PLAYOUT_NEEDS[spec["playout"]]
    defends = spec.given.get("defend", spec.name == "mcts" and spec["tuned"])
    return tasks, ("defence-table", *kinds) if defends and spec["playout"] == "g2g" else kinds


def models_of(game: Game, spec: Spec) -> Models:
    """Return a player's models by their roles. In `mcts`, `model=` is the playout's."""
    models: Models = {}
    if spec.name in _NEEDS:
        need = _FOR_LEVELS if spec.given.get("level") else _NEEDS[spec.name]
        models["model"] = _find(spec["model"], game, need)
    if spec.searches and spec["playout"] in _PLAYOUT_NEEDS:
        path = spec["model"] if spec.name == "mcts" else None
        models["playout"] = _find(path, game, _playout_need(spec))
    elif spec.name == "mcts" and "model" in spec.given:
        raise InputError(
            f"'{spec.text}' would not use its model; add playout=g2g, prior or patterns"
        )
    prior = spec["prior"] if spec.name == "mcts" and "prior" not in spec.functions else "none"
    if prior == "patterns":
        is_own = spec["playout"] == "patterns"
        models["prior"] = models["playout"] if is_own else _find(None, game, _PLAYOUT_NEEDS[prior])
    elif prior not in _NAMES_NO_MODEL:
        path = None if prior == "shipped" else prior
        if isinstance(path, str) and path.isalpha() and not Path(path).exists():
            raise unknown_name("prior", path, (*_NAMES_NO_MODEL, "patterns", "shipped", "a folder"))
        models["prior"] = _find(path, game, ((Prior, PlayoutTable), _PRIOR[1]))
    return models
