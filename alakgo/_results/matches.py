"""Tournaments, comparisons of self-play runs, and grades."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from msgspec import UNSET, Meta, Struct, UnsetType

from alakgo._results.tables import Table, counted, joined, number, printable
from training.arena.results import (
    MatchResult,
    Rating,
    TournamentSummary,
    differences,
    interval_text,
)
from training.selfplay.curves import CurvePoint, RatedNetwork
from training.support.manifests import Count, Interval, Rules, Share

TimedPoint = tuple[float, float, Sequence[float]]  # seconds a move, a figure and its interval
_TIME_IN_A_NAME = re.compile(r"[,:]time=[^,]*$| at \S+ s$")
_BUDGETS = {"sims": "simulations", "time": "s"}
_MOST_COLUMNS, _SHOWN_TRIALS = 12, 10
_MOST_LISTED_MATCHES = 100  # in a terminal, where more would bury the ratings


class PipelineMatch(MatchResult, kw_only=True):
    budget: str  # for a move, such as "10 ms" or "100 sims"; empty if neither player searches
    seconds: Annotated[float, Meta(ge=1e-6, le=1e6)] | UnsetType = UNSET  # if `a` had less time

    @property
    def is_timed(self) -> bool:
        return self.budget.endswith(" ms")


def budget_of(match: MatchResult) -> str:
    return match.budget if isinstance(match, PipelineMatch) else ""


def _score_cells(match: MatchResult) -> list[object]:
    distinct = number(match.distinct_games, "d")
    return [match.outcomes, f"{match.score:.1%}", interval_text(match.interval), distinct]


def pairs_table(pairs: Sequence[MatchResult]) -> Table:
    """Tabulate matches, with their budgets if they are a pipeline's."""
    has_budgets = any(map(budget_of, pairs))
    rows = [
        [each.a, each.b, *[budget_of(each)] * has_budgets, *_score_cells(each)] for each in pairs
    ]
    header = ["player", "opponent", *["budget"] * has_budgets, "W-D-L", "score", "95%", "distinct"]
    return Table(header, rows, 2 + has_budgets)


def options_table(players: Sequence[str], options: Sequence[Mapping[str, str]]) -> Table | None:
    """Tabulate the options in which players really differ, tuning included."""
    own = zip(players, differences(options), strict=False)
    rows = [[name, text.replace(",", ", ")] for name, text in own if text]
    return Table(["player", "options that set it apart"], rows, 2) if rows else None


def elo_cells(rating: Rating | CurvePoint) -> list[str]:
    low, high = (f"{round(end):+}" for end in rating.interval)
    return [f"{round(rating.elo):+}", f"{low} to {high}"]


def _spent(pair: MatchResult) -> dict[str, str]:
    """Return what the two players really had for a move."""
    times = (number(each and each * 1000, ".2f") for each in pair.seconds_per_move)
    simulations = " and ".join(number(each, ",.0f") for each in pair.simulations_per_move)
    return {"ms a move": " and ".join(times), "simulations": simulations}


def spent_table(pairs: Sequence[MatchResult]) -> Table:
    """As `pairs_table`, with the time and any simulations that each side had."""
    (header, rows, text_columns, _), names = pairs_table(pairs), _spent_names(pairs)
    rows = [[*row, *map(_spent(pair).get, names)] for row, pair in zip(rows, pairs, strict=True)]
    return Table([*header, *names], rows, text_columns)


def _spent_names(pairs: Sequence[MatchResult]) -> list[str]:
    return ["ms a move", *["simulations"] * any(any(each.simulations_per_move) for each in pairs)]


def _notes(pair: MatchResult) -> list[str]:
    counts = {"random opening plies": pair.opening_plies, "forfeited": pair.forfeits}
    notes = [f"{n} {name}" for name, n in (counts | {"disputed": pair.disputed}).items() if n]
    if pair.stronger:
        notes.append(f"the sequential test finds {getattr(pair, pair.stronger)} stronger")
    return notes


def _one_match(pair: MatchResult) -> str:
    notes = [f"{pair.distinct_games:,} distinct games of {pair.games:,}", *_notes(pair)]
    notes += [f"{name} {_spent(pair)[name]}" for name in _spent_names([pair])]
    return (
        f"{printable(pair.a)}  against  {printable(pair.b)}\n"
        f"  score {pair.score:.1%} (95%: {interval_text(pair.interval)}); won-drawn-lost "
        f"{pair.outcomes}, moving first {pair.as_first}, second {pair.as_second}\n"
        f"  {'; '.join(notes)}"
    )


def _many_matches(pairs: Sequence[MatchResult]) -> str:
    head, *lines = str(spent_table(pairs)).split("\n")
    noted = (
        f"{line}  {printable('; '.join(_notes(pair)))}".rstrip()
        for line, pair in zip(lines, pairs, strict=True)
    )
    return "\n".join([head, *noted])


class TournamentResult(TournamentSummary):
    @property
    def _ranking(self) -> list[int]:
        """The places of the players, from the highest rating to the lowest."""
        return sorted(range(len(self.players)), key=lambda place: -self.ratings[place].elo)

    def ratings_table(self) -> Table:
        """Tabulate scores and ratings, by rank. A gauntlet has columns only for its baselines."""
        scores, ranks = self.cross_table, {a: rank for rank, a in enumerate(self._ranking, 1)}
        is_round_robin = len(self.pairs) == math.comb(len(ranks), 2)
        shown = [b for b in ranks if is_round_robin or any(r[b] is not None for r in scores[:b])]
        shown *= len(shown) <= _MOST_COLUMNS
        rows = [
            [
                f"{rank} {self.players[a]}",
                *(number(scores[a][b], ".1%") for b in shown),
                *elo_cells(self.ratings[a]),
            ]
            for a, rank in ranks.items()
        ]
        first = "score against" if shown else "player"
        return Table([first, *(str(ranks[b]) for b in shown), "Elo", "95%"], rows)

    def leader(self) -> list[str]:
        """Say who leads a field of three or more, and how surely."""
        if len(self.players) < 3:
            return []
        first, second = (self.ratings[place] for place in self._ranking[:2])
        words = f"{first.player} has the highest rating, {first.elo - second.elo:.0f} Elo above "
        is_clear = first.interval[0] > second.interval[1]
        return [words + second.player + ("." if is_clear else ", but their intervals overlap.")]

    def budgets(self) -> dict[str, str]:
        """Return as a fact what each searching player may spend on a move."""
        by_budget = defaultdict(list)
        for name, options in zip(self.players, self.options or [], strict=False):
            parts = [f"{options[key]} {unit}" for key, unit in _BUDGETS.items() if key in options]
            by_budget[" or ".join(parts)].append(name)
        words = (f"{each} for {joined(names)}" for each, names in by_budget.items() if each)
        return {"budget a move": text} if (text := "; ".join(words)) else {}

    def by_time(self) -> dict[str, list[TimedPoint]]:
        """Return the ratings of the players that met with several thinking times."""
        curves = defaultdict(list)
        for each, options in zip(self.ratings, self.options or [], strict=False):
            if "time" in options:
                point = float(options["time"]), each.elo, each.interval
                curves[_TIME_IN_A_NAME.sub("", each.player)].append(point)
        return {name: sorted(points) for name, points in curves.items() if len(points) > 1}

    def forfeits_table(self) -> Table | None:
        rows = [[each.player, counted(each.games, "game"), each.reason] for each in self.forfeits]
        return Table(["player", "forfeited", "first reason"], rows, 3) if rows else None

    def standings(self) -> list[list[object]]:
        """Return a header and a row for each player, by rank, with plain numbers."""
        lost = {each.player: [each.games, each.reason] for each in self.forfeits}
        rows: list[list[object]] = [["rank", "player", "elo", "low", "high", "forfeits", "reason"]]
        for rank, rating in enumerate((self.ratings[place] for place in self._ranking), 1):
            figures = (round(each, 1) for each in (rating.elo, *rating.interval))
            rows.append([rank, rating.player, *figures, *lost.get(rating.player, [0, ""])])
        return rows

    @property
    def note(self) -> str:
        words = "In these games only the playouts g2g and prior were tuned."
        return words if self.is_one_sided else ""

    def __str__(self) -> str:
        has_many = len(self.pairs) > 1
        matches = _many_matches(self.pairs) if has_many else _one_match(self.pairs[0])
        parts = [
            matches if len(self.pairs) <= _MOST_LISTED_MATCHES else None,
            self.ratings_table() if has_many or self.anchor else None,
            self.forfeits_table(),
            options_table(self.players, self.options or []),
            self.note,
        ]
        return "\n\n".join(str(part) for part in parts if part)


class ComparisonResult(Struct, kw_only=True, tag_field="kind", tag="comparison"):
    path: str | None
    game: str
    rules: Rules
    player: str
    by: str
    seed: int
    games: int
    distinct_games: int
    networks: list[RatedNetwork]
    curves: list[CurvePoint]
    anchors: list[Rating]

    def curves_table(self) -> Table:
        rows = [
            [at.group, at.seeds, f"{at.games:,.0f}", f"{at.core_hours:.4f}", *elo_cells(at)]
            for at in self.curves
        ]
        rows += [[each.player, "", "", "", *elo_cells(each)] for each in self.anchors]
        return Table(["group", "seeds", "games", "core-hours", "Elo", "95%"], rows)

    @property
    def note(self) -> str:
        return (
            f"{len(self.networks)} networks as {self.player}; {self.games:,} games, "
            f"{self.distinct_games:,} distinct. The interval of several seeds covers their "
            "spread; that of one covers only the luck of its matches."
        )

    def __str__(self) -> str:
        return f"{self.curves_table()}\n\n{printable(self.note)}"


class Grade(Struct, kw_only=True, tag_field="kind", tag="grade"):
    """How often a player keeps the exact value of a position."""

    player: str
    options: str = ""
    positions: Count
    optimal_rate: Share
    interval: Interval
    settings: list[str | int] | UnsetType = UNSET  # by which a pipeline knows that it still holds

    def __str__(self) -> str:
        return (
            f"{self.player} keeps the exact value in {self.optimal_rate:.1%} "
            f"(95%: {interval_text(self.interval)}) of {self.positions:,} decisive positions"
            + f"\n  with {printable(self.options)}"
            * bool(self.options)
        )


class Grades(Struct, tag_field="kind", tag="grades"):
    """A player's grades on the same positions, by its thinking time."""

    player: str
    times: list[float]
    grades: list[Grade]

    def __str__(self) -> str:
        return "\n".join(map(str, self.grades))


class Trial(Struct):
    options: dict[str, str]
    scores: list[Share]  # in the search, and for a finalist in the play-off


class Tuning(Struct, kw_only=True, tag_field="kind", tag="tuning"):
    """The best options that were found. Its file holds the same, with no `player` until the end."""

    job: dict[str, Any]
    trials: list[Trial] = []
    player: str | None = None
    options: dict[str, str] = {}
    match: MatchResult | None = None  # of games that chose nothing
    grade: Grade | None = None  # or else on such positions

    def __str__(self) -> str:
        best = sorted(self.trials, key=lambda trial: (-len(trial.scores), -trial.scores[-1]))
        rows = [
            [*trial.options.values(), *(f"{score:.1%}" for score in trial.scores)]
            for trial in best[:_SHOWN_TRIALS]
        ]
        fresh = _one_match(self.match) if self.match else self.grade
        return (
            f"{Table([*self.options, 'search', 'play-off'], rows, 0)}\n\n"
            f"The best of {counted(len(self.trials), 'trial')}, measured afresh:\n{fresh}"
        )
