"""The best settings known for each search, and the options that a player really has."""

from dataclasses import replace
from typing import Any

from alakgo._players.models import Models
from alakgo._players.playouts import can_bias_tree
from alakgo._players.search_options import search_settings
from alakgo._players.specs import Spec
from mcts.contract.game import Game
from mcts.support.files import readable
from training.models.own_model import OwnModel

# By game and playout, from trials at equal time; a playout that is not here has the light one's.
# Each `c` is for a tree with that row's `prior`. In Alak the count of the pieces judges better
# than any long playout. Go's G2G also defends, by the table that `models.py` picks; in Alak that
# gains nothing.
_TUNED: dict[str, dict[str, dict[str, Any]]] = {
    "alak": {
        "light": {"prior": "uniform", "c": 3.0, "cutoff": 0, "solver": True},
        "greedy": {"c": 0.05, "cutoff": 2, "solver": True},
        "g2g": {"prior": "playout", "c": 1.0, "cutoff": 1, "solver": True},
        "prior": {"prior": "playout", "c": 1.0, "cutoff": 2, "solver": True},
    },
    "go": {
        "light": {"c": 0.0},
        "g2g": {"prior": "playout", "c": 0.5, "playout_temperature": 1.5},
        "prior": {"prior": "playout", "c": 1.5},
        "patterns": {"prior": "playout", "c": 1.5},
    },
}
_C_WITHOUT_PRIORS = {"alak": 0.3, "go": 0.0}  # for UCB1 on a count of pieces, and for RAVE
_SELECTS_ITS_OWN_WAY = {"widen", "uncertainty", "block_loops"}


def has_tuning(game: str) -> bool:
    return game in _TUNED


def tuned(game: Game, spec: Spec, models: Models) -> Spec:
    """Return the player with the tuned value of each option that it leaves out."""
    if spec.name != "mcts" or not spec["tuned"] or not has_tuning(game.name):
        return spec
    given, by_playout = spec.given, _TUNED[game.name]
    options = dict(by_playout.get(spec["playout"], by_playout["light"]))
    best_prior, best_c = options.pop("prior", "none"), options.pop("c")
    has_own_way = any(given.get(key) for key in _SELECTS_ITS_OWN_WAY)
    has_usual_rave = given.get("rave", game.suits_rave) == game.suits_rave
    if best_prior == "playout":
        fits = can_bias_tree(models["playout"])
    else:  # a `c` that comes without a prior is meant for UCB1
        fits = best_prior != "none" and has_usual_rave and "c" not in given
    if fits and not has_own_way:
        options["prior"] = best_prior
    prior = (options | given).get("prior", "none")
    if prior == best_prior != "none":
        options["c"] = best_c
    elif prior == "none" and has_usual_rave and not has_own_way:
        options["c"] = best_c if best_prior == "none" else _C_WITHOUT_PRIORS[game.name]
    if "widen" in given:  # which never knows that it has seen every move
        options.pop("solver", None)
    return replace(spec, given=options | given)


def option_text(value: Any) -> str:
    """Return an option's value as it is typed."""
    if isinstance(value, bool):
        return "on" if value else "off"
    return f"{value:g}" if isinstance(value, float) else "none" if value is None else str(value)


def real_options(game: Game, spec: Spec, models: Models) -> dict[str, str]:
    """Return the options of a tuned player, with those defaults that depend on its other ones."""
    options = {key: spec[key] for key in spec.given.keys() - {"name", "tuned", "function"}}
    if spec.searches:
        settings = search_settings(game, spec)
        options |= {"sims": settings.simulations} if settings.simulations else {}
        options["c"] = settings.rule(game).exploration
    if spec.name == "mcts":
        options |= {key: spec[key] for key in ("playout", "prior", "cutoff")}
        options |= {"rave": settings.rave, "solver": settings.solves}
    for role, model in models.items():
        key = "model" if role == "playout" and spec.name == "mcts" else role
        options[key] = model.name if isinstance(model, OwnModel) else model.path.name
    return {key: readable(option_text(options[key])) for key in sorted(options)}
