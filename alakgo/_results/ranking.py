"""The figures of a pipeline, and one ranking of its players from the matches with like budgets."""

import re
from collections.abc import Sequence
from typing import Annotated, NamedTuple

import msgspec
from msgspec import UNSET, Meta, Struct, UnsetType

from alakgo._results.matches import Grade, PipelineMatch
from alakgo._results.stored import DatasetResult, ModelResult
from training.arena.ratings import fit_ratings, points_of, rated
from training.arena.results import Rating, side_of
from training.support.manifests import Manifest, Rules

LIGHT = "mcts"  # the search with light playouts, which is the baseline and has Elo 0
TEXTBOOK = f"{LIGHT}:tuned=off"


class Figures(Struct, kw_only=True):
    """All that a pipeline has measured."""

    path: str = ""
    game: str
    rules: Rules
    stages: dict[str, Manifest]  # the summary of each dataset and model
    matches: Annotated[list[PipelineMatch], Meta(min_length=1)]
    ranking_matches: list[PipelineMatch] = []
    time_matches: list[PipelineMatch] = []  # in which one side has less time
    playout_matches: list[PipelineMatch] = []  # against the untuned search
    options: dict[str, dict[str, str]] = {}  # that each search really had
    grades: list[Grade]
    is_one_sided: bool | UnsetType = UNSET  # only its heavy playouts were tuned

    def stage_results(self) -> dict[str, DatasetResult | ModelResult]:
        return {
            name: ModelResult(summary, summary)
            if summary.get("kind") == "model"
            else msgspec.convert(summary, DatasetResult)
            for name, summary in self.stages.items()
        }


class Ranking(NamedTuple):
    budget: str  # of every player that searches
    ratings: list[Rating]  # the strongest first
    rivals: list[str]  # those whom the games do not show to be weaker than the first
    unranked: list[str]


def is_heavy(player: str) -> bool:
    return player.startswith(f"{LIGHT}:playout=")


def graded_name(grade: Grade) -> str:
    """Return a graded player's name as the matches have it."""
    return re.sub(r"[:,](model|sims)=[^,]*", "", grade.player)


def _linked(matches: Sequence[PipelineMatch]) -> list[str]:
    """Return the baseline, and the players that a chain of matches joins to it."""
    players = [LIGHT]
    for player in players:
        met = (name for each in matches if player in (each.a, each.b) for name in (each.a, each.b))
        players += [name for name in dict.fromkeys(met) if name not in players]
    return players


def ranking(pipeline: Figures) -> Ranking:
    """Fit Elo ratings as the arena does: at equal time, or else at the heavy playouts' budget."""
    budgets = [each.budget for each in pipeline.ranking_matches if each.is_timed]
    budgets += [each.budget for each in pipeline.matches if is_heavy(each.a) and not each.is_timed]
    budget, every = next(iter(budgets), ""), pipeline.matches + pipeline.ranking_matches
    alike = [each for each in every if each.budget in ("", budget) and each.distinct_games]
    players = _linked(alike)
    unranked = [name for name in dict.fromkeys(each.a for each in every) if name not in players]
    if len(players) < 2:
        return Ranking(budget, [], [], unranked)
    met = [((players.index(m.a), players.index(m.b)), m) for m in alike if m.a in players]
    points = points_of(len(players), met)
    ratings = sorted(rated(players, *fit_ratings(points, anchor=0)), key=lambda each: -each.elo)
    first = ratings[0].player
    # A clean sweep has a wide interval in the fit, so a match that is won clearly counts too.
    beaten = {each.b for each in alike if each.a == first and side_of(each.interval) > 0}
    beaten |= {each.a for each in alike if each.b == first and side_of(each.interval) < 0}
    beside_first = rated(players, *fit_ratings(points, players.index(first)))
    beaten |= {each.player for each in beside_first if each.interval[1] < 0}
    return Ranking(
        budget, ratings, [e.player for e in ratings[1:] if e.player not in beaten], unranked
    )
