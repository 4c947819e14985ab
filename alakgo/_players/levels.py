"""How strong a player is by default: `az:level=N`, and whom a command takes if none is named."""

from dataclasses import replace

from alakgo._players.specs import Spec, parse
from mcts.contract.game import Game
from mcts.support.errors import InputError

# Simulations, and the most points that a move may give away.
_LEVELS = [
    *((2, slack) for slack in (14.0, 8.5, 5.0, 1.6)),
    *((simulations, 0.0) for simulations in (4, 12, 34, 100, 280, 800)),
]
# By the largest board that they are for: simulations for a move, and for a position of a review.
_USUAL_SIMULATIONS = {9: (4000, 1600), 13: (2000, 600), 19: (1000, 250)}


def slack_of(spec: Spec) -> float:
    return _LEVELS[spec.given["level"] - 1][1] if spec.name == "az" and spec["level"] else 0.0


def at_its_level(game: Game, spec: Spec) -> Spec:
    """Return `az:level=N` with that level's simulations."""
    if spec.name != "az" or not spec["level"]:
        return spec
    if game.name != "go":
        raise InputError(f"'{spec.text}' has levels only in go; in {game.name}, set sims")
    if clash := sorted(spec.given.keys() & {"sims", "time", "mirror"}):
        raise InputError(f"level and {clash[0]} in '{spec.text}' both set its strength; keep one")
    return replace(spec, given={**spec.given, "sims": _LEVELS[spec["level"] - 1][0]})


def plays_by_network(game: Game) -> bool:
    """Whether the default player is `az`. No shipped network has learned to count captures."""
    return game.name == "go" and game.rules["scoring"] != "captures"


def usual_simulations(game: Game, is_reviewing: bool = False) -> int:
    """Return the budget of the default `az`, which keeps a large board from being slow."""
    size = min(size for size in _USUAL_SIMULATIONS if size >= game.board_shape[0])
    return _USUAL_SIMULATIONS[size][is_reviewing]


def chosen_player(
    game: Game,
    named: str | Spec | None,
    sims: int | None = None,
    time: float | None = None,
    is_reviewing: bool = False,
) -> Spec:
    """Return the player that is `named`, or else the game's default, with the budget given."""
    if named is not None or not plays_by_network(game):
        return parse("mcts" if named is None else named).with_budget(sims, time)
    spec = parse("az").with_budget(sims, time)
    return spec.with_budget(usual_simulations(game, is_reviewing), None)
