"""The games of a match, a round robin or a gauntlet, and what they add up to."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import UNSET, Struct

from mcts.contract.game import GameMaker
from mcts.support.errors import check_choice, check_whole
from training.arena.played_game import PlayedGame
from training.arena.ratings import fit_ratings, points_of, rated
from training.arena.referee import FORFEIT
from training.arena.replays import Tally, interval_of
from training.arena.results import (
    Forfeits,
    MatchResult,
    Outcomes,
    Rating,
    TournamentSummary,
    differences,
)
from training.arena.storage import Finished, MatchGame, Opening, Pair, read_finished
from training.support.manifests import plain

if TYPE_CHECKING:
    import pandas as pd


def by_pair(games: Iterable[MatchGame]) -> dict[Pair, list[MatchGame]]:
    matches = defaultdict(list)
    for game in games:
        matches[game.a, game.b].append(game)
    return matches


def _outcomes(games: Sequence[MatchGame]) -> Outcomes:
    return Outcomes(*map([game.lead for game in games].count, (1, 0, -1)))


def _a_move(games: Sequence[MatchGame], spent: str) -> list[float | None]:
    """Return the `seconds` or `simulations` that each of two players has spent on a move."""
    found = []
    for flip in 0, 1:
        sides = [(getattr(each.log, spent), each.log.turns, each.side ^ flip) for each in games]
        counted = [(amounts[side], turns[side]) for amounts, turns, side in sides if amounts[side]]
        amount, moves = np.sum([(0, 0), *counted], axis=0).tolist()
        found.append(amount / moves if moves else None)
    return found


def tidy_table(results: Sequence[Struct]) -> pd.DataFrame:
    """Return a row for each result, with the ends of its interval as `low` and `high`."""
    import pandas as pd

    rows = [row | {"low": row["interval"][0], "high": row["interval"][1]} for row in plain(results)]
    return pd.json_normalize(rows, sep="_")


class Tournament:
    """The results of `arena`."""

    def __init__(
        self, manifest: Finished, games: list[MatchGame], path: Path | None, make_game: GameMaker
    ) -> None:
        self.path, self._make_game = path, make_game
        self._manifest, self._job, self._games = manifest, manifest.job, games

    @classmethod
    def _open(cls, folder: Path, make_game: GameMaker) -> Tournament:
        return cls(*read_finished(folder), folder, make_game)

    @property
    def players(self) -> list[str]:
        return self._job.players

    def _match(self, pair: Pair, games: list[MatchGame], opening: Opening) -> MatchResult:
        tally, options, verdicts = Tally(games), self._manifest.options, (None, "a", "b")
        own: Sequence[str | None] = differences([options[n] for n in pair]) if options else ()
        return MatchResult(
            a=self.players[pair[0]],
            b=self.players[pair[1]],
            games=len(games),
            **plain(_outcomes(games)),
            forfeits=sum(game.log.is_forfeit for game in games),
            disputed=sum(game.log.disputed for game in games),
            distinct_games=tally.distinct,
            score=float(np.mean([game.score for game in games])),
            interval=list(interval_of(games, opening.plies > 0)),
            as_first=_outcomes([game for game in games if game.side == 0]),
            as_second=_outcomes([game for game in games if game.side == 1]),
            seconds_per_move=_a_move(games, "seconds"),
            simulations_per_move=_a_move(games, "simulations"),
            opening_plies=opening.plies,
            stronger=verdicts[tally.verdict(self._job.sprt)],  # type: ignore[arg-type]
            a_options=own[0] if own else None,
            b_options=own[1] if own else None,
        )

    @cached_property
    def _matches(self) -> list[MatchResult]:
        games, met = (
            by_pair(self._games),
            zip(self._job.pairs, self._manifest.openings, strict=True),
        )
        return [self._match(pair, games[pair], opening) for pair, opening in met]

    @property
    def pairs(self) -> list[dict[str, Any]]:
        """One summary for each two players who met, from the view of `a`."""
        return plain(self._matches)

    @property
    def conclusions(self) -> list[str]:
        """For each two players who met, a sentence that says what their match shows."""
        return [match.verdict for match in self._matches]

    def _points(self) -> np.ndarray:
        return points_of(len(self.players), zip(self._job.pairs, self._matches, strict=True))

    def _ratings(self, anchor: str | None = None) -> list[Rating]:
        place = self._manifest.anchor
        if anchor is not None:
            place = self.players.index(check_choice("anchor", anchor, self.players))
        return rated(self.players, *fit_ratings(self._points(), place))

    @property
    def ratings(self) -> list[dict[str, Any]]:
        """Each player's Elo and its 95% interval. The anchor's is 0, or else the mean is."""
        return plain(self._ratings())

    def ratings_table(self, anchor: str | None = None) -> pd.DataFrame:
        """One row a player: `elo`, and its interval from `low` to `high`; `anchor` moves the 0."""
        return tidy_table(self._ratings(anchor)).drop(columns="interval")

    def _scores(self) -> list[list[float | None]]:
        games = (points := self._points()) + points.T
        rows = (zip(*row, strict=True) for row in zip(points.tolist(), games.tolist(), strict=True))
        return [[won / played if played else None for won, played in row] for row in rows]

    def cross_table(self) -> pd.DataFrame:
        """The score of each row's player against each column's."""
        import pandas as pd

        return pd.DataFrame(self._scores(), self.players, self.players, dtype=float)

    def to_pandas(self) -> pd.DataFrame:
        """One row for each two players who met. The score's interval is from `low` to `high`."""
        return tidy_table(self._matches)

    def games_table(self) -> pd.DataFrame:
        """One row a game. `result` is the first player's."""
        import pandas as pd

        names = "result", "margin", "ending", "disputed", "steps"
        logs = enumerate(game.log for game in self._games)
        rows = ([n, *log.players, *(getattr(log, name) for name in names)] for n, log in logs)
        return pd.DataFrame(rows, columns=["game", "first_player", "second_player", *names])

    def game(self, number: int) -> PlayedGame:
        """The game with this number in `games_table`."""
        game = self._games[check_whole("a game's number", number, 0, len(self._games) - 1)]
        return PlayedGame(self._make_game(self._job.game, **self._job.rules), game.log)

    def _forfeits(self) -> list[Forfeits]:
        found: dict[str, Forfeits] = {}
        for log in (game.log for game in self._games if game.log.is_forfeit):
            reason = log.ending.removeprefix(FORFEIT).lstrip(": ")
            found.setdefault(log.loser, Forfeits(log.loser, 0, reason)).games += 1
        return list(found.values())

    def summary(self) -> dict[str, Any]:
        anchor = self._manifest.anchor
        summary = TournamentSummary(
            path=str(self.path) if self.path else None,
            **{
                key: getattr(self._job, key) for key in ("game", "rules", "players", "seed", "sprt")
            },
            options=self._manifest.options,
            pairs=self._matches,
            ratings=self._ratings(),
            anchor=None if anchor is None else self.players[anchor],
            cross_table=self._scores(),
            forfeits=self._forfeits(),
            is_one_sided=self._manifest.is_one_sided or UNSET,
        )
        return plain(summary)

    def __repr__(self) -> str:
        lines = [f"{each.a} {each.outcomes} {each.b}: {each.score_words}" for each in self._matches]
        own = zip(self.players, differences(self._manifest.options or [{}]), strict=False)
        lines += [f"{name} has {options}" for name, options in own if options]
        gap = " " if len(lines) == 1 else "\n  "
        return f"<Tournament of {self._job.game}:{gap}{gap.join(lines)}>"
