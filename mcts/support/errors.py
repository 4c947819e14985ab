"""The one error that means "the request is wrong", and the checks that raise it."""

import difflib
import math
from collections.abc import Iterable
from numbers import Integral, Real


class InputError(ValueError):
    """Bad input. The message is one line that names the cause and the remedy.

    A setting is named by its keyword in backticks, which the command line shows as its flag.
    """


def unknown_name(what: str, name: object, choices: Iterable[str]) -> InputError:
    """The error for a name that is not among `choices`, suggesting the nearest."""
    choices = list(choices)
    nearest = difflib.get_close_matches(str(name), choices, n=1)
    hint = f" (did you mean '{nearest[0]}'?)" if nearest else ""
    remedy = f"choose from {', '.join(choices)}" if choices else "there are none to choose from"
    return InputError(f"unknown {what} '{name}'{hint}; {remedy}")


def check_choice(what: str, name: str, choices: Iterable[str]) -> str:
    choices = list(choices)
    if name not in choices:
        raise unknown_name(what, name, choices)
    return name


def check_whole(what: str, value: object, low: int, high: int) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool) and low <= int(value) <= high:
        return int(value)
    raise InputError(f"{what} must be a whole number from {low:,} to {high:,}, not '{value}'")


def _is_finite(value: Real) -> bool:
    try:
        return math.isfinite(value)
    except OverflowError:
        return False


def check_number(what: str, value: object, low: float, high: float) -> float:
    if isinstance(value, Real) and _is_finite(value) and low <= float(value) <= high:
        return float(value)
    raise InputError(f"{what} must be a number from {low:g} to {high:g}, not '{value}'")


def check_switch(what: str, value: object) -> bool:
    """Refuse text above all, since "no" and "false" are true. None, 0 and 1 mean what they say."""
    plain = (
        value.item() if getattr(value, "shape", None) == () and hasattr(value, "item") else value
    )
    if plain is None or (isinstance(plain, int) and plain in (0, 1)):
        return bool(plain)
    raise InputError(f"{what} must be True or False, not {value!r}")
