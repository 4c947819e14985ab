"""Writes reference.md from the docstrings of the public names: `python docs/make_reference.py`."""

import inspect
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import alakgo
from alakgo import contract, plot

PAGE = Path(__file__).with_name("reference.md")
INTRODUCTION = """\
# Python reference

<!-- Written by make_reference.py; edit the docstrings. -->

Every command is a function, of which `help()` says more. `**rules` are a game's options, such as
`size=13`. A stored result has a `path`, a dataset has a `manifest`, and `summary()` gives a
result's `--json`. Messages go through the `alakgo` logger. Whatever the manual does not name is
private, the packages `mcts`, `alak`, `go` and `training` included.
"""
# The contract's classes are public only in part; own-game.md says what a subclass supplies.
MEMBERS = {
    contract.State: "board copy is_over kills legal_moves margin moves play result to_move undo",
    contract.Game: "",
    contract.PythonGame: "",
    contract.Symmetry: "",
}


def heading(name: str, thing: Any) -> str:
    """Return a name, with a function's parameters and the public class that it returns."""
    if not inspect.isfunction(thing):
        return f"`{name}`"
    signature = inspect.signature(thing)
    shown = [
        str(each.replace(annotation=each.empty, default=each.empty))
        + "=" * (each.default is not each.empty)
        for each in signature.parameters.values()
        if each.name != "self"
    ]
    result = getattr(signature.return_annotation, "__name__", signature.return_annotation)
    is_public = result in (*alakgo.__all__, *contract.__all__)
    return f"`{name}({', '.join(shown)}){f' -> {result}' * is_public}`"


def summary(thing: Any) -> str:
    """Return a docstring's first paragraph, on one line. A constant has none of its own."""
    is_constant = not callable(thing) and not hasattr(thing, "__get__")
    text = "" if is_constant else inspect.getdoc(thing) or ""
    return " ".join(text.partition("\n\n")[0].split())


def members(kind: type) -> dict[str, Any]:
    """Return a class's public methods and properties, without those of Python's own types."""
    if kind in MEMBERS:
        return {name: getattr(kind, name) for name in MEMBERS[kind].split()}
    ours = [base for base in kind.__mro__ if base.__module__ != "builtins"]
    names = {name for base in ours for name in vars(base) if not name.startswith("_")}
    return {name: getattr(kind, name) for name in sorted(names - {"summary"})}


def entries(things: dict[str, Any], indent: str = "") -> Iterator[str]:
    """Yield a line for each thing with a docstring, and then one for all the others."""
    for name, thing in things.items():
        if text := summary(thing):
            # Only an engine is built by its user; the other classes come from functions.
            shown = thing.__init__ if thing is alakgo.Engine else thing
            yield f"{indent}- {heading(name, shown)}: {text}"
            if inspect.isclass(thing):
                yield from entries(members(thing), indent + "  ")
    if bare := [heading(name, thing) for name, thing in things.items() if not summary(thing)]:
        yield f"{indent}- {', '.join(bare)}"


def section(title: str, module: Any, names: Iterable[str]) -> str:
    lines = entries({name: getattr(module, name) for name in sorted(names)})
    return "\n".join([f"## {title}", "", *lines, ""])


def reference() -> str:
    classes = {name for name in alakgo.__all__ if inspect.isclass(getattr(alakgo, name))}
    return "\n".join(
        [
            INTRODUCTION,
            section("Functions", alakgo, {*alakgo.__all__} - classes - {"plot"}),
            section("Classes", alakgo, classes),
            section("`alakgo.plot`", plot, plot.__all__),
            section("`alakgo.contract`", contract, contract.__all__),
        ]
    )


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
