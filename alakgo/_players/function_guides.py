"""From the functions that a search's options name to its guides."""

from collections.abc import Callable
from typing import Any

from alakgo._players.functions import Asked, Function, value_of
from alakgo._players.specs import Spec
from mcts.contract.game import Game
from mcts.search.evaluator import Evaluator
from mcts.search.leaf import Functions
from mcts.search.worker import Guides, PythonPlayout
from mcts.support.errors import InputError
from training.policies import rule_tables
from training.policies.sampling_tables import tree_bias


def _asked(game: Game, role: str, function: Function) -> Asked:
    is_regressor = role == "value" and not callable(function.call)
    call = value_of(function.call, game, function.name) if is_regressor else function.call
    return Asked(call, f"the {role} '{function.name}'")


def _tabulated(game: Game, spec: Spec, guides: Guides, asked: dict[str, Asked]) -> Guides:
    if isinstance(guides.prior, Evaluator) or isinstance(guides.playout, PythonPlayout):
        raise InputError(f"'{spec.text}' asks a network at each leaf too; leave tabulate out")

    def table(role: str, make: Callable[..., Any], ask: Callable[..., Any]) -> Any:
        function, key = spec.functions[role], (role, repr(game))
        if key not in function.tables:
            function.tables[key] = make(game, ask, f"'{function.name}'")
        return function.tables[key]

    playout, prior = guides.playout, guides.prior
    if rule := asked.get("playout"):
        playout = table("playout", rule_tables.moves_of, rule.shown_moves)
    if rule := asked.get("prior"):
        prior = tree_bias(game, table("prior", rule_tables.prior_of, rule.logits))
    if rule := asked.get("value"):
        values = table("value", rule_tables.values_of, rule.value)
        playout = rule_tables.ValueTable(values, playout, float(spec.playout_share))
    return Guides(playout, prior)


def with_functions(game: Game, spec: Spec, guides: Guides) -> Guides:
    """Return guides in which a player's functions take the place of what is compiled."""
    asked = {role: _asked(game, role, function) for role, function in spec.functions.items()}
    if spec["tabulate"]:
        return _tabulated(game, spec, guides, asked)
    methods = {"playout": "play_out", "value": "value", "prior": "logits"}
    functions = {role: getattr(each, methods[role]) for role, each in asked.items()}
    return guides._replace(functions=Functions(**functions))
