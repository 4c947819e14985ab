"""From a searching player's options to the search's settings."""

from dataclasses import replace

from alakgo._players.specs import Spec
from mcts.contract.free_order import FreeOrder
from mcts.contract.game import Game
from mcts.contract.python_game import PythonGame
from mcts.contract.stepwise import Stepwise
from mcts.search.settings import Settings
from mcts.support.errors import InputError

# Values that also count the margin lie closer together, and so call for less of both.
_AZ_FPU_REDUCTION = {False: 0.15, True: 0.08}  # by whether the game has a score
_AZ_EXPLORATION = {False: 1.5, True: 0.8}
_LONGEST_MIRROR = 60.0  # seconds
_OBSERVERS = {"multi": 2, "single": 1, "separate": 0}
_ANALYSIS_NODES = 2**22  # analysis has no budget, so the tree gets more room than moves need
_FEW_SIMULATIONS = 20_000


def searched_game(game: Game, spec: Spec) -> Game:
    """Return the game as a search sees it: with moves split into parts, unless it widens."""
    is_split = game.has_parts and "widen" not in spec.given and not spec.functions
    split = spec.given.get("split", "fixed" if is_split else "off")
    if split == "free" and len(game.part_names) > 1:
        return FreeOrder(game)
    return game if split == "off" else Stepwise(game)


def _misfit(game: Game, spec: Spec) -> str | None:
    """Return what is wrong with the options that `Settings` does not know of."""
    given, is_separate = spec.given, spec.given.get("hidden") == "separate"
    whole = game.whole if isinstance(game, Stepwise) else game
    in_python = spec.functions and not spec["tabulate"]
    faults = {
        f"{game.name} hides nothing; leave hidden out": "hidden" in given and not game.hides,
        "samples is for hidden=separate": "samples" in given and not is_separate,
        "hidden and ponder do not go together; leave one out": is_separate and spec["ponder"],
        "hidden and split do not go together; add split=off": whole is not game and whole.hides,
        "rave and split do not go together; leave one out": whole is not game and given.get("rave"),
        "block_loops is a part of uncertainty; leave uncertainty=off out": (
            given.get("block_loops") and given.get("uncertainty") is False
        ),
        "threads would only wait for one another in a game in Python; leave them out": (
            spec.threads > 1 and isinstance(game, PythonGame)
        ),
        "tabulate is for functions; leave it out": spec["tabulate"] and not spec.functions,
        "a function is asked about one whole position at a time; leave out threads, batch and "
        "split": in_python and (spec.threads > 1 or given.get("batch", 1) > 1 or whole is not game),
        "its playout would count for nothing; leave mix out": (
            "playout" in spec.functions and not spec.playout_share and spec.name == "mcts"
        ),
        "noise needs priors; add prior=uniform": spec["noise"] and not _uses_priors(spec),
    }
    return next((fault for fault, applies in faults.items() if applies), None)


def _uses_priors(spec: Spec) -> bool:
    return spec.name == "az" or spec["prior"] != "none"


def _as_given(game: Game, spec: Spec) -> Settings:
    given, is_az = spec.given, spec.name == "az"
    return Settings(
        simulations=spec["sims"] if "sims" in given or not spec.has_budget else None,
        seconds=spec["time"] or (_LONGEST_MIRROR if spec["mirror"] else None),
        mirrors=bool(spec["mirror"]),
        ponders=bool(spec["ponder"]),
        exploration=given.get("c", _AZ_EXPLORATION[game.has_score] if is_az else None),
        scales_exploration=bool(spec["scale_c"]),
        uses_priors=_uses_priors(spec),
        rave=bool(given.get("rave")),
        cutoff=spec["cutoff"],
        temperature=spec["temperature"],
        noise=spec["noise"],
        reuses_tree=spec["reuse"] and not game.hides,
        fpu_reduction=_AZ_FPU_REDUCTION[game.has_score] if is_az else 0.0,
        plays_by_lcb=bool(given.get("lcb", is_az and game.has_score)),
        playout_share=spec.playout_share,
        nodes=spec["nodes"],
        transposes=bool(spec["transpositions"]),
        solves=bool(spec["solver"]),
        tracks_uncertainty=bool(given.get("uncertainty") or given.get("block_loops")),
        blocks_loops=bool(given.get("block_loops")),
        widening=given.get("widen", 0.0),
        observers=_OBSERVERS[given.get("hidden", "multi")] if game.hides else 0,
        uses_gumbel=bool(given.get("gumbel")),
        threads=spec.threads,
        batch=given.get("batch", 1),
    )


def search_settings(game: Game, spec: Spec) -> Settings:
    settings = _as_given(game, spec)
    if misfit := _misfit(game, spec):
        raise InputError(f"'{spec.text}': {misfit}")
    if objection := settings.objection(game):
        raise InputError(f"'{spec.text}': {objection}; leave one out")
    with_rave = replace(settings, rave=True)
    is_unsaid = spec.name == "mcts" and "rave" not in spec.given
    return (
        with_rave if is_unsaid and game.suits_rave and not with_rave.objection(game) else settings
    )


def with_room_to_analyse(game: Game, spec: Spec) -> Spec:
    """Give a search with a small budget a pool to go on for ever in, if it can have one."""
    if not spec.searches or spec["sims"] > _FEW_SIMULATIONS:
        return spec
    roomy = replace(spec, given={"nodes": _ANALYSIS_NODES, **spec.given})
    played = searched_game(game, spec)
    has_room = played.most_legal_moves < _ANALYSIS_NODES
    return roomy if has_room and not _as_given(played, roomy).objection(played) else spec
