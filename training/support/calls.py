"""Holds the switches and the texts that a public function is given to its annotations."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from mcts.support.errors import InputError, check_switch

Given = ParamSpec("Given")
Result = TypeVar("Result")
_ANY_TEXT = "name"  # a player's may be a number


def _plain(value: Any) -> Any:
    """Rules and settings are compared and stored as Python's own values, not as NumPy's."""
    return value.tolist() if hasattr(value, "tolist") else value


def _checked(parameter: inspect.Parameter, value: Any) -> Any:
    if parameter.annotation is parameter.empty:
        return _plain(value)
    kind = inspect.formatannotation(parameter.annotation).strip("'")
    if value is None and kind.endswith(" | None"):
        return None
    kind = kind.removesuffix(" | None")
    if kind == "bool":
        return check_switch(parameter.name, value)
    if kind == "str" and not isinstance(value, str) and parameter.name != _ANY_TEXT:
        raise InputError(f"{parameter.name} must be text, not a {type(value).__name__}")
    return value


def checked(function: Callable[Given, Result]) -> Callable[Given, Result]:
    """Numbers, paths and players have checks of their own, which know their limits."""
    signature = inspect.signature(function)

    @functools.wraps(function)
    def call(*arguments: Given.args, **keywords: Given.kwargs) -> Result:
        bound = signature.bind(*arguments, **keywords)
        for name, value in bound.arguments.items():
            parameter = signature.parameters[name]
            if parameter.kind is parameter.VAR_POSITIONAL:
                bound.arguments[name] = tuple(_checked(parameter, each) for each in value)
            elif parameter.kind is parameter.VAR_KEYWORD:
                bound.arguments[name] = {key: _plain(each) for key, each in value.items()}
            else:
                bound.arguments[name] = _checked(parameter, value)
        return function(*bound.args, **bound.kwargs)

    return call
