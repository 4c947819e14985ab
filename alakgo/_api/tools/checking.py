"""Runs the checks of a game. As a program it prints each step, so that a crash can be placed."""

import faulthandler
import json
import sys
import traceback
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from alakgo._games import build_game
from mcts.checking import compiling, laws
from mcts.support.errors import InputError

MARK = "@check "  # sets our lines apart from whatever the game prints


def _how(error: Exception) -> str:
    if isinstance(error, InputError | laws.Broken):
        return str(error)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    if isinstance(error, IndexError) and "mcts" in Path(frame.filename).parts:
        return "compiled code reads or writes past the end of an array"
    first_line = str(error).partition("\n")[0]
    place = f"line {frame.lineno} of {Path(frame.filename).name}"
    return f"{type(error).__name__}: {first_line}, in {place}"


def _steps(name: str, rules: dict[str, Any], seed: int) -> Iterator[tuple[str, Callable[[], Any]]]:
    game, games = build_game(name, **rules), list[Any]()
    yield "The class states its sizes.", partial(compiling.check_attributes, game)
    yield "Each rule compiles.", partial(compiling.check_each_verb, game)
    yield str(laws.play_games.__doc__), lambda: games.extend(laws.play_games(game, seed))
    for law in laws.laws_for(game):
        yield str(law.__doc__), partial(law, game, games)


def findings(name: str, rules: dict[str, Any], seed: int) -> Iterator[dict[str, str]]:
    """Each law as it is begun; and last, if one is broken, how."""
    for law, test in _steps(name, rules, seed):
        yield {"law": law}
        try:
            test()
        except Exception as error:  # a game's own code can raise anything
            yield {"broken": _how(error)}
            return


if __name__ == "__main__":
    *request, patience = json.loads(sys.argv[1])
    for finding in findings(*request):
        print(f"\n{MARK}{json.dumps(finding)}", flush=True)
        faulthandler.dump_traceback_later(patience, exit=True)
    faulthandler.cancel_dump_traceback_later()
