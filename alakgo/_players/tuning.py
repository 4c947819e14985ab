"""Defaults that depend on the game, and the options that a player really has."""

from dataclasses import replace
from typing import Any

from alakgo._players.models import Models
from alakgo._players.playouts import can_bias_tree
from alakgo._players.search_options import search_settings
from alakgo._players.specs import Spec, parse
from alakgo._profile import profile_of
from mcts.contract.game import Game
from mcts.support.errors import InputError
from mcts.support.files import readable
from training.models.own_model import OwnModel

_SELECTS_ITS_OWN_WAY = {"widen", "uncertainty", "block_loops"}


def chosen_player(
    game: Game,
    named: str | Spec | None,
    sims: int | None = None,
    time: float | None = None,
    is_reviewing: bool = False,
) -> Spec:
    """Return the player that is `named`, or else the game's default, with the budget given."""
    usual = profile_of(game.name).usual_simulations(game, is_reviewing) if named is None else None
    spec = parse(("az" if usual else "mcts") if named is None else named)
    return spec.with_budget(sims, time).with_budget(usual, None)


def at_its_level(game: Game, spec: Spec) -> Spec:
    """Return `az:level=N` with that level's simulations."""
    if spec.name != "az" or not spec["level"]:
        return spec
    simulations = profile_of(game.name).level_simulations(game, spec)
    if clash := sorted(spec.given.keys() & {"sims", "time", "mirror"}):
        raise InputError(f"level and {clash[0]} in '{spec.text}' both set its strength; keep one")
    return replace(spec, given={**spec.given, "sims": simulations})


def tuned(game: Game, spec: Spec, models: Models) -> Spec:
    """Return the player with the tuned value of each option that it leaves out.

    Nothing is known of a user's functions, so a search with one is not tuned.
    """
    profile = profile_of(game.name)
    if spec.name != "mcts" or not spec["tuned"] or not profile.tuning or spec.functions:
        return spec
    given, by_playout = spec.given, profile.tuning
    rows = [f"shipped {spec['playout']}"] * ("model" not in given) + [spec["playout"], "light"]
    options = dict(next(by_playout[row] for row in rows if row in by_playout))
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
        options["c"] = best_c if best_prior == "none" else profile.c_without_priors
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
