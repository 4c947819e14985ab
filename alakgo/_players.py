"""From specifications to players."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from alakgo._player_specs import (
    MAX_SECONDS,
    MOVE_TIMEOUT,
    PLAYOUT_TEMPERATURE,
    TABLE_TEMPERATURE,
    Spec,
    parse,
)
from alakgo._shipped import find_model
from mcts.errors import InputError, check_number
from mcts.evaluator import Evaluator
from mcts.features import Table
from mcts.game import Game
from mcts.players import Player, PolicyPlayer, SearchPlayer
from mcts.playouts import Greedy, Light, NoPlayout, Policy
from mcts.search import PythonPlayout, Search
from mcts.settings import Settings
from training.dense import DenseNetwork
from training.g2g import DEFAULT_THRESHOLD
from training.learned_players import G2GPlayer, PriorPlayer
from training.learned_playouts import compiled_g2g, compiled_prior
from training.model import Model, Network, features_of
from training.referee import Entrant

_AZ_CAUTION = 0.15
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


def _greedy(game: Game) -> Greedy:
    if not game.has_kills:
        raise InputError(
            f"nothing is ever killed in {game.name}, so greedy cannot play; use random"
        )
    return Greedy()


def learned_playout(
    game: Game,
    model: Model,
    threshold: float = DEFAULT_THRESHOLD,
    temperature: float = PLAYOUT_TEMPERATURE,
    network: Network | None = None,
) -> Policy | PythonPlayout:
    """Compiled if it can be, and else the reference playout, which asks the model from Python."""
    task, encoding = model.card["task"], model._encoding(game)
    network = network or model._network(game, task)
    compilable = network if isinstance(network, DenseNetwork) and game.key_is_complete else None
    if task == "kills":
        if compilable:
            return compiled_g2g(game, compilable, threshold)
        return G2GPlayer(game, network, encoding, threshold, draws=True)
    assert encoding is not None
    if compilable:
        return compiled_prior(game, compilable, encoding, temperature)
    return PriorPlayer(game, network, encoding, temperature)


def table_playout(
    game: Game, model: Model, temperature: float = TABLE_TEMPERATURE, light_share: float = 0.0
) -> Policy:
    return features_of(game).playout(model._weights(game) / temperature, light_share)


def _playout(game: Game, spec: Spec, model: Model | None) -> Policy | PythonPlayout:
    """`playout_temperature` has one default for tables and another for networks."""
    temperature = spec["playout_temperature"]
    if model and model.card["task"] == "playout":
        return table_playout(game, model, temperature or TABLE_TEMPERATURE, spec["light_share"])
    if spec["light_share"]:
        raise InputError(f"light_share in '{spec.text}' is for a playout table; leave it out")
    if model:
        return learned_playout(game, model, spec["threshold"], temperature or PLAYOUT_TEMPERATURE)
    return Light() if spec["playout"] == "light" else _greedy(game)


def _prior(game: Game, spec: Spec, model: Model) -> Evaluator | Table:
    if model.card["task"] == "playout":
        return features_of(game).table(model._weights(game), game.move_count)
    encoding = model._encoding(game)
    assert encoding is not None
    return Evaluator(game, encoding, model._network(game, "prior", spec["runtime"]))


def _settings(spec: Spec, uses_priors: bool, **others: Any) -> Settings:
    if spec["noise"] and not uses_priors:
        raise InputError(f"'{spec.text}' adds noise to priors but has none; add prior=uniform")
    return Settings(
        simulations=spec["sims"] if "sims" in spec.given or spec["time"] is None else None,
        seconds=spec["time"],
        exploration=spec["c"],
        uses_priors=uses_priors,
        cutoff=spec["cutoff"],
        temperature=spec["temperature"],
        noise=spec["noise"],
        nodes=spec["nodes"],
        reuses_tree=spec["reuse"],
        playout_share=spec["mix"],
        **others,
    )


def _mcts(game: Game, spec: Spec, models: dict[str, Model]) -> Player:
    rave = game.suits_rave if spec["rave"] is None else spec["rave"]
    prior = _prior(game, spec, models["prior"]) if "prior" in models else None
    if spec["mix"] < 1 and not isinstance(prior, Evaluator):
        raise InputError(
            f"'{spec.text}' mixes in a network's value but has none; add prior=shipped"
        )
    settings = _settings(spec, spec["prior"] != "none", rave=rave)
    return SearchPlayer(Search(game, settings, _playout(game, spec, models.get("playout")), prior))


def _az(game: Game, spec: Spec, models: dict[str, Model]) -> Player:
    if not spec["mix"] and spec.given.keys() & {"playout", "cutoff"}:
        raise InputError(f"'{spec.text}' would play no playouts; add mix=0.5")
    settings = _settings(spec, uses_priors=True, caution=_AZ_CAUTION)
    playout = _playout(game, spec, models.get("playout")) if spec["mix"] else NoPlayout()
    search = Search(game, settings, playout, _prior(game, spec, models["model"]))
    return SearchPlayer(search, not (settings.temperature or settings.noise or spec["mix"]))


def _g2g(game: Game, spec: Spec, models: dict[str, Model]) -> Player:
    model = models["model"]
    draws = game.moves_are_cells if spec["draw"] is None else spec["draw"]
    network = model._network(game, "kills")
    return G2GPlayer(game, network, model._encoding(game), spec["threshold"], draws)


def _policy(game: Game, spec: Spec, models: dict[str, Model]) -> Player:
    model = models["model"]
    encoding = model._encoding(game)
    assert encoding is not None
    return PriorPlayer(
        game, model._network(game, "prior", spec["runtime"]), encoding, spec["temperature"]
    )


def _perfect(game: Game, spec: Spec, models: dict[str, Model]) -> Player:
    from alak.game import Alak
    from alak.solver import PerfectPlayer

    if not isinstance(game, Alak):
        raise InputError(f"perfect plays only alak, not {game.name}; use mcts")
    return PerfectPlayer(game)


_BUILDERS: dict[str, Callable[[Game, Spec, dict[str, Model]], Player]] = {
    "random": lambda game, *_: PolicyPlayer(game, Light()),
    "greedy": lambda game, *_: PolicyPlayer(game, _greedy(game)),
    "g2g": _g2g,
    "policy": _policy,
    "mcts": _mcts,
    "az": _az,
    "perfect": _perfect,
}


def _models(game: Game, spec: Spec) -> dict[str, Model]:
    """The models that a player uses, by their role. In `mcts`, `model=` is the playout's."""
    models = {}
    if spec.name in _NEEDS:
        models["model"] = find_model(spec["model"], game, *_NEEDS[spec.name])
    if spec.searches and spec["playout"] in _PLAYOUT_NEEDS:
        path = spec["model"] if spec.name == "mcts" else None
        models["playout"] = find_model(path, game, *_PLAYOUT_NEEDS[spec["playout"]], or_table=True)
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
        models["prior"] = find_model(path, game, *_NEEDS["az"], or_table=True)
    return models


def _outside(game: Game, spec: Spec, timeout: float) -> Callable[[], Player]:
    from go.game import Go
    from go.gtp import outside

    if not isinstance(game, Go):
        raise InputError(f"'{spec.text}' plays only go, not {game.name}; name another player")
    if spec.name == "gnugo":
        return partial(outside.OutsidePlayer, outside.gnugo_words(game, spec["level"]), timeout)
    return partial(outside.OutsidePlayer, outside.command_words(spec.given["command"]), timeout)


def with_model(player: str, model: Path) -> Spec:
    """Not through the player's text, which a comma in the path would break."""
    spec = parse(player)
    return replace(spec, given={**spec.given, "model": str(model)})


def entrant(game: Game, player: str | Spec, move_timeout: float = MOVE_TIMEOUT) -> Entrant:
    spec = player if isinstance(player, Spec) else parse(player)
    if spec.name == "human":
        raise InputError(f"'{spec.text}' plays only in the play command; name another player")
    check_number("--move-timeout", move_timeout, 0.01, MAX_SECONDS)
    if spec.name in ("gnugo", "gtp"):
        return Entrant(spec.text, _outside(game, spec, move_timeout))
    models = _models(game, spec)
    identity = " ".join(model._fingerprint for model in models.values())
    return Entrant(spec.text, partial(_BUILDERS[spec.name], game, spec, models), identity)
