"""`check`."""

import json
import os
import subprocess
import sys
from typing import Any

from alakgo._api.tools.checking import MARK, findings
from alakgo._arguments import check_seed
from alakgo._games import build_game
from alakgo._report import Report
from mcts.support.errors import InputError
from training.support.progress import log

_PATIENCE_SECONDS = 120.0  # for each law, its compiling included


def _findings_apart(game: str, rules: dict[str, Any], seed: int) -> list[dict[str, str]]:
    """In a process of its own, with bounds checks on, where rules can crash or never return."""
    request = json.dumps([game, rules, seed, _PATIENCE_SECONDS])
    settings = {"NUMBA_BOUNDSCHECK": "1", "PYTHONPATH": os.pathsep.join(map(str, sys.path))}
    done = subprocess.run(
        [sys.executable, "-P", "-m", "alakgo._api.tools.checking", request],
        capture_output=True,
        text=True,
        errors="replace",
        env=os.environ | settings,
    )
    lines = done.stdout.splitlines()
    found = [json.loads(line.removeprefix(MARK)) for line in lines if line.startswith(MARK)]
    if "Timeout" in done.stderr:
        found.append({"broken": f"no answer in {_PATIENCE_SECONDS:g} s; a loop may never end"})
    elif done.returncode:
        found.append({"broken": f"the process died with status {done.returncode}"})
    return found


def check(game: str, *, seed: int = 0, **rules: Any) -> Report:
    """Try a game against every law of the contract. Raises InputError at the first it breaks."""
    chosen, seed = build_game(game, **rules), check_seed(seed)
    log.info(f"Checking {game}; its rules are compiled anew, with bounds checks.")
    is_importable = type(chosen).__module__ != "__main__"
    found = list((_findings_apart if is_importable else findings)(game, rules, seed))
    laws = [each["law"] for each in found if "law" in each]
    if "broken" in found[-1]:
        law = laws[-1] if laws else "It can be imported."
        raise InputError(f"'{game}' breaks the contract: {found[-1]['broken']}. The law: {law}")
    return Report(kind="check", game=game, laws=laws)
