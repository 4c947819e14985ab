"""How the games of a tournament are stored: one line of JSON each."""

import json
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from mcts.support.errors import InputError
from training.arena.referee import GameLog
from training.support.folders import Format

GAMES_FILE, RECORDS_FOLDER = "games.jsonl", "records"
TOURNAMENT = Format(
    "tournament",
    "tournament.json",
    version=1,
    keys=("openings", "games"),
    owned=(GAMES_FILE, RECORDS_FOLDER),
)
_STORED = [field.name for field in fields(GameLog) if field.name != "decisions"]


@dataclass
class MatchGame:
    """Game `number` between the players at places `a` and `b`. `a` moves first in even ones."""

    a: int
    b: int
    number: int
    log: GameLog

    @property
    def side(self) -> int:
        """The side that `a` played."""
        return self.number % 2

    @property
    def lead(self) -> int:
        """+1 if `a` won, and -1 if it lost."""
        return (self.log.result or 0) * (1 - 2 * self.side)

    @property
    def score(self) -> float:
        return (1 + self.lead) / 2

    def to_line(self) -> str:
        facts = {name: getattr(self.log, name) for name in _STORED}
        return json.dumps({"a": self.a, "b": self.b, "number": self.number, **facts}) + "\n"


def read_games(folder: Path) -> list[MatchGame]:
    """The stored games. A last line that a crash cut short is not one."""
    path = folder / GAMES_FILE
    games = []
    for line in (path.read_bytes() if path.exists() else b"").split(b"\n")[:-1]:
        try:
            facts = json.loads(line)
            log = GameLog(**{name: facts[name] for name in _STORED})
            games.append(MatchGame(facts["a"], facts["b"], facts["number"], log))
        except (ValueError, KeyError, TypeError):
            raise InputError(
                f"line {len(games) + 1} of '{path}' is damaged; restore it, or add --overwrite"
            ) from None
    return games


def read_finished(folder: Path) -> tuple[dict[str, Any], list[MatchGame]]:
    """Return the label and the games of a finished tournament."""
    label, games = TOURNAMENT.read(folder), read_games(folder)
    if len(games) != label["games"]:
        raise InputError(f"'{folder / GAMES_FILE}' has lost games; run the same command again")
    return label, games
