"""The players that can be named, their options, and how `name:key=value,...` is read."""

import inspect
import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from alakgo._players.functions import Function
from alakgo._user_code import ADDRESS, is_address
from mcts.search.settings import MAX_NODES, MAX_SIMULATIONS
from mcts.support.errors import InputError, check_choice, check_number, check_whole
from mcts.support.files import readable
from training.models.libraries.interface import is_estimator
from training.models.runtimes import AUTO, FLOAT32, RUNTIMES
from training.policies.g2g import DEFAULT_THRESHOLD
from training.support.jobs import MAX_JOBS

Reader = Callable[[str, str], Any]  # from an option's name and its text
PLAYOUT_TEMPERATURE, TABLE_TEMPERATURE = 0.25, 0.6  # of a network in a playout, and of a table
MOVE_TIMEOUT = 60.0  # seconds for each reply of an outside engine
MAX_SECONDS = 86_400
SAMPLES = 10
FUNCTION, FOLDER = "MODULE:FUNCTION", "FOLDER"
FUNCTION_ROLES = "playout", "value", "prior"
_ADDRESS = re.compile(rf"({ADDRESS})(?:,(.*))?", re.DOTALL)


def _ranged(kind: type, check: Callable[..., Any], low: float, high: float) -> Reader:
    def read(name: str, text: str) -> Any:
        try:
            return check(name, kind(text), low, high)
        except ValueError:
            return check(name, text, low, high)  # refuses it, quoting the text as typed

    return read


_whole, _number = partial(_ranged, int, check_whole), partial(_ranged, float, check_number)


def _one_of(*choices: str) -> Reader:
    return lambda name, text: check_choice(name, text, choices)


def _switch(name: str, text: str) -> bool:
    words = {"on": True, "off": False, "true": True, "false": False, "1": True, "0": False}
    return words[check_choice(f"{name} setting", text.lower(), words)]


def _runtime(name: str, text: str) -> str:
    return check_choice(
        name, text, dict.fromkeys([AUTO, FLOAT32, *(each.name for each in RUNTIMES)])
    )


def _or_function(read: Reader) -> Reader:
    return lambda name, text: (
        Function(text, f"the {name}") if is_address(text) else read(name, text)
    )


def _no_function(name: str, text: str) -> None:
    raise InputError(f"{name} '{text}' names no function; write it as module:function")


def _text(name: str, text: str) -> str:
    return text


@dataclass(frozen=True)
class Option:
    read: Reader
    default: Any
    help: str


def _sims(default: int) -> Option:
    return Option(_whole(1, MAX_SIMULATIONS), default, "simulations a move")


_NAME = Option(_text, None, "what results call it")
_MODEL = Option(_text, None, "a model or a self-play run; by default the shipped one")
_THRESHOLD = Option(
    _number(0, 1), DEFAULT_THRESHOLD, "the probability at which G2G believes in a kill"
)
_TEMPERATURE = Option(_number(0, 100), 0.0, "0 plays the favourite; 1 samples in proportion")
_SEARCH = {
    "time": Option(_number(0.0001, MAX_SECONDS), None, "seconds a move, in place of sims"),
    "c": Option(
        _number(0, 1000), None, "exploration; untuned: UCB1 1.4, RAVE 0.1, priors 1.5, az in Go 0.8"
    ),
    "temperature": _TEMPERATURE,
    "noise": Option(_number(0, 1), 0.0, "the share of Dirichlet noise in the root's priors"),
    "nodes": Option(_whole(2, MAX_NODES), None, "a fixed pool, which recycles stale leaves"),
    "reuse": Option(_switch, True, "keep the subtree from one move to the next"),
    "ponder": Option(_switch, None, "search on the opponent's time, in play and gtp"),
    "mirror": Option(_switch, None, "think as long as the opponent did, up to time (60)"),
    "threads": Option(_whole(1, MAX_JOBS), 1, "threads on one tree"),
    "transpositions": Option(_switch, None, "paths to one position share what they learn"),
    "solver": Option(_switch, None, "back up proven wins, draws and losses"),
    "scale_c": Option(_switch, None, "explore less where a game has more moves"),
}
_HIDDEN_NAMES = "multi", "single", "separate"
_VARIANTS = {
    "uncertainty": Option(_switch, None, "MCTS-T: explore where subtrees are least known"),
    "block_loops": Option(_switch, None, "MCTS-T+: that, and a repeated position is a draw"),
    "split": Option(
        _one_of("fixed", "free", "off"), None, "a move's parts: in fixed or free order, or off"
    ),
    "widen": Option(_number(0.1, 1000), None, "try only this times sqrt(visits) random moves"),
    "hidden": Option(
        _one_of(*_HIDDEN_NAMES), None, "multi (default) or single observer, or separate searches"
    ),
    "samples": Option(_whole(1, 10**6), SAMPLES, "how many, with hidden=separate"),
}
_RUNTIME = Option(_runtime, AUTO, "the fastest; float32, the fastest exact one; or one by name")
_NETWORK_SEARCH = {
    "gumbel": Option(_switch, None, "Gumbel search at the root, for small budgets"),
    "lcb": Option(_switch, None, "choose the move by its value's lower confidence bound"),
    "batch": Option(_whole(1, 4096), 1, "leaves that the network evaluates at once"),
}
_PLAYOUT_NAMES = "light", "uniform", "greedy", "g2g", "prior", "patterns"
_PLAYOUTS = {
    "playout": Option(
        _or_function(_one_of(*_PLAYOUT_NAMES)),
        "light",
        f"{', '.join(_PLAYOUT_NAMES)}, or a function",
    ),
    "value": Option(_or_function(_no_function), None, "a function or regressor that values a leaf"),
    "tabulate": Option(_switch, None, "in Alak, ask functions about every position, once"),
    "cutoff": Option(_whole(0, 10**6), None, "score a playout after this many moves"),
    "threshold": _THRESHOLD,
    "defend": Option(_switch, None, "G2G also asks what the opponent would kill; on in Go"),
    "playout_temperature": Option(
        _number(0.01, 100), None, "under 1 sharpens: 0.25 for a network, 0.6 for a table"
    ),
}


def _mix(default: float) -> Option:
    return Option(
        _number(0, 1), default, "the playout's share of a leaf's value, beside a network or value"
    )


PLAYERS: dict[str, tuple[str, dict[str, Option]]] = {
    "human": ("what is typed (in play only)", {}),
    "random": ("uniformly among legal moves; in Go it fills no own eye and passes last", {}),
    "greedy": ("the most kills by the rules, at random among equals", {}),
    "g2g": (
        "greedy-to-greedy, on the kill classifier alone",
        {
            "model": _MODEL,
            "threshold": _THRESHOLD,
            "draw": Option(_switch, None, "draw among the moves that pass; on in Go only"),
            "defend": Option(_switch, None, "also ask what the opponent would kill next"),
        },
    ),
    "policy": (
        "the network's prior, with no search",
        {"model": _MODEL, "temperature": _TEMPERATURE, "runtime": _RUNTIME}
        | {"noise": Option(_number(0, 1), 0.0, "the share of its moves that are drawn at random")},
    ),
    "mcts": (
        "tree search with playouts",
        {
            "sims": _sims(1000),
            **_PLAYOUTS,
            "model": Option(_text, None, "the playout's network or table; by default shipped"),
            "prior": Option(
                _or_function(_text),
                "none",
                "none (UCB1), or PUCT on: uniform, playout, shipped, a model, a function",
            ),
            "tuned": Option(
                _switch, True, "in Alak and Go, the best settings known; off: textbook"
            ),
            "mix": _mix(1.0),
            "rave": Option(_switch, None, "all-moves-as-first statistics; on in Go only"),
            **_SEARCH,
            **_VARIANTS,
            "runtime": _RUNTIME,
        },
    ),
    "az": (
        "search on the network's prior and value",
        {"model": _MODEL, "sims": _sims(800), **_SEARCH, "runtime": _RUNTIME}
        | {"level": Option(_whole(1, 10), None, "in Go, from a beginner (1) to 800 sims (10)")}
        | {**_NETWORK_SEARCH, "mix": _mix(0.0), **_PLAYOUTS},
    ),
    "perfect": ("Alak's exact solver, setting traps among equal moves", {}),
    "gnugo": ("GNU Go, if it is installed", {"level": Option(_whole(0, 30), 10, "its strength")}),
    "gtp": ("any Go engine, as gtp:COMMAND LINE; {seed} in it varies by game", {}),
    FUNCTION: ("a Python function of your own, from a position to a move; or FILE.py", {}),
    FOLDER: ("in an arena, every .py file and model in it", {}),
}


@dataclass(frozen=True, repr=False)
class Spec:
    text: str
    name: str
    given: dict[str, Any]  # `model`, `prior` and `function` may be a user's objects
    budget: tuple[int | None, float | None] = (None, None)  # if it turns out to be a search

    def __getitem__(self, option: str) -> Any:
        return self.given.get(option, PLAYERS[self.name][1][option].default)

    @property
    def label(self) -> str:
        """What results call it."""
        return readable(self.given.get("name", self.text))

    @property
    def searches(self) -> bool:
        return "sims" in PLAYERS[self.name][1]

    @property
    def functions(self) -> dict[str, Function]:
        """The user's functions inside its search, by their roles."""
        given = ((role, self.given.get(role)) for role in FUNCTION_ROLES)
        return {role: each for role, each in given if isinstance(each, Function)}

    @property
    def runs_users_code(self) -> bool:
        models = (self.given.get(key) for key in ("model", "prior"))
        has_model = any(is_address(each) or is_estimator(each) for each in models)
        return has_model or self.name == FUNCTION or bool(self.functions)

    @property
    def playout_share(self) -> float:
        """`mix`; by default a `value` stands alone, or counts as much as a named playout."""
        is_named = bool(self.given.keys() & {"playout", "cutoff"})
        return self.given.get("mix", is_named / 2) if "value" in self.given else self["mix"]

    @property
    def is_outside(self) -> bool:
        """Whether it is another program."""
        return self.name in ("gnugo", "gtp")

    @property
    def has_budget(self) -> bool:
        return bool(self.given.keys() & {"sims", "time", "level"} or self.given.get("mirror"))

    @property
    def threads(self) -> int:
        return int(self.given.get("threads", 1))

    def with_option(self, key: str, value: Any, text: str) -> "Spec":
        """Add an option without parsing it again, which a comma in a path would break."""
        stem = self.text.rstrip(":,")
        whole = f"{stem}{',' if ':' in stem else ':'}{key}={text}"
        return replace(self, text=whole, given={**self.given, key: value})

    def with_budget(self, sims: int | None, time: float | None) -> "Spec":
        """Give a searching player that has no budget of its own this one."""
        spec = replace(self, budget=(sims, time)) if self.name in (FUNCTION, FOLDER) else self
        for key, value in (("sims", sims), ("time", time)):
            if value is not None and self.searches and not self.has_budget:
                checked = PLAYERS[self.name][1][key].read(key, str(value))
                spec = spec.with_option(key, checked, str(value))
        return spec

    def __repr__(self) -> str:
        return f"<Player {self.label}>"


def _is_python_file(path: Any) -> bool:
    return str(path).lower().endswith(".py") and os.path.isfile(path)  # noqa: PTH113 (never raises)


def parse(text: Any) -> Spec:
    if isinstance(text, Spec):
        return text
    if callable(text) and not is_estimator(text) and not inspect.isclass(text):
        function = Function(text)
        return Spec(function.name, FUNCTION, {"function": function})
    if isinstance(text, str | os.PathLike) and _is_python_file(text):
        return Spec(str(text), FUNCTION, {"function": Function(Path(text))})
    if not isinstance(text, str):
        raise InputError(
            f"a {type(text).__name__} is not a player; name one, or make one with alakgo.player"
        )
    name, _, rest = text.strip().partition(":")
    given: dict[str, Any] = {}
    if name not in PLAYERS and (found := _ADDRESS.fullmatch(text.strip())):
        name, rest, given = FUNCTION, found[2] or "", {"function": Function(found[1])}
    options = PLAYERS[check_choice("player", name, PLAYERS)][1] | {"name": _NAME}
    if name in (FUNCTION, FOLDER) and not given:
        raise InputError(f"'{text}' stands for a name of your own; give that")
    if name == "gtp":
        return Spec(text.strip(), name, {"command": rest})
    for part in filter(str.strip, rest.split(",")):
        key, _, value = (piece.strip() for piece in part.partition("="))
        check_choice(f"option of {name}", key, options)
        if not value:
            raise InputError(f"'{part}' in '{text}' has no value; write {key}=VALUE")
        if key in given:
            raise InputError(f"'{text}' gives {key} twice; keep one")
        given[key] = options[key].read(key, value)
    return Spec(text.strip(), name, given)


def as_typed(spec: Spec) -> str:
    """Return the text that names a player on the command line, or "" if none does."""
    has_name = "name" in spec.given and "name=" not in spec.text
    with suppress(InputError):
        text = spec.with_option("name", None, spec.label).text if has_name else spec.text
        found, own = ({k: str(v) for k, v in each.given.items()} for each in (parse(text), spec))
        return text * (found == own and spec.budget == (None, None))
    return ""


def _objects(spec: Spec) -> list[int]:
    """Return the identities of the user's models and function in a player."""
    options = spec.given.values()
    functions = [each.call for each in options if isinstance(each, Function) and not each.is_named]
    return list(map(id, [*functions, *filter(is_estimator, options)]))


def told_apart(specs: Sequence[Spec]) -> list[Spec]:
    """Number the unnamed players that share a label, but not their models or functions."""
    alike: dict[str, list[list[int]]] = defaultdict(list)
    for spec in specs:
        if _objects(spec) not in alike[spec.label]:
            alike[spec.label].append(_objects(spec))
    return [
        replace(spec, text=f"{spec.text} #{alike[spec.label].index(_objects(spec)) + 1}")
        if len(alike[spec.label]) > 1
        else spec
        for spec in specs
    ]
