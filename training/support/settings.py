"""Declares a job's settings once: a field of its struct makes the flag, the keyword and the check.

`alakgo --help` reads these declarations, so they import nothing heavy.
"""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import field, fields
from types import SimpleNamespace
from typing import Any, NamedTuple, TypeVar

from mcts.support.errors import check_number, check_switch, check_whole

Check = Callable[[str, Any, Any], Any]  # from a flag, its value and the job, to the value
Settings = TypeVar("Settings")


class Setting(NamedTuple):
    """A *job* here has the facts that `resolved` is told, and the settings before this one."""

    help: str
    default: Any = None  # or a function of the job
    check: Check | None = None
    flags: tuple[str, ...] = ()  # where they are not just its name
    is_fixed: bool = True  # a resumed job must share it with its beginning


def setting(*parts: Any, **more: Any) -> Any:
    """Return a dataclass's field for `Setting(*parts, **more)`."""
    return field(metadata={"setting": Setting(*parts, **more)})


def whole(low: int, high: int) -> Check:
    return lambda flag, value, job: check_whole(flag, value, low, high)


def number(low: float, high: float) -> Check:
    return lambda flag, value, job: check_number(flag, value, low, high)


def switch(flag: str, value: Any, job: Any) -> bool:
    return check_switch(flag.removeprefix("--").replace("-", "_"), value)


def declared(struct: Any) -> dict[str, Setting]:
    """Return the settings of a dataclass by name, each with its flags."""
    found = {each.name: each.metadata["setting"] for each in fields(struct)}
    return {
        name: each._replace(flags=each.flags or (f"--{name.replace('_', '-')}",))
        for name, each in found.items()
    }


def resolved(struct: Callable[..., Settings], asked: Mapping[str, Any], **facts: Any) -> Settings:
    """Check what was asked for, and fill in the rest. Defaults may depend on the job's `facts`."""
    chosen: dict[str, Any] = {}
    for name, (_, default, check, flags, _) in declared(struct).items():
        job, value = SimpleNamespace(**facts, **chosen), asked.get(name)
        if value is None:
            value = default(job) if callable(default) else default
        if check and value is not None:
            value = check(" or ".join(flags), value, job)
        chosen[name] = value
    return struct(**chosen)


def name_keywords(function: Callable[..., Any], struct: Any, keeps_rest: bool = False) -> None:
    """Put each setting into the signature of a function that takes `**settings`.

    That is what `help` and completion show, and what a call's keywords are checked against.
    """
    signature, kind = inspect.signature(function), inspect.Parameter.KEYWORD_ONLY
    *named, rest = signature.parameters.values()
    settings = (inspect.Parameter(name, kind, default=None) for name in declared(struct))
    parameters = [*named, *settings, *[rest] * keeps_rest]
    function.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
