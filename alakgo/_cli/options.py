"""The options that commands share, and the wrapper that prints a command's result."""

import contextlib
import functools
import glob
import inspect
import json
import os
import sys
from collections.abc import Callable, Iterable
from typing import Annotated, Any

from typer import Argument, Option

import alakgo
from alakgo._games import GAMES
from alakgo._text import render


def _starting(incomplete: str, words: Iterable[str]) -> list[str]:
    return [word for word in words if word.startswith(incomplete)]


def games(incomplete: str) -> list[str]:
    return _starting(incomplete, GAMES)


def tasks(incomplete: str) -> list[str]:
    return _starting(incomplete, ("kills", "prior", "playout"))


def players(incomplete: str) -> list[str]:
    return _starting(incomplete, (each["name"] for each in alakgo.players()["players"]))


_GAMES_HELP = f"{', '.join(GAMES)}, openspiel:NAME, or module:name for your own."
Game = Annotated[str, Argument(help=_GAMES_HELP, autocompletion=games)]
Output = Annotated[str, Option("-o", "--output", help="The folder to write.")]
Seed = Annotated[int, Option(help="The same seed gives the same result.")]
Jobs = Annotated[int | None, Option("-j", "--jobs", help="Threads; by default one a core.")]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace what an earlier command stored.")]
Openings = Annotated[
    int | None,
    Option(help="Random plies at the start; by default only between deterministic players."),
]
MaxRows = Annotated[int | None, Option(help="Use a random sample of about this many rows.")]
Epochs = Annotated[int | None, Option(help="Passes over the training rows.")]
MoveTimeout = Annotated[float, Option(help="Seconds for each reply of an outside engine.")]
Comments = Annotated[bool, Option("--comments", help="Put the search's thoughts into the SGF.")]
Ray = Annotated[
    str | None, Option(metavar="ADDRESS", help="Play on a Ray cluster: HOST:PORT, auto or local.")
]
ToMove = Annotated[str | None, Option(help="Who moves on an Alak board: x (default) or o.")]

_MANY_FILES = "sources", "paths", "data", "positions", "runs"  # the arguments that take wildcards
_JSON = Annotated[bool, Option("--json", help="Print one JSON object, and nothing else.")]
_RULES = {
    "size": Annotated[
        int | None, Option("-b", "--size", help="Go: lines, 2 to 19; 9. Alak: cells, 5 to 32; 14.")
    ],
    "pieces": Annotated[int | None, Option(help="Alak: a side's pieces; 5, or fewer to fit.")],
    "komi": Annotated[float | None, Option(help="Go: 7.5; 6.5 for territory, 0 for captures.")],
    "scoring": Annotated[str | None, Option(help="Go: area (default), territory or captures.")],
    "repetition": Annotated[
        str | None, Option(help="Go: positional (default) or situational superko, or simple ko.")
    ],
    "handicap": Annotated[int | None, Option(help="Go: Black's extra stones.")],
    "free_handicap": Annotated[
        bool | None, Option("--free-handicap", help="Go: Black places them.")
    ],
    "compensation": Annotated[
        str | None, Option(help="Go by area: White's points for n stones; n (default), n-1 or 0.")
    ],
    "liberties": Annotated[str | None, Option(help="Go: the board, pseudo (default) or exact.")],
    "suicide": Annotated[bool | None, Option("--suicide/--no-suicide", help="Allow suicide.")],
    "max_plies": Annotated[int | None, Option(help="Alak: a draw after this many; 200.")],
}


def _keyword(name: str, annotation: Any, default: Any) -> inspect.Parameter:
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, kind, default=default, annotation=annotation)


def _takes(command: Callable[..., Any], parameters: dict[str, inspect.Parameter]) -> None:
    """Set a command's signature, from which Typer reads its options."""
    command.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
    command.__annotations__ = {name: each.annotation for name, each in parameters.items()}


def with_options(function: Callable[..., Any], options: dict[str, Any]) -> Callable[..., Any]:
    """Add keywords with these annotations, which a function takes in its last parameter.

    If that is `**rules`, it stays until the rules' own options are added.
    """
    *named, rest = inspect.signature(function).parameters.values()
    added = (_keyword(name, annotation, None) for name, annotation in options.items())
    kept = [rest] * (rest.name == "rules" and options is not _RULES)
    _takes(function, {each.name: each for each in (*named, *added, *kept)})
    return function


def with_rules(function: Callable[..., Any]) -> Callable[..., Any]:
    """Turn a `**rules` parameter into the rule options of all the games."""
    has_rules = "rules" in inspect.signature(function).parameters
    return with_options(function, _RULES) if has_rules else function


def _matching(word: str) -> list[str]:
    """The files that a wildcard stands for, which Windows' shells leave to the program."""
    if os.path.lexists(word):
        return [word]
    return sorted(glob.glob(word.replace("[", "[[]"))) or [word]  # noqa: PTH207


def reporting(function: Callable[..., Any]) -> Callable[..., None]:
    """Give a command the rule options and `--json`, and have it print its result."""

    @functools.wraps(function)
    def command(as_json: bool, **arguments: Any) -> None:
        for name in _MANY_FILES:
            if isinstance(words := arguments.get(name), list):
                arguments[name] = [path for word in words for path in _matching(word)]
        with contextlib.redirect_stdout(sys.stderr if as_json else sys.stdout):
            summary = function(**arguments).summary()
        print(json.dumps(summary, allow_nan=False) if as_json else render(summary))

    parameters = dict(inspect.signature(with_rules(function)).parameters)
    _takes(command, parameters | {"as_json": _keyword("as_json", _JSON, False)})
    return command


def passed(arguments: dict[str, Any], *without: str) -> dict[str, Any]:
    """Turn a command's `locals()` into keywords for the public function of the same name."""
    flat = {**arguments, **arguments.get("rules", {})}
    return {name: value for name, value in flat.items() if name not in ("rules", *without)}
