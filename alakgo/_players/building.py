"""From specifications to players."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from alakgo._games import GAMES, OPEN_SPIEL, as_learned
from alakgo._named_models import in_game
from alakgo._players.fingerprints import code_fingerprint, command_fingerprint, rules_fingerprint
from alakgo._players.function_guides import with_functions
from alakgo._players.functions import FunctionPlayer
from alakgo._players.models import Models, models_of, uses_models
from alakgo._players.playouts import (
    can_bias_tree,
    has_memo,
    is_slow_to_ask,
    learned_playout,
    table_playout,
    table_weights,
    warn_if_slow,
)
from alakgo._players.search_options import search_settings, searched_game
from alakgo._players.specs import (
    FOLDER,
    FUNCTION,
    MOVE_TIMEOUT,
    PLAYOUT_TEMPERATURE,
    TABLE_TEMPERATURE,
    Spec,
    parse,
)
from alakgo._players.tuning import at_its_level, option_text, real_options, tuned
from alakgo._profile import profile_of
from mcts.contract.features import Table
from mcts.contract.game import Game
from mcts.contract.stepwise import Stepwise
from mcts.players.player import Player, PolicyPlayer
from mcts.players.searching import SamplingPlayer, SearchPlayer
from mcts.players.stepwise import in_whole_moves
from mcts.search.driver import Search
from mcts.search.evaluator import Evaluator
from mcts.search.playouts import Greedy, Light, NoPlayout, Policy, Uniform
from mcts.search.worker import Guides, PythonPlayout
from mcts.support.errors import InputError
from training.arena.referee import Entrant
from training.models.own_model import OwnModel
from training.models.stored_model import StoredModel
from training.models.tasks import Kills, PlayoutTable, Prior
from training.policies.learned_players import G2GPlayer, PriorPlayer
from training.policies.policy_tables import with_tables
from training.policies.sampling_tables import TreeBias, tree_bias

_LEAST_BATCHES, _LARGEST_BATCH = 25, 16  # in a move: fewer and larger ones would blunt the search
_PLAYER_OF = {Prior: "az", Kills: "g2g", PlayoutTable: "mcts:playout=patterns"}  # in a folder


def _greedy(game: Game) -> Greedy:
    if not game.has_kills:
        raise InputError(
            f"nothing is ever killed in {game.name}, so greedy cannot play; use random"
        )
    return Greedy()


def _playout(
    game: Game, spec: Spec, model: StoredModel | OwnModel | None
) -> Policy | PythonPlayout:
    """Return a search's playout. Tables and networks have temperatures of their own."""
    temperature = spec["playout_temperature"]
    if spec["defend"] is not None and spec["playout"] != "g2g":
        raise InputError(f"defend in '{spec.text}' is for playout=g2g; leave it out")
    if model and not model.task.is_network:
        if spec["defend"] is not None and spec.name == "mcts" and spec["model"]:
            raise InputError(f"the table of '{spec.text}' plays as it was taught; leave defend out")
        return table_playout(model, temperature or TABLE_TEMPERATURE)
    if model:
        rule = spec["threshold"], temperature or PLAYOUT_TEMPERATURE
        build = partial(learned_playout, model, *rule, defends=bool(spec["defend"]))
        has_clock = bool(spec["time"] or spec["mirror"])
        return with_tables(game, build, has_clock) if has_memo(model) else build()
    if spec["playout"] == "greedy":
        return _greedy(game)
    return Light() if spec["playout"] == "light" else Uniform()


def _prior(game: Game, spec: Spec, model: StoredModel | OwnModel) -> Evaluator | Table:
    if not isinstance(model.task, Prior):
        return PlayoutTable(game).features.table(table_weights(model), game.move_count)
    slots = spec.given.get("batch", 1)
    return Evaluator(game, model.task.encoding, model.network(spec["runtime"]), slots)


def _playouts_prior(
    game: Game, spec: Spec, model: StoredModel | OwnModel | None, playout: Policy
) -> Evaluator | Table | TreeBias:
    if not (model and can_bias_tree(model)):
        raise InputError(
            f"prior=playout in '{spec.text}' needs a learned playout that runs from a table or a "
            "memo; name a model as the prior, or leave it out"
        )
    return tree_bias(game, playout) if model.task.is_network else _prior(game, spec, model)


def _guides(game: Game, spec: Spec, models: Models) -> Guides:
    """Return a new playout and prior for one thread of a search."""
    model = models.get("prior") or models.get("model")
    prior = _prior(game, spec, model) if model else None
    if spec.playout_share < 1 and not (isinstance(prior, Evaluator) or spec["value"]):
        raise InputError(
            f"'{spec.text}' mixes in a network's value but has none; add prior=shipped"
        )
    if spec.name == "mcts" or spec.playout_share:
        playout = _playout(game, spec, models.get("playout"))
        if isinstance(playout, PythonPlayout) and spec.given.get("batch", 1) > 1:
            raise InputError(
                f"'{spec.text}' plays out in Python, a leaf at a time; leave batch out"
            )
        if spec.given.get("prior") == "playout":
            return Guides(playout, _playouts_prior(game, spec, models.get("playout"), playout))
        return Guides(playout, prior)
    if spec.given.keys() & {"playout", "cutoff", "defend"}:
        raise InputError(f"'{spec.text}' would play no playouts; add mix=0.5")
    return Guides(NoPlayout(), prior)


def _searcher(game: Game, spec: Spec, models: Models) -> Player:
    settings = search_settings(game, spec)
    guides = (_guides(game, spec, models) for _ in range(spec.threads))
    search = Search(game, settings, *(with_functions(game, spec, each) for each in guides))
    if spec.given.get("hidden") == "separate":
        return SamplingPlayer(search, spec["samples"])
    has_chance = settings.temperature or settings.noise or spec.playout_share or spec.threads > 1
    is_deterministic = spec.name == "az" and not has_chance
    return SearchPlayer(search, is_deterministic)


def _g2g(game: Game, spec: Spec, models: Models) -> Player:
    model = models["model"]
    draws = game.moves_are_cells if spec["draw"] is None else spec["draw"]
    return G2GPlayer(model.task, model.network(), spec["threshold"], draws, bool(spec["defend"]))


def _policy(game: Game, spec: Spec, models: Models) -> Player:
    model = models["model"]
    return PriorPlayer(
        model.task, model.network(spec["runtime"]), spec["temperature"], spec["noise"]
    )


_BUILDERS: dict[str, Callable[[Game, Spec, Models], Player]] = {
    "random": lambda game, *_: PolicyPlayer(game, Light()),
    "greedy": lambda game, *_: PolicyPlayer(game, _greedy(game)),
    "g2g": _g2g,
    "policy": _policy,
    "mcts": _searcher,
    "az": _searcher,
    FUNCTION: lambda game, spec, _: FunctionPlayer(spec.given["function"], spec.label),
}


def with_model(player: str, model: Path | Any) -> Spec:
    """Return a player with a model, which its name does not show."""
    spec = parse(player)
    return replace(
        spec, given={**spec.given, "model": str(model) if isinstance(model, Path) else model}
    )


def _build(game: Game, played: Game, spec: Spec, models: Models, leaves_dead: bool) -> Player:
    profile = profile_of(game.name)
    profile.expect_player(any(isinstance(model.task, Prior) for model in models.values()))
    player = _BUILDERS[spec.name](played, spec, models)
    player = profile.with_judgement(player, game, spec, models, leaves_dead)
    if played is game:
        return player
    assert isinstance(played, Stepwise)
    return in_whole_moves(played, player)


def _in_batches(game: Game, spec: Spec, models: Models) -> Spec:
    """Have `az` ask a slow model about several leaves at once, unless it is told otherwise."""
    if spec.name != "az" or not is_slow_to_ask(models["model"]) or "batch" in spec.given:
        return spec
    batch = min(1 + spec["sims"] // _LEAST_BATCHES, _LARGEST_BATCH)
    batched = replace(spec, given={**spec.given, "batch": batch})
    try:
        search_settings(game, batched)
    except InputError:  # some variants take one leaf at a time
        return spec
    return spec if spec.playout_share or spec.functions else batched


def _identity(spec: Spec, models: Models) -> str:
    """Return all that sets a player apart from another of the same label."""
    parts = [model.fingerprint for model in models.values()]
    parts += [code_fingerprint(each.call) for each in spec.functions.values()]
    if spec.name == FUNCTION:
        return code_fingerprint(spec.given["function"].call)
    if "name" in spec.given:
        hidden = {"name", "model", *["prior"] * ("prior" in models)}
        options = sorted(spec.given.keys() - hidden)
        parts += [spec.name, *models, *(f"{key}={spec.given[key]}" for key in options)]
    return " ".join(parts)


def _resolved(game: Game, spec: Spec) -> Spec:
    """Return the player that a user's file, name or model turns out to be."""
    if spec.name == FOLDER:
        task = in_game(path := spec.given["model"], game).task
        found = with_model(_PLAYER_OF[type(task)], path)
    elif spec.name == FUNCTION and isinstance(spec.given["function"].call, Spec):
        found = _resolved(game, spec.given["function"].call)
    else:
        return spec
    found = found.with_budget(*spec.budget)
    return replace(found, given={**found.given, "name": spec.label})


def entrant(
    game: Game,
    player: object,
    move_timeout: float = MOVE_TIMEOUT,
    may_ponder: bool = False,
    leaves_dead_stones: bool = False,
) -> Entrant:
    """Return the recipe for a player. With `leaves_dead_stones`, a game counts without them."""
    spec, profile = at_its_level(game, _resolved(game, parse(player))), profile_of(game.name)
    count = profile.final_margin()
    if spec.name == "human":
        raise InputError(f"'{spec.text}' plays only in the play command; name another player")
    if spec.given.get("ponder") and not may_ponder:
        raise InputError(f"'{spec.text}' can ponder only in play and gtp; leave ponder out")
    if spec.name not in _BUILDERS:
        own, identity = profile.own_player(game, spec, move_timeout), _identity(spec, {})
        identity += command_fingerprint(own.args[0]) if "command" in spec.given else ""
        return Entrant(spec.label, own, identity, final_margin=count)
    played = searched_game(game, spec) if spec.searches else game
    if uses_models(spec):
        played = as_learned(game)
        if spec.given.get("split", "fixed") != "fixed" or (
            game.has_parts and "widen" in spec.given
        ):
            raise InputError(
                f"networks see a move's parts in order; give '{spec.text}' split=fixed"
            )
    models = models_of(played, spec)
    identity, asked = _identity(spec, models), _in_batches(played, spec, models)
    spec = tuned(played, asked, models)
    added = [f"{key}={option_text(spec[key])}" for key in sorted(spec.given.keys() - asked.given)]
    # Stored games of a search that was tuned otherwise are another player's.
    identity += "".join(f" {each}" for each in added)
    if game.name not in GAMES and not game.name.startswith(OPEN_SPIEL):
        identity += f" rules={rules_fingerprint(game)}"  # a game under other rules is not its own
    warn_if_slow(spec, models)
    memory = search_settings(played, spec).usual_bytes(played) if spec.searches else 0
    build = partial(_build, game, played, spec, models, leaves_dead_stones)
    options = real_options(played, spec, models)
    full_name = f"{spec.label} ({','.join(added)})" if added else ""
    in_python = bool(spec.functions) and not spec["tabulate"]
    return Entrant(
        spec.label, build, identity, spec.threads, memory, count, options, full_name, in_python
    )
