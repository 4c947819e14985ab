"""The games of a match, a round robin or a gauntlet, and what they add up to."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from mcts.contract.game import GameMaker
from mcts.support.errors import check_choice, check_whole
from training.arena.played_game import PlayedGame
from training.arena.ratings import fit_ratings
from training.arena.replays import Tally, interval_of
from training.arena.storage import MatchGame, pairs_of, read_finished
from training.arena.verdicts import verdict_of

if TYPE_CHECKING:
    import pandas as pd


def _tally(games: Sequence[MatchGame]) -> dict[str, int]:
    scores = [game.score for game in games]
    return {"wins": scores.count(1), "draws": scores.count(0.5), "losses": scores.count(0)}


def _seconds_a_move(games: Sequence[MatchGame], flip: int) -> float | None:
    turns = sum(game.log.turns[game.side ^ flip] for game in games)
    return sum(game.log.seconds[game.side ^ flip] for game in games) / turns if turns else None


def with_bounds(row: dict[str, Any]) -> dict[str, Any]:
    """Return a result with the ends of its interval as numbers of their own, for a tidy table."""
    return row | dict(zip(("low", "high"), row["interval"], strict=True))


def differences(players: Sequence[Mapping[str, str]]) -> list[str]:
    """Return each player's options as text, but for those shared by all who have any."""
    known = [set(each.items()) for each in players if each]
    shared = set.intersection(*known) if len(known) > 1 else set()
    return [
        ",".join(f"{key}={value}" for key, value in each.items() if (key, value) not in shared)
        for each in players
    ]


class Tournament:
    """The results of `arena`."""

    def __init__(
        self,
        job: dict[str, Any],
        openings: list[dict[str, Any]],
        games: Sequence[MatchGame],
        path: Path | None,
        make_game: GameMaker,
        anchor: int | None = None,
        options: list[dict[str, str]] | None = None,
    ) -> None:
        self._options = options  # which a tournament of the first two releases does not have
        self.path, self._make_game, self._anchor = path, make_game, anchor
        self._job, self._openings, self._games = job, openings, games

    @classmethod
    def _open(cls, folder: Path, make_game: GameMaker) -> Tournament:
        manifest, games = read_finished(folder)
        return cls(
            manifest["job"],
            manifest["openings"],
            games,
            folder,
            make_game,
            manifest.get("anchor"),
            manifest.get("options"),
        )

    @property
    def players(self) -> list[str]:
        return self._job["players"]

    def _matches(self) -> dict[tuple[int, int], list[MatchGame]]:
        by_pair = defaultdict(list)
        for game in self._games:
            by_pair[game.a, game.b].append(game)
        return by_pair

    @property
    def pairs(self) -> list[dict[str, Any]]:
        """One summary for each two players who met, from the view of `a`."""
        by_pair = self._matches()
        return [
            self._pair(a, b, by_pair[a, b], opening)
            for (a, b), opening in zip(pairs_of(self._job), self._openings, strict=True)
        ]

    def _pair(
        self, a: int, b: int, games: list[MatchGame], opening: dict[str, Any]
    ) -> dict[str, Any]:
        names = self.players[a], self.players[b]
        tally, options = Tally(games), self._options
        own = differences([options[a], options[b]]) if options else [None, None]
        return {
            "a": names[0],
            "b": names[1],
            "games": len(games),
            **_tally(games),
            "forfeits": sum(game.log.is_forfeit for game in games),
            "disputed": sum(game.log.disputed for game in games),
            "distinct_games": tally.distinct,
            "score": float(np.mean([game.score for game in games])),
            "interval": list(interval_of(games, opening["plies"] > 0)),
            "as_first": _tally([game for game in games if game.side == 0]),
            "as_second": _tally([game for game in games if game.side == 1]),
            "seconds_per_move": [_seconds_a_move(games, 0), _seconds_a_move(games, 1)],
            "opening_plies": opening["plies"],
            "stronger": {1: "a", -1: "b", 0: None}[tally.verdict(self._job["sprt"])],
            "a_options": own[0],
            "b_options": own[1],
        }

    @property
    def conclusions(self) -> list[str]:
        """For each two players who met, a sentence that says what their match shows."""
        return list(map(verdict_of, self.pairs))

    def _points(self) -> np.ndarray:
        """Return what each player scored against each; a match weighs as its distinct games."""
        points = np.zeros((len(self.players), len(self.players)))
        for (a, b), games in self._matches().items():
            score, weight = np.mean([game.score for game in games]), Tally(games).distinct
            points[a, b], points[b, a] = weight * score, weight * (1 - score)
        return points

    def _ratings(self, anchor: int | None) -> list[dict[str, Any]]:
        elos, widths = (values.tolist() for values in fit_ratings(self._points(), anchor))
        return [
            {"player": name, "elo": elo, "interval": [elo - width, elo + width]}
            for name, elo, width in zip(self.players, elos, widths, strict=True)
        ]

    @property
    def ratings(self) -> list[dict[str, Any]]:
        """Each player's Elo and its 95% interval. The anchor's is 0, or else the mean is."""
        return self._ratings(self._anchor)

    def ratings_table(self, anchor: str | None = None) -> pd.DataFrame:
        """One row a player: `elo`, and its interval from `low` to `high`; `anchor` moves the 0."""
        import pandas as pd

        place = self._anchor
        if anchor is not None:
            place = self.players.index(check_choice("anchor", anchor, self.players))
        return pd.DataFrame(map(with_bounds, self._ratings(place))).drop(columns="interval")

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
        """One row for each two players who met. The score's interval is from `low` to `high`."""
        import pandas as pd

        return pd.json_normalize(list(map(with_bounds, self.pairs)), sep="_")

    def games_table(self) -> pd.DataFrame:
        """One row a game. `result` is the first player's."""
        import pandas as pd

        names = ("result", "margin", "ending", "disputed", "steps")
        return pd.DataFrame(
            {
                "game": index,
                "first_player": game.log.players[0],
                "second_player": game.log.players[1],
            }
            | {name: getattr(game.log, name) for name in names}
            for index, game in enumerate(self._games)
        )

    def game(self, number: int) -> PlayedGame:
        """The game with this number in `games_table`."""
        game = self._games[check_whole("a game's number", number, 0, len(self._games) - 1)]
        return PlayedGame(self._make_game(self._job["game"], **self._job["rules"]), game.log)

    def summary(self) -> dict[str, Any]:
        return {
            "kind": "tournament",
            "path": self.path and str(self.path),
            **{key: self._job[key] for key in ("game", "rules", "players", "seed", "sprt")},
            "options": self._options,
            "pairs": self.pairs,
            "ratings": self.ratings,
            "anchor": None if self._anchor is None else self.players[self._anchor],
            "cross_table": self._scores(),
        }

    def __repr__(self) -> str:
        form = (
            "{a} {wins}-{draws}-{losses} {b}: {score:.1%} (95%: {low:.1%} to {high:.1%}; "
            "{distinct_games:,} distinct games)"
        )
        lines = [form.format(**with_bounds(pair)) for pair in self.pairs]
        own = zip(self.players, differences(self._options or [{}]), strict=False)
        lines += [f"{name} has {options}" for name, options in own if options]
        gap = " " if len(lines) == 1 else "\n  "
        return f"<Tournament of {self._job['game']}:{gap}{gap.join(lines)}>"
