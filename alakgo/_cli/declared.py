"""Makes a command of a public function, from the settings in its signature."""

import contextlib
import glob
import inspect
import json
import os
import sys
from collections.abc import Callable, Sequence
from functools import partial
from inspect import Parameter
from types import NoneType
from typing import Annotated, Any, get_origin

import typer

from alakgo._api.parameters import RULES
from mcts.support.errors import InputError
from training.support.settings import Setting, annotated, flag

_MANY_FILES = "sources", "paths", "data", "positions", "runs"  # the arguments that take wildcards
_JSON = Annotated[bool, typer.Option("--json", help="Print one JSON object, and nothing else.")]


def _keyword(name: str, annotation: Any, default: Any) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)


def _completions(setting: Setting) -> Callable[[str], list[str]] | None:
    if not (choices := setting.choices):
        return None
    return lambda incomplete: [word for word in choices() if word.startswith(incomplete)]


def _origins(parameter: Parameter) -> set[Any]:
    return {get_origin(kind) or kind for kind in annotated(parameter.annotation)[0]} - {NoneType}


def _for_typer(parameter: Parameter) -> Parameter:
    """Return a function's parameter as Typer wants it. What is no number or switch is text."""
    (_, setting), kinds = annotated(parameter.annotation), _origins(parameter)
    is_many = parameter.kind is parameter.VAR_POSITIONAL or bool(kinds & {list, Sequence})
    kind = list[str] if is_many else next(iter(kinds)) if kinds <= {bool, int, float} else str
    default = parameter.default if setting.default is None else setting.default
    shown: dict[str, Any] = {"help": setting.help, "autocompletion": _completions(setting)}
    if setting.is_argument:
        how = typer.Argument(**shown)
    else:  # a switch that may be left open gets Typer's --no- form too
        how = typer.Option(*setting.flags or [flag(parameter.name)] * (default is False), **shown)
    return _keyword(parameter.name, Annotated[kind | None, how], None if default == () else default)


def _matching(word: str) -> list[str]:
    """Return the files that a wildcard stands for, which Windows' shells leave to the program."""
    if os.path.lexists(word):
        return [word]
    return sorted(glob.glob(word.replace("[", "[[]"))) or [word]  # noqa: PTH207


def _numbers(name: str, text: str) -> list[int]:
    try:
        return [int(word) for word in text.split(",")]
    except ValueError:
        raise InputError(f"`{name}` takes numbers and commas, like 9,13, not '{text}'") from None


def _call(function: Callable[..., Any], parameters: list[Parameter], **given: Any) -> Any:
    """Call a function with what a command was given. What was left out keeps its default."""
    arguments, given = [], {name: each for name, each in given.items() if each is not None}
    for each in (each for each in parameters if each.name in given):
        if each.name in _MANY_FILES and isinstance(words := given[each.name], list):
            given[each.name] = [path for word in words for path in _matching(word)]
        if _origins(each) == {tuple}:
            given[each.name] = _numbers(each.name, given[each.name])
        if each.kind is each.VAR_POSITIONAL:
            arguments += given.pop(each.name)
        elif each.kind is each.POSITIONAL_OR_KEYWORD and each.default is each.empty:
            arguments.append(given.pop(each.name))
    return function(*arguments, **given)


def add_command(app: typer.Typer, name: str, function: Any, summary: str) -> None:
    """Add the command for a `checked` function. It prints the result, if there is one."""
    parameters = list(function.declared.parameters.values())
    call, reports = partial(_call, function, parameters), function.declared.return_annotation

    def command(as_json: bool = False, **given: Any) -> None:
        with contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout):
            result = call(**given)
        if reports:
            from alakgo._report import result_of

            print(json.dumps(result.summary(), allow_nan=False) if as_json else result_of(result))

    taken = [_for_typer(each) for each in parameters if each.kind is not each.VAR_KEYWORD]
    if len(taken) < len(parameters):
        taken += [_for_typer(_keyword(rule, declared, None)) for rule, declared in RULES.items()]
    taken += [_keyword("as_json", _JSON, False)] * bool(reports)
    command.__signature__ = inspect.Signature(taken)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in taken}
    app.command(name, help=summary)(command)
