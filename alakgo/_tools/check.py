"""Holds a game to the contract. As a program it prints each step, so that a crash can be placed."""

import faulthandler
import json
import os
import subprocess
import sys
import traceback
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import Struct

from alakgo._games import build_game
from alakgo._report import Report
from mcts.checking import compiling, laws
from mcts.support.errors import InputError
from training.support.manifests import Rules
from training.support.progress import log

_PATIENCE_SECONDS = 120.0  # for each law, its compiling included
_MARK = "@check "  # sets our lines apart from whatever the game prints


class KeptLaws(Struct, tag_field="kind", tag="check"):
    game: str
    laws: list[str]

    def __str__(self) -> str:
        return "\n".join([*(f"ok  {law}" for law in self.laws), f"{self.game} keeps the contract."])


def _how(error: Exception) -> str:
    if isinstance(error, InputError | laws.Broken):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    if isinstance(error, IndexError) and "mcts" in Path(frame.filename).parts:
        return "compiled code reads or writes past the end of an array"
    first_line = str(error).partition("\n")[0]
    place = f"line {frame.lineno} of {Path(frame.filename).name}"
    return f"{type(error).__name__}: {first_line}, in {place}"


def _steps(name: str, rules: Rules, seed: int) -> Iterator[tuple[str, Callable[[], Any]]]:
    game, games = build_game(name, **rules), list[Any]()
    yield "The class states its sizes.", partial(compiling.check_attributes, game)
    yield "Each rule compiles.", partial(compiling.check_each_verb, game)
    yield str(laws.play_games.__doc__), lambda: games.extend(laws.play_games(game, seed))
    for law in laws.laws_for(game):
        yield str(law.__doc__), partial(law, game, games)


def findings(name: str, rules: Rules, seed: int) -> Iterator[dict[str, str]]:
    """Yield each law as it is begun; and last, if one is broken, how."""
    for law, test in _steps(name, rules, seed):
        yield {"law": law}
        try:
            test()
        except Exception as error:  # a game's own code can raise anything
            yield {"broken": _how(error)}
            return


def _findings_apart(game: str, rules: Rules, seed: int) -> list[dict[str, str]]:
    """Check a game in another process, with bounds checks on, where it may crash or hang."""
    request = json.dumps([game, rules, seed, _PATIENCE_SECONDS])
    settings = {"NUMBA_BOUNDSCHECK": "1", "PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    done = subprocess.run(
        [sys.executable, "-P", "-m", __name__, request],
        capture_output=True,
        text=True,
        errors="replace",
        env=os.environ | settings,
    )
    lines = done.stdout.splitlines()
    found = [json.loads(line.removeprefix(_MARK)) for line in lines if line.startswith(_MARK)]
    if "Timeout" in done.stderr:
        found.append({"broken": f"no answer in {_PATIENCE_SECONDS:g} s; a loop may never end"})
    elif done.returncode:
        found.append({"broken": f"the process died with status {done.returncode}"})
    return found


def check(game: str, rules: Rules, seed: int) -> Report:
    is_importable = type(build_game(game, **rules)).__module__ != "__main__"
    log.info(f"Checking {game}; its rules are compiled anew, with bounds checks.")
    found = list((_findings_apart if is_importable else findings)(game, rules, seed))
    begun = [each["law"] for each in found if "law" in each]
    if "broken" in found[-1]:
        law = begun[-1] if begun else "It can be imported."
        raise InputError(f"'{game}' breaks the contract: {found[-1]['broken']}. The law: {law}")
    return Report(KeptLaws(game, begun))


if __name__ == "__main__":
    *request, patience = json.loads(sys.argv[1])
    for finding in findings(*request):
        print(f"\n{_MARK}{json.dumps(finding)}", flush=True)
        faulthandler.dump_traceback_later(patience, exit=True)
    faulthandler.cancel_dump_traceback_later()
