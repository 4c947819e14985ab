"""A command's options, read from a TOML file."""

import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any

from mcts.support.errors import InputError, check_choice

_LARGEST = 2**20


def _text(path: Path) -> str:
    """Windows editors and shells add a byte-order mark, or write UTF-16."""
    if not path.is_file():
        raise InputError(f"the config file '{path}' does not exist; check the path")
    with path.open("rb") as file:
        content = file.read(_LARGEST + 1)
    if len(content) > _LARGEST:
        raise InputError(f"'{path}' is over 1 MB, so it is no config file; check the path")
    is_wide = content.startswith((b"\xff\xfe", b"\xfe\xff"))
    text = content.decode("utf-16" if is_wide else "utf-8-sig", errors="replace")
    return text.replace("\r\n", "\n").replace("\r", "\n")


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
        options[name] = value
    return options
