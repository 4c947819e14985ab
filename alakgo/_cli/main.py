"""The entry point: how errors leave the program."""

import errno
import gc
import io
import os
import re
import sys
from functools import cache, partial
from pathlib import Path
from typing import Any, NoReturn

import typer

from alakgo._cli import commands, stopping
from alakgo._messages import rewordings, shown
from mcts.support.errors import InputError

BAD_INPUT, CLOSED_PIPE = 2, 141
_OBJECTS_BETWEEN_COLLECTIONS = 50_000  # at Python's 700, a fifth of starting goes on collecting
_REMEDIES = {
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT), "free some space"),
    **dict.fromkeys((errno.EACCES, errno.EPERM, errno.EROFS), "allow that, or use another place"),
}
_QUOTED_OR_SETTING = re.compile(r"(?<!\w)'.*?'(?!\w)|`(\w+)`", re.DOTALL)


@cache
def _program() -> Any:
    return typer.main.get_command(commands.app)


def _with_flags(command: str, text: str) -> str:
    """Return a message with each setting as its flag. What it quotes stays as it was typed."""
    if "`" not in text:
        return text
    every = _program().commands
    own_last = sorted(every, key=command.__eq__)  # a remedy may name another command's setting
    flags = {each.name: max(each.opts, key=len) for name in own_last for each in every[name].params}
    return _QUOTED_OR_SETTING.sub(lambda found: flags.get(found[1], found[0]), text)


def _fail(message: object) -> int:
    print(f"alakgo: {shown(message)}", file=sys.stderr)
    return BAD_INPUT


def _usage_message(error: typer.TyperException, arguments: list[str]) -> str:
    """Return Typer's own message, with the value that it refused, which it leaves out."""
    message = getattr(error, "format_message", error.__str__)().rstrip(".")
    flags = getattr(getattr(error, "param", None), "opts", [])
    for word, following in zip(arguments, [*arguments[1:], ""], strict=True):
        flag, equals, value = word.partition("=")
        if flag in flags:
            message = f"{message.partition(', unable')[0]}, not '{value if equals else following}'"
    return f"{message}; see --help"


def run(arguments: list[str]) -> int:
    """Carry out a command line, and return its exit status."""
    rewordings.append(partial(_with_flags, "".join(arguments[:1])))
    try:
        status = _program().main(arguments or ["--help"], "alakgo", standalone_mode=False)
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
    finally:
        rewordings.pop()
    return status or 0


def main() -> NoReturn:
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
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
    gc.freeze()  # or Python would sweep all of numba as it exits
    sys.exit(status)
