"""A run's settings and rules, read from a TOML file."""

import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from bs4.dammit import UnicodeDammit

from mcts.support.errors import InputError, check_choice

_LARGEST = 2**20


def read_config(path: Path, types: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options in a file, whose keys are among those of `types`, with `-` or `_`.

    A number or a switch in quotes means what it does on the command line.
    """
    if not path.is_file():
        raise InputError(f"the config file '{path}' does not exist; check the path")
    if path.stat().st_size > _LARGEST:
        raise InputError(f"'{path}' is over 1 MB, so it is no config file; check the path")
    text = UnicodeDammit(path.read_bytes() or b" ", user_encodings=["utf-8"]).unicode_markup
    lines, options = re.split("\r\n?|\n", text or ""), {}
    try:
        written = tomllib.loads("\n".join(lines))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        place = re.search(r"at line (\d+)", str(error))
        line = lines[int(place[1]) - 1 if place else -1][
            :80
        ]  # in ASCII, so that any odd mark shows
        raise InputError(
            f"'{path}' is not valid TOML: {error}, in {line!a}; write lines like sims = 16"
        ) from None
    for key, value in written.items():
        name = check_choice(f"setting in '{path}'", key.replace("-", "_"), types)
        if name in options:
            raise InputError(f"'{path}' gives {name} twice; keep one")
        with suppress(msgspec.ValidationError, TypeError):  # its own check will say what is wrong
            value = msgspec.convert(value, types[name], strict=False)
        options[name] = value
    return options
