"""A command's options, read from a TOML file."""

import re
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any

from mcts.support.errors import InputError, check_choice

_LARGEST = 2**20
_KEY = re.compile(r"^[^\n=]*=\s?", re.MULTILINE)
_NUMBER_OR_SWITCH = re.compile(r"true|false|-?(0|[1-9][0-9]{0,18})(\.[0-9]+)?(e-?[0-9]{1,2})?")
_PATHS = ("init",)


def _text(path: Path) -> str:
    """Windows editors and shells add a byte-order mark, or write UTF-16."""
    from bs4.dammit import UnicodeDammit  # late, since most runs have no config file

    if not path.is_file():
        raise InputError(f"the config file '{path}' does not exist; check the path")
    with path.open("rb") as file:
        content = file.read(_LARGEST + 1) or b"\n"  # of no bytes the library would warn
    if len(content) > _LARGEST:
        raise InputError(f"'{path}' is over 1 MB, so it is no config file; check the path")
    text = UnicodeDammit(content, user_encodings=["utf-8"]).unicode_markup or ""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return _KEY.sub(lambda key: key[0].replace("\xa0", " "), text)  # as pasted from a web page


def _unquoted(value: Any) -> Any:
    """A number or a switch in quotes means what it does on the command line."""
    if isinstance(value, list):
        return [each if isinstance(each, list) else _unquoted(each) for each in value]
    is_quoted = isinstance(value, str) and _NUMBER_OR_SWITCH.fullmatch(value)
    return tomllib.loads(f"value = {value}")["value"] if is_quoted else value


def read_config(path: Path, names: Collection[str]) -> dict[str, Any]:
    """Keys are the flags without their leading dashes, with `-` or `_` between words."""
    try:
        written = tomllib.loads(_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f"'{path}' is not valid TOML: {error}; write lines like sims = 16"
        ) from None
    options: dict[str, Any] = {}
    for key, value in written.items():
        name = check_choice(f"setting in '{path}'", key.replace("-", "_"), names)
        if name in options:
            raise InputError(f"'{path}' gives {name} twice; keep one")
        options[name] = value if name in _PATHS else _unquoted(value)
    return options
