"""`player`."""

import os
from dataclasses import replace
from typing import Any

from alakgo._api.arguments import path_of
from alakgo._players.specs import PLAYERS, Spec, parse
from mcts.support.errors import InputError
from training.models.own_model import is_estimator


def _source(model: Any) -> tuple[Any, str]:
    """What the option is set to, and its text."""
    if is_estimator(model):
        return model, type(model).__name__
    if isinstance(getattr(model, "path", model), str | os.PathLike):
        return (path := str(path_of(model))), path
    raise InputError(
        f"a {type(model).__name__} cannot play; give a Keras model, a scikit-learn classifier with "
        "predict_proba, or one of alakgo's models or runs"
    )


def player(kind: str, model: Any = None, *, prior: Any = None, name: str | None = None) -> Spec:
    """A player such as `"g2g"` or `"mcts:playout=prior"`, with objects as its `model=` or `prior=`.

    They are Keras models, scikit-learn classifiers, or alakgo's own models, runs or their paths.
    The result goes wherever a player is named.
    """
    spec = parse(kind)
    for option, value in (("model", model), ("prior", prior)):
        if value is None:
            continue
        if option not in PLAYERS[spec.name][1]:
            users = ", ".join(each for each, (_, known) in PLAYERS.items() if option in known)
            raise InputError(f"'{kind}' uses no {option}; these do: {users}")
        if option in spec.given:
            raise InputError(f"'{kind}' names a {option} already; give only one")
        spec = spec.with_option(option, *_source(value))
    return spec if name is None else replace(spec, given={**spec.given, "name": str(name)})
