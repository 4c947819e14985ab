"""The games of a match or a round robin, and what they add up to."""

from __future__ import annotations

import itertools
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from mcts.drawn import Drawn
from mcts.errors import InputError, check_whole
from training.folders import Format
from training.intervals import score_interval, sequential_verdict
from training.played_game import PlayedGame
from training.ratings import fit_ratings
from training.referee import GameLog

if TYPE_CHECKING:
    import pandas as pd

    from training.dataset import GameMaker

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
class Bout:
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


def read_bouts(folder: Path) -> list[Bout]:
    """The stored games. A last line that a crash cut short is not one."""
    path = folder / GAMES_FILE
    bouts = []
    for line in (path.read_bytes() if path.exists() else b"").split(b"\n")[:-1]:
        try:
            facts = json.loads(line)
            log = GameLog(**{name: facts[name] for name in _STORED})
            bouts.append(Bout(facts["a"], facts["b"], facts["number"], log))
        except (ValueError, KeyError, TypeError):
            raise InputError(
                f"line {len(bouts) + 1} of '{path}' is damaged; restore it, or add --overwrite"
            ) from None
    return bouts


def _tally(bouts: Sequence[Bout]) -> dict[str, int]:
    scores = [bout.score for bout in bouts]
    return {"wins": scores.count(1), "draws": scores.count(0.5), "losses": scores.count(0)}


def verdict(lead: int, games: int, elo: float | None) -> int:
    """The sequential test's, from the view of `a`. It waits for each pair of colours."""
    return 0 if elo is None or games % 2 else sequential_verdict(max(lead, 0), max(-lead, 0), elo)


def _independent_scores(
    bouts: Sequence[Bout], openings: int, are_deterministic: bool
) -> list[float]:
    """With openings, the two games of one count as one sample, and a replay not at all."""
    if not openings:
        return [bout.score for bout in (bouts[:2] if are_deterministic else bouts)]
    samples: dict[object, float] = {}
    for index in range(0, len(bouts), 2):
        name = tuple(bouts[index].log.steps[:openings]) if are_deterministic else index
        samples.setdefault(name, float(np.mean([bout.score for bout in bouts[index : index + 2]])))
    return list(samples.values())


def _seconds_a_move(bouts: Sequence[Bout], flip: int) -> float | None:
    turns = sum(bout.log.turns[bout.side ^ flip] for bout in bouts)
    return sum(bout.log.seconds[bout.side ^ flip] for bout in bouts) / turns if turns else None


class Tournament(Drawn):
    """The results of `arena`."""

    def __init__(
        self,
        job: dict[str, Any],
        openings: list[dict[str, Any]],
        bouts: Sequence[Bout],
        path: Path | None,
        make_game: GameMaker,
    ) -> None:
        self.path, self._make_game = path, make_game
        self._job, self._openings, self._bouts = job, openings, bouts

    @classmethod
    def _open(cls, folder: Path, make_game: GameMaker) -> Tournament:
        label, bouts = TOURNAMENT.read(folder), read_bouts(folder)
        if len(bouts) != label["games"]:
            raise InputError(f"'{folder / GAMES_FILE}' has lost games; run the same command again")
        return cls(label["job"], label["openings"], bouts, folder, make_game)

    @property
    def players(self) -> list[str]:
        return self._job["players"]

    @property
    def pairs(self) -> list[dict[str, Any]]:
        """One summary for each two players, from the view of `a`."""
        by_pair = defaultdict(list)
        for bout in self._bouts:
            by_pair[bout.a, bout.b].append(bout)
        places = itertools.combinations(range(len(self.players)), 2)
        return [
            self._pair(a, b, by_pair[a, b], opening)
            for (a, b), opening in zip(places, self._openings, strict=True)
        ]

    def _pair(self, a: int, b: int, bouts: list[Bout], opening: dict[str, Any]) -> dict[str, Any]:
        names = self.players[a], self.players[b]
        stronger = verdict(sum(bout.lead for bout in bouts), len(bouts), self._job["sprt"])
        samples = _independent_scores(bouts, opening["plies"], opening["deterministic"])
        return {
            "a": names[0],
            "b": names[1],
            "games": len(bouts),
            **_tally(bouts),
            "forfeits": sum(bout.log.is_forfeit for bout in bouts),
            "disputed": sum(bout.log.disputed for bout in bouts),
            "distinct_games": len({(bout.side, *bout.log.steps) for bout in bouts}),
            "score": float(np.mean([bout.score for bout in bouts])),
            "interval": list(score_interval(samples)),
            "as_first": _tally([bout for bout in bouts if bout.side == 0]),
            "as_second": _tally([bout for bout in bouts if bout.side == 1]),
            "seconds_per_move": [_seconds_a_move(bouts, 0), _seconds_a_move(bouts, 1)],
            "opening_plies": opening["plies"],
            "stronger": {1: "a", -1: "b", 0: None}[stronger],
        }

    def _points(self) -> np.ndarray:
        points = np.zeros((len(self.players), len(self.players)))
        for bout in self._bouts:
            points[bout.a, bout.b] += bout.score
            points[bout.b, bout.a] += 1 - bout.score
        return points

    @property
    def ratings(self) -> list[dict[str, Any]]:
        """Each player's Elo, with a mean of 0, and its 95% interval."""
        elos, widths = (values.tolist() for values in fit_ratings(self._points()))
        return [
            {"player": name, "elo": elo, "interval": [elo - width, elo + width]}
            for name, elo, width in zip(self.players, elos, widths, strict=True)
        ]

    def _scores(self) -> list[list[float | None]]:
        points = self._points()
        return [
            [
                float(won / (won + lost)) if won + lost else None
                for won, lost in zip(*rows, strict=True)
            ]
            for rows in zip(points, points.T, strict=True)
        ]

    def cross_table(self) -> pd.DataFrame:
        """The score of each row's player against each column's."""
        import pandas as pd

        return pd.DataFrame(self._scores(), self.players, self.players, dtype=float)

    def to_pandas(self) -> pd.DataFrame:
        """One row for each two players."""
        import pandas as pd

        return pd.json_normalize(self.pairs, sep="_")

    def games_table(self) -> pd.DataFrame:
        """One row a game. `result` is the first player's."""
        import pandas as pd

        names = ("result", "margin", "ending", "disputed", "steps")
        return pd.DataFrame(
            {
                "game": index,
                "first_player": bout.log.players[0],
                "second_player": bout.log.players[1],
            }
            | {name: getattr(bout.log, name) for name in names}
            for index, bout in enumerate(self._bouts)
        )

    def game(self, number: int) -> PlayedGame:
        """The one with this number in `games_table`."""
        bout = self._bouts[check_whole("a game's number", number, 0, len(self._bouts) - 1)]
        return PlayedGame(self._make_game(self._job["game"], **self._job["rules"]), bout.log)

    def summary(self) -> dict[str, Any]:
        return {
            "kind": "tournament",
            "path": self.path and str(self.path),
            **{key: self._job[key] for key in ("game", "rules", "players", "seed", "sprt")},
            "pairs": self.pairs,
            "ratings": self.ratings,
            "cross_table": self._scores(),
        }

    def __repr__(self) -> str:
        scores = (f"{p['a']} {p['wins']}-{p['draws']}-{p['losses']} {p['b']}" for p in self.pairs)
        return f"<Tournament of {self._job['game']}: {'; '.join(scores)}>"
