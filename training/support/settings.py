"""Declares a setting once, which makes its flag, its keyword and its check.

A setting is a field of a job's struct, or a parameter of a public function that is annotated with
a `Setting`. The command line's help reads them, so they import nothing heavy.
"""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import field, fields
from types import NoneType, SimpleNamespace, UnionType
from typing import Annotated, Any, NamedTuple, ParamSpec, TypeVar, Union, get_args, get_origin

from mcts.support.errors import InputError, check_number, check_switch, check_whole

Check = Callable[[str, Any, Any], Any]  # from a setting's name, its value and the job, to the value
Given = ParamSpec("Given")
Result = TypeVar("Result")


class Setting(NamedTuple):
    """A *job* here has the facts that `resolved` is told, and the settings before this one."""

    help: str
    default: Any = None  # or a function of the job; of a required parameter, only its flag's
    check: Check | None = None
    flags: tuple[str, ...] = ()  # where they are not just its name
    is_fixed: bool = True  # a resumed job must share it with its beginning
    is_argument: bool = False  # on the command line it is given by its place
    choices: Callable[[], Iterable[str]] | None = None  # that a shell offers


def setting(*parts: Any, **more: Any) -> Any:
    """Return a dataclass's field for `Setting(*parts, **more)`."""
    return field(metadata={"setting": Setting(*parts, **more)})


def whole(low: int, high: int) -> Check:
    return lambda name, value, job: check_whole(name, value, low, high)


def number(low: float, high: float) -> Check:
    return lambda name, value, job: check_number(name, value, low, high)


def switch(name: str, value: Any, job: Any) -> bool:
    return check_switch(name, value)


def flag(name: str) -> str:
    """Return the usual flag for a keyword."""
    return f"--{name.replace('_', '-')}"


def declared(struct: Any) -> dict[str, Setting]:
    """Return the settings of a dataclass by name."""
    return {each.name: each.metadata["setting"] for each in fields(struct)}


def resolved(struct: Callable[..., Result], asked: Mapping[str, Any], **facts: Any) -> Result:
    """Check what was asked for, and fill in the rest. Defaults may depend on the job's `facts`."""
    chosen: dict[str, Any] = {}
    for name, (_, default, check, *_) in declared(struct).items():
        job, value = SimpleNamespace(**facts, **chosen), asked.get(name)
        if value is None:
            value = default(job) if callable(default) else default
        chosen[name] = check(f"`{name}`", value, job) if check and value is not None else value
    return struct(**chosen)


def annotated(annotation: Any) -> tuple[set[Any], Setting]:
    """Return the types that a parameter's annotation allows, and its setting or a blank one."""
    kind, found = (
        get_args(annotation) if get_origin(annotation) is Annotated else (annotation, None)
    )
    is_union = get_origin(kind) in (Union, UnionType)
    return set(get_args(kind) if is_union else [kind]), found or Setting("")


def _checked_value(parameter: inspect.Parameter, value: Any) -> Any:
    (kinds, found), name = annotated(parameter.annotation), f"`{parameter.name}`"
    if value is None and NoneType in kinds:
        return None
    if found.check:
        return found.check(name, value, None)
    if kinds - {NoneType} == {bool}:
        return check_switch(name, value)
    if kinds - {NoneType} == {str} and not isinstance(value, str):
        raise InputError(f"{name} must be text, not a {type(value).__name__}")
    return value


def _plain(value: Any) -> Any:
    """Return a NumPy value as Python's own, in which rules and settings are compared and stored."""
    return value.tolist() if hasattr(value, "tolist") else value


def checked(function: Callable[Given, Result]) -> Callable[Given, Result]:
    """Hold a public function's switches and texts to their types, and settings to their checks."""
    signature, own = inspect.signature(function), function.__annotations__

    @functools.wraps(function)
    def call(*arguments: Given.args, **keywords: Given.kwargs) -> Result:
        bound = signature.bind(*arguments, **keywords)
        for name, value in bound.arguments.items():
            parameter = signature.parameters[name]
            if parameter.kind is parameter.VAR_POSITIONAL:
                bound.arguments[name] = tuple(_checked_value(parameter, each) for each in value)
            elif parameter.kind is parameter.VAR_KEYWORD:
                bound.arguments[name] = {key: _plain(each) for key, each in value.items()}
            elif name in own:
                bound.arguments[name] = _checked_value(parameter, value)
            else:
                bound.arguments[name] = _plain(value)
        return function(*bound.args, **bound.kwargs)

    shown = [  # `help` has no use for the settings
        each.replace(annotation=get_args(each.annotation)[0])
        if get_origin(each.annotation) is Annotated
        else each
        for each in signature.parameters.values()
    ]
    call.__signature__ = signature.replace(parameters=shown)  # type: ignore[attr-defined]
    call.declared = signature  # type: ignore[attr-defined]
    return call


def with_settings(struct: Any) -> Callable[[Callable[Given, Result]], Callable[Given, Result]]:
    """Name a struct's settings among the keywords of a function that takes them all as `**`.

    If that last parameter is `**rules`, the function takes a game's rules there too.
    """

    def name_them(function: Callable[Given, Result]) -> Callable[Given, Result]:
        signature, kind = inspect.signature(function), inspect.Parameter.KEYWORD_ONLY
        *named, rest = signature.parameters.values()
        for name, each in declared(struct).items():
            annotation = Annotated[struct.__annotations__[name] | None, each._replace(default=None)]
            named.append(inspect.Parameter(name, kind, default=None, annotation=annotation))
        parameters = [*named, *[rest] * (rest.name == "rules")]
        function.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        return function

    return name_them
