"""The bad files that a command over many has passed by."""

from typing import Any, NoReturn

from mcts.support.errors import InputError
from training.support.progress import log

_MOST_LISTED = 1000
_MOST_HELD = 5


class Problems:
    """Each is named on stderr. The first few wait until something works, so that a command that
    fails altogether can say so in one line."""

    def __init__(self) -> None:
        self._count, self._is_holding = 0, True
        self._listed: list[dict[str, str]] = []

    def add(self, file: str, message: str) -> None:
        if self._count == _MOST_HELD:
            self.release()
        self._count += 1
        if len(self._listed) < _MOST_LISTED:
            self._listed.append({"file": file, "reason": message})
        if not self._is_holding:
            log.warning(f"skipped {message}")

    def release(self) -> None:
        for problem in self._listed if self._is_holding else ():
            log.warning(f"skipped {problem['reason']}")
        self._is_holding = False

    def refuse(self, filtered: int = 0) -> NoReturn:
        reasons = [problem["reason"] for problem in self._listed]
        if not self._is_holding:
            reasons = [f"all {self._count:,} were skipped, as said above"]
        if filtered:
            reasons.append(f"the filters leave out every game ({filtered:,}); loosen them")
        raise InputError("; ".join(reasons) or "there is nothing to read; give a path")

    def summary(self) -> dict[str, Any]:
        return {"skipped": self._count, "problems": self._listed}
