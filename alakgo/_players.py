"""From specifications to players."""

from collections.abc import Callable
from functools import partial

from alakgo._player_specs import MAX_SECONDS, MOVE_TIMEOUT, PLAYOUT_TEMPERATURE, Spec, parse
from alakgo._shipped import find_model
from mcts.errors import InputError, check_number
from mcts.game import Game
from mcts.players import Player, PolicyPlayer, SearchPlayer
from mcts.playouts import Greedy, Light, Policy
from mcts.search import Evaluator, PythonPlayout, Search
from mcts.settings import Settings
from training.dense import DenseNetwork
from training.g2g import DEFAULT_THRESHOLD
from training.learned_players import G2GPlayer, PlanesReader, PriorPlayer
from training.learned_playouts import compiled_g2g, compiled_prior
from training.model import Model, Network
from training.referee import Entrant

_TASK_OF = {"g2g": "kills", "prior": "prior", "policy": "prior", "az": "prior"}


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


def _evaluator(game: Game, model: Model) -> Evaluator:
    encoding = model._encoding(game)
    assert encoding is not None
    return PlanesReader(game, model._network(game, "prior"), encoding).evaluate


def _settings(spec: Spec, uses_priors: bool, rave: bool, cutoff: int | None) -> Settings:
    if spec["noise"] and not uses_priors:
        raise InputError(f"'{spec.text}' adds noise to priors but has none; add prior=uniform")
    return Settings(
        simulations=spec["sims"] if "sims" in spec.given or spec["time"] is None else None,
        seconds=spec["time"],
        exploration=spec["c"],
        uses_priors=uses_priors,
        rave=rave,
        cutoff=cutoff,
        temperature=spec["temperature"],
        noise=spec["noise"],
        nodes=spec["nodes"],
        reuses_tree=spec["reuse"],
    )


def _mcts(game: Game, spec: Spec, models: dict[str, Model]) -> Player:
    rave = game.suits_rave if spec["rave"] is None else spec["rave"]
    settings = _settings(spec, spec["prior"] != "none", rave, spec["cutoff"])
    if "model" in models:
        playout = learned_playout(
            game, models["model"], spec["threshold"], spec["playout_temperature"]
        )
    else:
        playout = Light() if spec["playout"] == "light" else _greedy(game)
    evaluator = _evaluator(game, models["prior"]) if "prior" in models else None
    return SearchPlayer(Search(game, settings, playout, evaluator))


def _az(game: Game, spec: Spec, models: dict[str, Model]) -> Player:
    settings = _settings(spec, uses_priors=True, rave=False, cutoff=None)
    search = Search(game, settings, None, _evaluator(game, models["model"]))
    return SearchPlayer(search, is_deterministic=not (settings.temperature or settings.noise))


def _g2g(game: Game, spec: Spec, models: dict[str, Model]) -> Player:
    model = models["model"]
    draws = game.moves_are_cells if spec["draw"] is None else spec["draw"]
    network = model._network(game, "kills")
    return G2GPlayer(game, network, model._encoding(game), spec["threshold"], draws)


def _policy(game: Game, spec: Spec, models: dict[str, Model]) -> Player:
    model = models["model"]
    encoding = model._encoding(game)
    assert encoding is not None
    return PriorPlayer(game, model._network(game, "prior"), encoding, spec["temperature"])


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
    """The models that a player uses, by the option that names each."""
    models = {}
    if task := _TASK_OF.get(spec["playout"] if spec.name == "mcts" else spec.name):
        models["model"] = find_model(spec["model"], game, task)
    elif "model" in spec.given:
        raise InputError(f"'{spec.text}' would not use its model; add playout=g2g or playout=prior")
    if spec.name == "mcts" and (prior := spec["prior"]) not in ("none", "uniform"):
        models["prior"] = find_model(None if prior == "shipped" else prior, game, "prior")
    return models


def _outside(game: Game, spec: Spec, timeout: float) -> Callable[[], Player]:
    from go.game import Go
    from go.gtp import outside

    if not isinstance(game, Go):
        raise InputError(f"'{spec.text}' plays only go, not {game.name}; name another player")
    if spec.name == "gnugo":
        return partial(outside.OutsidePlayer, outside.gnugo_words(game, spec["level"]), timeout)
    return partial(outside.OutsidePlayer, outside.command_words(spec.given["command"]), timeout)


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
