"""The entry point: how errors leave the program."""

import errno
import io
import os
import re
import sys
from pathlib import Path
from typing import NoReturn

import typer

from alakgo._cli import commands, stopping
from alakgo._messages import reworded
from alakgo._text.tables import printable
from mcts.support.errors import InputError
from training.support.settings import flag

BAD_INPUT, CLOSED_PIPE = 2, 141
_REMEDIES = {
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT), "free some space"),
    **dict.fromkeys((errno.EACCES, errno.EPERM, errno.EROFS), "allow that, or use another place"),
}
_QUOTED_OR_SETTING = re.compile(r"(?<!\w)'[^']*'|`(\w+)`")


def _with_flags(message: str) -> str:
    """Return a message with each setting as its flag. What it quotes stays as it was typed."""
    if "`" not in message:
        return message
    every = typer.main.get_group(commands.app).commands.values()
    known = {each.name for command in every for each in command.params}
    return _QUOTED_OR_SETTING.sub(lambda m: flag(m[1]) if m[1] in known else m[0], message)


def _fail(message: object) -> int:
    print(f"alakgo: {printable(_with_flags(str(message)))}", file=sys.stderr)
    return BAD_INPUT


def _usage_message(error: typer.TyperException, arguments: list[str]) -> str:
    """Typer's own message, with the value that it refused, which it leaves out."""
    message = getattr(error, "format_message", error.__str__)().rstrip(".")
    flags = getattr(getattr(error, "param", None), "opts", [])
    for word, following in zip(arguments, [*arguments[1:], ""], strict=True):
        flag, equals, value = word.partition("=")
        if flag in flags:
            message = f"{message.partition(', unable')[0]}, not '{value if equals else following}'"
    return f"{message}; see --help"


def run(arguments: list[str]) -> int:
    """Carry out a command line, and return its exit status."""
    try:
        with reworded(_with_flags):
            status = commands.app(arguments or ["--help"], "alakgo", standalone_mode=False)
        sys.stdout.flush()
    except InputError as error:
        return _fail(error)
    except typer.TyperException as error:
        return _fail(_usage_message(error, arguments))
    except (KeyboardInterrupt, typer.Abort):
        return stopping.INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or exit would flush again
        return CLOSED_PIPE
    except OSError as error:
        place = f"cannot use '{error.filename}': " if error.filename else ""
        remedy = _REMEDIES.get(error.errno or 0, "mend that")
        return _fail(f"{place}{error.strerror or error}; {remedy}, and run the command again")
    except MemoryError:
        return _fail("there is not enough memory; ask for less")
    return status or 0


def main() -> NoReturn:
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # it was closed before we began
            setattr(sys, name, Path(os.devnull).open("w"))  # noqa: SIM115
    for stream in (sys.stdin, sys.stdout):  # a terminal need not speak UTF-8
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    if sys.argv[1:2] != ["notebooks"]:  # JupyterLab has its own way with Ctrl-C
        stopping.watch()
    try:
        status = run(sys.argv[1:])
    except Exception:
        if not stopping.is_asked.wait(0.05):  # libraries turn an interruption into other errors
            raise
        status = stopping.INTERRUPTED
    if status == stopping.INTERRUPTED:
        stopping.leave()
    sys.exit(status)
