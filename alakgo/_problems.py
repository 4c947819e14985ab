"""The bad files that a command over many has passed by."""

from typing import NoReturn

from mcts.support.errors import InputError
from training.data.manifest import Problem
from training.support.manifests import Manifest, plain
from training.support.progress import log

_MOST_LISTED = 1000
_MOST_HELD = 5


class Problems:
    """Names each bad file on stderr.

    The first few wait until something works, so that a command that fails altogether can say so in
    one line.
    """

    def __init__(self) -> None:
        self.count, self._is_holding = 0, True
        self.listed: list[Problem] = []

    def add(self, file: str, message: str) -> None:
        if self.count == _MOST_HELD:
            self.release()
        self.count += 1
        if len(self.listed) < _MOST_LISTED:
            self.listed.append(Problem(file, message))
        if not self._is_holding:
            log.warning(f"skipped {message}")

    def release(self) -> None:
        for problem in self.listed if self._is_holding else ():
            log.warning(f"skipped {problem.reason}")
        self._is_holding = False

    def refuse(self, filtered: int = 0) -> NoReturn:
        reasons = [problem.reason for problem in self.listed]
        if not self._is_holding:
            reasons = [f"all {self.count:,} were skipped, as said above"]
        if filtered:
            reasons.append(f"the filters leave out every game ({filtered:,}); loosen them")
        raise InputError("; ".join(reasons) or "there is nothing to read; give a path")

    def summary(self) -> Manifest:
        return {"skipped": self.count, "problems": plain(self.listed)}
